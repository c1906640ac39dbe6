/* Delimited text, which is an edge list or a matrix. */
#include "graph/edge_list/edge_list.h"
#include "graph/formats/formats.h"
#include "graph/matrix/matrix.h"
#include "graph/parse/along.h"
#include "graph/parse/delimiter.h"

static tropic_status read_table(tropic_reader *reader, tropic_sample *sample)
{
    const tropic_graph_options *options = &reader->options;
    tropic_format *format = &reader->reading.info.format;
    tropic_matrix_shape shape;
    TROPIC_TRY(tropic_take_sample(reader, sample));
    if (sample->count == 0)
        return TROPIC_OK;
    TROPIC_TRY(tropic_choose_delimiter(reader, sample));
    const bool open = options->format == TROPIC_FORMAT_AUTO && !tropic_gives_columns(options);
    if (!open && *format != TROPIC_FORMAT_MATRIX)
        return tropic_read_edge_list(reader, sample);
    tropic_find_matrix_shape(reader, sample, &shape);
    if (open && shape.likeness == TROPIC_MAYBE) {
        reader->source.line = sample->rows[shape.first_row].line;
        return TROPIC_BAD_LINE(&reader->source,
                               "these three rows with zeros on their diagonal may be a matrix or a "
                               "list of edges; give --format matrix or --format edges");
    }
    if (open && shape.likeness == TROPIC_UNLIKE)
        return tropic_read_edge_list(reader, sample);
    *format = TROPIC_FORMAT_MATRIX;
    TROPIC_TRY(tropic_refuse_along(reader, tropic_format_name(*format)));
    return tropic_read_matrix(reader, sample, &shape);
}

tropic_status tropic_read_table(tropic_reader *reader)
{
    tropic_sample sample = {0};
    const tropic_status status = read_table(reader, &sample);
    tropic_sample_free(&sample);
    return status;
}
