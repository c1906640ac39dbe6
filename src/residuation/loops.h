/* Residuation on one thread. One set of loops for each element type.
 *
 * Each lowers X (in min-plus, raises it) to the bounds that A and B set. Floats must round down
 * meanwhile (in min-plus, up). The views are in host memory, and X is not empty. */
#ifndef TROPIC_RESIDUATION_LOOPS_H
#define TROPIC_RESIDUATION_LOOPS_H

#include "core/semiring.h"

typedef struct tropic_residuation_loops {
    void (*dense)(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *b,
                  const tropic_matrix *x);
    /* By the rows, or the columns of a CSC matrix, from `first` up to `end`. */
    void (*sparse)(tropic_semiring semiring, const tropic_sparse_matrix *a, int64_t first,
                   int64_t end, const tropic_matrix *b, const tropic_matrix *x);
    /* In the default rounding. Rounding down makes x - x negative, which would show in print. */
    void (*unsign_zeros)(const tropic_matrix *x);
} tropic_residuation_loops;

#endif
