/* One simulated run. simulate.py starts it, and reads the JSON that rank 0 prints. */
#include "simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <tropic/mpi.h>

cluster_settings cluster;

enum {
    CLOSES,
    SIZE,
    BLOCK,
    NCCL,
    DEPTH,
    MEMORY,
    TOLD,
    NODE_RANKS,
    BANDWIDTH,
    LATENCY,
    CPU_RATE,
    NUMBERS
};

static void check(tropic_status status)
{
    if (status == TROPIC_OK)
        return;
    fprintf(stderr, "%s\n", tropic_last_error());
    abort();
}

static double time_when_all_are_here(tropic_mpi_grid *grid)
{
    check(tropic_mpi_agree(grid, TROPIC_OK));
    return host_now();
}

static void multiply(tropic_mpi_grid *grid, tropic_context *context, const tropic_mpi_matrix m[3],
                     const double *numbers)
{
    const tropic_mpi_gemm_options options = {.size = sizeof options,
                                             .depth = (int)numbers[DEPTH],
                                             .memory_limit = (int64_t)numbers[MEMORY],
                                             .bandwidth = numbers[TOLD] ? cluster.bandwidth : 0};
    tropic_mpi_plan *plan = NULL;
    tropic_mpi_report report = TROPIC_MPI_REPORT_INIT;
    const double start = time_when_all_are_here(grid);
    check(tropic_mpi_plan_create(grid, context, TROPIC_MIN_PLUS, TROPIC_NO_TRANS, TROPIC_NO_TRANS,
                                 &m[0], &m[1], TROPIC_OVERWRITE, &m[2], &options, &plan));
    const double planned = host_now();
    check(tropic_mpi_plan_run(plan, &m[0], &m[1], &m[2], NULL));
    check(tropic_mpi_plan_report(plan, &report));
    if (this_host()->rank == 0)
        printf("{\"seconds\": %.6g, \"planning\": %.6g, \"model\": %.6g, \"staged\": %" PRId64
               ", \"schedule\": \"%dx%dx%d, width %" PRId64 "\", \"link\": %.6g}\n",
               host_now() - start, planned - start, report.predicted_seconds, report.bytes_staged,
               report.grid_rows, report.grid_cols, report.depth, report.panel_width,
               report.bandwidth);
    tropic_mpi_plan_destroy(plan);
}

static void close_matrix(tropic_mpi_grid *grid, tropic_context *context,
                         const tropic_mpi_matrix *matrix)
{
    const tropic_closure_options options = {.size = sizeof options, .method = TROPIC_METHOD_DENSE};
    const double start = time_when_all_are_here(grid);
    check(tropic_mpi_closure(grid, context, TROPIC_MIN_PLUS, matrix, &options));
    if (this_host()->rank == 0)
        printf("{\"seconds\": %.6g}\n", host_now() - start);
}

int main(int argc, char **argv)
{
    double numbers[NUMBERS];
    host self;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    host_begin(&self, rank);
    if (argc != 1 + NUMBERS)
        abort();
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = strtod(argv[1 + i], NULL);
    cluster = (cluster_settings){(int)numbers[NODE_RANKS], numbers[BANDWIDTH], numbers[LATENCY],
                                 numbers[CPU_RATE]};

    tropic_mpi_grid *grid = NULL;
    tropic_context *context = device_create();
    check(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid));
    check(tropic_mpi_grid_place_by_node(grid));
    if (numbers[NCCL])
        check(tropic_mpi_grid_set_transport(grid, context, TROPIC_MPI_TRANSPORT_NCCL));
    const int64_t n = (int64_t)numbers[SIZE];
    tropic_mpi_layout layout = tropic_mpi_default_layout(grid, n, n);
    if (numbers[BLOCK])
        layout.row_block = layout.col_block = (int64_t)numbers[BLOCK];
    tropic_mpi_matrix matrices[3];
    for (int i = 0; i < 3; i++)
        check(tropic_mpi_allocate(grid, context, &layout, TROPIC_F32,
                                  tropic_context_memory(context), &matrices[i]));
    if (numbers[CLOSES])
        close_matrix(grid, context, matrices);
    else
        multiply(grid, context, matrices, numbers);
    tropic_mpi_grid_destroy(grid);
    MPI_Finalize();
    return 0;
}
