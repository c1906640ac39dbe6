/* The file that says what a checkpoint holds. docs/checkpoints.md gives its format. */
#ifndef TROPIC_CLI_MANIFEST_H
#define TROPIC_CLI_MANIFEST_H

#include "identity.h"
#include "outcome.h"
#include "summary.h"

/* Stored as it is. */
typedef struct saved_core {
    int64_t generation; /* in its files' names; 0 if there is no core */
    int64_t pivots_done;
    int64_t block, grid_rows, grid_cols;
} saved_core;

/* The arrays are for free(). */
typedef struct manifest {
    identity job;
    int32_t *order;
    int64_t order_count;
    saved_core core;
    uint64_t *share_digests; /* one for each rank of the saved grid */
    int64_t rows_done;
    uint64_t row_digests[MATRICES];
    summary figures; /* of the finished rows */
} manifest;

/* The bytes are for free(). */
outcome manifest_encode(const manifest *contents, char **bytes, int64_t *count);

/* The message of a failure is a clause that has the checkpoint as its subject. */
outcome manifest_decode(const char *bytes, int64_t count, manifest *contents);

/* Adds up the checksums of contiguous host rows, numbered from `first`, on all threads. The digests
 * of a file's parts add up to the file's, so any ranks can write or check it. */
uint64_t digest_rows(const tropic_matrix *rows, int64_t first);

#endif
