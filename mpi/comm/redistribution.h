/* Moves a matrix from any distribution to any other, behind computation. Redistribution, files,
 * panels that do not line up and the reduction of layers are all made of this. */
#ifndef TROPIC_MPI_REDISTRIBUTION_H
#define TROPIC_MPI_REDISTRIBUTION_H

#include "core/distribution.h"
#include "mpi/comm/message.h"

/* This rank's elements in one distribution, packed by their owners in the other. */
typedef struct tropic_pack_buffer {
    tropic_dist_matrix share; /* in host memory */
    const tropic_distribution *other;
    char *data;
    int copies, copy_step;    /* each part of `other` is on this many ranks, this far apart */
    tropic_message *messages; /* one for each copy of each part */
    int open;                 /* how many of them are in use */
    int64_t *row_counts, *col_counts, *row_cursors, *col_cursors;
} tropic_pack_buffer;

/* Its fields are private. */
typedef struct tropic_redistribution {
    tropic_mpi_transfer transfer;
    int tag;
    tropic_pack_buffer out, in;
    tropic_matrix target; /* in the caller's memory */
    void *staging;        /* stands in for a share in device memory */
    tropic_event *released, *copied;
    bool packed;
} tropic_redistribution;

/* Takes room for any window of rows x cols of the two distributions, or of others that differ only
 * in first_rank and leave this rank in or out as these do. `staged` is for shares in device
 * memory. All ranks set up the same redistributions in the same order, which gives each its tag. */
void tropic_redistribution_init(tropic_comm *comm, tropic_redistribution *redistribution,
                                const tropic_distribution *from, const tropic_distribution *to,
                                int64_t rows, int64_t cols, tropic_type type, bool staged);

/* From now on `to` stands for `copies` distributions whose first ranks are `step` apart, and all
 * get the elements. Each rank starts it with the one that it belongs to. */
void tropic_redistribution_fan_out(tropic_comm *comm, tropic_redistribution *redistribution,
                                   int copies, int step);

/* All ranks start it, after the work now on the context's queue. Messages hold rows, so all ranks
 * should transpose both shares if these lie by columns. */
void tropic_redistribution_start(tropic_comm *comm, tropic_redistribution *redistribution,
                                 const tropic_dist_matrix *from, const tropic_dist_matrix *to);

/* Waits until `to` is ready for the host, or for later work on the context's queue. */
void tropic_redistribution_finish(tropic_comm *comm, tropic_redistribution *redistribution);

/* For tropic_redistribute: a whole matrix, or chosen rows of it, a slab at a time. */
void tropic_mpi_move(tropic_comm *comm, const tropic_dist_matrix *from, const int32_t *rows,
                     const tropic_dist_matrix *to);

/* How many elements a rank handles at a time when a whole matrix moves. */
int64_t tropic_slab_elements(const tropic_mpi_grid *grid, tropic_type type);

#endif
