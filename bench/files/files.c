/* The readers' speed on generated files: from the file's name to sorted, distinct edges. */
#include "bench.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tropic/graph.h>
#include <unistd.h>
#include <zlib.h>

enum { TARGET_MB_PER_S = 100, RUNS = 3, DEGREE = 5, CHUNK = 1 << 18 };

typedef enum style { DIMACS, MTX, PATTERN, INTEGERS, CSV, SPARSE_IDS, NAMES } style;

typedef struct text_case {
    const char *name;
    style style;
    bool gzipped;
    int scale;
} text_case;

static const text_case cases[] = {{"dimacs", DIMACS, false, 1},
                                  {"dimacs-8x", DIMACS, false, 8},
                                  {"mtx-real", MTX, false, 1},
                                  {"mtx-pattern-symmetric", PATTERN, false, 1},
                                  {"edges-integers", INTEGERS, false, 1},
                                  {"edges-decimal-commas", CSV, false, 1},
                                  {"edges-long-ids", SPARSE_IDS, false, 1},
                                  {"edges-names", NAMES, false, 1},
                                  {"edges-gzip", INTEGERS, true, 1}};

static void write_header(gzFile file, style kind, int n)
{
    if (kind == DIMACS)
        gzprintf(file, "p sp %d %d\n", n, n * DEGREE);
    if (kind == MTX || kind == PATTERN)
        gzprintf(file, "%%%%MatrixMarket matrix coordinate %s\n%d %d %d\n",
                 kind == MTX ? "real general" : "pattern symmetric", n, n, n * DEGREE);
    if (kind == CSV)
        gzprintf(file, "from;to;length\r\n");
}

/* Returns the sum of the weights that the line stands for. */
static double write_edge(gzFile file, style kind, int u, int v, uint64_t bits)
{
    const int whole = (int)(bits % 9999) + 1, cents = (int)(bits >> 32 & 63);
    const double real = (double)(bits >> 11) * 0x1p-53;
    switch (kind) {
    case DIMACS:
        gzprintf(file, "a %d %d %d\n", u, v, whole);
        return whole;
    case MTX:
        gzprintf(file, "%d %d %.17g\n", u, v, real);
        return real;
    case PATTERN:
        gzprintf(file, "%d %d\n", u > v ? u : v, u > v ? v : u);
        return 2;
    case INTEGERS:
        gzprintf(file, "%d\t%d\t%d\n", u, v, whole);
        return whole;
    case CSV:
        gzprintf(file, "%d;%d;%d,%02d\r\n", u, v, whole, cents);
        return whole + cents / 100.0;
    case SPARSE_IDS:
        gzprintf(file, "%" PRId64 " %" PRId64 " %d\n", u * INT64_C(48271), v * INT64_C(48271),
                 whole);
        return whole;
    default:
        gzprintf(file, "stop-%d,stop-%d,%d\n", u, v, whole);
        return whole;
    }
}

/* Distinct edges in no order, which is the sort's worst case. Returns the weights' sum. */
static double write_graph(const char *path, const text_case *test, int n)
{
    gzFile file = gzopen(path, test->gzipped ? "wb" : "wbT");
    bench_require(file != NULL, "the scratch file opens");
    const int64_t edges = (int64_t)n * DEGREE, band = (n / 2 - 1) / DEGREE, prime = 15485863;
    uint64_t state = 1;
    double sum = 0;
    write_header(file, test->style, n);
    for (int64_t i = 0; i < edges; i++) {
        const int64_t e = i * prime % edges, from = e / DEGREE;
        const int64_t step =
            1 + e % DEGREE * band + (int64_t)(bench_random(&state) % (uint64_t)band);
        sum += write_edge(file, test->style, (int)from + 1, (int)((from + step) % n) + 1,
                          bench_random(&state));
    }
    bench_require(gzclose(file) == Z_OK, "the scratch file is written");
    return sum;
}

/* The limit: zlib delivering the text, with nothing parsing it. */
static double time_bare_read(const char *path, double *megabytes)
{
    static char buffer[CHUNK];
    const double start = bench_seconds();
    gzFile file = gzopen(path, "rb");
    *megabytes = 0;
    for (int got; (got = gzread(file, buffer, CHUNK)) > 0;)
        *megabytes += got / 1e6;
    gzclose(file);
    return bench_seconds() - start;
}

static double time_read(const char *path, int n, double want)
{
    tropic_graph *graph;
    const double start = bench_seconds();
    bench_check(tropic_graph_read(path, NULL, &graph));
    const double seconds = bench_seconds() - start;
    const tropic_edges *edges = tropic_graph_edges(graph);
    double sum = 0;
    for (int64_t e = 0; e < edges->count; e++)
        sum += edges->type == TROPIC_F64   ? ((const double *)edges->weights)[e]
               : edges->type == TROPIC_I32 ? ((const int32_t *)edges->weights)[e]
                                           : (double)((const int64_t *)edges->weights)[e];
    bench_require(edges->vertices == n && fabs(sum - want) <= 1e-9 * want, "the graph reads back");
    tropic_graph_destroy(graph);
    return seconds;
}

static void run_text_case(const char *path, const text_case *test)
{
    const int n = (bench.smoke ? 1000 : 200000) * test->scale;
    const double sum = write_graph(path, test, n);
    double megabytes, best = INFINITY, bare = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        bare = fmin(bare, time_bare_read(path, &megabytes));
        best = fmin(best, time_read(path, n, sum));
    }
    bench_case("%s", test->name);
    bench_figure("text", megabytes, "MB");
    bench_at_least("rate", megabytes / best, "MB/s", TARGET_MB_PER_S);
    bench_figure("bare read", megabytes / bare, "MB/s");
}

static void run_dense_case(const char *path, const char *name, tropic_type type)
{
    const int64_t n = bench.smoke ? 64 : 4096;
    char header[TROPIC_NPY_HEADER_BYTES];
    void *memory, *read;
    bench_check(tropic_allocate(NULL, TROPIC_HOST, (size_t)(n * n) * sizeof(float), &memory));
    bench_check(
        tropic_allocate(NULL, TROPIC_HOST, (size_t)(n * n) * tropic_type_size(type), &read));
    float *stored = memory;
    FILE *file = fopen(path, "wb");
    bench_require(file != NULL, "the scratch file opens");
    uint64_t state = 1;
    for (int64_t i = 0; i < n * n; i++)
        stored[i] = (float)(bench_random(&state) >> 40);
    bench_check(tropic_npy_format_header(TROPIC_F32, n, n, header));
    fwrite(header, sizeof header, 1, file);
    fwrite(stored, sizeof *stored, (size_t)(n * n), file);
    bench_require(!ferror(file) && fclose(file) == 0, "the scratch file is written");

    const tropic_matrix block = tropic_view(read, type, TROPIC_HOST, n, n);
    double megabytes, best = INFINITY, bare = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        tropic_npy npy;
        bare = fmin(bare, time_bare_read(path, &megabytes));
        const double start = bench_seconds();
        bench_check(tropic_npy_read_header(path, &npy));
        bench_check(tropic_npy_read_block(path, &npy, 0, 0, TROPIC_MIN_PLUS, &block, NULL));
        best = fmin(best, bench_seconds() - start);
    }
    for (int64_t i = 0; i < n * n; i++)
        bench_require(stored[i] == (type == TROPIC_F32 ? ((float *)read)[i] : ((double *)read)[i]),
                      "the matrix reads back");
    bench_case("%s", name);
    bench_figure("file", megabytes, "MB");
    bench_figure("rate", megabytes / best, "MB/s");
    bench_figure("bare read", megabytes / bare, "MB/s");
    tropic_free(NULL, TROPIC_HOST, memory);
    tropic_free(NULL, TROPIC_HOST, read);
}

void bench_files(void)
{
    char path[4096];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/tropic-bench-XXXXXX", folder ? folder : "/tmp");
    bench_require(close(mkstemp(path)) == 0, "a scratch file is made in $TMPDIR");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (bench_wanted(cases[i].name))
            run_text_case(path, &cases[i]);
    if (bench_wanted("npy-f32"))
        run_dense_case(path, "npy-f32", TROPIC_F32);
    if (bench_wanted("npy-f32-as-f64"))
        run_dense_case(path, "npy-f32-as-f64", TROPIC_F64);
    unlink(path);
}
