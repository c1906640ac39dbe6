/* Plain loops over one matrix of any strides, on one thread. One set for each element type. */
#ifndef TROPIC_CPU_ELEMENTWISE_LOOPS_H
#define TROPIC_CPU_ELEMENTWISE_LOOPS_H

#include "core/backend.h"

typedef struct tropic_loops {
    void (*copy)(const tropic_matrix *from, const tropic_matrix *to);
    /* From contiguous columns to contiguous rows, past the caches where the processor can. */
    void (*stream_transposed)(const tropic_matrix *from, const tropic_matrix *to);
    void (*fill)(tropic_scalar value, const tropic_matrix *to);
    /* The witnesses are both absent or neither. */
    void (*add)(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *a_witness,
                const tropic_matrix *c, const tropic_matrix *c_witness);
    /* Finishes `product` as though its terms summed to the outputs of `piece`. NULL: no terms. */
    void (*absorb)(const tropic_product *product, const tropic_product *piece);
    /* Adds to grad_a, or to grad_b, what a block of C gives it, for every matrix of the batch.
     * Floats only. */
    void (*backward)(const tropic_gradient *pass, bool of_a);
} tropic_loops;

const tropic_loops *tropic_loops_of(tropic_type type);

#endif
