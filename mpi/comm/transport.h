/* The ways in which data reaches other ranks. Each is a row of this table: those over MPI are in
 * tree.c, and the one over a back end's collectives, which is NCCL, in queued.c. */
#ifndef TROPIC_MPI_TRANSPORT_H
#define TROPIC_MPI_TRANSPORT_H

#include "mpi/comm/progress.h"

typedef struct tropic_broadcast tropic_broadcast;
typedef struct tropic_redistribution tropic_redistribution;

/* broadcast.h and redistribution.h say what the entries do; their callers do the common part. */
typedef struct tropic_transport {
    /* Its transfers are ordered on network->wire, and its buffers are in device memory. */
    bool is_queued;

    void (*init_broadcast)(tropic_comm *comm, tropic_broadcast *broadcast, int64_t bytes,
                           bool from_host);
    void (*start_broadcast)(tropic_comm *comm, tropic_broadcast *broadcast);
    void (*supply)(tropic_comm *comm, tropic_broadcast *broadcast, const tropic_matrix *source);
    void (*send)(tropic_comm *comm, int count, tropic_broadcast *broadcasts); /* may be NULL */

    /* The first comes once a redistribution's messages are addressed. */
    void (*pack)(tropic_comm *comm, tropic_redistribution *redistribution);
    void (*exchange)(tropic_comm *comm, int count, tropic_redistribution *redistributions);
} tropic_transport;

extern const tropic_transport tropic_staged_transport, tropic_direct_transport,
    tropic_queued_transport;

/* Collective. Agrees, and readies the grid's transport for this call. If it cannot work, a call
 * that `computes` fails, and any other goes through the host. True on success. */
bool tropic_choose_transport(tropic_comm *comm, bool computes);

/* For a transfer of which all ranks agree whether it lies between devices. */
const tropic_transport *tropic_transport_of(const tropic_comm *comm, bool between_devices);

#endif
