/* The vector kernels of sparse and pruned products, compiled for each instruction set and element
 * type. */
#include "cpu/sparse/kernels.h"

#include "cpu/sparse/row_sums.h"

#if !ELEMENT_IS_LOGICAL
#include "cpu/prune/lines.h"
#include "cpu/prune/span_rows.h"
#endif

const tropic_sparse_kernels TROPIC_KERNEL(tropic_sparse_kernels) = {
    .lanes = LANES,
    .panel_cols = PANEL_COLS,
    .bound_values = bound_values,
    .multiply = multiply_rows,
#if !ELEMENT_IS_LOGICAL
    .group_bests = group_bests,
    .select = select_rank,
    .keep = keep_better,
    .find_doubts = find_doubts,
    .by_spans = multiply_by_spans,
#endif
};
