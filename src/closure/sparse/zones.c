#include "closure/sparse/zones.h"

#include "core/error.h"
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>

tropic_status tropic_split_zones(const tropic_algebra *algebra, const tropic_edges *edges,
                                 const int32_t *list, int64_t count, tropic_zones *zones)
{
    const int64_t n = edges->vertices;
    *zones = (tropic_zones){.given = *edges};
    if (count == 0)
        return TROPIC_OK;
    if (n + count > INT32_MAX)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "no_through has %" PRId64 " vertices, which with the graph's %" PRId64
                           " do not fit int32",
                           count, n);
    TROPIC_TRY(tropic_reserve_edges(&zones->split, edges->type, edges->count + count));
    zones->start_of = tropic_host_zeros(n, sizeof *zones->start_of, "the zones");
    if (!zones->start_of)
        return TROPIC_OUT_OF_MEMORY;
    for (int64_t i = 0; i < count; i++)
        zones->start_of[list[i]] = 1;
    zones->split.count = edges->count;
    for (int32_t v = 0; v < n; v++) {
        zones->start_of[v] = zones->start_of[v] ? (int32_t)(n + zones->count++) : v;
        if (zones->start_of[v] != v)
            TROPIC_TRY(
                tropic_append_edge(algebra, &zones->split, zones->start_of[v], v, algebra->one));
    }
    for (int64_t e = 0; e < edges->count; e++) {
        const int32_t from = edges->from[e], to = edges->to[e];
        zones->split.from[e] = from == to ? from : zones->start_of[from];
        zones->split.to[e] = to;
    }
    tropic_reweight_zones(algebra, zones, edges->weights);
    return TROPIC_OK;
}

void tropic_reweight_zones(const tropic_algebra *algebra, tropic_zones *zones, const void *weights)
{
    zones->given.weights = weights;
    for (int64_t e = 0; zones->count && e < zones->given.count; e++)
        tropic_store_weight(algebra, zones->split.weights, e,
                            tropic_edge_weight(algebra, &zones->given, e));
}

void tropic_free_zones(tropic_zones *zones)
{
    free(zones->start_of);
    tropic_free_edges(&zones->split);
}
