/* From distances in lanes to the rows of a result, with their predecessors. */
#ifndef TROPIC_CLOSURE_SPARSE_LANES_H
#define TROPIC_CLOSURE_SPARSE_LANES_H

#include "closure/sparse/solver.h"

/* One worker's room, with a row for each source. */
typedef struct tropic_lane_room {
    tropic_matrix lanes, predecessor_lanes, sources, findings; /* where the kernels run */
    tropic_matrix host_sources, host_findings, host_distances, host_predecessors;
} tropic_lane_room;

/* For `capacity` sources, of which `threads` repair predecessors. */
tropic_lane_room tropic_take_lane_room(tropic_comm *comm, const tropic_solver *solver,
                                       tropic_memory memory, int64_t slots, bool predecessors,
                                       int64_t capacity, int threads);

/* The in-edges in the given memory, if predecessors or a possible overflow call for them. */
tropic_csr tropic_take_in_edges(tropic_comm *comm, tropic_solver *solver, tropic_memory memory,
                                bool predecessors);

/* A host array itself, or in the arena its copy on the device. NULL stays. */
void *tropic_upload(tropic_comm *comm, tropic_memory memory, const void *array, int64_t count,
                    size_t item_bytes);
void tropic_upload_csr(tropic_comm *comm, tropic_memory memory, tropic_type type, tropic_csr *csr);

/* Sends the first `count` host sources to the kernels. */
tropic_lanes tropic_start_lanes(tropic_comm *comm, const tropic_lane_room *room, int64_t count);

/* Copies between `rows` and as many slots of each source's lane, from `first_slot`. */
void tropic_transpose_lanes(tropic_comm *comm, const tropic_matrix *lanes, int64_t first_slot,
                            tropic_matrix rows, bool into_lanes);

/* Stores the lanes' first slots as the distances. If there are in-edges, those are all vertices: it
 * then refuses an overflow, and finds the predecessors, unless they are absent. These rows are
 * part of `result_rows` that are made before any is read. */
void tropic_deliver_lanes(tropic_comm *comm, const tropic_solver *solver,
                          const tropic_csr *in_edges, const tropic_lane_room *room,
                          tropic_matrix distances, tropic_matrix predecessors, int64_t result_rows);

#endif
