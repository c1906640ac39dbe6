#include "graph/matrix/matrix.h"

#include "core/memory.h"
#include "graph/parse/name_table.h"

#include <inttypes.h>

typedef struct matrix {
    tropic_reader *reader;
    tropic_sample *sample;
    const tropic_matrix_shape *shape;
    int64_t rows; /* read so far */
    tropic_name_table table;
    tropic_edge_set labels; /* a loop at each, so that the table renumbers them in their order */
    bool *has_row;          /* for each vertex, where rows are found by their labels */
    bool counted;           /* the rows' labels are only a data frame's index */
    int32_t first_index;
} matrix;

static tropic_status add_label(matrix *job, tropic_text label)
{
    tropic_source *source = &job->reader->source;
    tropic_edge_records *list = &job->labels.of[TROPIC_ONE_WAY];
    int32_t code;
    if (tropic_name_table_has(&job->table, label))
        return TROPIC_BAD_LINE(source, "the label \"%s\" is there twice",
                               tropic_excerpt_of(label).text);
    TROPIC_TRY(tropic_name_table_add(&job->table, source, label, &code));
    TROPIC_TRY(tropic_reserve_edges(list, list->count + 1));
    list->records[list->count++].key = tropic_edge_key(code, code);
    return TROPIC_OK;
}

/* The vertices keep the file's order, so that the result has it too. */
static tropic_status name_vertices(matrix *job)
{
    tropic_names *names = &job->reader->names;
    const tropic_edge_records *list = &job->labels.of[TROPIC_ONE_WAY];
    TROPIC_TRY(tropic_name_table_finish(&job->table, job->reader, &job->labels));
    if (names->count != list->count)
        return TROPIC_BAD_LINE(&job->reader->source, "two labels are one number, as 3 and 3.0 are");
    int32_t *order = tropic_host_array(2 * names->count, sizeof *order, "the vertices' order");
    if (!order)
        return TROPIC_OUT_OF_MEMORY;
    for (int32_t vertex = 0; vertex < names->count; vertex++) {
        order[vertex] = tropic_edge_to(list->records[vertex].key);
        order[names->count + order[vertex]] = vertex;
    }
    names->order = order;
    return TROPIC_OK;
}

static tropic_status read_header(matrix *job, const tropic_row *row)
{
    const tropic_matrix_shape *shape = job->shape;
    tropic_splitter cells =
        tropic_cells_of(job->reader, job->sample, row->text, shape->margin + shape->corner);
    job->reader->source.line = row->line;
    if (shape->doubtful)
        return TROPIC_BAD_LINE(&job->reader->source,
                               "the first row and column may be labels or entries; write a word in "
                               "the first cell if they are labels, or 0 if they are entries");
    tropic_text label;
    for (int64_t i = 0; i < shape->vertices && tropic_next_field(&cells, &label); i++)
        TROPIC_TRY(add_label(job, label));
    job->has_row = tropic_host_zeros(shape->vertices, sizeof *job->has_row, "the matrix's rows");
    return job->has_row ? name_vertices(job) : TROPIC_OUT_OF_MEMORY;
}

/* *vertex comes in as the row's place. */
static tropic_status find_row(matrix *job, tropic_text label, int32_t *vertex)
{
    const tropic_source *source = &job->reader->source;
    int64_t found;
    int32_t index = 0;
    const bool is_index = tropic_parse_short_digits(label, &index);
    TROPIC_TRY(tropic_find_name(&job->reader->names, label, &found));
    if (*vertex == 0 && found < 0 && is_index && index <= 1) {
        job->counted = true;
        job->first_index = index;
    }
    if (job->counted)
        found = is_index && index - job->first_index == *vertex ? *vertex : -1;
    if (found < 0)
        return TROPIC_BAD_LINE(
            source, "the row \"%s\" has no column of that name, so the matrix is no graph",
            tropic_excerpt_of(label).text);
    if (job->has_row[found])
        return TROPIC_BAD_LINE(source, "the row \"%s\" is there twice",
                               tropic_excerpt_of(label).text);
    job->has_row[found] = true;
    *vertex = (int32_t)found;
    return TROPIC_OK;
}

static tropic_status read_entries(matrix *job, tropic_splitter *cells, int32_t from)
{
    tropic_reader *reader = job->reader;
    const int64_t n = job->shape->vertices;
    int64_t count = 0;
    for (tropic_text cell; tropic_next_field(cells, &cell); count++) {
        tropic_number weight = tropic_real(NAN);
        if (count >= n && !tropic_text_is_empty(cell))
            return TROPIC_BAD_LINE(&reader->source,
                                   "the row has more than the matrix's %" PRId64 " entries", n);
        if (count >= n || (count == from && tropic_is_empty_cell(cell)))
            continue;
        if (!tropic_text_is(cell, "-"))
            TROPIC_TRY(tropic_parse_weight(&reader->spelling, &reader->source, cell, &weight));
        TROPIC_TRY(tropic_add_entry(reader, from, (int32_t)count, weight));
    }
    if (count < n && !cells->bad_quotes)
        return TROPIC_BAD_LINE(&reader->source,
                               "the row has %" PRId64 " of the matrix's %" PRId64 " entries", count,
                               n);
    return TROPIC_OK;
}

static tropic_status read_row(matrix *job, tropic_text row)
{
    const tropic_matrix_shape *shape = job->shape;
    const tropic_source *source = &job->reader->source;
    tropic_splitter cells = tropic_cells_of(job->reader, job->sample, row, 0);
    tropic_text cell = tropic_text_of("");
    int32_t from = (int32_t)job->rows;
    if (job->rows++ == shape->vertices)
        return TROPIC_BAD_LINE(
            source,
            "the matrix has more rows than its %" PRId64 " columns, so it is no "
            "graph; if its first row is a title or a header, give --skip-rows %" PRId64,
            shape->vertices, job->sample->rows[shape->first_row].line);
    for (int i = 0; i < shape->margin + shape->row_labels && tropic_next_field(&cells, &cell); i++)
        if (i < shape->margin && !tropic_text_is_empty(cell))
            return TROPIC_BAD_LINE(source, "\"%s\" stands to the left of the matrix",
                                   tropic_excerpt_of(cell).text);
    if (shape->row_labels && !cells.bad_quotes)
        TROPIC_TRY(shape->column_labels ? find_row(job, cell, &from) : add_label(job, cell));
    TROPIC_TRY(read_entries(job, &cells, from));
    return cells.bad_quotes ? tropic_blame_quotes(source, row) : TROPIC_OK;
}

static tropic_status read_rows(matrix *job)
{
    tropic_source *source = &job->reader->source;
    tropic_sample *sample = job->sample;
    const int64_t sampled_lines = source->line;
    if (job->shape->column_labels)
        TROPIC_TRY(read_header(job, &sample->rows[job->shape->first_row - 1]));
    for (int i = job->shape->first_row; i < sample->count; i++) {
        source->line = sample->rows[i].line;
        TROPIC_TRY(read_row(job, sample->rows[i].text));
    }
    for (source->line = sampled_lines;;) {
        tropic_text row;
        TROPIC_TRY(tropic_source_line(source, &row));
        if (!row.at)
            return TROPIC_OK;
        if (!tropic_passes_over(sample, source, row))
            TROPIC_TRY(read_row(job, row));
    }
}

static tropic_status read_matrix(matrix *job)
{
    tropic_reader *reader = job->reader;
    const tropic_matrix_shape *shape = job->shape;
    reader->dense = true;
    reader->names.count = shape->vertices;
    TROPIC_TRY(read_rows(job));
    if (job->rows < shape->vertices)
        return TROPIC_BAD_LINE(&reader->source,
                               "the matrix has %" PRId64 " rows and %" PRId64 " columns, so it is "
                               "cut off or no graph",
                               job->rows, shape->vertices);
    if (shape->row_labels && !shape->column_labels)
        TROPIC_TRY(name_vertices(job));
    return tropic_check_spelling(&reader->spelling, &reader->source, job->sample->delimiter);
}

tropic_status tropic_read_matrix(tropic_reader *reader, tropic_sample *sample,
                                 const tropic_matrix_shape *shape)
{
    matrix job = {.reader = reader, .sample = sample, .shape = shape};
    const tropic_status status = read_matrix(&job);
    tropic_name_table_free(&job.table);
    tropic_edge_set_free(&job.labels);
    free(job.has_row);
    return status;
}
