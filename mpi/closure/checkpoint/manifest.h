/* The file that says what a checkpoint holds. docs/checkpoints.md gives its format. */
#ifndef TROPIC_MPI_MANIFEST_H
#define TROPIC_MPI_MANIFEST_H

#include "mpi/closure/checkpoint/identity.h"
#include "mpi/closure/checkpoint/summary.h"

/* Stored as it is. */
typedef struct tropic_saved_core {
    int64_t generation; /* in its files' names; 0 if there is no core */
    int64_t pivots_done;
    int64_t block, grid_rows, grid_cols;
} tropic_saved_core;

typedef struct tropic_finished_rows {
    int64_t count;
    uint64_t digests[MATRICES];
    tropic_summary figures;
} tropic_finished_rows;

/* It borrows its arrays. */
typedef struct tropic_manifest {
    tropic_identity job;
    const int32_t *order;
    int64_t order_count;
    tropic_saved_core core;
    const uint64_t *share_digests; /* one for each rank of the saved grid */
    tropic_finished_rows rows;
    tropic_method method; /* the tree or a search; TROPIC_METHOD_AUTO for a core */
} tropic_manifest;

/* The bytes are for free(). */
tropic_status tropic_encode_manifest(const tropic_manifest *contents, char **bytes, int64_t *count);

/* The arrays lie in `bytes`, which are aligned. The message of a failure is a clause that has the
 * checkpoint as its subject. */
tropic_status tropic_decode_manifest(const char *bytes, int64_t count, tropic_manifest *contents);

/* Adds up the checksums of contiguous host rows, numbered from `first`. The digests of a file's
 * parts add up to the file's, so any ranks can write or check it. */
uint64_t tropic_digest_rows(const tropic_comm *comm, const tropic_matrix *rows, int64_t first);

#endif
