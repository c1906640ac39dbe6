/* Edge lists: one edge a row. */
#include "graph/edge_list.h"

#include "core/memory.h"

#include <stdlib.h>

/* With this many hashed names the table has left the cache, and edges go through the queue. */
enum { CACHED_NAMES = 256 };

/* Spreadsheets save an empty row as a run of delimiters. */
static bool is_blank_row(tropic_span line)
{
    for (line = tropic_span_trim(line); line.at < line.end; line.at++)
        if (!tropic_is_blank(*line.at) && *line.at != ',' && *line.at != ';' && *line.at != '"' &&
            *line.at != '\x1a')
            return false;
    return true;
}

/* The text after a comment's mark; its `at` is NULL for any other line. */
static tropic_span comment_in(tropic_span line)
{
    static const char *const cell_errors[] = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"};
    line = tropic_span_trim(line);
    for (size_t i = 0;
         tropic_span_starts(line, "#") && i < sizeof cell_errors / sizeof *cell_errors; i++)
        if (tropic_span_starts(line, cell_errors[i])) /* a spreadsheet's, in place of a vertex */
            return (tropic_span){NULL, NULL};
    if (tropic_span_starts(line, "#") || tropic_span_starts(line, "%"))
        return (tropic_span){line.at + 1, line.end};
    return tropic_span_starts(line, "//") ? (tropic_span){line.at + 2, line.end}
                                          : (tropic_span){NULL, NULL};
}

static void note_comment(tropic_edge_list *list, tropic_span comment)
{
    const bool joined = comment.at < comment.end && comment.at[-1] == '#' &&
                        !tropic_is_blank(*comment.at) && *comment.at != '#';
    if (joined)
        list->hashtag_line = list->reader->source.line;
}

static tropic_status copy_row(const tropic_source *source, tropic_span text, tropic_row *row)
{
    const size_t length = tropic_span_length(text);
    char *copy = tropic_host_zeros((int64_t)length + TROPIC_SPAN_PADDING, 1, "a row");
    if (!copy)
        return TROPIC_OUT_OF_MEMORY;
    memcpy(copy, text.at, length);
    free((void *)row->text.at);
    *row = (tropic_row){{copy, copy + length}, source->line};
    return TROPIC_OK;
}

static tropic_status take_sample(tropic_edge_list *list)
{
    tropic_source *source = &list->reader->source;
    tropic_sample *sample = &list->sample;
    while (sample->count < TROPIC_SAMPLE_ROWS) {
        tropic_span line;
        TROPIC_TRY(tropic_source_line(source, &line));
        if (!line.at)
            break;
        const tropic_span comment = comment_in(line);
        if (tropic_span_has(line, '\0'))
            return TROPIC_BAD_LINE(source, "a NUL byte shows that this is not text in UTF-8");
        note_comment(list, comment);
        if (tropic_span_starts(line, "*Vertices") || tropic_span_starts(line, "*vertices"))
            return TROPIC_BAD_LINE(source,
                                   "this is Pajek's format; save the graph as an edge list");
        if (comment.at && sample->count == 0)
            TROPIC_TRY(copy_row(source, comment, &sample->comment));
        if (!comment.at && !is_blank_row(line))
            TROPIC_TRY(copy_row(source, line, &sample->rows[sample->count++]));
    }
    if (sample->count == 0 && !sample->comment.text.at)
        return TROPIC_BAD_LINE(source, "the file is empty");
    return TROPIC_OK;
}

static bool has_enough_fields(const tropic_dialect *dialect, int count)
{
    return count >= dialect->least_fields && count <= dialect->most_fields;
}

bool tropic_split_row(const tropic_edge_list *list, tropic_span row)
{
    const tropic_dialect *dialect = &list->dialect;
    tropic_fields *fields = list->reader->fields;
    if (has_enough_fields(dialect, tropic_split(row, dialect->delimiter, fields)))
        return true;
    if (dialect->blanks_too && tropic_split(row, ' ', fields) == dialect->usual_fields)
        return has_enough_fields(dialect, fields->count);
    tropic_split(row, dialect->delimiter, fields);
    return false;
}

static tropic_status blame_fields(const tropic_edge_list *list, tropic_span row)
{
    const tropic_source *source = &list->reader->source;
    const tropic_dialect *dialect = &list->dialect;
    const int count = list->reader->fields->count;
    if (count == TROPIC_BAD_QUOTES)
        return TROPIC_BAD_LINE(source, "a quote in \"%s\" does not close at the end of its field",
                               tropic_excerpt_of(row).text);
    return TROPIC_BAD_LINE(
        source,
        "\"%s\" has %d filled column%s, not %d; mend the row, or check --delimiter and --columns",
        tropic_excerpt_of(row).text, count, count == 1 ? "" : "s",
        count < dialect->least_fields ? dialect->least_fields : dialect->most_fields);
}

static tropic_status insert_looked_up(tropic_edge_list *list, const tropic_span ends[2],
                                      int32_t codes[2], tropic_number weight)
{
    tropic_reader *reader = list->reader;
    for (int i = 0; i < 2; i++) {
        if (codes[i] != TROPIC_NAME_NOT_FOUND)
            continue;
        TROPIC_TRY(tropic_name_table_add(&list->names, &reader->source, ends[i], &codes[i]));
        list->highest = codes[i] > list->highest ? codes[i] : list->highest;
    }
    list->rows++;
    return tropic_edge_set_add(&reader->edges, &reader->source, codes[0], codes[1], weight);
}

static tropic_status insert_edge(tropic_edge_list *list, const tropic_span ends[2],
                                 tropic_number weight)
{
    int32_t codes[2] = {TROPIC_NAME_NOT_FOUND, TROPIC_NAME_NOT_FOUND};
    return insert_looked_up(list, ends, codes, weight);
}

static tropic_status empty_queue(tropic_edge_list *list)
{
    tropic_edge_queue *queue = &list->queue;
    tropic_source *source = &list->reader->source;
    const int64_t line = source->line;
    int32_t codes[TROPIC_NAME_BATCH];
    tropic_name_table_look_up(&list->names, queue->ends, 2 * queue->count, codes);
    for (int64_t i = 0; i < queue->count; i++) {
        source->line = queue->lines[i];
        TROPIC_TRY(insert_looked_up(list, queue->ends + 2 * i, codes + 2 * i, queue->weights[i]));
    }
    source->line = line;
    queue->count = 0;
    queue->used = 0;
    return TROPIC_OK;
}

static tropic_status queue_edge(tropic_edge_list *list, const tropic_span ends[2],
                                tropic_number weight)
{
    tropic_edge_queue *queue = &list->queue;
    const size_t bytes = tropic_span_length(ends[0]) + tropic_span_length(ends[1]);
    if (queue->count == TROPIC_QUEUED_EDGES || queue->used + bytes > TROPIC_QUEUED_BYTES)
        TROPIC_TRY(empty_queue(list));
    if (bytes > TROPIC_QUEUED_BYTES)
        return insert_edge(list, ends, weight);
    for (int i = 0; i < 2; i++) {
        const size_t length = tropic_span_length(ends[i]);
        const char *copy = memcpy(queue->text + queue->used, ends[i].at, length);
        queue->ends[2 * queue->count + i] = (tropic_span){copy, copy + length};
        queue->used += length;
    }
    queue->lines[queue->count] = list->reader->source.line;
    queue->weights[queue->count++] = weight;
    return TROPIC_OK;
}

static tropic_status read_row(tropic_edge_list *list, tropic_span row, bool may_wait)
{
    tropic_reader *reader = list->reader;
    const tropic_dialect *dialect = &list->dialect;
    const tropic_span *field = reader->fields->field;
    tropic_number weight = tropic_whole(1);
    if (!tropic_split_row(list, row))
        return blame_fields(list, row);
    if (dialect->weight != TROPIC_NO_COLUMN &&
        tropic_parse_weight(&reader->spelling, &reader->source, field[dialect->weight], &weight)) {
        if (!dialect->numeric[dialect->weight])
            tropic_add_hint("give --columns, or --unweighted if column %d holds no weights",
                            dialect->weight + 1);
        return TROPIC_BAD_FILE;
    }
    const tropic_span ends[2] = {field[dialect->from], field[dialect->to]};
    return may_wait ? queue_edge(list, ends, weight) : insert_edge(list, ends, weight);
}

tropic_status tropic_read_edge_row(tropic_edge_list *list, tropic_span row)
{
    return read_row(list, row, false);
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const tropic_edge_list *list, tropic_span row)
{
    if (list->dialect.header < 0)
        return false;
    const tropic_span header = list->sample.rows[list->dialect.header].text;
    return tropic_span_length(row) == tropic_span_length(header) &&
           memcmp(row.at, header.at, tropic_span_length(row)) == 0;
}

static bool holds_edge(tropic_edge_list *list, tropic_span row)
{
    if (row.at < row.end && tropic_is_digit(*row.at))
        return true;
    const tropic_span comment = comment_in(row);
    note_comment(list, comment);
    return !comment.at && !is_blank_row(row) && !repeats_header(list, row);
}

static tropic_status read_body(tropic_edge_list *list, int first_row)
{
    tropic_source *source = &list->reader->source;
    const int64_t sampled_lines = source->line;
    for (int i = first_row; i < list->sample.count; i++) {
        source->line = list->sample.rows[i].line;
        if (holds_edge(list, list->sample.rows[i].text))
            TROPIC_TRY(tropic_read_edge_row(list, list->sample.rows[i].text));
    }
    for (source->line = sampled_lines;;) {
        tropic_span row;
        TROPIC_TRY(tropic_source_line(source, &row));
        if (!row.at)
            return empty_queue(list);
        if (holds_edge(list, row))
            TROPIC_TRY(read_row(list, row, list->names.entry_count > CACHED_NAMES));
    }
}

static tropic_status check_hashtags(const tropic_edge_list *list)
{
    if (!list->hashtag_line || !list->names.has_hashtag)
        return TROPIC_OK;
    list->reader->source.line = list->hashtag_line;
    return TROPIC_BAD_LINE(&list->reader->source,
                           "this may be a comment, or an edge from one of the names that start "
                           "with '#'; put the name in quotes, or a space after a comment's '#'");
}

static tropic_status read_list(tropic_edge_list *list)
{
    tropic_reader *reader = list->reader;
    TROPIC_TRY(take_sample(list));
    if (list->sample.count == 0)
        return TROPIC_OK;
    TROPIC_TRY(tropic_choose_delimiter(reader, &list->sample, &list->dialect));
    TROPIC_TRY(tropic_choose_columns(reader, &list->sample, &list->dialect));
    const int leading = tropic_count_leading_rows(list);
    TROPIC_TRY(read_body(list, leading));
    TROPIC_TRY(tropic_read_leading_rows(list, leading));
    TROPIC_TRY(check_hashtags(list));
    TROPIC_TRY(tropic_check_spelling(&reader->spelling, &reader->source, list->dialect.delimiter));
    return tropic_name_table_finish(&list->names, &reader->source, &reader->edges, &reader->names);
}

tropic_status tropic_read_edge_list(tropic_reader *reader)
{
    tropic_edge_list list = {.reader = reader};
    const tropic_status status = read_list(&list);
    for (int i = 0; i < list.sample.count; i++)
        free((void *)list.sample.rows[i].text.at);
    free((void *)list.sample.comment.text.at);
    tropic_name_table_free(&list.names);
    return status;
}
