/* Many ranks of one thread against one rank with as many threads. Run it with --bind-to none. */
#include "ranks.h"
#include "workloads.h"

#include <math.h>

typedef struct team {
    tropic_mpi_grid *grid;
    tropic_context *context;
    MPI_Comm comm;
} team;

static team team_of(MPI_Comm comm, int threads)
{
    team made = {.comm = comm};
    bench_check(tropic_mpi_grid_create(comm, 0, 0, TROPIC_ROW_MAJOR, &made.grid));
    bench_check(tropic_context_create(threads, &made.context));
    return made;
}

static void team_free(team *self)
{
    tropic_context_destroy(self->context);
    tropic_mpi_grid_destroy(self->grid);
}

static double time_dense(const team *self, int64_t n)
{
    tropic_mpi_matrix matrix, first_row;
    const tropic_mpi_layout layout = tropic_mpi_default_layout(self->grid, n, n);
    bench_check(
        tropic_mpi_allocate(self->grid, self->context, &layout, TROPIC_F32, TROPIC_HOST, &matrix));
    const tropic_matrix *local = &matrix.local;
#pragma omp parallel for num_threads(tropic_context_threads(self->context))
    for (int64_t i = 0; i < local->rows; i++) {
        const int64_t from = tropic_mpi_global_row(self->grid, &layout, i);
        for (int64_t j = 0; j < local->cols; j++)
            ((float *)local->data)[i * local->row_stride + j] =
                dense_weight(from, tropic_mpi_global_col(self->grid, &layout, j));
    }
    MPI_Barrier(self->comm);
    const double start = bench_seconds();
    bench_check(tropic_mpi_closure(self->grid, self->context, TROPIC_MIN_PLUS, &matrix, NULL));
    const double seconds = bench_seconds() - start;

    first_row = matrix;
    first_row.layout.rows = 1;
    first_row.local.rows = tropic_mpi_local_rows(self->grid, &first_row.layout);
    tropic_matrix row = bench_matrix(NULL, TROPIC_F32, 1, n);
    bench_check(tropic_mpi_gather(self->grid, self->context, 0, &first_row, &row));
    if (tropic_mpi_grid_describe(self->grid)->rank == 0)
        check_dense_row(n, 0, row.data);
    bench_matrix_free(NULL, &row);
    bench_matrix_free(self->context, &matrix.local);
    return seconds;
}

static double time_grid(const team *self, int64_t side)
{
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(self->grid);
    workload graph = workload_grid((int)side);
    const int64_t n = graph.edges.vertices, first = n * info->rank / info->ranks;
    tropic_matrix rows =
        bench_matrix(self->context, TROPIC_I32, n * (info->rank + 1) / info->ranks - first, n);
    double best = INFINITY;
    for (int try = 0; try < CLOSURE_TRIES; try++) {
        MPI_Barrier(self->comm);
        const double start = bench_seconds();
        bench_check(tropic_mpi_sparse_closure(self->grid, self->context, TROPIC_MIN_PLUS,
                                              &graph.edges, &rows, NULL));
        best = fmin(best, bench_seconds() - start);
    }
    check_sparse_row(&graph.edges, first, rows.data);
    bench_matrix_free(self->context, &rows);
    workload_free(&graph);
    return best;
}

static void compare(const char *name, double (*time_case)(const team *, int64_t), int64_t size,
                    double target)
{
    if (!bench_wanted(name))
        return;
    team ranks = team_of(MPI_COMM_WORLD, 1);
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(ranks.grid);
    const double spread = time_case(&ranks, size);
    if (info->rank == 0) {
        team threads = team_of(MPI_COMM_SELF, info->ranks);
        const double threaded = time_case(&threads, size);
        bench_case("%s %lld, %d ranks", name, (long long)size, info->ranks);
        bench_figure("ranks", spread, "s");
        bench_figure("threads", threaded, "s");
        bench_at_least("efficiency", 100 * threaded / spread, "%", target);
        team_free(&threads);
    }
    sleep_until_all_arrive();
    team_free(&ranks);
}

void bench_distributed_closure(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    compare("dense, n", time_dense, bench.smoke ? 300 : bench.large ? 16384 : 4096, 85);
    compare("grid, side", time_grid, bench.smoke ? 12 : bench.large ? 200 : 100, 70);
    MPI_Finalize();
}
