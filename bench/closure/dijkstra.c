/* All-sources Dijkstra with a binary heap, as a careful programmer would write it: compressed
 * rows, stale entries skipped rather than moved, and a source for each thread at a time. */
#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* An i32, or the bits of an f64. Without a sign, both order as integers. */
typedef int64_t distance;

typedef struct entry {
    distance key;
    int32_t vertex;
} entry;

typedef struct adjacency {
    int64_t vertices, *first;
    entry *edges;
} adjacency;

ALWAYS_INLINE distance load(bool real, const void *array, int64_t index)
{
    distance bits;
    if (!real)
        return ((const int32_t *)array)[index];
    memcpy(&bits, (const double *)array + index, sizeof bits);
    return bits;
}

ALWAYS_INLINE void store(bool real, void *array, int64_t index, distance value)
{
    if (real)
        memcpy((double *)array + index, &value, sizeof value);
    else
        ((int32_t *)array)[index] = (int32_t)value;
}

ALWAYS_INLINE distance sum(bool real, distance x, distance y)
{
    double terms[2];
    if (!real)
        return x + y;
    store(true, terms, 0, x);
    store(true, terms, 1, y);
    terms[0] += terms[1];
    return load(true, terms, 0);
}

static adjacency compress(const tropic_edges *edges)
{
    const adjacency graph = {edges->vertices, calloc((size_t)edges->vertices + 2, sizeof(int64_t)),
                             calloc((size_t)edges->count + 1, sizeof(entry))};
    bench_require(graph.first && graph.edges, "memory for Dijkstra's graph");
    for (int64_t e = 0; e < edges->count; e++)
        graph.first[edges->from[e] + 2]++;
    for (int64_t v = 0; v < edges->vertices; v++)
        graph.first[v + 2] += graph.first[v + 1];
    for (int64_t e = 0; e < edges->count; e++)
        graph.edges[graph.first[edges->from[e] + 1]++] =
            (entry){load(edges->type == TROPIC_F64, edges->weights, e), edges->to[e]};
    return graph;
}

ALWAYS_INLINE void push(entry *heap, int64_t *size, entry added)
{
    int64_t place = (*size)++;
    for (; place > 0 && added.key < heap[(place - 1) / 2].key; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = added;
}

ALWAYS_INLINE entry pop(entry *heap, int64_t *size)
{
    const entry least = heap[0], last = heap[--*size];
    int64_t place = 0;
    for (int64_t child; (child = 2 * place + 1) < *size; place = child) {
        child += heap[child + 1].key < heap[child].key;
        if (heap[child].key >= last.key)
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return least;
}

ALWAYS_INLINE void search(bool real, const adjacency *graph, int32_t source, entry *heap, void *row,
                          int32_t *before)
{
    const distance unreached = real ? load(true, &(double){INFINITY}, 0) : INT32_MAX;
    for (int64_t v = 0; v < graph->vertices; v++)
        store(real, row, v, unreached);
    if (before)
        memset(before, -1, (size_t)graph->vertices * sizeof *before);
    int64_t size = 0;
    store(real, row, source, 0);
    push(heap, &size, (entry){0, source});
    while (size > 0) {
        const entry near = pop(heap, &size);
        if (near.key > load(real, row, near.vertex))
            continue;
        for (int64_t e = graph->first[near.vertex]; e < graph->first[near.vertex + 1]; e++) {
            const entry far = {sum(real, near.key, graph->edges[e].key), graph->edges[e].vertex};
            if (far.key >= load(real, row, far.vertex))
                continue;
            store(real, row, far.vertex, far.key);
            if (before)
                before[far.vertex] = near.vertex;
            push(heap, &size, far);
        }
    }
}

void dijkstra(const tropic_edges *edges, int64_t first, int64_t count, void *distances,
              int32_t *predecessors)
{
    bench_require(edges->type == TROPIC_I32 || edges->type == TROPIC_F64, "weights of i32 or f64");
    const adjacency graph = compress(edges);
    const int64_t n = edges->vertices;
#pragma omp parallel if (count > 1)
    {
        entry *heap = calloc((size_t)edges->count + 2, sizeof *heap);
        bench_require(heap != NULL, "memory for Dijkstra's heap");
#pragma omp for schedule(dynamic, 8)
        for (int64_t row = 0; row < count; row++) {
            const int32_t source = (int32_t)(first + row);
            int32_t *before = predecessors ? predecessors + row * n : NULL;
            if (edges->type == TROPIC_F64)
                search(true, &graph, source, heap, (double *)distances + row * n, before);
            else
                search(false, &graph, source, heap, (int32_t *)distances + row * n, before);
        }
        free(heap);
    }
    free(graph.first);
    free(graph.edges);
}
