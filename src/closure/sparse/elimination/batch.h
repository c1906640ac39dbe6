/* Computes the rows of one batch of sources: up the elimination, across the core, and down. */
#ifndef TROPIC_CLOSURE_SPARSE_BATCH_H
#define TROPIC_CLOSURE_SPARSE_BATCH_H

#include "closure/sparse/lanes.h"

/* The arrays that the kernels read. */
typedef struct tropic_sweep_tables {
    tropic_sweep up, down;
    tropic_csr in_edges; /* for predecessors and overflow */
} tropic_sweep_tables;

/* What all batches of a request share. */
typedef struct tropic_row_request {
    const tropic_solver *solver;
    tropic_sweep_tables tables; /* in the context's memory */
    tropic_dist_matrix core;
    tropic_matrix distances;
    tropic_matrix predecessors; /* absent unless the sweeps are to find them */
    const int32_t *sources;     /* NULL: the rows' own numbers */
} tropic_row_request;

static inline int32_t tropic_source_of(const tropic_row_request *request, int64_t row)
{
    return request->sources ? request->sources[row] : (int32_t)row;
}

/* One worker's room, with a row for each source. */
typedef struct tropic_batch_buffers {
    tropic_lane_room room;
    tropic_matrix entries, exits; /* in the core's memory: before and after crossing it */
} tropic_batch_buffers;

/* About what those take for each source, with predecessors. */
int64_t tropic_batch_row_bytes(const tropic_solver *solver);

/* For `capacity` sources, of which `threads` repair predecessors. */
void tropic_take_batch_buffers(tropic_comm *comm, const tropic_row_request *request,
                               bool predecessors, int64_t capacity, int threads,
                               tropic_batch_buffers *buffers);

/* Collective, if the core is distributed: `most_rows` is the largest of the ranks' batches. */
void tropic_sweep_batch(tropic_comm *comm, const tropic_row_request *request,
                        const tropic_batch_buffers *buffers, tropic_range rows, int64_t most_rows);

#endif
