#include "graph/edge_list/rows.h"

#include "graph/parse/along.h"

/* With this many hashed names the table has left the cache, and edges go through the queue. */
enum { CACHED_NAMES = 256 };

static bool has_enough_fields(const tropic_columns *columns, int count)
{
    return count >= columns->least_fields && count <= columns->most_fields;
}

bool tropic_split_row(const tropic_edge_list *list, tropic_text row)
{
    const tropic_sample *sample = list->sample;
    tropic_fields *fields = list->reader->fields;
    if (has_enough_fields(&list->columns, tropic_split(row, sample->delimiter, fields)))
        return true;
    if (!sample->blanks_too)
        return false;
    if (tropic_split(row, ' ', fields) == sample->usual_fields)
        return has_enough_fields(&list->columns, fields->count);
    tropic_split(row, sample->delimiter, fields);
    return false;
}

bool tropic_lacks_only_values(const tropic_edge_list *list)
{
    const tropic_columns *columns = &list->columns;
    const tropic_fields *fields = list->reader->fields;
    return fields->count > columns->from && fields->count > columns->to &&
           fields->count <= columns->most_fields && fields->total >= columns->least_fields;
}

static tropic_status blame_fields(const tropic_edge_list *list, tropic_text row)
{
    const tropic_source *source = &list->reader->source;
    const tropic_columns *columns = &list->columns;
    const int count = list->reader->fields->count;
    if (count == TROPIC_BAD_QUOTES)
        return tropic_blame_quotes(source, row);
    if (count < columns->least_fields && list->reader->fields->total >= columns->least_fields)
        return TROPIC_BAD_LINE(source, "a vertex has no name");
    return TROPIC_BAD_LINE(source,
                           "\"%s\" has %d filled column%s, not %d; correct the row, or check "
                           "--delimiter and --columns",
                           tropic_excerpt_of(row).text, count, count == 1 ? "" : "s",
                           count < columns->least_fields ? columns->least_fields
                                                         : columns->most_fields);
}

/* With TROPIC_NO_MARK there is no edge, but there are its vertices. */
static inline tropic_status insert_looked_up(tropic_edge_list *list, const tropic_text ends[2],
                                             int32_t codes[2], tropic_direction_mark mark,
                                             tropic_number weight, const double *values)
{
    tropic_reader *reader = list->reader;
    for (int i = 0; i < 2; i++) {
        if (codes[i] != TROPIC_NAME_NOT_FOUND)
            continue;
        TROPIC_TRY(tropic_name_table_add(&list->names, &reader->source, ends[i], &codes[i]));
        list->highest = codes[i] > list->highest ? codes[i] : list->highest;
    }
    list->rows++;
    if (mark == TROPIC_NO_MARK)
        return TROPIC_OK;
    const uint64_t key = mark == TROPIC_BACKWARD ? tropic_edge_key(codes[1], codes[0])
                                                 : tropic_edge_key(codes[0], codes[1]);
    const tropic_way way = mark == TROPIC_BOTH_WAYS ? TROPIC_TWO_WAY : TROPIC_ONE_WAY;
    if (values)
        return tropic_edge_set_add_row(&reader->edges, &reader->source, key, way, weight, values);
    return tropic_edge_set_add(&reader->edges, &reader->source, key, way, weight);
}

static tropic_status insert_edge(tropic_edge_list *list, const tropic_text ends[2],
                                 tropic_direction_mark mark, tropic_number weight)
{
    int32_t codes[2] = {TROPIC_NAME_NOT_FOUND, TROPIC_NAME_NOT_FOUND};
    return insert_looked_up(list, ends, codes, mark, weight, list->reader->values);
}

tropic_status tropic_flush_edge_queue(tropic_edge_list *list)
{
    tropic_edge_queue *queue = &list->queue;
    tropic_reader *reader = list->reader;
    const int64_t line = reader->source.line;
    int32_t codes[TROPIC_NAME_BATCH];
    tropic_name_table_look_up(&list->names, queue->ends, 2 * queue->count, codes);
    for (int64_t i = 0; i < queue->count; i++) {
        reader->source.line = queue->lines[i];
        const double *values =
            queue->values ? queue->values + i * reader->options.along_count : NULL;
        TROPIC_TRY(insert_looked_up(list, queue->ends + 2 * i, codes + 2 * i, queue->marks[i],
                                    queue->weights[i], values));
    }
    reader->source.line = line;
    queue->count = 0;
    queue->used = 0;
    return TROPIC_OK;
}

static inline tropic_status queue_edge(tropic_edge_list *list, const tropic_text ends[2],
                                       tropic_direction_mark mark, tropic_number weight)
{
    tropic_edge_queue *queue = &list->queue;
    const size_t bytes = tropic_text_length(ends[0]) + tropic_text_length(ends[1]);
    if (queue->count == TROPIC_QUEUED_EDGES || queue->used + bytes > TROPIC_QUEUED_BYTES)
        TROPIC_TRY(tropic_flush_edge_queue(list));
    if (bytes > TROPIC_QUEUED_BYTES)
        return insert_edge(list, ends, mark, weight);
    for (int i = 0; i < 2; i++) {
        const size_t length = tropic_text_length(ends[i]);
        const char *copy = memcpy(queue->text + queue->used, ends[i].at, length);
        queue->ends[2 * queue->count + i] = (tropic_text){copy, copy + length};
        queue->used += length;
    }
    if (queue->values) {
        const int64_t count = list->reader->options.along_count;
        memcpy(queue->values + queue->count * count, list->reader->values,
               (size_t)count * sizeof *queue->values);
    }
    queue->lines[queue->count] = list->reader->source.line;
    queue->marks[queue->count] = mark;
    queue->weights[queue->count++] = weight;
    return TROPIC_OK;
}

static inline tropic_status add_edge(tropic_edge_list *list, tropic_direction_mark mark,
                                     tropic_number weight, bool may_wait)
{
    const tropic_text *field = list->reader->fields->field;
    const tropic_text ends[2] = {field[list->columns.from], field[list->columns.to]};
    if (list->reader->along && mark != TROPIC_NO_MARK)
        TROPIC_TRY(tropic_parse_along(list->reader, mark == TROPIC_BACKWARD));
    return may_wait ? queue_edge(list, ends, mark, weight) : insert_edge(list, ends, mark, weight);
}

static inline tropic_status parse_weight(tropic_edge_list *list, int column, tropic_number *weight)
{
    tropic_reader *reader = list->reader;
    *weight = tropic_whole(1);
    if (column == TROPIC_NO_COLUMN || !tropic_parse_weight(&reader->spelling, &reader->source,
                                                           reader->fields->field[column], weight))
        return TROPIC_OK;
    if (!list->columns.numeric[column] && column == list->columns.weight &&
        !tropic_text_starts(reader->fields->field[column], "{"))
        tropic_add_hint("give --columns, or --unweighted if column %d holds no weights",
                        column + 1);
    return TROPIC_BAD_FILE;
}

/* A cost says whether its direction exists. It is the weight too, unless another column is. */
static tropic_status add_by_cost(tropic_edge_list *list, int column, tropic_direction_mark mark,
                                 bool may_wait)
{
    const tropic_columns *columns = &list->columns;
    tropic_number weight;
    TROPIC_TRY(parse_weight(list, column, &weight));
    if (tropic_number_as_real(weight) < 0)
        mark = TROPIC_NO_MARK;
    else if (columns->weight != columns->forward && !tropic_number_is_nan(weight))
        TROPIC_TRY(parse_weight(list, columns->weight, &weight));
    return add_edge(list, mark, weight, may_wait);
}

static tropic_status read_marked_row(tropic_edge_list *list, bool may_wait)
{
    tropic_columns *columns = &list->columns;
    if (columns->forward != TROPIC_NO_COLUMN) {
        TROPIC_TRY(add_by_cost(list, columns->forward, TROPIC_FORWARD, may_wait));
        return columns->reverse == TROPIC_NO_COLUMN
                   ? TROPIC_OK
                   : add_by_cost(list, columns->reverse, TROPIC_BACKWARD, may_wait);
    }
    const tropic_text value = tropic_field_at(list->reader->fields, columns->direction);
    const tropic_direction_mark mark = tropic_direction_mark_of(columns->marking, value);
    if (mark == TROPIC_NO_MARK && columns->marking != TROPIC_MARKED_BY_KIND)
        return TROPIC_BAD_LINE(
            &list->reader->source,
            "\"%s\" in the column \"%s\" does not say which way the edge runs; "
            "write yes or no there, or rename the column to read each row as "
            "one-way, or give --undirected",
            tropic_excerpt_of(value).text,
            tropic_excerpt_of(list->header.headings.field[columns->direction]).text);
    tropic_number weight;
    columns->marked |= mark != TROPIC_NO_MARK;
    if (mark == TROPIC_NO_MARK && !list->unmarked_line)
        list->unmarked_line = list->reader->source.line;
    TROPIC_TRY(parse_weight(list, columns->weight, &weight));
    return add_edge(list, mark == TROPIC_NO_MARK ? list->usual_mark : mark, weight, may_wait);
}

static inline tropic_status read_split_row(tropic_edge_list *list, bool may_wait)
{
    if (!list->plain)
        return read_marked_row(list, may_wait);
    tropic_number weight;
    TROPIC_TRY(parse_weight(list, list->columns.weight, &weight));
    return add_edge(list, list->usual_mark, weight, may_wait);
}

static tropic_status read_row(tropic_edge_list *list, tropic_text row, bool may_wait)
{
    if (!tropic_split_row(list, row) && !tropic_lacks_only_values(list))
        return blame_fields(list, row);
    return read_split_row(list, may_wait);
}

tropic_status tropic_read_edge_row(tropic_edge_list *list, tropic_text row)
{
    return read_row(list, row, false);
}

tropic_status tropic_queue_edge_row(tropic_edge_list *list, tropic_text row)
{
    const bool may_wait = list->names.entry_count > CACHED_NAMES;
    if (tropic_split_row(list, row))
        return read_split_row(list, may_wait);
    const char delimiters[] = {list->sample->delimiter, '\0'};
    int64_t added;
    TROPIC_TRY(tropic_source_finish_row(&list->reader->source, delimiters, &row, &added));
    TROPIC_TRY(read_row(list, row, may_wait));
    list->reader->source.line += added;
    return TROPIC_OK;
}
