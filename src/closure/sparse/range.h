/* Whether a graph's best integer distances are sure to fit their type. */
#ifndef TROPIC_CLOSURE_SPARSE_RANGE_H
#define TROPIC_CLOSURE_SPARSE_RANGE_H

#include "closure/sparse/weights.h"
#include "core/arena.h"

/* Local. False only if they are. Where saturation could hide an improving cycle from a method, this
 * looks for one in exact arithmetic, and reports it. */
bool tropic_may_overflow(tropic_comm *comm, const tropic_algebra *algebra,
                         const tropic_edges *edges, const tropic_weight_profile *profile,
                         int64_t *cycle_vertex);

#endif
