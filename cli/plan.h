/* What a job will take, worked out before it starts. */
#ifndef TROPIC_CLI_PLAN_H
#define TROPIC_CLI_PLAN_H

#include "outcome.h"

#include <stdbool.h>

typedef struct workload {
    tropic_type type;
    bool dense, predecessors, checkpoints;
    int64_t vertices, edges, rows;
    int64_t core; /* all the vertices of a dense input */
    int64_t row_updates, row_block, table_bytes, row_workspace_bytes; /* from tropic_solver_info */
    int64_t block;                                                    /* from --block, or 0 */
} workload;

typedef struct machine {
    int grid_rows, grid_cols;
    bool on_gpu;
    double gpu_bytes; /* for each rank */
} machine;

typedef struct plan {
    machine on;
    int64_t block;
    int64_t chunk_rows;           /* that a rank finishes and writes at a time */
    tropic_memory core_memory;    /* a core too large for the GPU streams from the host */
    double host_bytes, gpu_bytes; /* for each rank */
} plan;

/* The squarest grid, as tropic_mpi_grid_create chooses it. */
void arrange_ranks(machine *on, int ranks);

plan plan_for(const workload *work, const machine *on);

/* Collective. Refuses a plan that does not fit this machine, and says what would. */
outcome plan_check(const workload *work, const plan *chosen);

/* Collective. Refuses to take `bytes` more host memory on each rank than there is. */
outcome check_host_memory(const char *what, double bytes);

/* Roughly how long the computing takes, from the speed of a small product on this CPU. */
double plan_seconds(const workload *work, const plan *chosen, tropic_semiring semiring);

#endif
