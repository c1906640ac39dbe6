/* Edge lists: one edge a row. The first rows may be a title or a header, and the rest of the file
 * tells best whether they are, so they are read last. */
#include "core/memory.h"
#include "graph/dialect.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_LEADING_ROWS = 16, ENOUGH_ROWS = 8 };

typedef struct edge_list {
    tropic_reader *reader;
    tropic_sample sample;
    tropic_dialect dialect;
    tropic_name_table names;
    int leading;     /* the sample's rows that wait until the end */
    int64_t rows;    /* read as edges */
    int32_t highest; /* of the names that are small integers */
} edge_list;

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
    line = tropic_span_trim(line);
    if (tropic_span_starts(line, "#") || tropic_span_starts(line, "%"))
        return (tropic_span){line.at + 1, line.end};
    return tropic_span_starts(line, "//") ? (tropic_span){line.at + 2, line.end}
                                          : (tropic_span){NULL, NULL};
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

static tropic_status take_sample(tropic_source *source, tropic_sample *sample)
{
    while (sample->count < TROPIC_SAMPLE_ROWS) {
        tropic_span line;
        TROPIC_TRY(tropic_source_line(source, &line));
        if (!line.at)
            break;
        const tropic_span comment = comment_in(line);
        if (tropic_span_has(line, '\0'))
            return TROPIC_BAD_LINE(source, "a NUL byte shows that this is not text in UTF-8");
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

/* Returns whether the row has a number of fields that an edge may have. */
static bool split_row(const edge_list *list, tropic_span row)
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

static tropic_status blame_fields(const edge_list *list, tropic_span row)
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

static tropic_status add_edge(edge_list *list, tropic_span row)
{
    tropic_reader *reader = list->reader;
    const tropic_dialect *dialect = &list->dialect;
    const tropic_span *field = reader->fields->field;
    tropic_number weight = tropic_whole(1);
    int32_t from, to;
    if (!split_row(list, row))
        return blame_fields(list, row);
    if (dialect->weight != TROPIC_NO_COLUMN &&
        tropic_parse_weight(&reader->spelling, &reader->source, field[dialect->weight], &weight))
        return TROPIC_BAD_FILE;
    TROPIC_TRY(tropic_name_table_add(&list->names, &reader->source, field[dialect->from], &from));
    TROPIC_TRY(tropic_name_table_add(&list->names, &reader->source, field[dialect->to], &to));
    list->highest = from > list->highest ? from : list->highest;
    list->highest = to > list->highest ? to : list->highest;
    list->rows++;
    return tropic_edge_set_add(&reader->edges, &reader->source, from, to, weight);
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const edge_list *list, tropic_span row)
{
    if (list->dialect.header < 0)
        return false;
    const tropic_span header = list->sample.rows[list->dialect.header].text;
    return tropic_span_length(row) == tropic_span_length(header) &&
           memcmp(row.at, header.at, tropic_span_length(row)) == 0;
}

static tropic_status read_body(edge_list *list)
{
    tropic_source *source = &list->reader->source;
    const int64_t sampled_lines = source->line;
    for (int i = list->leading; i < list->sample.count; i++) {
        source->line = list->sample.rows[i].line;
        if (!repeats_header(list, list->sample.rows[i].text))
            TROPIC_TRY(add_edge(list, list->sample.rows[i].text));
    }
    for (source->line = sampled_lines;;) {
        tropic_span row;
        TROPIC_TRY(tropic_source_line(source, &row));
        if (!row.at)
            return TROPIC_OK;
        const bool plainly_data = row.at < row.end && tropic_is_digit(*row.at);
        if (plainly_data ||
            (!comment_in(row).at && !is_blank_row(row) && !repeats_header(list, row)))
            TROPIC_TRY(add_edge(list, row));
    }
}

/* ---- The leading rows ---- */

/* How one of them compares with the rest of the file. */
typedef struct likeness {
    bool well_formed;  /* it could be read as an edge */
    bool has_numbers;  /* in a column other than the vertices', as the rest have */
    bool numeric_ends; /* both of its vertices are numbers */
    bool odd_ends;     /* one is text where the rest have numbers */
    int known_ends;    /* how many of its vertices the rest mention too */
    bool known_word;   /* one of those is no number */
} likeness;

static likeness compare_row(const edge_list *list, tropic_span row)
{
    const tropic_dialect *dialect = &list->dialect;
    const tropic_fields *fields = list->reader->fields;
    likeness like = {.well_formed = split_row(list, row), .numeric_ends = true};
    for (int i = 0; i < fields->count; i++) {
        const bool numeric = tropic_looks_numeric(fields->field[i]);
        if (i == dialect->from || i == dialect->to) {
            const bool known = tropic_name_table_has(&list->names, fields->field[i]);
            like.known_ends += known;
            like.known_word |= known && !numeric;
            like.numeric_ends &= numeric;
            like.odd_ends |= dialect->numeric[i] && !numeric;
            like.well_formed &= !tropic_span_is_empty(fields->field[i]);
        } else if (dialect->numeric[i] || i == dialect->weight) {
            const bool is_value = numeric || tropic_span_starts(fields->field[i], "{");
            like.has_numbers |= is_value;
            like.well_formed &= is_value || (i != dialect->weight && like.numeric_ends);
        }
    }
    like.numeric_ends &= fields->count > dialect->from && fields->count > dialect->to;
    return like;
}

static int count_leading_rows(const edge_list *list)
{
    const tropic_graph_options *options = &list->reader->options;
    if (options->has_skip_rows)
        return options->skip_rows > 0;
    int rows = list->dialect.header + 1;
    for (; rows < MOST_LEADING_ROWS && rows < list->sample.count - 1; rows++) {
        const likeness like = compare_row(list, list->sample.rows[rows].text);
        if (like.well_formed && !like.odd_ends)
            return rows + (list->dialect.header < 0);
    }
    return rows ? rows : 1;
}

static tropic_status ask_if_title(const edge_list *list, const tropic_row *row)
{
    return TROPIC_BAD_LINE(&list->reader->source,
                           "\"%s\" may be a title or a header; use --skip-rows %" PRId64
                           " if so, or --skip-rows %" PRId64 " if it is an edge",
                           tropic_excerpt_of(row->text).text, row->line, row->line - 1);
}

/* Whether the row gives the number of vertices and of the rows after it: "n m" or "n n m". */
static bool declares_sizes(const edge_list *list, tropic_span row)
{
    const tropic_fields *fields = list->reader->fields;
    int32_t sizes[3];
    const int count = tropic_split(row, list->dialect.delimiter, list->reader->fields);
    if (list->reader->options.format == TROPIC_FORMAT_EDGES || count < 2 || count > 3)
        return false;
    for (int i = 0; i < count; i++)
        if (!tropic_parse_short_digits(fields->field[i], &sizes[i]))
            return false;
    if (sizes[count - 1] != list->rows || list->names.entry_count || sizes[0] < list->highest)
        return false;
    return count == 3 ? sizes[0] == sizes[1] && list->rows > 1 : list->rows >= ENOUGH_ROWS;
}

static tropic_status add_leading_edge(edge_list *list, const tropic_row *row)
{
    const tropic_source *source = &list->reader->source;
    if (!list->reader->options.has_skip_rows && declares_sizes(list, row->text))
        return TROPIC_BAD_LINE(source,
                               "\"%s\" may give the graph's sizes; use %s--skip-rows %" PRId64
                               " if so, or --format edges if it is an edge",
                               tropic_excerpt_of(row->text).text,
                               list->reader->fields->count == 3 ? "--format mtx or " : "",
                               row->line);
    const tropic_status status = add_edge(list, row->text);
    if (status == TROPIC_BAD_FILE && !compare_row(list, row->text).well_formed) {
        char message[TROPIC_MESSAGE_BYTES];
        snprintf(message, sizeof message, "%s (--skip-rows %" PRId64 " passes over this line)",
                 tropic_last_error(), row->line);
        tropic_adopt_error(message);
    }
    return status;
}

typedef enum verdict { IS_EDGE, IS_HEADING, IN_DOUBT } verdict;

static verdict judge(const edge_list *list, int index, bool below_is_heading)
{
    const likeness like = compare_row(list, list->sample.rows[index].text);
    if (index == list->dialect.header)
        return like.known_word && like.well_formed ? IS_EDGE : IS_HEADING;
    if (!like.well_formed) /* a damaged edge, or no edge at all */
        return like.numeric_ends || like.known_word || list->rows == 0 ? IS_EDGE : IS_HEADING;
    if (like.numeric_ends || like.known_word || list->reader->options.has_skip_rows)
        return IS_EDGE;
    if (below_is_heading)
        return IS_HEADING;
    if (like.known_ends || list->rows == 0)
        return IS_EDGE;
    /* Both of its vertices are new, and at least one is text. */
    if (!list->names.has_text)
        return like.has_numbers ? IN_DOUBT : IS_HEADING;
    const bool names_recur = tropic_name_table_count(&list->names) <= list->rows + 1;
    return !like.has_numbers && names_recur && list->rows >= 3 ? IN_DOUBT : IS_EDGE;
}

static tropic_status read_leading_rows(edge_list *list)
{
    const tropic_dialect *dialect = &list->dialect;
    bool below_is_heading = false;
    for (int i = list->leading - 1; i >= 0; i--) {
        const tropic_row *row = &list->sample.rows[i];
        const verdict found = judge(list, i, below_is_heading);
        const bool reordered = i == dialect->header && (dialect->from != 0 || dialect->to != 1) &&
                               !list->reader->options.from_column;
        list->reader->source.line = row->line;
        if (found == IN_DOUBT || (found == IS_EDGE && reordered))
            return ask_if_title(list, row);
        if (found == IS_EDGE)
            TROPIC_TRY(add_leading_edge(list, row));
        below_is_heading = found == IS_HEADING;
    }
    return TROPIC_OK;
}

static tropic_status read_list(edge_list *list)
{
    tropic_reader *reader = list->reader;
    TROPIC_TRY(take_sample(&reader->source, &list->sample));
    if (list->sample.count == 0)
        return TROPIC_OK;
    TROPIC_TRY(tropic_choose_delimiter(reader, &list->sample, &list->dialect));
    TROPIC_TRY(tropic_choose_columns(reader, &list->sample, &list->dialect));
    list->leading = count_leading_rows(list);
    TROPIC_TRY(read_body(list));
    TROPIC_TRY(read_leading_rows(list));
    TROPIC_TRY(tropic_check_spelling(&reader->spelling, &reader->source, list->dialect.delimiter));
    return tropic_name_table_finish(&list->names, &reader->source, &reader->edges, &reader->names);
}

tropic_status tropic_read_edge_list(tropic_reader *reader)
{
    edge_list list = {.reader = reader};
    const tropic_status status = read_list(&list);
    for (int i = 0; i < list.sample.count; i++)
        free((void *)list.sample.rows[i].text.at);
    free((void *)list.sample.comment.text.at);
    tropic_name_table_free(&list.names);
    return status;
}
