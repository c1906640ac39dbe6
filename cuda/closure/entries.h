/* CUDA's entries of tropic_closure_kernels. */
#ifndef TROPIC_CUDA_CLOSURE_ENTRIES_H
#define TROPIC_CUDA_CLOSURE_ENTRIES_H

#include "closure/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

tropic_status tropic_cuda_close_tile(tropic_context *context, tropic_semiring semiring,
                                     const tropic_matrix *tile, int64_t first_pivot,
                                     int64_t *cycle);
tropic_status tropic_cuda_sweep(tropic_context *context, tropic_semiring semiring,
                                const tropic_sweep *sweep, const tropic_lanes *lanes, bool afresh);
tropic_status tropic_cuda_multiply_sparse(tropic_context *context, tropic_semiring semiring,
                                          const tropic_matrix *a, const tropic_matrix *b,
                                          const tropic_matrix *c);
tropic_status tropic_cuda_inspect(tropic_context *context, tropic_semiring semiring,
                                  const tropic_csr *in_edges, const tropic_lanes *lanes,
                                  int32_t *predecessors, int32_t *findings);
tropic_status tropic_cuda_collapse_walks(tropic_context *context,
                                         const tropic_matrix *predecessors);
tropic_status tropic_cuda_sweep_tree(tropic_context *context, tropic_semiring semiring,
                                     const tropic_descent *descent, const tropic_lanes *lanes,
                                     void *labels, tropic_tally *tallies);

/* Queues a scan that leaves `count` ranges, a multiple of TROPIC_SCAN_WARPS, to be merged. */
enum { TROPIC_SCAN_WARPS = 8 };
tropic_status tropic_cuda_scan_parts(tropic_context *context, tropic_semiring semiring,
                                     const tropic_matrix *view, int count,
                                     tropic_entry_range *ranges);

extern const tropic_closure_kernels tropic_cuda_closure_kernels;

#ifdef __cplusplus
}
#endif

#endif
