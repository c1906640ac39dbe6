/* Moves a matrix from any placement to any other, behind computation. Redistribution, files,
 * panels that do not line up and the reduction of layers are all made of this. */
#ifndef TROPIC_MPI_EXCHANGE_H
#define TROPIC_MPI_EXCHANGE_H

#include "mpi/placement.h"
#include "mpi/stream.h"

/* This rank's elements in one placement, boxed by their owners in the other. */
typedef struct tropic_mailbox {
    tropic_share share; /* in host memory */
    const tropic_placement *other;
    char *data;
    tropic_stream *streams; /* one for each part of `other` */
    int open;               /* how many of them are in use */
    int64_t *row_counts, *col_counts, *row_cursors, *col_cursors;
} tropic_mailbox;

/* Its fields are private. */
typedef struct tropic_exchange {
    tropic_mpi_transfer transfer;
    int tag;
    tropic_mailbox out, in;
    tropic_matrix target; /* in the caller's memory */
    void *staging;        /* stands in for a share in device memory */
    tropic_event *released, *copied;
    bool packed;
} tropic_exchange;

/* Takes room for any window of rows x cols of the two placements, or of others that differ only
 * in first_rank and leave this rank in or out as these do. `staged` is for shares in device
 * memory. All ranks set up the same exchanges in the same order, which gives each its tag. */
void tropic_exchange_init(tropic_mpi_job *job, tropic_exchange *exchange,
                          const tropic_placement *from, const tropic_placement *to, int64_t rows,
                          int64_t cols, tropic_type type, bool staged);

/* All ranks start it, after the work now on the context's queue. Messages hold rows, so all ranks
 * should transpose both shares if these lie by columns. */
void tropic_exchange_start(tropic_mpi_job *job, tropic_exchange *exchange, const tropic_share *from,
                           const tropic_share *to);

/* Waits until `to` is ready for the host, or for later work on the context's queue. */
void tropic_exchange_finish(tropic_mpi_job *job, tropic_exchange *exchange);

/* How many elements a rank handles at a time when a whole matrix moves. */
int64_t tropic_exchange_slab(const tropic_mpi_grid *grid, tropic_type type);

#endif
