/* Searches on one thread, for weights that do not beat the one. One set for each element type. */
#ifndef TROPIC_CLOSURE_SEARCH_LOOPS_H
#define TROPIC_CLOSURE_SEARCH_LOOPS_H

#include "closure/kernels.h"

enum { TROPIC_HEAP_ENTRY_BYTES = 16, TROPIC_SEARCH_BITS = 64, TROPIC_FEW_SEARCHES = 4 };

typedef struct tropic_search {
    tropic_csr out;
    tropic_cutoff cutoff;
    /* Numbers the `slots` vertices that are wanted, and is -1 for the rest. NULL wants all. A
     * search ends when it has them. */
    const int32_t *slot_of;
    int64_t slots;
    int64_t most_levels; /* of a breadth-first search, or 0 for all */
    bool is_uniform;     /* so that Dijkstra's heap can be a plain queue */
} tropic_search;

/* Each has an item for each vertex. Between searches every distance is the zero. */
typedef struct tropic_dijkstra_room {
    void *distances, *heap;
    int32_t *predecessors; /* or NULL */
    int32_t *places, *settled;
} tropic_dijkstra_room;

/* A bit for each source. Between searches `next` is clear. */
typedef struct tropic_frontier_room {
    uint64_t *seen, *bits, *next; /* `bits` is beside `current` */
    int32_t *current, *upcoming;
} tropic_frontier_room;

typedef struct tropic_search_loops {
    /* From all the sources at once. Returns how many vertices it settled, which alone have
     * distances, or -1 if a distance does not fit. */
    int64_t (*dijkstra)(tropic_semiring semiring, const tropic_search *search,
                        const tropic_dijkstra_room *room, const int32_t *sources, int64_t count);
    /* Undoes that; with no list, for the first `count` vertices. */
    void (*clear)(tropic_semiring semiring, void *distances, const int32_t *settled, int64_t count);

    /* Gives each source a row of slots, if every edge has this weight. Returns the levels that it
     * took, or -1 if a distance does not fit. */
    int64_t (*breadth_first)(tropic_semiring semiring, const tropic_search *search,
                             const tropic_frontier_room *room, tropic_weight weight,
                             const int32_t *sources, int64_t count, void *rows);
} tropic_search_loops;

#endif
