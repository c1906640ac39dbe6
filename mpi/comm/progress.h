/* The progress engine: a rank's transfers move whenever it polls, waits or multiplies. */
#ifndef TROPIC_MPI_PROGRESS_H
#define TROPIC_MPI_PROGRESS_H

#include "core/arena.h"
#include "mpi/comm/grid.h"

/* Anything that moves forward when polled. It is the first member of its owner. */
typedef struct tropic_mpi_transfer {
    bool (*advance)(tropic_comm *comm, struct tropic_mpi_transfer *self); /* true when done */
    struct tropic_mpi_transfer *next;
    bool active;
} tropic_mpi_transfer;

typedef struct tropic_mpi_tally {
    double compute, waiting, packing; /* seconds */
    int64_t bytes_sent, bytes_staged;
} tropic_mpi_tally;

/* What a communicator on a grid holds beyond a serial one. */
typedef struct tropic_network {
    tropic_mpi_grid *grid;
    tropic_signature signature;       /* which the next agreement checks and clears */
    tropic_context *copies;           /* a second queue on a device, and otherwise NULL */
    tropic_context *wire;             /* a third, for the collectives of cliques */
    bool all_on_device, uses_cliques; /* all ranks set these as they choose the transport */
    tropic_event *computed;           /* on a device: the end of the last product */
    struct tropic_turns *turns;       /* NULL unless ranks share the device */
    tropic_mpi_transfer *transfers;
    tropic_mpi_tally tally;
    MPI_Request stop_request;
    int stops; /* this rank's wish, and then the reduction of all */
} tropic_network;

/* Events that may be NULL. After a failure every event counts as reached. */
void tropic_mpi_record(tropic_comm *comm, tropic_context *queue, tropic_event *event);
void tropic_mpi_queue_after(tropic_comm *comm, tropic_context *queue, tropic_event *event);
bool tropic_mpi_reached(tropic_comm *comm, tropic_event *event);

/* Copies between any memories, and counts the time as packing. Between host views it is done on
 * return, and otherwise it is queued on `queue`. */
void tropic_mpi_copy(tropic_comm *comm, tropic_context *queue, const tropic_matrix *from,
                     const tropic_matrix *to);

void tropic_mpi_launch(tropic_comm *comm, tropic_mpi_transfer *transfer);

/* Moves every transfer forward without waiting, and tells whether any is still under way. */
bool tropic_mpi_poll(tropic_comm *comm);

/* These poll all transfers until one is done (NULL: all), or until the event is reached. */
void tropic_mpi_wait(tropic_comm *comm, const tropic_mpi_transfer *transfer);
void tropic_mpi_wait_event(tropic_comm *comm, tropic_event *event);

/* For tropic_multiply_locally. MPI moves data only inside its own calls, so while transfers are
 * under way the CPU works in slices and polls between them. A device only queues the product, and
 * the next wait does the polling. */
void tropic_mpi_multiply(tropic_comm *comm, tropic_context *queue, const tropic_product *product);

#endif
