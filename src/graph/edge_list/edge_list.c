#include "graph/edge_list/edge_list.h"

#include "core/memory.h"
#include "graph/edge_list/leading_rows.h"

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const tropic_edge_list *list, tropic_text row)
{
    return list->header.index >= 0 && tropic_text_equals(row, list->header.row->text);
}

static bool holds_edge(tropic_edge_list *list, tropic_text row)
{
    if (row.at < row.end && tropic_is_digit(*row.at))
        return true;
    return !tropic_passes_over(list->sample, &list->reader->source, row) &&
           !repeats_header(list, row);
}

static tropic_status read_body(tropic_edge_list *list, int first_row, int64_t sampled_lines)
{
    tropic_source *source = &list->reader->source;
    const tropic_sample *sample = list->sample;
    for (int i = first_row; i < sample->count; i++) {
        source->line = sample->rows[i].line;
        if (holds_edge(list, sample->rows[i].text))
            TROPIC_TRY(tropic_read_edge_row(list, sample->rows[i].text));
    }
    for (source->line = sampled_lines;;) {
        tropic_text row;
        TROPIC_TRY(tropic_source_line(source, &row));
        if (!row.at)
            return tropic_flush_edge_queue(list);
        if (holds_edge(list, row))
            TROPIC_TRY(tropic_queue_edge_row(list, row));
    }
}

static tropic_status check_hashtags(const tropic_edge_list *list)
{
    if (!list->sample->hashtag_line || !list->names.has_hashtag || !list->names.has_words)
        return TROPIC_OK;
    list->reader->source.line = list->sample->hashtag_line;
    return TROPIC_BAD_LINE(&list->reader->source,
                           "this may be a comment, or an edge from one of the names that start "
                           "with '#'; put the name in quotes, or a space after a comment's '#'");
}

/* Without quotes, R's row names look like vertices under a header that leaves out the weight. */
static tropic_status warn_of_row_names(tropic_edge_list *list, const tropic_row *heading)
{
    const tropic_sample *sample = list->sample;
    tropic_fields *fields = list->reader->fields;
    const int first = (int)(heading - sample->rows) + 1;
    if (tropic_gives_columns(&list->reader->options) || sample->usual_fields != 3 ||
        sample->count - first < 3 || fields->count != 2)
        return TROPIC_OK;
    for (int32_t row = first, name; row < sample->count; row++)
        if (tropic_split(sample->rows[row].text, sample->delimiter, fields) != 3 ||
            !tropic_parse_short_digits(fields->field[0], &name) || name != row - first + 1)
            return TROPIC_OK;
    return tropic_warn(list->reader, heading->line,
                       "\"%s\" has two words above three columns, the first of which counts the "
                       "rows; give --columns 2,3 if that holds R's row names, or --columns 1,2,3",
                       tropic_excerpt_of(heading->text).text);
}

/* A "type" without any mark is about something else. */
static tropic_status warn_of_unmarked_rows(tropic_edge_list *list)
{
    if (!list->unmarked_line || list->usual_mark != TROPIC_FORWARD)
        return TROPIC_OK;
    const tropic_text heading = list->header.headings.field[list->columns.direction];
    if (!list->columns.marked && tropic_role_of(heading) == TROPIC_ROLE_NOT_A_WEIGHT)
        return TROPIC_OK;
    return tropic_warn(list->reader, list->unmarked_line,
                       "the column \"%s\" does not say forward, backward or both here, so the row "
                       "was read as one-way",
                       tropic_excerpt_of(heading).text);
}

/* Sorting a table's columns may have turned "u,v" round. */
static tropic_status warn_of_order(tropic_edge_list *list)
{
    const tropic_header *header = &list->header;
    if (header->from == TROPIC_NO_COLUMN || tropic_gives_vertex_columns(&list->reader->options))
        return TROPIC_OK;
    const tropic_text first = header->headings.field[header->from];
    if (!tropic_text_is_among(first, "v j col node2 id2 "))
        return TROPIC_OK;
    return tropic_warn(list->reader, header->row->line,
                       "the edges were read as starting at \"%s\", which comes first; --columns "
                       "FROM,TO[,WEIGHT] says which way they run",
                       tropic_excerpt_of(first).text);
}

/* A heading of unknown words names the columns if it has one for each. */
static tropic_status note_columns(tropic_edge_list *list, const tropic_row *heading)
{
    tropic_reader *reader = list->reader;
    tropic_graph_info *info = &reader->reading.info;
    const tropic_columns *columns = &list->columns;
    const tropic_fields *names = &list->header.headings;
    if (!list->header.row && heading) {
        if (tropic_split(heading->text, list->sample->delimiter, reader->fields) >=
                list->sample->usual_fields &&
            (list->sample->delimiter != ' ' || reader->fields->count == list->sample->usual_fields))
            names = reader->fields;
        TROPIC_TRY(warn_of_row_names(list, heading));
    }
    const int used[] = {columns->from, columns->to, columns->weight,
                        columns->marked ? columns->direction : TROPIC_NO_COLUMN, columns->reverse};
    tropic_graph_column *const notes[] = {&info->from, &info->to, &info->weight, &info->direction,
                                          &info->reverse};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        if (used[i] != TROPIC_NO_COLUMN)
            TROPIC_TRY(tropic_note_column(notes[i], used[i], tropic_field_at(names, used[i])));
    if (!reader->spelling.key)
        return TROPIC_OK;
    return tropic_note_column(&info->weight, columns->weight, tropic_text_of(reader->spelling.key));
}

static tropic_status read_list(tropic_edge_list *list)
{
    tropic_reader *reader = list->reader;
    const tropic_columns *columns = &list->columns;
    const int64_t sampled_lines = reader->source.line;
    const tropic_row *heading;
    TROPIC_TRY(tropic_find_header(reader, list->sample, &list->header));
    TROPIC_TRY(tropic_choose_columns(reader, list->sample, &list->header, &list->columns));
    list->plain = columns->direction == TROPIC_NO_COLUMN && columns->forward == TROPIC_NO_COLUMN;
    /* Without weights no direction can differ, and mirroring them all is quicker. */
    reader->edges.undirected |=
        list->sample->two_way && list->plain && columns->weight == TROPIC_NO_COLUMN;
    list->usual_mark =
        list->sample->two_way && !reader->edges.undirected ? TROPIC_BOTH_WAYS : TROPIC_FORWARD;
    const int leading = tropic_count_leading_rows(list);
    TROPIC_TRY(read_body(list, leading, sampled_lines));
    TROPIC_TRY(tropic_read_leading_rows(list, leading, &heading));
    TROPIC_TRY(check_hashtags(list));
    TROPIC_TRY(tropic_check_spelling(&reader->spelling, &reader->source, list->sample->delimiter));
    TROPIC_TRY(note_columns(list, heading));
    TROPIC_TRY(warn_of_unmarked_rows(list));
    TROPIC_TRY(warn_of_order(list));
    return tropic_name_table_finish(&list->names, reader, &reader->edges);
}

tropic_status tropic_read_edge_list(tropic_reader *reader, tropic_sample *sample)
{
    tropic_edge_list list = {.reader = reader, .sample = sample};
    if (reader->along) {
        list.queue.values = tropic_host_array(TROPIC_QUEUED_EDGES * reader->options.along_count,
                                              sizeof *list.queue.values, "some rows' values");
        if (!list.queue.values)
            return TROPIC_OUT_OF_MEMORY;
    }
    const tropic_status status = read_list(&list);
    free(list.queue.values);
    free(list.header.headings.unquoted);
    tropic_name_table_free(&list.names);
    return status;
}
