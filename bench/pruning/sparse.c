/* Sparse x dense products in f32 min-plus, and their targets. An update is one stored entry by one
 * column. */
#include "operands.h"

#include "../cpu/measure.h"
#include "reference.h"

#include <math.h>
#include <stdio.h>

typedef struct sparse_case {
    const char *pattern; /* "banded" or "scattered" */
    int64_t n, row_entries, width;
    tropic_side side;
    bool witnessed;
} sparse_case;

enum { OFFSETS, INDICES, VALUES, DENSE, C, WITNESS, ARRAYS };

typedef struct sparse_job {
    tropic_context *context;
    tropic_side side;
    tropic_sparse_matrix sparse;
    tropic_matrix arrays[ARRAYS];
} sparse_job;

static void describe(sparse_job *job, int64_t n)
{
    const tropic_matrix *arrays = job->arrays;
    job->sparse = (tropic_sparse_matrix){.offsets = arrays[OFFSETS].data,
                                         .indices = arrays[INDICES].data,
                                         .values = arrays[VALUES].data,
                                         .index_type = TROPIC_I32,
                                         .memory = arrays[VALUES].memory,
                                         .rows = n,
                                         .cols = n,
                                         .count = arrays[VALUES].cols};
}

/* Each row has one entry in each of `row_entries` stretches, of the band or of the whole row. */
static sparse_job make_job(const sparse_case *wanted)
{
    const int64_t n = wanted->n, entries = wanted->row_entries;
    const int64_t stretch = wanted->pattern[0] == 'b' ? 2 : n / entries;
    const bool left = wanted->side == TROPIC_LEFT;
    sparse_job job = {.side = wanted->side};
    job.arrays[OFFSETS] = new_matrix(NULL, TROPIC_I32, 1, n + 1);
    job.arrays[INDICES] = new_matrix(NULL, TROPIC_I32, 1, n * entries);
    job.arrays[VALUES] = new_matrix(NULL, TROPIC_F32, 1, n * entries);
    for (int i = DENSE; i < ARRAYS; i++)
        job.arrays[i] = new_matrix(NULL, i == WITNESS ? TROPIC_I32 : TROPIC_F32,
                                   left ? n : wanted->width, left ? wanted->width : n);
    int32_t *offsets = job.arrays[OFFSETS].data, *indices = job.arrays[INDICES].data;
    for (int64_t i = 0; i <= n; i++)
        offsets[i] = (int32_t)(i * entries);
    for (int64_t e = 0; e < n * entries; e++) {
        const int64_t first = e / entries * (n - stretch * entries) / n;
        indices[e] = (int32_t)(first + e % entries * stretch +
                               (int64_t)(fraction_at(1, e) * (double)stretch));
        ((float *)job.arrays[VALUES].data)[e] = (float)fraction_at(2, e);
    }
    for (int64_t e = 0; e < n * wanted->width; e++)
        ((float *)job.arrays[DENSE].data)[e] = (float)fraction_at(3, e);
    describe(&job, n);
    return job;
}

static void run_tropic(const void *argument)
{
    const sparse_job *job = argument;
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.witness = job->arrays[WITNESS].data ? &job->arrays[WITNESS] : NULL;
    bench_check(tropic_spmm(job->context, TROPIC_MIN_PLUS, job->side, &job->sparse,
                            &job->arrays[DENSE], TROPIC_OVERWRITE, &job->arrays[C], &options));
}

static float least(float x, float y)
{
    return x < y ? x : y;
}

/* What a caller would write: one vector at a time, on one thread, with no check. */
static void run_plain(const void *argument)
{
    const sparse_job *job = argument;
    const int32_t *offsets = job->sparse.offsets, *indices = job->sparse.indices;
    const int64_t n = job->sparse.rows, width = job->arrays[C].rows * job->arrays[C].cols / n;
    const float *values = job->sparse.values, *x = job->arrays[DENSE].data;
    float *y = job->arrays[C].data;
    for (int64_t v = 0; v < width && job->side == TROPIC_LEFT; v++)
        for (int64_t i = 0; i < n; i++) {
            float sum = INFINITY;
            for (int32_t e = offsets[i]; e < offsets[i + 1]; e++)
                sum = least(values[e] + x[indices[e] * width + v], sum);
            y[i * width + v] = sum;
        }
    for (int64_t v = 0; v < width && job->side == TROPIC_RIGHT; v++, x += n, y += n) {
        for (int64_t j = 0; j < n; j++)
            y[j] = INFINITY;
        for (int64_t i = 0; i < n; i++)
            for (int32_t e = offsets[i]; e < offsets[i + 1]; e++)
                y[indices[e]] = least(x[i] + values[e], y[indices[e]]);
    }
}

static void report(const sparse_case *wanted, sparse_job *ours, const sparse_job *plain)
{
    const bool on_cpu = tropic_context_memory(ours->context) == TROPIC_HOST;
    const bool judged = on_cpu && !wanted->witnessed;
    const bool left = wanted->side == TROPIC_LEFT;
    run_plain(plain);
    timed_call calls[] = {{run_tropic, ours, 0}, {run_plain, plain, 0}};
    if (judged && wanted->width > 1)
        calls[1] = (timed_call){graphblas_multiply,
                                graphblas_prepare(&plain->sparse, &plain->arrays[DENSE], left), 0};
    const bool has_peer = judged && calls[1].job;
    time_in_turn(ours->context, has_peer ? 2 : 1, calls);
    const tropic_matrix result = fetched(ours->context, &ours->arrays[C]);
    bench_require(ref_same("c", &result, &plain->arrays[C]), "a wrong value");
    free_matrix(NULL, &result);
    const double updates = (double)(plain->sparse.count * wanted->width) * 1e-9;
    bench_figure("tropic", updates / calls[0].seconds, "G/s");
    if (!has_peer)
        return;
    bench_figure(wanted->width > 1 ? "GraphBLAS" : "plain loop", updates / calls[1].seconds, "G/s");
    bench_at_least("gain", calls[1].seconds / calls[0].seconds, "x", wanted->width > 1 ? 3 : 1);
    if (wanted->width > 1)
        graphblas_finish(calls[1].job, &plain->arrays[C]);
}

static void run_case(tropic_context *context, sparse_case wanted)
{
    char name[160];
    wanted.n = bench.smoke ? 300 : wanted.n;
    snprintf(name, sizeof name, "%s %lld, %lld a row, %s by %lld%s", wanted.pattern,
             (long long)wanted.n, (long long)wanted.row_entries,
             wanted.side == TROPIC_LEFT ? "left" : "right", (long long)wanted.width,
             wanted.witnessed ? " witness" : "");
    if (!bench_wanted(name))
        return;
    bench_case("%s", name);
    const sparse_job plain = make_job(&wanted);
    sparse_job ours = {.context = context, .side = wanted.side};
    for (int i = 0; i < (wanted.witnessed ? ARRAYS : WITNESS); i++)
        ours.arrays[i] = placed(context, &plain.arrays[i]);
    describe(&ours, wanted.n);
    report(&wanted, &ours, &plain);
    for (int i = 0; i < ARRAYS; i++) {
        free_matrix(context, &ours.arrays[i]);
        free_matrix(NULL, &plain.arrays[i]);
    }
}

static void run_suite(bool on_gpu)
{
    const sparse_case patterns[] = {{.pattern = "banded", .n = 1440, .row_entries = 31},
                                    {.pattern = "scattered", .n = 8192, .row_entries = 128},
                                    {.pattern = "scattered", .n = 100000, .row_entries = 8}};
    tropic_context *context = open_context(on_gpu);
    for (int p = 0; p < 3; p++)
        for (int form = 0; form < 6; form++) {
            sparse_case wanted = patterns[p];
            wanted.width = form % 3 ? 256 : 1;
            wanted.witnessed = form % 3 == 2;
            wanted.side = form < 3 ? TROPIC_LEFT : TROPIC_RIGHT;
            run_case(context, wanted);
        }
    tropic_context_destroy(context);
}

void bench_sparse(void)
{
    run_suite(false);
}

void bench_cuda_sparse(void)
{
    run_suite(true);
}
