/* The public calls on graphs. */
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory.h"
#include "graph/common/scope.h"
#include "graph/edges/edge_arrays.h"
#include "graph/formats/choose.h"
#include "graph/parse/along.h"
#include "graph/parse/vertex_list.h"

#include <inttypes.h>
#include <stdlib.h>

struct tropic_graph {
    tropic_edges edges;
    tropic_edge_values along;
    tropic_names names;
    tropic_reading reading;
    tropic_scalar no_path;
    int64_t pairs, nans;
};

static tropic_status check_columns(const tropic_graph_options *options)
{
    const int numbers[] = {options->from_column, options->to_column, options->weight_column};
    const char *const names[] = {options->from_name, options->to_name, options->weight_name};
    bool valid = (numbers[0] || names[0]) == (numbers[1] || names[1]);
    for (int i = 0; i < 3; i++) {
        if (names[i] && (numbers[i] || !*names[i]))
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "the column name \"%s\" is empty, or is given beside a number",
                               names[i]);
        valid &= numbers[i] >= 0 && numbers[i] < TROPIC_MAX_COLUMNS &&
                 (!numbers[i] || numbers[i] != numbers[(i + 1) % 3]);
    }
    if (!valid)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "the columns are %d, %d and %d; they must differ and be from 1 to %d, "
                           "and the two vertices' go together",
                           numbers[0], numbers[1], numbers[2], TROPIC_MAX_COLUMNS - 1);
    return TROPIC_OK;
}

static tropic_status check_options(const tropic_graph_options *options)
{
    const tropic_type default_type = options->semiring == TROPIC_OR_AND ? TROPIC_BOOL : TROPIC_F64;
    const tropic_type type = options->has_type ? options->type : default_type;
    const int delimiter = options->delimiter, mark = options->decimal_mark;
    if (!tropic_format_name(options->format))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "format is %d, which is no tropic_format",
                           (int)options->format);
    TROPIC_TRY(tropic_check_semiring(options->semiring, type));
    if (type == TROPIC_U32 || type == TROPIC_U64)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "a graph is not read as %s; use bool",
                           tropic_type_name(type));
    TROPIC_TRY(tropic_check_size("skip_rows", options->skip_rows));
    if (delimiter < 0 || delimiter > '~' || (delimiter && strchr("\r\n\"'", delimiter)))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "delimiter is %d; it must be ASCII, and no quote or line ending",
                           delimiter);
    if (mark && mark != '.' && mark != ',')
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "decimal_mark is %d, not '.' or ','", mark);
    if ((unsigned)options->zeros > TROPIC_ZEROS_NONE)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "zeros is %d, which is no tropic_zeros",
                           (int)options->zeros);
    TROPIC_TRY(tropic_check_along(options));
    return check_columns(options);
}

static tropic_status warn_of_weights(tropic_reader *reader, const tropic_graph *graph)
{
    const int64_t n = graph->edges.vertices, absent = n * (n - 1) - graph->pairs;
    if (graph->nans)
        TROPIC_TRY(tropic_warn(reader, reader->edges.nan_line,
                               "%" PRId64 " %s NaN or missing, which means no edge", graph->nans,
                               graph->nans == 1 ? "weight is" : "weights are"));
    /* A matrix that has a mark for no edge, and uses it more, means its zeros. */
    if (reader->options.zeros == TROPIC_ZEROS_AUTO && reader->zeros > absent)
        TROPIC_TRY(
            tropic_warn(reader, 0,
                        "the zeros off the diagonal were read as edges; give --zeros none if "
                        "they mean no edge, or --zeros edge"));
    return TROPIC_OK;
}

static tropic_status read_file(tropic_reader *reader, const char *path, tropic_graph *graph)
{
    reader->options.has_skip_rows |= reader->options.skip_rows > 0;
    reader->spelling.mark = (char)reader->options.decimal_mark;
    reader->spelling.given = reader->options.decimal_mark != 0;
    reader->fields = &reader->source.fields;
    tropic_edge_set_begin(&reader->edges, &reader->options);
    TROPIC_TRY(tropic_begin_along(reader));
    TROPIC_TRY(tropic_source_open(&reader->source, path));
    TROPIC_TRY(tropic_parse_graph(reader));
    bool both_ways;
    graph->edges.vertices = reader->names.count;
    graph->nans = reader->edges.nans;
    TROPIC_TRY(tropic_edge_set_finish(&reader->edges, &graph->edges, &graph->along, &both_ways));
    for (int64_t e = 0; e < graph->edges.count; e++)
        graph->pairs += graph->edges.from[e] != graph->edges.to[e];
    graph->no_path = reader->edges.rule.zero;
    reader->reading.info.no_path = &graph->no_path;
    reader->reading.info.directed = !both_ways && !reader->mirrored;
    TROPIC_TRY(warn_of_weights(reader, graph));
    return tropic_finish_along(reader, &graph->along, graph->edges.count);
}

static tropic_status read_graph(const char *path, const tropic_graph_options *options,
                                tropic_graph **result)
{
    tropic_reader reader = {0};
    TROPIC_TRY(tropic_check_present("graph", (const void *)result));
    *result = NULL;
    TROPIC_TRY(tropic_check_present("path", path));
    TROPIC_TRY(tropic_read_options("options", options, &reader.options, sizeof reader.options));
    TROPIC_TRY(check_options(&reader.options));
    tropic_graph *graph = tropic_host_zeros(1, sizeof *graph, "a graph");
    if (!graph)
        return TROPIC_OUT_OF_MEMORY;
    const tropic_status status = read_file(&reader, path, graph);
    graph->names = reader.names;
    graph->reading = reader.reading;
    tropic_source_close(&reader.source);
    tropic_edge_set_free(&reader.edges);
    free(reader.along);
    free(reader.values);
    if (status == TROPIC_OK)
        *result = graph;
    else
        tropic_graph_destroy(graph);
    return status;
}

tropic_status tropic_graph_read(const char *path, const tropic_graph_options *options,
                                tropic_graph **graph)
{
    tropic_scope scope;
    tropic_scope_begin(&scope, __func__);
    return tropic_scope_end(&scope, read_graph(path, options, graph));
}

void tropic_graph_destroy(tropic_graph *graph)
{
    if (!graph)
        return;
    free((void *)graph->edges.from);
    free((void *)graph->edges.weights);
    free(graph->along.values);
    tropic_names_free(&graph->names);
    tropic_reading_free(&graph->reading);
    free(graph);
}

const tropic_edges *tropic_graph_edges(const tropic_graph *graph)
{
    return &graph->edges;
}

const double *tropic_graph_along(const tropic_graph *graph)
{
    return graph->along.values;
}

const int32_t *tropic_graph_zones(const tropic_graph *graph, int64_t *count)
{
    *count = graph->reading.zone_count;
    return graph->reading.zones;
}

int64_t tropic_graph_pair_count(const tropic_graph *graph)
{
    return graph->pairs;
}

int64_t tropic_graph_nan_count(const tropic_graph *graph)
{
    return graph->nans;
}

const char *tropic_graph_warning(const tropic_graph *graph, int index)
{
    return index >= 0 && index < graph->reading.warning_count ? graph->reading.warnings[index]
                                                              : NULL;
}

static tropic_status describe(const tropic_graph *graph, tropic_graph_info *callers)
{
    tropic_graph_info info;
    TROPIC_TRY(tropic_check_present("graph", graph));
    TROPIC_TRY(tropic_check_present("info", callers));
    TROPIC_TRY(tropic_read_options("info", callers, &info, sizeof info));
    info = graph->reading.info;
    info.size = callers->size;
    memcpy(callers, &info, (size_t)tropic_min((int64_t)info.size, sizeof info));
    return TROPIC_OK;
}

tropic_status tropic_graph_describe(const tropic_graph *graph, tropic_graph_info *info)
{
    tropic_scope scope;
    tropic_scope_begin(&scope, __func__);
    return tropic_scope_end(&scope, describe(graph, info));
}

const char *tropic_graph_vertex_name(const tropic_graph *graph, int64_t vertex,
                                     char buffer[TROPIC_GRAPH_NAME_BYTES])
{
    const bool exists = vertex >= 0 && vertex < graph->names.count;
    return exists ? tropic_names_at(&graph->names, vertex, buffer) : NULL;
}

static tropic_status find_vertex(const tropic_graph *graph, const char *name, int32_t *vertex)
{
    TROPIC_TRY(tropic_check_present("graph", graph));
    TROPIC_TRY(tropic_check_present("name", name));
    TROPIC_TRY(tropic_check_present("vertex", vertex));
    const int64_t found = tropic_names_find(&graph->names, name);
    char first[TROPIC_GRAPH_NAME_BYTES], last[TROPIC_GRAPH_NAME_BYTES];
    if (graph->names.count == 0)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "no vertex is named \"%s\"; there are none",
                           name);
    if (found < 0)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "no vertex is named \"%s\"; the names run from \"%s\" to \"%s\"", name,
                           tropic_names_at(&graph->names, 0, first),
                           tropic_names_at(&graph->names, graph->names.count - 1, last));
    *vertex = (int32_t)found;
    return TROPIC_OK;
}

tropic_status tropic_graph_find_vertex(const tropic_graph *graph, const char *name, int32_t *vertex)
{
    tropic_scope scope;
    tropic_scope_begin(&scope, __func__);
    return tropic_scope_end(&scope, find_vertex(graph, name, vertex));
}

static tropic_status list_vertices(const tropic_graph *graph, int64_t n, const char *given,
                                   bool is_path, int32_t **vertices, int64_t *count)
{
    const tropic_names numbers = {.count = n};
    tropic_vertex_list list = {.names = graph ? &graph->names : &numbers};
    TROPIC_TRY(tropic_check_present("vertices", (const void *)vertices));
    TROPIC_TRY(tropic_check_present("count", count));
    *vertices = NULL;
    *count = 0;
    TROPIC_TRY(tropic_check_present(is_path ? "path" : "row", given));
    if (!graph && (n < 0 || n > TROPIC_GRAPH_MAX_VERTICES))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "n is %" PRId64 ", not from 0 to %d", n,
                           TROPIC_GRAPH_MAX_VERTICES);
    const tropic_status status =
        is_path ? tropic_read_vertex_list(&list, given) : tropic_parse_vertex_list(&list, given);
    if (status != TROPIC_OK) {
        free(list.vertices);
        return status;
    }
    *vertices = list.vertices;
    *count = list.count;
    return TROPIC_OK;
}

tropic_status tropic_graph_read_vertices(const tropic_graph *graph, int64_t n, const char *path,
                                         int32_t **vertices, int64_t *count)
{
    tropic_scope scope;
    tropic_scope_begin(&scope, __func__);
    return tropic_scope_end(&scope, list_vertices(graph, n, path, true, vertices, count));
}

tropic_status tropic_graph_parse_vertices(const tropic_graph *graph, int64_t n, const char *row,
                                          int32_t **vertices, int64_t *count)
{
    tropic_scope scope;
    tropic_scope_begin(&scope, __func__);
    return tropic_scope_end(&scope, list_vertices(graph, n, row, false, vertices, count));
}
