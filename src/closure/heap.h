/* A binary min-heap of vertices whose keys can change. */
#ifndef TROPIC_CLOSURE_HEAP_H
#define TROPIC_CLOSURE_HEAP_H

#include <tropic/tropic.h>

typedef struct tropic_heap_entry {
    double key;
    int32_t vertex;
} tropic_heap_entry;

typedef struct tropic_heap {
    int64_t count;
    tropic_heap_entry *entries; /* the first has the least key */
    int32_t *place;             /* of each vertex in `entries`, or -1 */
} tropic_heap;

/* An empty heap for `vertices` vertices. tropic_heap_free follows, also after a failure. */
tropic_status tropic_heap_create(int64_t vertices, tropic_heap *heap);
void tropic_heap_free(tropic_heap *heap);

/* Inserts the vertex, or changes its key. */
void tropic_heap_set(tropic_heap *heap, int32_t vertex, double key);

tropic_heap_entry tropic_heap_pop(tropic_heap *heap);

#endif
