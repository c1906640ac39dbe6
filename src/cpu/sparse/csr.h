/* Compressed sparse rows or columns in host memory. */
#ifndef TROPIC_CPU_SPARSE_CSR_H
#define TROPIC_CPU_SPARSE_CSR_H

#include "core/backend.h"

/* Line i holds the entries from begins[i] up to ends[i], so there may be gaps between lines. */
typedef struct tropic_csr {
    const void *begins, *ends, *indices, *values;
    bool wide;     /* the first three hold int64_t, and not int32_t */
    int64_t count; /* of the entries in lines */
    /* If set, the values are integers in this range, and none is the zero. */
    bool has_bounds;
    int64_t lowest, highest;
} tropic_csr;

static inline int64_t tropic_index_at(const void *array, bool wide, int64_t position)
{
    return wide ? ((const int64_t *)array)[position] : ((const int32_t *)array)[position];
}

/* Refuses an offset or an index out of range. */
tropic_status tropic_csr_read(const tropic_context *context, const tropic_sparse_matrix *sparse,
                              tropic_csr *csr);

/* Whether no line has an index below the one before. */
bool tropic_csr_is_sorted(const tropic_csr *csr, int64_t lines);

/* The transpose of lines x depth, whose lines are sorted. The caller frees `*memory`. */
tropic_status tropic_csr_transpose(tropic_csr from, tropic_type type, int64_t lines, int64_t depth,
                                   tropic_csr *to, void **memory);

#endif
