/* Pruned products: the dense kernel's result from a small share of the terms. See block.h and
 * spans.h. */
#ifndef TROPIC_CPU_PRUNE_PRUNE_H
#define TROPIC_CPU_PRUNE_PRUNE_H

#include "core/backend.h"

/* The workspace that pruning wants, or 0 for a product that is not worth a sample. This reads no
 * operand, and costs a few comparisons. */
size_t tropic_prune_bytes(const tropic_product *product, int threads);

/* The same, but it also takes a smaller product in which a factor is mostly the zero. */
size_t tropic_prune_bytes_for_data(const tropic_product *product, int threads);

/* Runs dense, and cannot fail, since the context's workspace is large enough. */
typedef tropic_status tropic_dense_product(tropic_context *context, const tropic_product *product);

/* Computes the product, and hands to `dense` each part that does not prune. */
tropic_status tropic_prune_multiply(tropic_context *context, const tropic_product *product,
                                    char *workspace, tropic_dense_product *dense);

#endif
