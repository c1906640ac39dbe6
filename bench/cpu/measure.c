#include "measure.h"

#include "core/arithmetic.h"
#include "cpu/isa.h"
#include "reference.h"

#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

TROPIC_KERNEL_TABLE(limit_loops, limit_table, bench_limit);

enum { SAMPLES = 48 };

/* ---- Problems ---- */

static tropic_matrix new_matrix(tropic_type type, int64_t rows, int64_t cols, int64_t batch,
                                bool transposed)
{
    void *data = NULL;
    bench_check(tropic_allocate(NULL, TROPIC_HOST,
                                (size_t)(rows * cols * batch) * tropic_type_size(type), &data));
    const tropic_matrix view =
        transposed ? tropic_view_transposed(tropic_view(data, type, TROPIC_HOST, cols, rows))
                   : tropic_view(data, type, TROPIC_HOST, rows, cols);
    return tropic_view_batched(view, batch, rows * cols);
}

static ref_value random_value(const shape *wanted, uint64_t bits)
{
    const double fraction = (double)(bits >> 11) * 0x1p-53;
    const bool times = wanted->semiring == TROPIC_MAX_TIMES || wanted->semiring == TROPIC_MIN_TIMES;
    if (wanted->data == HALF_TRUE)
        return (ref_value){.integer = fraction * fraction < M_LN2 / (double)wanted->k};
    if (wanted->data == FULL_RANGE)
        return (ref_value){.integer = (int64_t)bits >> (64 - 8 * tropic_type_size(wanted->type))};
    if (wanted->data == HALF_ZEROS && bits & 1)
        return ref_zero((ref_algebra){wanted->semiring, wanted->type});
    const double reach = wanted->type != TROPIC_I16 ? 30000 : times ? 180 : 4000;
    return ref_number(wanted->type, times ? 1 + fraction * reach : (2 * fraction - 1) * reach);
}

static void fill(const shape *wanted, const tropic_matrix *view, uint64_t seed)
{
    const int64_t count = view->rows * view->cols * view->batch;
    const tropic_matrix flat = tropic_view(view->data, view->type, TROPIC_HOST, 1, count);
#pragma omp parallel for
    for (int64_t i = 0; i < count; i++) {
        uint64_t state = seed << 40 | (uint64_t)i;
        ref_set(&flat, 0, 0, i, random_value(wanted, bench_random(&state)));
    }
}

problem problem_create(shape wanted)
{
    wanted.m = wanted.m ? wanted.m : wanted.n;
    wanted.k = wanted.k ? wanted.k : wanted.n;
    wanted.batch = wanted.batch ? wanted.batch : 1;
    wanted.threads = wanted.threads ? wanted.threads : omp_get_max_threads();
    problem job = {.shape = wanted};
    bench_check(tropic_context_create(wanted.threads, &job.context));
    job.a = new_matrix(wanted.type, wanted.m, wanted.k, wanted.batch, wanted.trans_a);
    job.b = new_matrix(wanted.type, wanted.k, wanted.n, wanted.batch, wanted.trans_b);
    job.c = new_matrix(wanted.type, wanted.m, wanted.n, wanted.batch, wanted.trans_c);
    if (wanted.witness)
        job.witness = new_matrix(TROPIC_I32, wanted.m, wanted.n, wanted.batch, wanted.trans_c);
    if (wanted.counts)
        job.counts = new_matrix(TROPIC_F64, wanted.m, wanted.n, wanted.batch, wanted.trans_c);
    fill(&wanted, &job.a, 1);
    fill(&wanted, &job.b, 2);
    bench_check(tropic_fill_zero(job.context, wanted.semiring, &job.c));
    return job;
}

void problem_add_gradients(problem *job)
{
    const shape *size = &job->shape;
    job->grad_a = new_matrix(size->type, size->m, size->k, size->batch, false);
    job->grad_b = new_matrix(size->type, size->k, size->n, size->batch, false);
    run_product(job);
}

void problem_destroy(problem *job)
{
    void *const arrays[] = {job->a.data,      job->b.data,      job->c.data,     job->witness.data,
                            job->counts.data, job->grad_a.data, job->grad_b.data};
    for (size_t i = 0; i < sizeof arrays / sizeof arrays[0]; i++)
        tropic_free(NULL, TROPIC_HOST, arrays[i]);
    tropic_context_destroy(job->context);
}

double problem_updates(const problem *job)
{
    const shape *size = &job->shape;
    return (double)(size->m * size->n) * (double)(size->k * size->batch);
}

static double bytes_of(const tropic_matrix *view)
{
    return (double)(view->rows * view->cols * view->batch) * (double)tropic_type_size(view->type);
}

double problem_bytes(const problem *job)
{
    return bytes_of(&job->a) + bytes_of(&job->b) + bytes_of(&job->c);
}

void problem_check(const problem *job)
{
    const shape *size = &job->shape;
    uint64_t state = 3;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const int64_t p = (int64_t)(bench_random(&state) % (uint64_t)size->batch);
        const int64_t i =
            sample ? (int64_t)(bench_random(&state) % (uint64_t)size->m) : size->m - 1;
        const int64_t j =
            sample ? (int64_t)(bench_random(&state) % (uint64_t)size->n) : size->n - 1;
        const ref_entry want = ref_dot(size->semiring, &job->a, &job->b, NULL, p, i, j);
        bench_require(ref_equal(size->type, ref_get(&job->c, p, i, j), want.value),
                      "a wrong value");
        if (size->witness)
            bench_require(ref_get(&job->witness, p, i, j).integer == want.witness,
                          "a wrong witness");
        if (size->counts)
            bench_require(ref_get(&job->counts, p, i, j).real == want.count, "a wrong count");
    }
}

/* ---- Timing ---- */

/* Repeats a quick run, so that no sample is shorter than a few milliseconds. */
static double sample_rate(const contender *entry)
{
    const double start = bench_seconds();
    double work = 0, seconds;
    do {
        work += entry->run(entry->job);
        seconds = bench_seconds() - start;
    } while (seconds < 4e-3 && !bench.smoke);
    return work / seconds * 1e-9;
}

void race(int count, contender *field)
{
    const double start = bench_seconds(), allowed = bench.smoke ? 0 : 1.5 * count;
    const int least = bench.smoke ? 1 : bench.large ? 2 : 4;
    for (int round = 0;
         round < least || (round < 20 && bench_seconds() - start < allowed && !bench.large);
         round++)
        for (contender *entry = field; entry < field + count; entry++)
            entry->rate = fmax(entry->rate, sample_rate(entry));
    for (const contender *entry = field; entry < field + count; entry++)
        if (entry->run == run_product)
            problem_check(entry->job);
}

void race_after_pauses(int count, contender *field)
{
    for (int round = 0; round < (bench.smoke ? 1 : 6); round++)
        for (contender *entry = field; entry < field + count; entry++) {
            usleep(bench.smoke ? 0 : 300000);
            entry->rate = fmax(entry->rate, sample_rate(entry));
        }
}

/* ---- What is timed ---- */

double run_product(const problem *job)
{
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.prune = TROPIC_PRUNE_OFF;
    options.witness = job->shape.witness ? &job->witness : NULL;
    options.c_counts = job->shape.counts ? &job->counts : NULL;
    bench_check(tropic_gemm(job->context, job->shape.semiring, &job->a, &job->b,
                            job->shape.accumulate ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE, &job->c,
                            &options));
    return problem_updates(job);
}

double run_backward(const problem *job)
{
    bench_check(tropic_gemm_backward(job->context, job->shape.semiring, &job->a, &job->b,
                                     &job->witness, &job->c, TROPIC_OVERWRITE, &job->grad_a,
                                     &job->grad_b));
    return bytes_of(&job->witness) + problem_bytes(job);
}

static const limit_loops *loops_for(const problem *job)
{
    return limit_table[tropic_isa_index()][job->shape.type];
}

static double spin_on_all_threads(const problem *job, bool fused)
{
    const limit_loops *loops = loops_for(job);
    const double per_step = loops->spin(job->shape.semiring, fused, 1);
    const double wanted = problem_updates(job) / job->shape.threads / per_step;
    /* About as long as the product, so that a busy neighbour is as likely to disturb either. */
    const int64_t steps = (int64_t)fmin(fmax(wanted, 1e5), bench.large ? 1e7 : 1e8);
    double updates = 0;
#pragma omp parallel num_threads(job->shape.threads) reduction(+ : updates)
    updates += loops->spin(job->shape.semiring, fused, steps);
    return updates;
}

double run_limit(const problem *job)
{
    return spin_on_all_threads(job, false);
}

double run_fused_limit(const problem *job)
{
    return spin_on_all_threads(job, true);
}

static double read_on_all_threads(const problem *job, int runs)
{
    const tropic_matrix *large = job->shape.m > job->shape.n ? &job->a : &job->b;
    const int threads = job->shape.threads;
    const int64_t bytes = (int64_t)bytes_of(large);
    const int64_t share = bytes / (int64_t)sizeof(float) / threads;
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++)
        limit_table[tropic_isa_index()][TROPIC_F32]->read((const float *)large->data + part * share,
                                                          share, runs);
    return (double)bytes;
}

double read_one_run(const problem *job)
{
    return read_on_all_threads(job, 1);
}

double read_four_runs(const problem *job)
{
    return read_on_all_threads(job, 4);
}

double run_copy(const problem *job)
{
    const size_t half = (size_t)bytes_of(&job->a) / 2;
    memcpy(job->a.data, (const char *)job->a.data + half, half);
    return 2.0 * (double)half;
}

double run_plain_loop(const problem *job)
{
    const int64_t n = job->shape.n,
                  rows = tropic_min(n, (int64_t)job->shape.threads * (bench.large ? 4 : 64));
#pragma omp parallel for num_threads(job->shape.threads)
    for (int64_t i = 0; i < rows; i++)
        loops_for(job)->plain_row(n, (const float *)job->a.data + i * n, job->b.data,
                                  (float *)job->c.data + i * n);
    return (double)(rows * n * n);
}
