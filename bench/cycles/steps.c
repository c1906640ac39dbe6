/* A simulation's time step, x = A x in max-plus: ranks of one thread, against tropic_spmm with as
 * many threads. Run it with --bind-to none. */
#include "models.h"
#include "ranks.h"

#include <math.h>
#include <stdlib.h>

enum { STEPS = 40, REPEATS = 3 };

typedef struct simulation {
    tropic_context *context;
    tropic_sparse_matrix a;
    tropic_mpi_spmm_plan *plan; /* or NULL, for one process */
    double *times;
} simulation;

static simulation simulation_of(bool is_line, int64_t n, int64_t first, int64_t rows, int threads)
{
    const int64_t count = rows * DEGREE;
    int32_t *offsets = malloc((size_t)(rows + 1 + count) * sizeof *offsets);
    double *values = NULL;
    bench_check(tropic_allocate(NULL, TROPIC_HOST, (size_t)(count + 2 * rows) * sizeof *values,
                                (void **)&values));
    bench_require(offsets != NULL, "memory for the model");
    for (int64_t row = 0; row <= rows; row++)
        offsets[row] = (int32_t)(row * DEGREE);
    for (int64_t e = 0; e < count; e++)
        offsets[rows + 1 + e] = model_edge(is_line, n, first * DEGREE + e, &values[e]);
    simulation made = {.a = {offsets, offsets + rows + 1, values, TROPIC_F64, TROPIC_I32,
                             TROPIC_HOST, 0, rows, n, count},
                       .times = values + count};
    bench_check(tropic_context_create(threads, &made.context));
    return made;
}

/* Returns the seconds of a step. The digest is of the last times' bits, in any order. */
static double run_and_free(simulation *self, uint64_t *digest)
{
    const int64_t rows = self->a.rows;
    const tropic_matrix x[] = {tropic_view(self->times, TROPIC_F64, TROPIC_HOST, rows, 1),
                               tropic_view(self->times + rows, TROPIC_F64, TROPIC_HOST, rows, 1)};
    double best = INFINITY;
    bench_check(tropic_fill_zero(self->context, TROPIC_MAX_TIMES, x));
    for (int i = 0; i < REPEATS; i++) {
        const double start = bench_seconds();
        for (int step = 0; step < STEPS; step++)
            bench_check(self->plan
                            ? tropic_mpi_spmm(self->plan, self->a.values, &x[step % 2],
                                              TROPIC_OVERWRITE, &x[1 - step % 2], NULL)
                            : tropic_spmm(self->context, TROPIC_MAX_PLUS, TROPIC_LEFT, &self->a,
                                          &x[step % 2], TROPIC_OVERWRITE, &x[1 - step % 2], NULL));
        best = fmin(best, (bench_seconds() - start) / STEPS);
    }
    for (int64_t row = 0; row < rows; row++)
        *digest += (uint64_t)(self->times[row] * 0x1p40);
    tropic_mpi_spmm_plan_destroy(self->plan);
    tropic_context_destroy(self->context);
    free((void *)self->a.offsets);
    tropic_free(NULL, TROPIC_HOST, (void *)self->a.values);
    return best;
}

static void compare(tropic_mpi_grid *grid, bool is_line, int64_t n)
{
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(grid);
    const int64_t first = n * info->rank / info->ranks;
    simulation part =
        simulation_of(is_line, n, first, n * (info->rank + 1) / info->ranks - first, 1);
    const double start = bench_seconds();
    bench_check(tropic_mpi_spmm_plan_create(grid, part.context, TROPIC_MAX_PLUS, &part.a,
                                            part.a.rows, 1, &part.plan));
    const double planning = bench_seconds() - start;
    uint64_t digest = 0, whole_digest = 0;
    const double spread = run_and_free(&part, &digest);
    MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (info->rank == 0) {
        simulation whole = simulation_of(is_line, n, 0, n, info->ranks);
        const double threaded = run_and_free(&whole, &whole_digest);
        bench_require(digest == whole_digest, "the ranks' times are those of one process");
        bench_case("%s n=%lld, %d ranks", model_name(is_line), (long long)n, info->ranks);
        bench_figure("plan", 1e3 * planning, "ms");
        bench_figure("ranks", 1e3 * spread, "ms");
        bench_figure("threads", 1e3 * threaded, "ms");
        bench_at_least("efficiency", 100 * threaded / spread, "%", 80);
    }
    sleep_until_all_arrive();
}

void bench_steps(void)
{
    int provided;
    tropic_mpi_grid *grid;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    bench_check(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid));
    for (int is_line = 0; is_line < 2; is_line++)
        if (bench_wanted(model_name(is_line)))
            compare(grid, is_line, bench.smoke ? 1000 : 1000000);
    tropic_mpi_grid_destroy(grid);
    MPI_Finalize();
}
