#include "trial.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { SEED_A = 1, SEED_B = 2, SAMPLES = 64, CHUNK_ELEMENTS = 1 << 22 };

/* A function of the place, so that any rank can recompute any entry. */
static float element(uint64_t seed, int64_t row, int64_t col)
{
    uint64_t state = seed << 60 ^ (uint64_t)row << 30 ^ (uint64_t)col;
    return (float)(int32_t)(bench_random(&state) >> 40) / (float)(1 << 14);
}

static void fill(const summa_trial *trial, const tropic_mpi_matrix *matrix, uint64_t seed)
{
    const tropic_matrix *local = &matrix->local;
    const int64_t cols = local->cols, band = tropic_max(CHUNK_ELEMENTS / tropic_max(cols, 1), 1);
    int64_t *global_cols = malloc((size_t)(cols + 1) * sizeof *global_cols);
    float *chunk = malloc((size_t)(band * cols + 1) * sizeof *chunk);
    if (!global_cols || !chunk)
        abort();
    for (int64_t j = 0; j < cols; j++)
        global_cols[j] = tropic_mpi_global_col(trial->grid, &matrix->layout, j);
    for (int64_t first = 0; first < local->rows; first += band) {
        const int64_t rows = tropic_min(band, local->rows - first);
#pragma omp parallel for num_threads(tropic_context_threads(trial->context))
        for (int64_t i = 0; i < rows; i++) {
            const int64_t row = tropic_mpi_global_row(trial->grid, &matrix->layout, first + i);
            for (int64_t j = 0; j < cols; j++)
                chunk[i * cols + j] = element(seed, row, global_cols[j]);
        }
        const tropic_matrix from = tropic_view(chunk, TROPIC_F32, TROPIC_HOST, rows, cols);
        const tropic_matrix to = tropic_view_block(*local, first, 0, rows, cols);
        bench_check(tropic_copy(trial->context, &from, &to));
    }
    free(global_cols);
    free(chunk);
}

static void spoil_result(const summa_trial *trial)
{
    bench_check(tropic_fill_zero(trial->context, TROPIC_MIN_PLUS, &trial->c.local));
    bench_check(tropic_context_synchronize(trial->context));
}

summa_trial trial_create(MPI_Comm comm, tropic_context *context, tropic_memory memory, int64_t m,
                         int64_t n, int64_t k, int64_t block)
{
    summa_trial trial = {.context = context};
    bench_check(tropic_mpi_grid_create(comm, 0, 0, TROPIC_ROW_MAJOR, &trial.grid));
    const int64_t shapes[3][2] = {{m, k}, {k, n}, {m, n}};
    tropic_mpi_matrix *const matrices[3] = {&trial.a, &trial.b, &trial.c};
    for (int i = 0; i < 3; i++) {
        tropic_mpi_layout layout =
            tropic_mpi_default_layout(trial.grid, shapes[i][0], shapes[i][1]);
        if (block)
            layout.row_block = layout.col_block = block;
        bench_check(
            tropic_mpi_allocate(trial.grid, context, &layout, TROPIC_F32, memory, matrices[i]));
    }
    fill(&trial, &trial.a, SEED_A);
    fill(&trial, &trial.b, SEED_B);
    spoil_result(&trial);
    return trial;
}

void trial_destroy(summa_trial *trial)
{
    const tropic_matrix *const locals[3] = {&trial->a.local, &trial->b.local, &trial->c.local};
    for (int i = 0; i < 3; i++)
        tropic_free(trial->context, locals[i]->memory, locals[i]->data);
    tropic_mpi_grid_destroy(trial->grid);
}

void trial_check(const summa_trial *trial)
{
    const tropic_matrix *c = &trial->c.local;
    uint64_t state = 1;
    for (int sample = 0; sample < SAMPLES && c->rows && c->cols; sample++) {
        const int64_t i = sample ? (int64_t)(bench_random(&state) >> 1) % c->rows : c->rows - 1;
        const int64_t j = sample ? (int64_t)(bench_random(&state) >> 1) % c->cols : c->cols - 1;
        const int64_t row = tropic_mpi_global_row(trial->grid, &trial->c.layout, i);
        const int64_t col = tropic_mpi_global_col(trial->grid, &trial->c.layout, j);
        float got = 0, want = -INFINITY;
        for (int64_t k = 0; k < trial->a.layout.cols; k++)
            want = fmaxf(want, element(SEED_A, row, k) + element(SEED_B, k, col));
        const tropic_matrix from = tropic_view_block(*c, i, j, 1, 1);
        const tropic_matrix to = tropic_view(&got, TROPIC_F32, TROPIC_HOST, 1, 1);
        bench_check(tropic_copy(trial->context, &from, &to));
        bench_require(got == want, "an entry of the product is wrong");
    }
    spoil_result(trial);
}

tropic_mpi_plan *trial_plan(const summa_trial *trial, tropic_context *context,
                            const tropic_mpi_gemm_options *options)
{
    tropic_mpi_plan *plan = NULL;
    bench_check(tropic_mpi_plan_create(trial->grid, context, TROPIC_MAX_PLUS, TROPIC_NO_TRANS,
                                       TROPIC_NO_TRANS, &trial->a, &trial->b, TROPIC_OVERWRITE,
                                       &trial->c, options, &plan));
    return plan;
}

static void sleep_at_barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

double watch_start(void)
{
    sleep_at_barrier();
    MPI_Barrier(MPI_COMM_WORLD);
    return bench_seconds();
}

double watch_stop(double start)
{
    double seconds = bench_seconds() - start;
    sleep_at_barrier();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

void trial_time(const summa_trial *trial, tropic_mpi_plan *plan, summa_timing *best)
{
    const double start = watch_start();
    bench_check(tropic_mpi_plan_run(plan, &trial->a, &trial->b, &trial->c, NULL));
    summa_timing timing = {watch_stop(start), TROPIC_MPI_REPORT_INIT};
    tropic_mpi_report *report = &timing.report;
    bench_check(tropic_mpi_plan_report(plan, report));
    double sums[] = {report->compute_seconds, report->waiting_seconds, report->packing_seconds,
                     (double)report->bytes_sent};
    MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const int ranks = tropic_mpi_grid_describe(trial->grid)->ranks;
    MPI_Allreduce(MPI_IN_PLACE, &report->bytes_staged, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    report->compute_seconds = sums[0] / ranks;
    report->waiting_seconds = sums[1] / ranks;
    report->packing_seconds = sums[2] / ranks;
    report->bytes_sent = (int64_t)(sums[3] / ranks);
    if (best->seconds == 0 || timing.seconds < best->seconds)
        *best = timing;
}
