/* Dijkstra with a binary heap, as a careful programmer would write it: compressed
 * rows, stale entries skipped rather than moved, and a source for each thread at a time. */
#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* An integer, or the bits of an f64. Without a sign, both order as integers. */
typedef int64_t distance;

typedef struct entry {
    distance key;
    int32_t vertex;
} entry;

typedef struct adjacency {
    int64_t vertices, *first;
    entry *edges;
    tropic_type type;
} adjacency;

struct searcher {
    adjacency graph;
    entry *heap;
};

ALWAYS_INLINE distance load(tropic_type type, const void *array, int64_t index)
{
    distance bits;
    if (type == TROPIC_I32)
        return ((const int32_t *)array)[index];
    memcpy(&bits, (const double *)array + index, sizeof bits);
    return bits;
}

ALWAYS_INLINE void store(tropic_type type, void *array, int64_t index, distance value)
{
    if (type != TROPIC_I32)
        memcpy((double *)array + index, &value, sizeof value);
    else
        ((int32_t *)array)[index] = (int32_t)value;
}

ALWAYS_INLINE distance sum(tropic_type type, distance x, distance y)
{
    double terms[2];
    if (type != TROPIC_F64)
        return x + y;
    store(TROPIC_F64, terms, 0, x);
    store(TROPIC_F64, terms, 1, y);
    terms[0] += terms[1];
    return load(TROPIC_F64, terms, 0);
}

static adjacency compress(const tropic_edges *edges)
{
    bench_require(edges->type == TROPIC_I32 || edges->type == TROPIC_I64 ||
                      edges->type == TROPIC_F64,
                  "weights of i32, i64 or f64");
    const adjacency graph = {edges->vertices, calloc((size_t)edges->vertices + 2, sizeof(int64_t)),
                             calloc((size_t)edges->count + 1, sizeof(entry)), edges->type};
    bench_require(graph.first && graph.edges, "memory for Dijkstra's graph");
    for (int64_t e = 0; e < edges->count; e++)
        graph.first[edges->from[e] + 2]++;
    for (int64_t v = 0; v < edges->vertices; v++)
        graph.first[v + 2] += graph.first[v + 1];
    for (int64_t e = 0; e < edges->count; e++)
        graph.edges[graph.first[edges->from[e] + 1]++] =
            (entry){load(edges->type, edges->weights, e), edges->to[e]};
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

ALWAYS_INLINE void search(tropic_type type, const adjacency *graph, int32_t source, entry *heap,
                          void *row, int32_t *before)
{
    const distance unreached = type == TROPIC_F64   ? load(type, &(double){INFINITY}, 0)
                               : type == TROPIC_I64 ? INT64_MAX
                                                    : INT32_MAX;
    for (int64_t v = 0; v < graph->vertices; v++)
        store(type, row, v, unreached);
    if (before)
        memset(before, -1, (size_t)graph->vertices * sizeof *before);
    int64_t size = 0;
    store(type, row, source, 0);
    push(heap, &size, (entry){0, source});
    while (size > 0) {
        const entry near = pop(heap, &size);
        if (near.key > load(type, row, near.vertex))
            continue;
        for (int64_t e = graph->first[near.vertex]; e < graph->first[near.vertex + 1]; e++) {
            const entry far = {sum(type, near.key, graph->edges[e].key), graph->edges[e].vertex};
            if (far.key >= load(type, row, far.vertex))
                continue;
            store(type, row, far.vertex, far.key);
            if (before)
                before[far.vertex] = near.vertex;
            push(heap, &size, far);
        }
    }
}

static entry *heap_for(const tropic_edges *edges)
{
    entry *heap = malloc(((size_t)edges->count + 2) * sizeof *heap);
    bench_require(heap != NULL, "memory for Dijkstra's heap");
    return heap;
}

void searcher_row(const searcher *self, int32_t source, void *row, int32_t *predecessors)
{
    const adjacency graph = self->graph;
    if (graph.type == TROPIC_F64)
        search(TROPIC_F64, &graph, source, self->heap, row, predecessors);
    else if (graph.type == TROPIC_I64)
        search(TROPIC_I64, &graph, source, self->heap, row, predecessors);
    else
        search(TROPIC_I32, &graph, source, self->heap, row, predecessors);
}

searcher *searcher_create(const tropic_edges *edges)
{
    searcher *self = bench_array(1, sizeof *self);
    *self = (searcher){compress(edges), heap_for(edges)};
    return self;
}

void searcher_destroy(searcher *self)
{
    free(self->graph.first);
    free(self->graph.edges);
    free(self->heap);
    free(self);
}

double searcher_walk(const searcher *self, const int32_t *vertices, int64_t length)
{
    const adjacency *graph = &self->graph;
    double total = length > 0 ? 0 : INFINITY;
    for (int64_t i = 1; i < length; i++) {
        double best = INFINITY;
        for (int64_t e = graph->first[vertices[i - 1]]; e < graph->first[vertices[i - 1] + 1];
             e++) {
            if (graph->edges[e].vertex != vertices[i])
                continue;
            double weight = (double)graph->edges[e].key;
            if (graph->type == TROPIC_F64)
                store(TROPIC_F64, &weight, 0, graph->edges[e].key);
            best = fmin(best, weight);
        }
        bench_require(best < INFINITY, "a path along edges");
        total += best;
    }
    return total;
}

void dijkstra(const tropic_edges *edges, int64_t first, int64_t count, void *distances,
              int32_t *predecessors)
{
    const adjacency graph = compress(edges);
    const int64_t n = edges->vertices, row_bytes = n * (int64_t)tropic_type_size(edges->type);
#pragma omp parallel if (count > 1)
    {
        const searcher own = {graph, heap_for(edges)};
#pragma omp for schedule(dynamic, 8)
        for (int64_t row = 0; row < count; row++)
            searcher_row(&own, (int32_t)(first + row), (char *)distances + row * row_bytes,
                         predecessors ? predecessors + row * n : NULL);
        free(own.heap);
    }
    free(graph.first);
    free(graph.edges);
}
