/* What makes two runs the same job, and the stamp by which their outputs are known. */
#ifndef TROPIC_MPI_IDENTITY_H
#define TROPIC_MPI_IDENTITY_H

#include "closure/algebra.h"
#include "core/comm.h"

#include <tropic/mpi.h>

/* The matrices of a result. Each skim has one, from SUMS on. */
enum { DISTANCES, PREDECESSORS, ORIGINS, PER_SOURCE, SUMS, MATRICES = SUMS + TROPIC_MPI_MAX_SKIMS };

/* Hashes of what narrows a question, each 0 if it is not asked. */
enum { ASKS_TARGETS, ASKS_ZONES, ASKS_CUTOFF, ASKS_NEAREST, ASKS_ALONG, ASKS };

/* Stored in checkpoints as it is, in format 1 up to `cols`: see docs/checkpoints.md. */
typedef struct tropic_identity {
    uint64_t graph;   /* the sum of the edges' hashes, whatever their order, form or layout */
    uint64_t names;   /* the checksum of the .ids.txt file */
    uint64_t sources; /* 0 for all */
    int64_t vertices, rows;
    int64_t semiring, type;
    int64_t matrices; /* a bit for each that is written */
    int64_t cols, zones;
    uint64_t asks[ASKS];
} tropic_identity;

static inline bool tropic_writes(const tropic_identity *job, int matrix)
{
    return job->matrices >> matrix & 1;
}

static inline tropic_type tropic_result_type(const tropic_identity *job, int matrix)
{
    return matrix == DISTANCES   ? (tropic_type)job->type
           : matrix < PER_SOURCE ? TROPIC_I32
                                 : TROPIC_F64;
}

static inline int64_t tropic_result_cols(const tropic_identity *job, int matrix)
{
    return matrix == PER_SOURCE ? 3 : job->cols;
}

/* Where a row starts in the matrix's .npy file. */
static inline int64_t tropic_row_offset(const tropic_identity *job, int matrix, int64_t row)
{
    return TROPIC_NPY_HEADER_BYTES + row * tropic_result_cols(job, matrix) *
                                         (int64_t)tropic_type_size(tropic_result_type(job, matrix));
}

/* SplitMix64's output for the state x. */
static inline uint64_t tropic_mix(uint64_t x)
{
    x += 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

/* This rank's part of `graph`: of edges that all hold, or of a block on the host with contiguous
 * rows whose first element is (row, col) of the matrix, or of its transpose. */
uint64_t tropic_hash_edges(const tropic_comm *comm, const tropic_algebra *algebra,
                           const tropic_edges *edges);
uint64_t tropic_hash_block(const tropic_comm *comm, const tropic_algebra *algebra,
                           const tropic_matrix *block, int64_t row, int64_t col, bool transposed);

/* Collective. Sets job->names for the columns, from rank 0's graph, or without one from the
 * vertices' numbers. `targets` may be NULL. Rank 0 gets the text, for free(), and its length. */
char *tropic_name_vertices(tropic_comm *comm, const tropic_graph *graph, const int32_t *targets,
                           tropic_identity *job, size_t *bytes);

/* The .npy header of one of the matrices. Predecessors and their distances end in a stamp. */
void tropic_result_header(const tropic_identity *job, int matrix,
                          char header[TROPIC_NPY_HEADER_BYTES]);

#endif
