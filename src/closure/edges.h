/* Edges in host memory: as a growing array, and grouped by one end. */
#ifndef TROPIC_CLOSURE_EDGES_H
#define TROPIC_CLOSURE_EDGES_H

#include "closure/algebra.h"

static inline tropic_weight tropic_edge_weight(const tropic_algebra *algebra,
                                               const tropic_edges *edges, int64_t edge)
{
    if (edges->weights)
        return tropic_weight_at(algebra, edges->weights, edge);
    if (algebra->sum == TROPIC_OP_OR)
        return algebra->one;
    return algebra->is_real ? (tropic_weight){.real = 1} : (tropic_weight){.whole = 1};
}

/* Refuses a malformed list, and a weight that the semiring's closure does not take. */
tropic_status tropic_check_edges(tropic_semiring semiring, const tropic_edges *edges);

tropic_status tropic_check_weights(const tropic_algebra *algebra, const tropic_edges *edges);

/* Refuses an item that is no vertex, and a count that does not fit int32. The list may be NULL. */
tropic_status tropic_check_vertices(const char *name, const int32_t *list, int64_t count,
                                    int64_t vertices);

/* Starts zeroed. */
typedef struct tropic_edge_array {
    int64_t count, capacity;
    int32_t *from, *to;
    void *weights;
} tropic_edge_array;

/* Makes room for `count` edges in all. */
tropic_status tropic_reserve_edges(tropic_edge_array *array, tropic_type type, int64_t count);
tropic_status tropic_append_edge(const tropic_algebra *algebra, tropic_edge_array *array,
                                 int64_t from, int64_t to, tropic_weight weight);
void tropic_free_edges(tropic_edge_array *array);

static inline tropic_edges tropic_edges_in(const tropic_edge_array *array, tropic_type type,
                                           int64_t vertices)
{
    return (tropic_edges){vertices, array->count, array->from, array->to, array->weights, type};
}

typedef enum tropic_direction { TROPIC_OUT_EDGES, TROPIC_IN_EDGES } tropic_direction;

/* A list for each vertex, without self-loops and weights of the zero. Leaves `lists` zeroed if it
 * fails. */
tropic_status tropic_group_edges(const tropic_algebra *algebra, const tropic_edges *edges,
                                 tropic_direction direction, tropic_csr *lists);

static inline int64_t tropic_csr_bytes(const tropic_edges *edges)
{
    return 8 * edges->vertices + edges->count * (int64_t)(4 + tropic_type_size(edges->type));
}

/* Uninitialised, or zeroed if it fails. */
tropic_status tropic_allocate_csr(int64_t count, int64_t edges, tropic_type type,
                                  tropic_csr *lists);
void tropic_free_csr(tropic_csr *lists);

#endif
