/* The CPU's entries of tropic_backend that do real work. */
#ifndef TROPIC_CPU_ENTRIES_H
#define TROPIC_CPU_ENTRIES_H

#include "core/backend.h"

tropic_status tropic_cpu_copy(tropic_context *context, const tropic_matrix *from,
                              const tropic_matrix *to);
tropic_status tropic_cpu_fill(tropic_context *context, tropic_scalar value,
                              const tropic_matrix *to);
tropic_status tropic_cpu_add(tropic_context *context, tropic_semiring semiring,
                             const tropic_matrix *a, const tropic_matrix *a_witness,
                             const tropic_matrix *c, const tropic_matrix *c_witness);
tropic_status tropic_cpu_multiply(tropic_context *context, int64_t count,
                                  const tropic_product *products);
tropic_status tropic_cpu_multiply_sparse(tropic_context *context,
                                         const tropic_sparse_product *sparse);
tropic_status tropic_cpu_backward(tropic_context *context, int64_t count,
                                  const tropic_gradient *gradients);

/* Grows the workspace so that products with no counts, of at most these sizes, allocate nothing. */
tropic_status tropic_cpu_reserve(tropic_context *context, tropic_type type, int64_t m, int64_t n,
                                 int64_t k);

/* What that takes for each thread. */
size_t tropic_cpu_workspace_bytes(tropic_type type, int64_t m, int64_t n, int64_t k);

#endif
