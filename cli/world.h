/* The ranks that run the command, and where they compute.
 *
 * Throughout the command, a collective function returns one outcome on all ranks, and so the
 * outcome of any step that may fail on one rank alone goes through agree().
 */
#ifndef TROPIC_CLI_WORLD_H
#define TROPIC_CLI_WORLD_H

#include "options.h"

#include <tropic/mpi.h>

typedef struct world_state {
    int rank, ranks; /* 0 and 1 without MPI */
    tropic_mpi_grid *grid;
    const tropic_mpi_grid_info *place; /* ranks fill the grid row by row */
    tropic_context *context;
    bool on_gpu;
    double gpu_bytes; /* this rank's share of its GPU's free memory */
} world_state;

extern world_state world;

/* Whether mpirun, srun or the like started this process. */
bool world_is_launched(void);

void world_start(void);

/* Collective. Makes the grid; 0 x 0 chooses its shape. */
outcome world_arrange(int rows, int cols);

/* Collective. Makes the context, of one kind on all ranks. */
outcome world_choose_device(device_choice choice);

/* Ends whatever was started. */
void world_end(void);

/* Collective. Every rank gets the outcome and the message of the lowest rank that failed. */
outcome agree(outcome mine);

/* check() for a collective library call. Ends the job if MPI itself has failed. */
outcome check_together(tropic_status status);

/* Collective. From rank 0. */
void broadcast(void *data, int64_t bytes);

/* Collective. Replaces each of the values by its sum over the ranks, modulo 2^64. */
void sum_over_ranks(uint64_t *values, int count);

/* Collective. */
double max_over_ranks(double value);

/* Collective. A square matrix in square blocks, for release(). */
outcome allocate_square(int64_t size, int64_t block, tropic_type type, tropic_memory memory,
                        tropic_mpi_matrix *matrix);

/* One rank's own matrix, for release(). */
outcome allocate_rows(int64_t rows, int64_t cols, tropic_type type, tropic_memory memory,
                      tropic_matrix *matrix);

/* Accepts a zeroed or released view. */
void release(tropic_matrix *matrix);

#endif
