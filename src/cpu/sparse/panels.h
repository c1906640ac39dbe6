/* Sparse rows by a dense matrix with the vector kernel, on a team of threads. */
#ifndef TROPIC_CPU_SPARSE_PANELS_H
#define TROPIC_CPU_SPARSE_PANELS_H

#include "cpu/sparse/csr.h"

/* The workspace of one thread that packs panels of a B with `depth` rows. */
size_t tropic_panel_bytes(tropic_type type, int64_t depth);

/* Whether panels should be packed. If not, `workspace` below may be NULL. */
bool tropic_panels_pack(const tropic_product *product, const tropic_csr *a);

/* Where part `index` of the lines starts, for parts of about equal work. */
int64_t tropic_balanced_start(const tropic_csr *a, int64_t lines, int64_t parts, int64_t index);

/* Every matrix of the batch. A is as tropic_sparse_kernels.multiply wants it. */
void tropic_panels_run(int threads, const tropic_product *product, const tropic_csr *a,
                       char *workspace);

#endif
