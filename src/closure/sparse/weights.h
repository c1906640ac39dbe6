/* What the methods need to know of a graph's weights. */
#ifndef TROPIC_CLOSURE_SPARSE_WEIGHTS_H
#define TROPIC_CLOSURE_SPARSE_WEIGHTS_H

#include "closure/edges.h"

/* Of the edges that are no self-loops and do not weigh the zero. */
typedef struct tropic_weight_profile {
    tropic_weight best, worst; /* the one, if there are no such edges */
    bool improves;             /* some weight beats the one */
    bool is_uniform;
    bool has_zero;          /* among all edges */
    int64_t improving_loop; /* a vertex whose self-loop beats the one, or -1 */
} tropic_weight_profile;

tropic_weight_profile tropic_profile_weights(const tropic_algebra *algebra,
                                             const tropic_edges *edges);

#endif
