/* Zones, which no path may cross. Each is split in two: it keeps its in-edges, and a new vertex,
 * its exit, takes its out-edges. Paths start at the exit, whose link to the zone weighs the one. So
 * no method needs to know of zones. */
#ifndef TROPIC_CLOSURE_SPARSE_ZONES_H
#define TROPIC_CLOSURE_SPARSE_ZONES_H

#include "closure/edges.h"

/* The exits follow the given vertices, and the links follow the given edges. */
typedef struct tropic_zones {
    tropic_edges given;
    int64_t count;
    int32_t *start_of; /* each given vertex: itself, or its exit. NULL if there are no zones. */
    tropic_edge_array split;
} tropic_zones;

/* For a checked list, repeats allowed. tropic_free_zones follows, also after a failure. */
tropic_status tropic_split_zones(const tropic_algebra *algebra, const tropic_edges *edges,
                                 const int32_t *list, int64_t count, tropic_zones *zones);
void tropic_reweight_zones(const tropic_algebra *algebra, tropic_zones *zones, const void *weights);
void tropic_free_zones(tropic_zones *zones);

static inline tropic_edges tropic_edges_of_zones(const tropic_zones *zones)
{
    return zones->count ? tropic_edges_in(&zones->split, zones->given.type,
                                          zones->given.vertices + zones->count)
                        : zones->given;
}

static inline int32_t tropic_start_of(const tropic_zones *zones, int32_t vertex)
{
    return zones->count ? zones->start_of[vertex] : vertex;
}

/* The inverse. -1 stays. */
static inline int32_t tropic_given_vertex(const tropic_zones *zones, int32_t vertex)
{
    const int64_t exit = vertex - zones->given.vertices;
    return exit < 0 ? vertex : zones->split.to[zones->given.count + exit];
}

#endif
