/* The kernels. Each call takes views in device memory, and only queues work. */
#ifndef TROPIC_CUDA_KERNELS_KERNELS_H
#define TROPIC_CUDA_KERNELS_KERNELS_H

#include "core/backend.h"

#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether neighbours in memory lie down the columns rather than along the rows. */
static inline bool tropic_cuda_runs_down(const tropic_matrix *view)
{
    return view->rows > 1 && (view->cols == 1 || llabs(view->row_stride) < llabs(view->col_stride));
}

/* Whether neighbours in memory are of different matrices. */
static inline bool tropic_cuda_runs_along_batch(const tropic_matrix *view)
{
    const int64_t stride = llabs(view->batch_stride);
    return view->batch > 1 && stride > 0 && (view->rows == 1 || stride < llabs(view->row_stride)) &&
           (view->cols == 1 || stride < llabs(view->col_stride));
}

/* ---- Element by element; the views may be empty ---- */

tropic_status tropic_cuda_fill(tropic_context *context, tropic_scalar value,
                               const tropic_matrix *to);
/* Either view may also be pinned host memory. */
tropic_status tropic_cuda_copy_elements(tropic_context *context, const tropic_matrix *from,
                                        const tropic_matrix *to);
tropic_status tropic_cuda_add(tropic_context *context, tropic_semiring semiring,
                              const tropic_matrix *a, const tropic_matrix *a_witness,
                              const tropic_matrix *c, const tropic_matrix *c_witness);

/* ---- Gradients ---- */

tropic_status tropic_cuda_backward(tropic_context *context, int64_t count,
                                   const tropic_gradient *gradients);
/* The scratch memory with which every backward pass of these sizes runs at full speed. */
size_t tropic_cuda_backward_scratch(tropic_type type, int64_t m, int64_t n, int64_t k,
                                    int64_t batch);

/* ---- Sparse x dense ---- */

tropic_status tropic_cuda_spmm(tropic_context *context, const tropic_sparse_product *sparse);
tropic_status tropic_cuda_report_skipped(tropic_context *context);

/* ---- Products ---- */

/* Any product, by the kernels below. */
tropic_status tropic_cuda_multiply_resident(tropic_context *context, const tropic_product *product);

/* The scratch memory with which every product of these sizes, none 0 but k, runs at full speed. */
size_t tropic_cuda_most_scratch(const tropic_context *context, tropic_type type, int64_t m,
                                int64_t n, int64_t k, int64_t batch);

/* For few terms. It needs no scratch memory, and takes views that span under 2^31 elements. */
bool tropic_cuda_skinny_takes(const tropic_product *product);
tropic_status tropic_cuda_multiply_skinny(tropic_context *context, const tropic_product *product);

/* Reads the operands once, for a C with few columns. Needs no scratch memory. */
tropic_status tropic_cuda_multiply_thin(tropic_context *context, const tropic_product *product);

/* Tiles read straight from the operands, for every semiring and option. Needs no scratch memory. */
enum { TROPIC_CUDA_DIRECT_TILE = 64, TROPIC_CUDA_NARROW_TILE = 16 };
tropic_status tropic_cuda_multiply_direct(tropic_context *context, const tropic_product *product);

/* Sums into `product`'s outputs the batch of `slices`: the results of its k in slices of `depth`,
 * each with witnesses from 0. */
tropic_status tropic_cuda_merge_slices(tropic_context *context, const tropic_product *product,
                                       const tropic_product *slices, int64_t depth);

/* What became of a pruned product. It stands at TROPIC_CUDA_VERDICT_OFFSET in the scratch memory,
 * where the packed kernels leave it alone. The bytes before it are cleared for them. */
enum { TROPIC_CUDA_PRUNED, TROPIC_CUDA_DECLINED, TROPIC_CUDA_GAVE_UP };
enum { TROPIC_CUDA_VERDICT_OFFSET = 128 };

/* Whether the sizes leave hope of a gain, and make the sample cheap enough. */
bool tropic_cuda_pruning_may_pay(const tropic_product *product);
/* The scratch memory that pruning takes of `available` bytes, or 0 if that is too little. */
size_t tropic_cuda_pruned_scratch(const tropic_context *context, const tropic_product *product,
                                  size_t available);
/* Unless `forced`, the verdict may leave some of the terms, or all, for a dense kernel to sum into
 * C. A product that accumulates witnesses must then merge them. */
tropic_status tropic_cuda_multiply_pruned(tropic_context *context, const tropic_product *product,
                                          bool forced, void *scratch, size_t bytes);

/* The fast kernels, which encode both operands into scratch memory first. If a `verdict` is given,
 * they do nothing once it says that the product was pruned. */
typedef struct tropic_cuda_packed {
    size_t (*scratch_bytes)(const tropic_product *product);
    tropic_status (*multiply)(tropic_context *context, const tropic_product *product, void *scratch,
                              const uint32_t *verdict);
} tropic_cuda_packed;

extern const tropic_cuda_packed tropic_cuda_plus_f32, tropic_cuda_plus_f64, tropic_cuda_times_f32,
    tropic_cuda_times_f64, tropic_cuda_plus_i16, tropic_cuda_plus_i32, tropic_cuda_plus_i64,
    tropic_cuda_bottleneck_f32, tropic_cuda_bottleneck_i16, tropic_cuda_bottleneck_i32,
    tropic_cuda_logic_bool, tropic_cuda_logic_u32;

#ifdef __cplusplus
}
#endif

#endif
