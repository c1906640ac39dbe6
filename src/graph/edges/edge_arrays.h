/* From collected edges to the sorted, distinct arrays of a tropic_edges. */
#ifndef TROPIC_GRAPH_EDGES_EDGE_ARRAYS_H
#define TROPIC_GRAPH_EDGES_EDGE_ARRAYS_H

#include "graph/edges/edge_set.h"

/* Spends the set on `edges`, whose `vertices` is set, and on `kept` if it has rows. The caller
 * frees `from`, `weights`, the values and the set. *both_ways is whether the set said of every edge
 * that its reverse weighs the same. */
tropic_status tropic_edge_set_finish(tropic_edge_set *set, tropic_edges *edges,
                                     tropic_edge_values *kept, bool *both_ways);

#endif
