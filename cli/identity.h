/* What makes two runs the same job, and the stamp by which their outputs are known. */
#ifndef TROPIC_CLI_IDENTITY_H
#define TROPIC_CLI_IDENTITY_H

#include <stdbool.h>
#include <tropic/graph.h>

/* The two matrices of a result. */
enum { DISTANCES, PREDECESSORS, MATRICES };

/* Stored in checkpoints as it is. */
typedef struct identity {
    uint64_t graph;   /* input_fingerprint */
    uint64_t names;   /* the checksum of the .ids.txt file */
    uint64_t sources; /* 0 for all */
    int64_t vertices, rows;
    int64_t semiring, type;
    int64_t matrices; /* bit DISTANCES and bit PREDECESSORS: which are written */
} identity;

static inline bool writes(const identity *job, int matrix)
{
    return job->matrices >> matrix & 1;
}

static inline tropic_type type_of(const identity *job, int matrix)
{
    return matrix == PREDECESSORS ? TROPIC_I32 : (tropic_type)job->type;
}

/* zlib's CRC-32. */
uint64_t checksum(const void *data, int64_t bytes);

/* The .npy header of one of the matrices. With predecessors, both end in a stamp. */
void identity_header(const identity *job, int matrix, char header[TROPIC_NPY_HEADER_BYTES]);

typedef struct stamp {
    int matrix;
    tropic_semiring semiring;
    uint64_t job, names;
} stamp;

/* False if the header has none. */
bool stamp_read(const char header[TROPIC_NPY_HEADER_BYTES], stamp *found);

/* The name of the .ids.txt file beside a matrix, for free(). */
char *names_path(const char *matrix_path);

#endif
