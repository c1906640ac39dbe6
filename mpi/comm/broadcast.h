/* A panel broadcast that runs behind computation, from and to host or device memory. */
#ifndef TROPIC_MPI_BROADCAST_H
#define TROPIC_MPI_BROADCAST_H

#include "mpi/comm/message.h"
#include "mpi/comm/transport.h"

enum { TROPIC_TREE_FAN = 2, TROPIC_TREE_CHILDREN = 2 * TROPIC_TREE_FAN };

/* A broadcast over MPI. Its tree joins the nodes, and then the ranks within each. */
typedef struct tropic_broadcast_tree {
    int nodes;
    int *members, *starts; /* the line's numbers, node by node, and where each node's start */
    tropic_event *gate;    /* messages wait for this event */
    bool awaits_source, awaits_upload;
    tropic_message in, out[TROPIC_TREE_CHILDREN];
} tropic_broadcast_tree;

/* Carries one panel at a time, so looking ahead takes two. Its fields are the transport's. */
struct tropic_broadcast {
    tropic_mpi_transfer transfer;
    const tropic_transport *transport;
    tropic_line line;
    int tag, root;
    tropic_matrix panel; /* in the context's memory */
    void *staging;       /* in host memory, or NULL; on the CPU it is the panel */
    tropic_event *released, *copied;
    tropic_event *twin_copied; /* the staging buffer is free only after this too */
    tropic_broadcast_tree tree;
};

/* This rank's grid row, numbered by column, and its grid column, numbered by row. */
tropic_line tropic_mpi_grid_row(const tropic_mpi_grid *grid);
tropic_line tropic_mpi_grid_col(const tropic_mpi_grid *grid);

/* Takes what it needs for panels of up to `bytes` from the arena. `from_host` says that sources on
 * this rank will be in host memory, which is only a hint. All ranks of the grid set up the same
 * broadcasts in the same order, which gives each its tag. */
void tropic_broadcast_init(tropic_comm *comm, tropic_broadcast *broadcast, tropic_line line,
                           int64_t bytes, const tropic_transport *transport, bool from_host);

/* A second like the first, for a caller that waits for each panel to reach the device before it
 * starts the other. They share the staging buffer, since pinning memory is slow. */
void tropic_broadcast_init_twin(tropic_comm *comm, tropic_broadcast *twin, tropic_broadcast *first);

/* Every rank of the line starts it with the same root (a number in the line) and its own `panel`:
 * contiguous rows in the context's memory, perhaps empty. The work now on `queue` is what may still
 * read that memory or write the source. */
void tropic_broadcast_start(tropic_comm *comm, tropic_broadcast *broadcast, tropic_context *queue,
                            int root, tropic_matrix panel);

/* A host view that the root of a transport that is not queued may fill after the start and then
 * supply, which saves a copy. */
tropic_matrix tropic_broadcast_staging(const tropic_broadcast *broadcast);

/* Then the root gives the elements: any view of that shape. A host view is free again on return,
 * and a device view for the work queued after tropic_broadcast_finish. Other ranks' calls do
 * nothing. With a queued transport, the root may instead fill the panel itself on the wire. */
void tropic_broadcast_supply(tropic_comm *comm, tropic_broadcast *broadcast,
                             const tropic_matrix *source);

/* Then all send off an array of broadcasts on one line together. If the transport is not queued,
 * the root may supply one later. */
void tropic_broadcast_send(tropic_comm *comm, int count, tropic_broadcast *broadcasts);

/* Waits for the panel, and returns it for later work on `queue`. It may be called again for
 * another queue. */
tropic_matrix tropic_broadcast_finish(tropic_comm *comm, tropic_broadcast *broadcast,
                                      tropic_context *queue);

/* How a broadcast among `nodes` spends its time: bytes over one link, and messages in a row. */
typedef struct tropic_broadcast_cost {
    double bytes, hops;
    int fan; /* 1 for a chain */
} tropic_broadcast_cost;

/* A chain's root sends a panel once, and a tree's twice, but a chain is long. It is only for
 * devices, since a CPU rank passes segments on only between its products. */
tropic_broadcast_cost tropic_price_broadcast(int nodes, double bytes, double segment,
                                             bool may_chain);

#endif
