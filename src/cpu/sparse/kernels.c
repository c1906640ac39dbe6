/* The vector kernels of sparse and pruned products, compiled for each instruction set and element
 * type. */
#include "cpu/sparse/kernels.h"

#include "cpu/sparse/row_sums.h"

#if !ELEMENT_IS_LOGICAL
#include "cpu/prune/lines.h"
#include "cpu/prune/span_rows.h"
#endif

#if ELEMENT_IS_INTEGER && ELEMENT_BITS >= 32
static bool any_outside(const void *given, int64_t count, const void *given_most, int step)
{
    const element_bits *x = given, *most = given_most;
    element_bits signs = 0;
    for (int64_t i = 0; i < count && step; i++)
        signs |= x[i] | (most[i] - x[i]);
    for (int64_t i = 0; i < count && !step; i++)
        signs |= x[i] | (most[0] - x[i]);
    return (element)signs < 0;
}
#endif

const tropic_sparse_kernels TROPIC_KERNEL(tropic_sparse_kernels) = {
    .lanes = LANES,
    .panel_cols = PANEL_COLS,
    .bound_values = bound_values,
    .multiply = multiply_rows,
#if ELEMENT_IS_INTEGER && ELEMENT_BITS >= 32
    .any_outside = any_outside,
#endif
#if !ELEMENT_IS_LOGICAL
    .group_bests = group_bests,
    .select = select_rank,
    .keep = keep_better,
    .find_doubts = find_doubts,
    .span_bests = find_span_bests,
    .by_spans = multiply_by_spans,
#endif
};
