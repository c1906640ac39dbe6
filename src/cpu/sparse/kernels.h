/* What sparse/kernels.c exports for each instruction set and element type. */
#ifndef TROPIC_CPU_SPARSE_KERNELS_H
#define TROPIC_CPU_SPARSE_KERNELS_H

#include "cpu/sparse/csr.h"

typedef struct tropic_sparse_kernels {
    int lanes, panel_cols;

    /* One matrix, whose A has rows for lines and whose C starts at row `top`. B's rows are
     * contiguous, and a vector of each may be read. A witness needs sorted lines, and a k that
     * fits a signed lane. */
    void (*multiply)(const tropic_product *product, const tropic_csr *a, int64_t top);
    /* Gives A bounds, where they can spare a guard. `multiply` then scans B on each call. */
    void (*bound_values)(tropic_semiring semiring, tropic_csr *a, int64_t lines);
} tropic_sparse_kernels;

const tropic_sparse_kernels *tropic_sparse_kernels_of(tropic_type type);

#endif
