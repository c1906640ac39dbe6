/* The numeric phase: the weight of each arc is that of the best path between its ends through lower
 * nodes. This is Gaussian elimination in the semiring, by the multifrontal method. */
#ifndef TROPIC_CLOSURE_TREE_FACTOR_H
#define TROPIC_CLOSURE_TREE_FACTOR_H

#include "closure/algebra.h"
#include "closure/cpu/tree_loops.h"
#include "closure/sparse/tree/tree.h"

/* Starts zeroed. */
typedef struct tropic_factor {
    tropic_arcs arcs;
    bool is_current;
    tropic_holding *holdings;
} tropic_factor;

/* Local, and on the host. Does nothing if the factor is current and has what is asked. It asks the
 * communicator now and then whether to carry on. */
void tropic_factorise(tropic_comm *comm, const tropic_algebra *algebra, const tropic_edges *edges,
                      const tropic_tree *tree, bool with_middles, tropic_factor *factor,
                      int64_t *cycle_vertex);

/* The most that this holds at once. */
double tropic_factor_bytes(const tropic_tree *tree, tropic_type type, bool with_middles,
                           int threads);

#endif
