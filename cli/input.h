/* The graph that apsp was given: as edges on every rank, or as a dense matrix still on disk. */
#ifndef TROPIC_CLI_INPUT_H
#define TROPIC_CLI_INPUT_H

#include "options.h"

#include <tropic/mpi.h>

typedef struct input {
    const char *path;
    tropic_semiring semiring;
    tropic_edges edges; /* a dense input has only its `vertices` and `type` */
    int64_t pairs;      /* edges that are not self-loops; for a dense input, once it is read */
    bool dense;
    tropic_npy npy;

    tropic_graph *graph; /* rank 0's, unless the file is read by blocks */
    int32_t *from, *to;  /* the edges' arrays, where no graph holds them */
    char *weights;
} input;

/* Collective. A .npy matrix that is nearly all the semiring's zero becomes edges. */
outcome input_open(input *opened, const char *path, const tropic_graph_options *how);

/* Collective. Reads a dense input into host memory. */
outcome input_read_dense(input *opened, const tropic_mpi_matrix *matrix);

/* Collective. Depends on the edges alone: not on their order, form or layout. */
uint64_t input_fingerprint(const input *opened, const tropic_mpi_matrix *dense);

/* The next two are for rank 0. */
const char *input_vertex_name(const input *opened, int64_t vertex,
                              char buffer[TROPIC_GRAPH_NAME_BYTES]);
bool input_find_vertex(const input *opened, const char *name, int32_t *vertex);

void input_close(input *opened);

/* Warns that so many entries of a file were NaN, if any were. */
void warn_of_nans(const char *path, int64_t count, const char *meaning);

/* Collective. Reads a header on rank 0. */
outcome share_npy_header(const char *path, tropic_npy *npy);

#endif
