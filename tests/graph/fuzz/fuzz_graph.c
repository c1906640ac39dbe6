/* libFuzzer targets for the parsers: --format=NAME picks one, auto adds the choice among them, and
 * vertices is the reader of lists. An input is three bytes of options ("000" for the defaults),
 * then the file. */
#include <tropic/graph.h>

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OPTION_BYTES = 3, NAMES_CHECKED = 32, BLOCK_SIDE = 16 };

static tropic_format format;
static bool lists_vertices;
static int file;
static char path[32];

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s (last error: %s)\n", what, tropic_last_error());
    abort();
}

static tropic_graph_options decode_options(const uint8_t *bytes)
{
    static const int columns[][3] = {{0, 0, 0}, {1, 2, 0}, {2, 3, 4}, {4, 1, 2}};
    static const char *const along[] = {"4", "time"};
    const int a = bytes[0] ^ '0', b = bytes[1] ^ '0', c = bytes[2] ^ '0';
    tropic_graph_options options = TROPIC_GRAPH_OPTIONS_INIT;
    options.format = format;
    options.semiring = (tropic_semiring)((a & 7) % 7);
    options.has_type = a >> 3 & 1 && options.semiring != TROPIC_OR_AND;
    options.type = (tropic_type)((a >> 4) % 5);
    options.undirected = b & 1;
    options.unweighted = b >> 1 & 1;
    options.has_skip_rows = b >> 2 & 1;
    options.skip_rows = b >> 3 & 3;
    options.decimal_mark = (unsigned char)"\0.,"[b >> 5 & 3];
    options.delimiter = (unsigned char)"\0 \t,;:0"[c & 7];
    options.from_column = columns[c >> 3 & 3][0];
    options.to_column = columns[c >> 3 & 3][1];
    options.weight_column = columns[c >> 3 & 3][2];
    options.weight_name = c >> 5 & 1 && !options.weight_column ? "length" : NULL;
    if (c >> 6 & 1 && !options.from_column) {
        options.from_name = "u";
        options.to_name = "v";
    }
    options.zeros = c >> 7 ? TROPIC_ZEROS_NONE : TROPIC_ZEROS_AUTO;
    options.along = along;
    options.along_count = b >> 7 ? 2 - (a >> 7) : 0;
    options.takes_zones = b >> 7;
    return options;
}

static void check_edges(const tropic_edges *edges, tropic_semiring semiring)
{
    uint64_t zero;
    int64_t previous = -1;
    const size_t size = tropic_type_size(edges->type);
    require(tropic_semiring_zero(semiring, edges->type, &zero) == TROPIC_OK, "a valid type");
    for (int64_t e = 0; e < edges->count; e++) {
        const int64_t from = edges->from[e], to = edges->to[e];
        const char *weight = (const char *)edges->weights + (size_t)e * size;
        require(from >= 0 && from < edges->vertices && to >= 0 && to < edges->vertices,
                "edges join vertices");
        require(from * edges->vertices + to > previous, "edges ascend");
        require(memcmp(weight, &zero, size) != 0, "no weight is the zero");
        require(edges->type != TROPIC_F64 || !isnan(((const double *)edges->weights)[e]),
                "no weight is NaN");
        previous = from * edges->vertices + to;
    }
}

static void check_names(const tropic_graph *graph)
{
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    for (int32_t v = 0, found; v < tropic_graph_edges(graph)->vertices && v < NAMES_CHECKED; v++) {
        const char *name = tropic_graph_vertex_name(graph, v, buffer);
        require(tropic_graph_find_vertex(graph, name, &found) == TROPIC_OK && found == v,
                "names are distinct and ascend");
    }
}

static void check_along_and_zones(const tropic_graph *graph, const tropic_graph_options *options)
{
    const tropic_edges *edges = tropic_graph_edges(graph);
    const double *along = tropic_graph_along(graph);
    require(!along == !options->along_count, "there are values if they were asked for");
    for (int64_t i = 0; along && i < options->along_count * edges->count; i++)
        require(!isnan(along[i]) || tropic_graph_warning(graph, 0), "a NaN has a warning");
    int64_t count;
    const int32_t *zones = tropic_graph_zones(graph, &count);
    require(!count || (options->takes_zones && zones[count - 1] < edges->vertices),
            "zones are vertices, and only for a caller that takes them");
}

static void check_failure(tropic_status status)
{
    require(status == TROPIC_BAD_FILE, "bad input is TROPIC_BAD_FILE");
    require(strstr(tropic_last_error(), path) && !strchr(tropic_last_error(), '\n'),
            "the message is one line that names the file");
}

static void check_reading(const tropic_graph *graph)
{
    tropic_graph_info info = TROPIC_GRAPH_INFO_INIT;
    require(tropic_graph_describe(graph, &info) == TROPIC_OK && info.format != TROPIC_FORMAT_AUTO,
            "the format is told");
    for (int i = 0; tropic_graph_warning(graph, i); i++)
        require(strstr(tropic_graph_warning(graph, i), path), "a warning names the file");
}

static void read_vertices(void)
{
    enum { VERTICES = 100 };
    int32_t *vertices;
    int64_t count;
    const tropic_status status =
        tropic_graph_read_vertices(NULL, VERTICES, path, &vertices, &count);
    if (status != TROPIC_OK)
        check_failure(status);
    for (int64_t i = 0; i < count; i++)
        require(vertices[i] >= 0 && vertices[i] < VERTICES, "a list holds vertices");
    free(vertices);
}

static void read_block(const tropic_graph_options *options)
{
    tropic_npy npy;
    tropic_type type = options->type;
    uint64_t memory[BLOCK_SIDE * BLOCK_SIDE];
    tropic_status status = tropic_npy_read_header(path, &npy);
    if (status == TROPIC_OK && !options->has_type)
        status = tropic_npy_choose_type(&npy, options->semiring, &type);
    if (status == TROPIC_OK) {
        const int64_t rows = npy.rows % BLOCK_SIDE, cols = npy.cols % BLOCK_SIDE;
        const tropic_matrix block = tropic_view(memory, type, TROPIC_HOST, rows, cols);
        status = tropic_npy_read_block(path, &npy, npy.rows - rows, npy.cols - cols,
                                       options->semiring, &block, NULL);
    }
    if (status != TROPIC_OK)
        check_failure(status);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    static const char flag[] = "--format=";
    for (int i = 1; i < *argc; i++)
        if (strcmp((*argv)[i], "--format=vertices") == 0)
            lists_vertices = true;
        else if (strncmp((*argv)[i], flag, sizeof flag - 1) == 0)
            require(tropic_format_from_name((*argv)[i] + sizeof flag - 1, &format) == TROPIC_OK,
                    "a known --format");
    file = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < OPTION_BYTES)
        return 0;
    const tropic_graph_options options = decode_options(data);
    const ssize_t length = (ssize_t)size - OPTION_BYTES;
    require(pwrite(file, data + OPTION_BYTES, (size_t)length, 0) == length &&
                ftruncate(file, length) == 0,
            "the input is written");
    if (lists_vertices) {
        read_vertices();
        return 0;
    }
    tropic_graph *graph;
    const tropic_status status = tropic_graph_read(path, &options, &graph);
    if (status == TROPIC_OK) {
        check_edges(tropic_graph_edges(graph), options.semiring);
        check_names(graph);
        check_along_and_zones(graph, &options);
        check_reading(graph);
        tropic_graph_destroy(graph);
    } else {
        check_failure(status);
    }
    if (format == TROPIC_FORMAT_NPY)
        read_block(&options);
    return 0;
}
