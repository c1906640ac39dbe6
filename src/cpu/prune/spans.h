/* Pruning by spans, for factors in which a few k dominate, as in a network's activations.
 *
 * A span is a few vectors of one row. A[i,k] skips a span of row k of B if even its best element
 * cannot beat the worst sum so far in those columns. This needs no transposes and no repairs.
 */
#ifndef TROPIC_CPU_PRUNE_SPANS_H
#define TROPIC_CPU_PRUNE_SPANS_H

#include "cpu/prune/block.h"

/* It takes the plus semirings, and factors with contiguous rows that hold a span. */
bool tropic_spans_take(const tropic_product *product);

/* For the bests of one strip of columns. A team takes as many strips at once as it has threads. */
size_t tropic_spans_bytes(tropic_type type, int64_t depth);

/* For one matrix. It is left unfinished once its rows form more than `most_terms` for each element.
 */
tropic_block_outcome tropic_prune_spans(const tropic_product *product, double most_terms,
                                        int threads, char *workspace);

#endif
