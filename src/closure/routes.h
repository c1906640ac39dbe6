/* Makes predecessors valid. Each vertex's best in-edge is a good predecessor on its own, but with
 * ties or rounding the best edges may form a loop that never reaches the source. */
#ifndef TROPIC_CLOSURE_ROUTES_H
#define TROPIC_CLOSURE_ROUTES_H

#include "closure/algebra.h"

/* Whole rows, each contiguous, in host memory. */
typedef struct tropic_routes {
    tropic_matrix distances, predecessors;
    const int32_t *sources;
    int32_t *suspect; /* non-zero for each row that may hold a loop */
} tropic_routes;

/* Sets each source's own predecessor to -1, and leaves as suspects only the rows in which some walk
 * misses the source. It does not read the distances. */
tropic_status tropic_check_routes(const tropic_context *host, const tropic_routes *routes);

/* In each suspect row, gives new predecessors to the vertices whose walk misses the source. */
tropic_status tropic_mend_routes(const tropic_context *host, const tropic_algebra *algebra,
                                 const tropic_lists *out_edges, const tropic_routes *routes);

#endif
