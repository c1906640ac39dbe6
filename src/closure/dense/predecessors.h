/* Predecessors in a dense graph: the witnesses of distances times weights. */
#ifndef TROPIC_CLOSURE_DENSE_PREDECESSORS_H
#define TROPIC_CLOSURE_DENSE_PREDECESSORS_H

#include "closure/edges.h"
#include "core/comm.h"

/* What all bands of rows share. The caller frees `out_edges`, which starts zeroed. */
typedef struct tropic_predecessor_search {
    tropic_algebra algebra;
    tropic_dist_matrix weights;
    /* One of these gives the edges for repairs: a list, or the closure's share. */
    const tropic_edges *edges;
    const tropic_matrix *closure;
    tropic_csr out_edges;
    const tropic_dist_matrix *band; /* the next distances in the weights' layout, if at hand */
} tropic_predecessor_search;

/* Collective. Each rank holds whole rows of `distances`, from its own `sources`, and gets their
 * predecessors. */
void tropic_find_predecessors(tropic_comm *comm, tropic_predecessor_search *search,
                              const tropic_dist_matrix *distances, const int32_t *sources,
                              tropic_matrix predecessors);

#endif
