/* All shortest distances of a dense graph, across MPI ranks. Each rank makes and keeps only its own
 * blocks of the matrix, and the closure replaces them in place. */
#include <tropic/mpi.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { VERTICES = 600 };

static void check(tropic_status status)
{
    if (status != TROPIC_OK) {
        fprintf(stderr, "%s\n", tropic_last_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static int32_t fare(int64_t from, int64_t to)
{
    return (int32_t)(1 + (from * from * 7 + to * 13 + from * to) % 997);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

    tropic_mpi_grid *grid = NULL;
    check(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid));
    const tropic_mpi_grid_info *me = tropic_mpi_grid_describe(grid);
    tropic_context *context = NULL;
    check(tropic_mpi_agree(grid, tropic_context_create(me->threads, &context)));

    const tropic_mpi_layout layout = tropic_mpi_default_layout(grid, VERTICES, VERTICES);
    tropic_mpi_matrix matrix;
    check(tropic_mpi_allocate(grid, context, &layout, TROPIC_I32, TROPIC_HOST, &matrix));
    int32_t *local = matrix.local.data;
    const int64_t stride = matrix.local.row_stride;
    for (int64_t i = 0; i < matrix.local.rows; i++)
        for (int64_t j = 0; j < matrix.local.cols; j++)
            local[i * stride + j] = fare(tropic_mpi_global_row(grid, &layout, i),
                                         tropic_mpi_global_col(grid, &layout, j));

    check(tropic_mpi_closure(grid, context, TROPIC_MIN_PLUS, &matrix, NULL));

    int64_t own_sum = 0, sum = 0;
    for (int64_t i = 0; i < matrix.local.rows; i++)
        for (int64_t j = 0; j < matrix.local.cols; j++)
            own_sum += local[i * stride + j];
    MPI_Reduce(&own_sum, &sum, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (me->rank == 0)
        printf("the cheapest trips between %d places cost %" PRId64 " in all\n", VERTICES, sum);

    tropic_free(context, TROPIC_HOST, local);
    tropic_context_destroy(context);
    tropic_mpi_grid_destroy(grid);
    MPI_Finalize();
    return 0;
}
