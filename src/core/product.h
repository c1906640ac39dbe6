/* From a caller's arguments to a checked tropic_product, and views of its parts. */
#ifndef TROPIC_CORE_PRODUCT_H
#define TROPIC_CORE_PRODUCT_H

#include "core/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Checks tropic_gemm's arguments. C may come out empty, which a back end does not take. */
tropic_status tropic_describe_product(tropic_context *context, tropic_semiring semiring,
                                      const tropic_matrix *a, const tropic_matrix *b,
                                      tropic_mode mode, const tropic_matrix *c,
                                      const tropic_gemm_options *options, tropic_product *product);

/* Two steps of that, for a product whose other views are set. */
tropic_status tropic_describe_witness(tropic_context *context, const tropic_gemm_options *options,
                                      tropic_product *product);
tropic_status tropic_read_prune(tropic_prune given, tropic_prune *prune);

/* What the product and the environment ask for, or off for a product that is never pruned. */
tropic_prune tropic_product_prune(const tropic_product *product);

/* Checks that a factor has C's type, and gives a lone matrix the batch of C. */
tropic_status tropic_conform_factor(const char *name, tropic_matrix *factor, const char *c_name,
                                    const tropic_matrix *c);

/* Checks that A B has C's type and shape, and gives a lone A or B the batch of C. */
tropic_status tropic_conform_factors(tropic_matrix *a, tropic_matrix *b, const char *c_name,
                                     const tropic_matrix *c);

/* Whether any operand is in host memory. */
bool tropic_product_touches_host(const tropic_product *product);

/* The part that gives a block of C. */
tropic_product tropic_product_block(const tropic_product *product, int64_t row, int64_t col,
                                    int64_t rows, int64_t cols);

/* The terms from `first` to first + depth, with the witness offset to match. The caller sets
 * `accumulate` and `merge_witness` for the pieces after the first. */
tropic_product tropic_product_terms(const tropic_product *product, int64_t first, int64_t depth);

/* Makes the product sum into outputs that already hold some of its terms, or any others. */
void tropic_product_resume(tropic_product *product);

/* `count` products of the batch, from number `first`. */
tropic_product tropic_product_matrices(const tropic_product *product, int64_t first, int64_t count);

/* The product that gives the transpose of C. */
tropic_product tropic_product_transposed(const tropic_product *product);

/* A plain product of checked views on a context's queue; an empty C is fine. */
tropic_status tropic_multiply(tropic_context *context, tropic_semiring semiring, tropic_matrix a,
                              tropic_matrix b, tropic_mode mode, tropic_matrix c);

#ifdef __cplusplus
}
#endif

#endif
