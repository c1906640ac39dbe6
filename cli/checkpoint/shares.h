/* A distributed square matrix on disk: one file for each rank's share, as it lies in memory. */
#ifndef TROPIC_CLI_SHARES_H
#define TROPIC_CLI_SHARES_H

#include "manifest.h"

#include <tropic/mpi.h>

/* Collective. Writes and flushes a matrix from allocate_square, in host or device memory.
 * `digests` has a zeroed entry for each rank. */
outcome shares_write(const char *directory, int64_t generation, const tropic_mpi_matrix *matrix,
                     uint64_t *digests);

/* Collective. Reads it into host memory, in any layout. BAD_INPUT means damage. */
outcome shares_read(const char *directory, const saved_core *core, const uint64_t *digests,
                    const tropic_mpi_matrix *matrix);

/* Deletes the files of every other generation. */
void shares_keep_only(const char *directory, int64_t generation);

#endif
