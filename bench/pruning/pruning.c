/* Pruned products against the dense kernel in the same run, and their targets. A pruned rate is
 * "effective": it counts the updates that the dense kernel makes. */
#include "operands.h"

#include "reference.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tropic/graph.h>

/* The least gain on data that does not prune. */
static const double NO_LOSS = 1 / 1.03;

static tropic_context *context;

static bool on_gpu(void)
{
    return tropic_context_memory(context) == TROPIC_DEVICE;
}

typedef struct product {
    tropic_semiring semiring;
    tropic_prune prune;
    tropic_matrix a, b, c, witness;
} product;

static void run_product(const void *argument)
{
    const product *job = argument;
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.prune = job->prune;
    options.witness = job->witness.data ? &job->witness : NULL;
    bench_check(
        tropic_gemm(context, job->semiring, &job->a, &job->b, TROPIC_OVERWRITE, &job->c, &options));
}

/* Frees both. */
static void require_equal(const tropic_matrix *x, const tropic_matrix *y)
{
    if (!x->data)
        return;
    const tropic_matrix copies[] = {fetched(context, x), fetched(context, y)};
    const size_t bytes = (size_t)(x->rows * x->cols) * tropic_type_size(x->type);
    /* The sign of a zero may differ. */
    bench_require(memcmp(copies[0].data, copies[1].data, bytes) == 0 ||
                      ref_same("pruned", &copies[0], &copies[1]),
                  "pruning changed the result");
    const tropic_matrix *const all[] = {x, y, &copies[0], &copies[1]};
    for (int i = 0; i < 4; i++)
        free_matrix(context, all[i]);
}

/* Takes host factors, and frees them. A target of 0 is none. */
static void compare(tropic_semiring semiring, tropic_matrix a, tropic_matrix b, bool b_by_columns,
                    bool witnessed, double target)
{
    const tropic_matrix stored = b_by_columns ? tropic_view_transposed(b) : b;
    product jobs[2] = {
        {.semiring = semiring, .a = placed(context, &a), .b = placed(context, &stored)}};
    jobs[0].b = b_by_columns ? tropic_view_transposed(jobs[0].b) : jobs[0].b;
    jobs[1] = jobs[0];
    jobs[1].prune = TROPIC_PRUNE_OFF;
    for (int i = 0; i < 2; i++) {
        jobs[i].c = new_matrix(context, a.type, a.rows, b.cols);
        if (witnessed)
            jobs[i].witness = new_matrix(context, TROPIC_I32, a.rows, b.cols);
    }
    timed_call calls[] = {{run_product, &jobs[0], 0}, {run_product, &jobs[1], 0}};
    time_in_turn(context, 2, calls);
    require_equal(&jobs[0].c, &jobs[1].c);
    require_equal(&jobs[0].witness, &jobs[1].witness);
    const double updates = (double)(a.rows * b.cols) * (double)a.cols * (on_gpu() ? 1e-12 : 1e-9);
    const char *unit = on_gpu() ? "T/s" : "G/s";
    bench_figure("dense", updates / calls[1].seconds, unit);
    bench_figure("effective", updates / calls[0].seconds, unit);
    if (target > 0)
        bench_at_least("gain", calls[1].seconds / calls[0].seconds, "x", target);
    else
        bench_figure("gain", calls[1].seconds / calls[0].seconds, "x");
    const tropic_matrix *const all[] = {&a, &b, &jobs[0].a, &jobs[0].b};
    for (int i = 0; i < 4; i++)
        free_matrix(context, all[i]);
}

static bool begin(const char *data, tropic_type type, int64_t m, int64_t n, int64_t k,
                  bool witnessed)
{
    char name[160];
    snprintf(name, sizeof name, "%s %s %lldx%lldx%lld%s", data, tropic_type_name(type),
             (long long)m, (long long)n, (long long)k, witnessed ? " witness" : "");
    if (bench_wanted(name))
        bench_case("%s", name);
    return bench_wanted(name);
}

/* ---- Generated data, in min-plus ---- */

typedef enum distribution { UNIFORM, NORMAL, CONSTANT, SORTED } distribution;

/* `by_columns` sorts the columns of a right factor. A's rows rise where those fall. */
static tropic_matrix generate(distribution kind, tropic_type type, int64_t rows, int64_t cols,
                              bool by_columns)
{
    const tropic_matrix matrix = new_matrix(NULL, type, rows, cols);
    const double scale = type == TROPIC_I16 ? 3e3 : ref_is_float(type) ? 1 : 1e6;
#pragma omp parallel for
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++) {
            double x = fraction_at(by_columns, i * cols + j);
            if (kind == NORMAL)
                x = sqrt(-2 * log1p(-x)) *
                    cos(2 * M_PI * fraction_at(2 + by_columns, i * cols + j));
            else if (kind == SORTED)
                x = by_columns ? 1 - ((double)i + x) / (double)rows
                               : ((double)j + x) / (double)cols;
            ref_set(&matrix, 0, i, j, ref_number(type, scale * (kind == CONSTANT ? 1 : x)));
        }
    return matrix;
}

static void generated(distribution kind, tropic_type type, int64_t n, int64_t k, bool witnessed,
                      double target)
{
    static const char *const names[] = {"uniform", "normal", "constant", "sorted"};
    n = bench.smoke ? n / 32 + 1 : n;
    k = bench.smoke ? k / 32 + 1 : k;
    if (begin(names[kind], type, n, n, k, witnessed))
        compare(TROPIC_MIN_PLUS, generate(kind, type, n, k, false),
                generate(kind, type, k, n, true), false, witnessed, target);
}

static void random_data(int64_t n, double target)
{
    for (int i = 0; i < 8; i++)
        generated(i % 2 ? NORMAL : UNIFORM, i % 4 < 2 ? TROPIC_F32 : TROPIC_I32, n, n, i >= 4,
                  i >= 4 ? target * 2 / 3 : target);
}

/* ---- Real data, which operands.py writes ---- */

/* Empty if the file is missing. Rows repeat until there are `least_rows`. */
static tropic_matrix load(const char *name, tropic_semiring semiring, int64_t least_rows)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.npy", bench.data ? bench.data : ".", name);
    if (!bench.data || !tropic_npy_is_file(path))
        return (tropic_matrix){0};
    tropic_npy npy;
    bench_check(tropic_npy_read_header(path, &npy));
    const int64_t copies = least_rows > npy.rows ? (least_rows + npy.rows - 1) / npy.rows : 1;
    const tropic_matrix matrix = new_matrix(NULL, TROPIC_F32, copies * npy.rows, npy.cols);
    for (int64_t i = 0; i < copies; i++) {
        const tropic_matrix block = tropic_view_block(matrix, i * npy.rows, 0, npy.rows, npy.cols);
        bench_check(tropic_npy_read_block(path, &npy, 0, 0, semiring, &block, NULL));
    }
    return matrix;
}

typedef enum layout {
    AS_STORED,
    TURNED,     /* B is a transposed view */
    TURNED_COPY /* and copied, so that its rows are contiguous */
} layout;

typedef struct real_case {
    const char *name, *a, *b;
    tropic_semiring semiring;
    layout b_layout;
    /* On a GPU, the columns of a turned B, or else the rows of A, repeat until there are so many.
     */
    int64_t gpu_lines;
    double target;
} real_case;

static void real(const real_case *wanted)
{
    const int64_t lines = on_gpu() ? wanted->gpu_lines : 0;
    const bool turns = wanted->b_layout != AS_STORED;
    tropic_matrix a = load(wanted->a, wanted->semiring, turns ? 0 : lines);
    tropic_matrix b = load(wanted->b, wanted->semiring, turns ? lines : 0);
    b = turns ? tropic_view_transposed(b) : b;
    if (a.data && b.data && begin(wanted->name, TROPIC_F32, a.rows, b.cols, a.cols, false)) {
        compare(wanted->semiring, a, b, wanted->b_layout == TURNED, false, wanted->target);
        return;
    }
    if ((!a.data || !b.data) && bench_wanted(wanted->name)) {
        bench_case("%s", wanted->name);
        bench_note("skipped", "--data names no folder from operands.py");
    }
    free_matrix(context, &a);
    free_matrix(context, &b);
}

static void run_suite(bool gpu)
{
    const tropic_semiring max = TROPIC_MAX_PLUS, min = TROPIC_MIN_PLUS;
    enum { FULL_GPU = 32768 };
    const real_case cases[] = {
        {"activations x weights", "activations", "weights-up", max, AS_STORED, FULL_GPU, 4},
        {"pitch HMM x scores", "pitch-hmm", "scores", max, TURNED_COPY, FULL_GPU, 4},
        {"pitch HMM x transposed scores", "pitch-hmm", "scores", max, TURNED, FULL_GPU, 4},
        {"scores x pitch HMM", "scores", "pitch-hmm", max, AS_STORED, FULL_GPU, 4},
        {"weights x weights", "weights-down", "weights-up", max, AS_STORED, 0, 2},
        {"embeddings", "embeddings", "embeddings", max, TURNED, 0, 2},
        {"airline distances", "airlines", "airlines", min, AS_STORED, 0, 2},
        {"road distances", "roads", "roads", min, AS_STORED, 0, NO_LOSS},
        {"shuffled road distances", "roads-shuffled", "roads-shuffled", min, AS_STORED, 0,
         NO_LOSS}};
    context = open_context(gpu);
    random_data(4096, gpu ? 5 : bench.large ? 3 : 2.5);
    random_data(8192, gpu ? 12 : bench.large ? 5 : 4);
    if (gpu)
        random_data(16384, 20);
    generated(UNIFORM, TROPIC_F64, 4096, 4096, false, 0);
    generated(UNIFORM, TROPIC_I16, 4096, 4096, false, 0);
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        real(&cases[i]);
    for (int64_t n = gpu ? 2048 : 512; n <= (gpu ? 8192 : 2048); n *= 2) {
        generated(CONSTANT, TROPIC_F32, n, n, false, NO_LOSS);
        generated(SORTED, TROPIC_F32, n, n, false, NO_LOSS);
    }
    /* Just past the least sizes at which a GPU samples. */
    static const int64_t sides[] = {3712, 3072, 2560, 1664, 1280};
    static const int64_t depths[] = {512, 768, 1280, 4096, 16384};
    for (size_t i = 0; gpu && i < sizeof sides / sizeof sides[0]; i++) {
        generated(CONSTANT, TROPIC_F32, sides[i], depths[i], false, NO_LOSS);
        generated(CONSTANT, TROPIC_I32, sides[i], depths[i], false, NO_LOSS);
    }
    for (int64_t n = 16; n <= 2048; n *= 2)
        generated(UNIFORM, TROPIC_F32, n, n, false, NO_LOSS);
    for (int64_t k = 8; k <= 512; k *= 4)
        generated(UNIFORM, TROPIC_F32, gpu ? 16384 : 2048, k, false, NO_LOSS);
    tropic_context_destroy(context);
}

void bench_pruning(void)
{
    run_suite(false);
}

void bench_cuda_pruning(void)
{
    run_suite(true);
}
