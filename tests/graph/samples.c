#include "samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { PATH_BYTES = 4096 };

static char folder[PATH_BYTES / 2], path_in_use[PATH_BYTES];

int open_scratch(void **state)
{
    (void)state;
    const char *root = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/tropic-graph-XXXXXX", root ? root : "/tmp");
    return mkdtemp(folder) ? 0 : -1;
}

int close_scratch(void **state)
{
    (void)state;
    unlink(path_in_use);
    return rmdir(folder);
}

static const char *replace_file(const char *name)
{
    unlink(path_in_use);
    snprintf(path_in_use, sizeof path_in_use, "%s/%s", folder, name);
    return path_in_use;
}

const char *write_bytes(const char *name, const void *bytes, size_t length)
{
    FILE *file = fopen(replace_file(name), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    return path_in_use;
}

const char *write_text(const char *name, const char *text)
{
    return write_bytes(name, text, strlen(text));
}

const char *write_gzip(const char *name, const void *bytes, size_t length)
{
    gzFile file = gzopen(replace_file(name), "wb1");
    assert_non_null(file);
    assert_int_equal(gzwrite(file, bytes, (unsigned)length), length);
    assert_int_equal(gzclose(file), Z_OK);
    return path_in_use;
}

double weight_of(const tropic_edges *edges, int64_t e)
{
    switch (edges->type) {
    case TROPIC_F32:
        return ((const float *)edges->weights)[e];
    case TROPIC_F64:
        return ((const double *)edges->weights)[e];
    case TROPIC_I16:
        return ((const int16_t *)edges->weights)[e];
    case TROPIC_I32:
        return ((const int32_t *)edges->weights)[e];
    case TROPIC_I64:
        return (double)((const int64_t *)edges->weights)[e];
    default:
        return ((const uint8_t *)edges->weights)[e];
    }
}

static void describe(const tropic_graph *graph, int64_t along_count, FILE *out)
{
    const tropic_edges *edges = tropic_graph_edges(graph);
    char from[TROPIC_GRAPH_NAME_BYTES], to[TROPIC_GRAPH_NAME_BYTES];
    fprintf(out, "%s n=%lld", tropic_type_name(edges->type), (long long)edges->vertices);
    const double *along = tropic_graph_along(graph);
    int64_t zone_count = -1;
    const int32_t *zones = tropic_graph_zones(graph, &zone_count);
    assert_int_equal(along != NULL, along_count != 0);
    assert_int_equal(zones != NULL, zone_count != 0);
    for (int64_t i = 0; zones && i < zone_count; i++)
        fprintf(out, "%s%s", i ? "," : " zones=", tropic_graph_vertex_name(graph, zones[i], from));
    if (tropic_graph_nan_count(graph))
        fprintf(out, " nan=%lld", (long long)tropic_graph_nan_count(graph));
    for (int64_t e = 0; e < edges->count; e++) {
        fprintf(out, " %s>%s:", tropic_graph_vertex_name(graph, edges->from[e], from),
                tropic_graph_vertex_name(graph, edges->to[e], to));
        if (edges->type == TROPIC_I64)
            fprintf(out, "%lld", (long long)((const int64_t *)edges->weights)[e]);
        else
            fprintf(out, "%.10g", weight_of(edges, e));
        for (int64_t k = 0; along && k < along_count; k++)
            fprintf(out, "/%.10g", along[k * edges->count + e]);
    }
}

static void show_file(const char *path)
{
    char start[400] = {0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return;
    if (fread(start, 1, sizeof start - 1, file))
        print_error("the file starts:\n%s\n", start);
    fclose(file);
}

void check_graph(const char *path, const tropic_graph_options *options, const char *want,
                 const char *file, int line)
{
    char got[2048] = {0};
    tropic_graph *graph;
    if (tropic_graph_read(path, options, &graph) == TROPIC_OK) {
        FILE *out = fmemopen(got, sizeof got - 1, "w");
        describe(graph, options ? options->along_count : 0, out);
        fclose(out);
        tropic_graph_destroy(graph);
    } else {
        snprintf(got, sizeof got, "%s", tropic_last_error());
    }
    if (strcmp(got, want) != 0)
        show_file(path);
    _assert_string_equal(got, want, file, line);
}

void check_bad_file(const char *path, const tropic_graph_options *options, const char *text,
                    const char *file, int line)
{
    tropic_graph *graph;
    const tropic_status status = tropic_graph_read(path, options, &graph);
    if (status != TROPIC_BAD_FILE || !strstr(tropic_last_error(), text))
        show_file(path);
    check_status(status, TROPIC_BAD_FILE, text, file, line);
    check_status(status, TROPIC_BAD_FILE, path, file, line);
    assert_null(graph);
}

void check_warning(const char *path, const tropic_graph_options *options, const char *text,
                   const char *file, int line)
{
    tropic_graph *graph;
    check_status(tropic_graph_read(path, options, &graph), TROPIC_OK, "", file, line);
    const char *warning = tropic_graph_warning(graph, 0);
    if (!warning || !text || !strstr(warning, text) || !strstr(warning, path))
        _assert_string_equal(warning ? warning : "none", text ? text : "none", file, line);
    assert_null(tropic_graph_warning(graph, 1));
    tropic_graph_destroy(graph);
}

void check_read_as(const char *path, const tropic_graph_options *options, const char *want,
                   const char *file, int line)
{
    char got[512] = {0};
    tropic_graph *graph;
    tropic_graph_info info = TROPIC_GRAPH_INFO_INIT;
    check_status(tropic_graph_read(path, options, &graph), TROPIC_OK, "", file, line);
    assert_ok(tropic_graph_describe(graph, &info));
    const tropic_graph_column columns[] = {info.from, info.to, info.weight, info.direction,
                                           info.reverse};
    FILE *out = fmemopen(got, sizeof got - 1, "w");
    fprintf(out, "%s %s", tropic_format_name(info.format),
            info.directed ? "directed" : "undirected");
    for (int i = 0; info.from.number && i < COUNT_OF(columns); i++) {
        if (!columns[i].number)
            fputs(" -", out);
        else if (columns[i].name)
            fprintf(out, " %d:%s", columns[i].number, columns[i].name);
        else
            fprintf(out, " %d", columns[i].number);
    }
    fclose(out);
    tropic_graph_destroy(graph);
    _assert_string_equal(got, want, file, line);
}
