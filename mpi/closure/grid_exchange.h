/* The exchange of ranks that share a block-cyclic matrix. */
#ifndef TROPIC_MPI_CLOSURE_GRID_EXCHANGE_H
#define TROPIC_MPI_CLOSURE_GRID_EXCHANGE_H

#include "closure/dense.h"
#include "mpi/broadcast.h"
#include "mpi/placement.h"

typedef struct tropic_grid_exchange {
    tropic_exchange exchange;
    tropic_call *call;
    tropic_mpi_grid *grid;
    tropic_placement placement;
    tropic_solo solo; /* for a grid of one rank, which needs no staging */

    /* Between open and close. */
    tropic_mpi_job job;
    tropic_broadcast panels[TROPIC_SLOTS][2];
    MPI_Request ballot;
    int halts; /* this rank's vote, and then the outcome */
} tropic_grid_exchange;

/* Sets `self` up for a checked layout. It may not be moved, and needs no clean-up. */
tropic_exchange *tropic_exchange_on_grid(tropic_grid_exchange *self, tropic_call *call,
                                         tropic_mpi_grid *grid, const tropic_mpi_layout *layout);

/* Collective. Copies any number of bytes from `root` to all. */
tropic_status tropic_mpi_tell_all(tropic_mpi_grid *grid, int root, void *data, int64_t bytes);

/* ---- whole_rows.c: entries of the table ---- */

tropic_span tropic_grid_whole_rows(const tropic_exchange *exchange, int64_t rows);
tropic_status tropic_grid_trade_rows(tropic_exchange *exchange, tropic_context *context,
                                     const tropic_matrix *parts, const tropic_matrix *whole,
                                     bool back);
tropic_status tropic_grid_multiply_sparse(tropic_exchange *exchange, tropic_context *context,
                                          tropic_semiring semiring, const tropic_matrix *a,
                                          const tropic_matrix *share, const tropic_matrix *c);

#endif
