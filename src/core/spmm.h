/* The checks of a sparse matrix, for the calls that take one. */
#ifndef TROPIC_CORE_SPMM_H
#define TROPIC_CORE_SPMM_H

#include "core/backend.h"

/* Its sizes and its three arrays, but not their contents. */
tropic_status tropic_check_sparse(tropic_context *context, const tropic_sparse_matrix *sparse);

#endif
