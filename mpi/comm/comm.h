/* A communicator on a grid: the table of core/comm.h over MPI. */
#ifndef TROPIC_MPI_COMM_H
#define TROPIC_MPI_COMM_H

#include "mpi/comm/progress.h"

/* It may not be moved while it is open. */
typedef struct tropic_mpi_comm {
    tropic_comm comm;
    tropic_network network;
} tropic_mpi_comm;

/* Opens it inside a tropic_call, whose status so far is `status`, and waits for the context's
 * queue. tropic_comm_close follows. */
tropic_comm *tropic_mpi_open(tropic_mpi_comm *self, tropic_mpi_grid *grid, tropic_context *context,
                             tropic_status status);

/* The same with the tropic_call, and a check of the grid. tropic_comm_end follows. */
tropic_comm *tropic_mpi_begin(tropic_mpi_comm *self, const char *name, tropic_mpi_grid *grid,
                              tropic_context *context);

/* Rank 0 of a grid that exists only on paper, which `grid` is to hold. */
tropic_comm *tropic_mpi_open_dry(tropic_mpi_comm *self, tropic_mpi_grid *grid, int rows, int cols,
                                 tropic_memory memory, int threads);

static inline tropic_signature *tropic_signature_of(tropic_comm *comm)
{
    return &comm->network->signature;
}

/* Collective, before a product or a closure. Agrees, and if that succeeds, chooses the transport
 * and divides each device's free memory among the ranks that compute on it. */
bool tropic_mpi_share_devices(tropic_comm *comm);

#endif
