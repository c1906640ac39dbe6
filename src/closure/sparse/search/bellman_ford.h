/* Improving cycles among integer weights, in arithmetic that cannot saturate. */
#ifndef TROPIC_CLOSURE_SEARCH_BELLMAN_FORD_H
#define TROPIC_CLOSURE_SEARCH_BELLMAN_FORD_H

#include "closure/algebra.h"
#include "core/arena.h"

/* Local. Reports such a cycle, if there is one. Otherwise, where weights add, returns the most by
 * which any path beats the one. */
double tropic_greatest_gain(tropic_comm *comm, const tropic_algebra *algebra, const tropic_csr *out,
                            int64_t *cycle_vertex);

#endif
