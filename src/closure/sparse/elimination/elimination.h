/* Gaussian elimination in a semiring: removes vertices one by one, joining their neighbours by
 * shortcuts, so that distances between the vertices that remain do not change. */
#ifndef TROPIC_CLOSURE_ELIMINATION_H
#define TROPIC_CLOSURE_ELIMINATION_H

#include "closure/edges.h"
#include "core/comm.h"

typedef struct tropic_elimination {
    tropic_method method;
    int64_t core_limit; /* set beforehand: the largest core that fits in memory, or 0 */
    int32_t *vertices;  /* the eliminated ones in order, then the core in ascending order */
    int64_t eliminated;
    /* Each vertex's edges when it went: to vertices that outlasted it, and from them. */
    tropic_edge_array upward, downward;
    /* Between the core's vertices, numbered from 0. Unused if no vertex went. */
    tropic_edge_array core;
} tropic_elimination;

/* Takes checked edges, and reads the options' method, order and cycle_vertex. It asks the
 * communicator now and then whether to carry on. tropic_free_elimination follows either call. */
void tropic_eliminate(tropic_comm *comm, const tropic_algebra *algebra, const tropic_edges *edges,
                      const tropic_closure_options *options, tropic_elimination *result);
tropic_status tropic_eliminate_none(int64_t vertices, tropic_elimination *result);

void tropic_free_elimination(tropic_elimination *elimination);

#endif
