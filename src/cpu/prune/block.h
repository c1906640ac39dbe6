/* One block of a pruned product.
 *
 * Each row of A keeps the elements that beat a threshold s, and each column of B those that beat t.
 * Two sparse x dense products form every term with a kept factor. No other term beats s * t, so an
 * element of C that is as good is certain. The rest are doubts, and dot products repair them.
 */
#ifndef TROPIC_CPU_PRUNE_BLOCK_H
#define TROPIC_CPU_PRUNE_BLOCK_H

#include "cpu/prune/sample.h"

typedef enum tropic_block_outcome {
    TROPIC_BLOCK_DONE,
    TROPIC_BLOCK_UNTOUCHED, /* a factor cannot be bounded */
    TROPIC_BLOCK_UNFINISHED /* it went badly: C holds some terms, and all may be summed into it */
} tropic_block_outcome;

size_t tropic_block_bytes(const tropic_product *block, const tropic_prune_plan *plan, int threads);

/* For one matrix. With `forced` it repairs any number of doubts. */
tropic_block_outcome tropic_prune_block(const tropic_product *block, const tropic_prune_plan *plan,
                                        bool forced, int threads, char *workspace);

#endif
