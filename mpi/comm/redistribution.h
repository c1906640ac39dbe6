/* Moves a matrix from any distribution to any other, behind computation. Redistribution, files,
 * panels that do not line up and the reduction of layers are all made of this. */
#ifndef TROPIC_MPI_REDISTRIBUTION_H
#define TROPIC_MPI_REDISTRIBUTION_H

#include "core/distribution.h"
#include "mpi/comm/message.h"
#include "mpi/comm/transport.h"

/* This rank's elements in one distribution, packed by their owners in the other: column by column
 * of those, and each one's as a row-major matrix. */
typedef struct tropic_pack_buffer {
    tropic_dist_matrix share;
    tropic_part part;
    const tropic_distribution *other;
    char *data;
    bool in_place;            /* the share is packed as it lies, and stands in for `data` */
    int copies, copy_step;    /* each part of `other` is on this many ranks, this far apart */
    tropic_message *messages; /* to or from other ranks, and none of them empty */
    int open;                 /* how many there are */
    tropic_message own;       /* the one that stays on this rank, or an empty one */
    int64_t *row_counts, *col_counts, *row_starts, *col_starts, *row_cursors, *col_cursors;
} tropic_pack_buffer;

/* Its fields are the transport's. */
struct tropic_redistribution {
    tropic_mpi_transfer transfer;
    const tropic_transport *transport;
    int tag;
    tropic_pack_buffer out, in;
    tropic_matrix target; /* in the caller's memory */
    void *staging;        /* for a share in device memory, on its way to or from a pack buffer */
    tropic_event *released, *copied;
    bool packed;
};

/* Takes room for any window of rows x cols of the two distributions, or of others that differ only
 * in first_rank and leave this rank in or out as these do. `staged` says that this rank has a share
 * in device memory. All ranks set up the same redistributions in the same order, which gives each
 * its tag, and agree on whether the transport is queued. */
void tropic_redistribution_init(tropic_comm *comm, tropic_redistribution *redistribution,
                                const tropic_distribution *from, const tropic_distribution *to,
                                int64_t rows, int64_t cols, tropic_type type,
                                const tropic_transport *transport, bool staged);

/* From now on `to` stands for `copies` distributions whose first ranks are `step` apart, and all
 * get the elements. Each rank starts it with the one that it belongs to. */
void tropic_redistribution_fan_out(tropic_comm *comm, tropic_redistribution *redistribution,
                                   int copies, int step);

/* All ranks start it, after the work now on the context's queue. Both shares are its own until
 * the finish. Messages hold rows, so all ranks should transpose shares that lie by columns. */
void tropic_redistribution_start(tropic_comm *comm, tropic_redistribution *redistribution,
                                 const tropic_dist_matrix *from, const tropic_dist_matrix *to);

/* The same in two steps, so that an array of them can travel together. */
void tropic_redistribution_pack(tropic_comm *comm, tropic_redistribution *redistribution,
                                const tropic_dist_matrix *from, const tropic_dist_matrix *to);
void tropic_redistribution_exchange(tropic_comm *comm, int count,
                                    tropic_redistribution *redistributions);

/* Waits until `to` is ready for the host, or for later work on the context's queue. */
void tropic_redistribution_finish(tropic_comm *comm, tropic_redistribution *redistribution);

/* For tropic_redistribute: a whole matrix, or chosen rows of it, a slab at a time. */
void tropic_mpi_move(tropic_comm *comm, const tropic_dist_matrix *from, const int32_t *rows,
                     const tropic_dist_matrix *to);

/* How many elements a rank handles at a time when a whole matrix moves. */
int64_t tropic_slab_elements(const tropic_mpi_grid *grid, tropic_type type);

/* ---- For transports ---- */

/* Consecutive local indices that have one owner on the other axis. */
typedef struct tropic_run {
    int64_t length;
    int owner;
} tropic_run;

/* The run from index `local` of the `count` that `part` has. */
tropic_run tropic_run_at(const tropic_axis *mine, int part, const tropic_axis *other, int64_t local,
                         int64_t count);

/* Where the elements of part (p, q) of the other distribution start. */
char *tropic_packed_at(const tropic_pack_buffer *buffer, int p, int q);

/* The entries of the transports over MPI, in host_exchange.c. */
void tropic_pack_on_host(tropic_comm *comm, tropic_redistribution *redistribution);
void tropic_exchange_on_host(tropic_comm *comm, int count, tropic_redistribution *redistributions);

#endif
