/* Sparse x dense, one column at a time with no vectors. One set for each element type. */
#ifndef TROPIC_CPU_SPARSE_COLUMNS_H
#define TROPIC_CPU_SPARSE_COLUMNS_H

#include "cpu/sparse/csr.h"

/* Both take one matrix of any strides, and indices in any order. */
typedef struct tropic_column_kernels {
    /* A's lines are rows, and C starts at row `top`. */
    void (*gather)(const tropic_product *product, const tropic_csr *a, int64_t top);
    /* A's lines are columns. C and its witnesses are clean, and it sums and merges into them. */
    void (*scatter)(const tropic_product *product, const tropic_csr *a);
} tropic_column_kernels;

#endif
