/* Sources that lie close together reach a vertex at nearly the same level, so a breadth-first
 * search of them all visits it only a few times. */
#ifndef TROPIC_CLOSURE_SEARCH_CLUSTERS_H
#define TROPIC_CLOSURE_SEARCH_CLUSTERS_H

#include "closure/kernels.h"
#include "core/arena.h"

typedef struct tropic_clusters {
    int32_t *rows, *next_row;               /* for each row */
    int32_t *first_row, *queue, *seen_from; /* for each vertex */
} tropic_clusters;

/* In the arena. */
tropic_clusters tropic_take_clusters(tropic_comm *comm, int64_t vertices, int64_t rows);

/* Orders `rows` so that each `size` of them have their sources in a ball, as far as a few passes
 * over the graph can find those. */
void tropic_find_clusters(const tropic_clusters *self, const tropic_csr *out,
                          const int32_t *sources, int64_t count, int64_t size);

#endif
