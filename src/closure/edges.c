#include "closure/edges.h"

#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

tropic_status tropic_check_edges(tropic_semiring semiring, const tropic_edges *edges)
{
    TROPIC_TRY(tropic_check_present("edges", edges));
    TROPIC_TRY(tropic_check_semiring(semiring, edges->type));
    TROPIC_TRY(tropic_check_size("edges->vertices", edges->vertices));
    TROPIC_TRY(tropic_check_size("edges->count", edges->count));
    if (edges->vertices > INT32_MAX)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "edges->vertices is %" PRId64 ", which does not fit int32",
                           edges->vertices);
    if (edges->count == 0)
        return TROPIC_OK;
    TROPIC_TRY(tropic_check_present("edges->from", edges->from));
    TROPIC_TRY(tropic_check_present("edges->to", edges->to));
    const tropic_algebra algebra = tropic_algebra_of(semiring, edges->type);
    const uint32_t n = (uint32_t)edges->vertices;
    uint32_t strays = 0; /* by a loop with no exit, which vectorises */
    for (int64_t e = 0; e < edges->count; e++)
        strays |= ((uint32_t)edges->from[e] >= n) | ((uint32_t)edges->to[e] >= n);
    for (int64_t e = 0; strays && e < edges->count; e++) {
        const int32_t from = edges->from[e], to = edges->to[e];
        if (from < 0 || from >= edges->vertices || to < 0 || to >= edges->vertices)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "edge %" PRId64
                               " runs from %d to %d, but edges->vertices is %" PRId64,
                               e, from, to, edges->vertices);
    }
    return tropic_check_weights(&algebra, edges);
}

tropic_status tropic_check_weights(const tropic_algebra *algebra, const tropic_edges *edges)
{
    for (int64_t e = 0; algebra->product == TROPIC_OP_TIMES && e < edges->count; e++)
        TROPIC_TRY(tropic_check_weight(algebra, "edges", tropic_edge_weight(algebra, edges, e)));
    return TROPIC_OK;
}

tropic_status tropic_check_vertices(const char *name, const int32_t *list, int64_t count,
                                    int64_t vertices)
{
    if (list && (count < 0 || count > INT32_MAX))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "%s has a count of %" PRId64 ", which is negative or does not fit int32",
                           name, count);
    for (int64_t i = 0; list && i < count; i++)
        if (list[i] < 0 || list[i] >= vertices)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "%s[%" PRId64 "] is %d, but the graph has %" PRId64 " vertices",
                               name, i, list[i], vertices);
    return TROPIC_OK;
}

static void *enlarged(void *array, int64_t count, size_t item_bytes, bool *failed)
{
    void *larger = realloc(array, (size_t)count * item_bytes);
    *failed |= !larger;
    return larger ? larger : array;
}

tropic_status tropic_reserve_edges(tropic_edge_array *array, tropic_type type, int64_t count)
{
    if (count <= array->capacity)
        return TROPIC_OK;
    bool failed = false;
    array->from = enlarged(array->from, count, sizeof *array->from, &failed);
    array->to = enlarged(array->to, count, sizeof *array->to, &failed);
    array->weights = enlarged(array->weights, count, tropic_type_size(type), &failed);
    if (failed)
        return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY,
                           "out of host memory: %" PRId64 " edges need %zu bytes each", count,
                           2 * sizeof(int32_t) + tropic_type_size(type));
    array->capacity = count;
    return TROPIC_OK;
}

tropic_status tropic_append_edge(const tropic_algebra *algebra, tropic_edge_array *array,
                                 int64_t from, int64_t to, tropic_weight weight)
{
    if (array->count == array->capacity)
        TROPIC_TRY(tropic_reserve_edges(array, algebra->type, tropic_max(1024, 2 * array->count)));
    array->from[array->count] = (int32_t)from;
    array->to[array->count] = (int32_t)to;
    tropic_store_weight(algebra, array->weights, array->count++, weight);
    return TROPIC_OK;
}

void tropic_free_edges(tropic_edge_array *array)
{
    free(array->from);
    free(array->to);
    free(array->weights);
    *array = (tropic_edge_array){0};
}

tropic_status tropic_allocate_csr(int64_t count, int64_t edges, tropic_type type, tropic_csr *lists)
{
    static const char what[] = "lists of edges";
    *lists = (tropic_csr){count, tropic_host_array(count + 1, sizeof *lists->first, what),
                          tropic_host_array(edges, sizeof *lists->other, what),
                          tropic_host_array(edges, tropic_type_size(type), what)};
    if (lists->first && lists->other && lists->weights)
        return TROPIC_OK;
    tropic_free_csr(lists);
    return TROPIC_OUT_OF_MEMORY;
}

void tropic_free_csr(tropic_csr *lists)
{
    free(lists->first);
    free(lists->other);
    free(lists->weights);
    *lists = (tropic_csr){0};
}

static inline bool leads_somewhere(const tropic_algebra *algebra, const tropic_edges *edges,
                                   int64_t edge)
{
    return edges->from[edge] != edges->to[edge] &&
           !tropic_is_zero(algebra, tropic_edge_weight(algebra, edges, edge));
}

static inline __attribute__((always_inline)) void
group(tropic_algebra algebra, tropic_edges edges, tropic_direction direction, tropic_csr lists)
{
    const int32_t *owner = direction == TROPIC_OUT_EDGES ? edges.from : edges.to;
    const int32_t *other = direction == TROPIC_OUT_EDGES ? edges.to : edges.from;
    int64_t *first = lists.first;
    memset(first, 0, (size_t)(edges.vertices + 1) * sizeof *first);
    for (int64_t e = 0; e < edges.count; e++)
        first[owner[e]] += leads_somewhere(&algebra, &edges, e);
    for (int64_t v = 0; v < edges.vertices; v++)
        first[v + 1] += first[v];
    /* Each first[v] counts down from its list's end to its start. */
    for (int64_t e = edges.count - 1; e >= 0; e--) {
        if (!leads_somewhere(&algebra, &edges, e))
            continue;
        const int64_t place = --first[owner[e]];
        lists.other[place] = other[e];
        tropic_store_weight(&algebra, lists.weights, place,
                            tropic_edge_weight(&algebra, &edges, e));
    }
}

tropic_status tropic_group_edges(const tropic_algebra *algebra, const tropic_edges *edges,
                                 tropic_direction direction, tropic_csr *lists)
{
    TROPIC_TRY(tropic_allocate_csr(edges->vertices, edges->count, edges->type, lists));
    TROPIC_WITH_USUAL_TYPES(algebra, group, *edges, direction, *lists);
    return TROPIC_OK;
}
