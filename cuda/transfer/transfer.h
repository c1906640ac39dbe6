/* Work whose operands may lie in host memory. */
#ifndef TROPIC_CUDA_TRANSFER_TRANSFER_H
#define TROPIC_CUDA_TRANSFER_TRANSFER_H

#include "runtime/state.h"

tropic_status tropic_cuda_copy(tropic_context *context, const tropic_matrix *from,
                               const tropic_matrix *to);
void tropic_cuda_close_staging(tropic_cuda_staging *staging);

/* For a product with a host view. It is done on return. */
tropic_status tropic_cuda_multiply_out_of_core(tropic_context *context,
                                               const tropic_product *product);

/* TROPIC_UNSUPPORTED, with the cause, if NCCL is missing or too old. */
tropic_status tropic_cuda_load_nccl(void);

extern const tropic_collectives tropic_cuda_collectives;

#endif
