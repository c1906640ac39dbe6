#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct builder {
    int32_t *from, *to, *weights;
    int64_t count;
    uint64_t seed;
} builder;

static builder start(int64_t links)
{
    const size_t edges = 2 * (size_t)links;
    const builder room = {calloc(edges, sizeof(int32_t)), calloc(edges, sizeof(int32_t)),
                          calloc(edges, sizeof(int32_t)), 0, 1};
    bench_require(room.from && room.to && room.weights, "memory for a graph");
    return room;
}

static int32_t below(builder *self, int64_t limit)
{
    return (int32_t)(bench_random(&self->seed) % (uint64_t)limit);
}

static void add_edge(builder *self, int32_t from, int32_t to, int32_t weight)
{
    self->from[self->count] = from;
    self->to[self->count] = to;
    self->weights[self->count++] = weight;
}

static void link_both_ways(builder *self, int32_t u, int32_t v)
{
    const int32_t weight = 1 + below(self, 100);
    add_edge(self, u, v, weight);
    add_edge(self, v, u, weight);
}

static workload finish(const builder *self, int64_t vertices)
{
    return (workload){{vertices, self->count, self->from, self->to, self->weights, TROPIC_I32},
                      NULL};
}

workload workload_grid(int side)
{
    builder graph = start((int64_t)2 * side * side);
    for (int32_t v = 0; v < side * side; v++) {
        if (v % side + 1 < side)
            link_both_ways(&graph, v, v + 1);
        if (v / side + 1 < side)
            link_both_ways(&graph, v, v + side);
    }
    return finish(&graph, (int64_t)side * side);
}

workload workload_random(int vertices, int degree)
{
    const int64_t links = (int64_t)vertices * degree / 2;
    builder graph = start(links);
    for (int64_t i = 0; i < links; i++) {
        const int32_t u = below(&graph, vertices);
        link_both_ways(&graph, u, below(&graph, vertices));
    }
    return finish(&graph, vertices);
}

/* An end of a random earlier edge is a vertex drawn in proportion to its degree. */
workload workload_preferential(int vertices, int links)
{
    builder graph = start((int64_t)vertices * links);
    link_both_ways(&graph, 0, 1);
    for (int32_t v = 2; v < vertices; v++) {
        const int64_t earlier = graph.count;
        for (int i = 0; i < links; i++)
            link_both_ways(&graph, v, graph.from[below(&graph, earlier)]);
    }
    return finish(&graph, vertices);
}

workload workload_one_way(const tropic_edges *edges)
{
    builder graph = start(edges->count / 2 + 1);
    for (int64_t e = 0; e < edges->count; e++)
        add_edge(&graph, edges->from[e], edges->to[e], 1 + below(&graph, 100));
    return finish(&graph, edges->vertices);
}

enum { GATES = 32 }; /* on each side of a tile, at most */

/* The files have no coordinates. So four poles are found, each the farthest from those before it,
 * and a coordinate is the difference of the distances from two. The tile must be connected. */
static void place_vertices(const tropic_edges *tile, int32_t *axes[2])
{
    const int64_t n = tile->vertices;
    int32_t *row = bench_array(n, sizeof *row), *nearest = bench_array(n, sizeof *nearest);
    dijkstra(tile, 0, 1, nearest, NULL);
    for (int found = 0; found < 4; found++) {
        int64_t pole = 0;
        for (int64_t v = 0; v < n; v++)
            pole = nearest[v] > nearest[pole] ? v : pole;
        bench_require(nearest[pole] < INT32_MAX, "a connected tile");
        dijkstra(tile, pole, 1, row, NULL);
        for (int64_t v = 0; v < n; v++) {
            axes[found / 2][v] += found % 2 ? -row[v] : row[v];
            nearest[v] = found == 0 || row[v] < nearest[v] ? row[v] : nearest[v];
        }
    }
    free(row);
    free(nearest);
}

/* The first and last vertex along one axis in each band of the other, or -1 in an empty band. */
typedef struct gates {
    int32_t first[GATES], last[GATES];
} gates;

static gates find_gates(int64_t n, const int32_t *along, const int32_t *across)
{
    gates found;
    double low = INFINITY, high = -INFINITY;
    memset(&found, -1, sizeof found);
    for (int32_t v = 0; v < n; v++) {
        low = fmin(low, across[v]);
        high = fmax(high, across[v]);
    }
    for (int32_t v = 0; v < n; v++) {
        const int band = (int)(GATES * (across[v] - low) / (high - low + 1));
        if (found.first[band] < 0 || along[v] < along[found.first[band]])
            found.first[band] = v;
        if (found.last[band] < 0 || along[v] > along[found.last[band]])
            found.last[band] = v;
    }
    return found;
}

static void join_tiles(builder *self, const gates *side, int32_t before, int32_t after)
{
    for (int band = 0; band < GATES; band++)
        if (side->first[band] >= 0)
            link_both_ways(self, before + side->last[band], after + side->first[band]);
}

workload workload_map(const tropic_edges *tile, int rows, int cols)
{
    const int32_t n = (int32_t)tile->vertices, *weights = tile->weights;
    int32_t *axes[] = {bench_array(n, sizeof(int32_t)), bench_array(n, sizeof(int32_t))};
    place_vertices(tile, axes);
    const gates east = find_gates(n, axes[0], axes[1]), south = find_gates(n, axes[1], axes[0]);
    builder graph = start((tile->count / 2 + 1 + (int64_t)2 * GATES) * rows * cols);
    for (int32_t copy = 0, first = 0; copy < rows * cols; copy++, first += n) {
        for (int64_t e = 0; e < tile->count; e++)
            add_edge(&graph, first + tile->from[e], first + tile->to[e], weights[e]);
        if (copy % cols + 1 < cols)
            join_tiles(&graph, &east, first, first + n);
        if (copy / cols + 1 < rows)
            join_tiles(&graph, &south, first, first + cols * n);
    }
    free(axes[0]);
    free(axes[1]);
    return finish(&graph, (int64_t)n * rows * cols);
}

void workload_zero_some(workload *graph, double share)
{
    int32_t *weights = (int32_t *)graph->edges.weights;
    for (int64_t e = 0; e < graph->edges.count; e++)
        weights[e] = weights[e] <= 100 * share ? 0 : weights[e];
}

int32_t workload_potential(int32_t vertex)
{
    uint64_t seed = (uint64_t)vertex;
    return (int32_t)(bench_random(&seed) % 200);
}

void workload_tilt(workload *graph)
{
    int32_t *weights = (int32_t *)graph->edges.weights;
    for (int64_t e = 0; e < graph->edges.count; e++)
        weights[e] +=
            workload_potential(graph->edges.from[e]) - workload_potential(graph->edges.to[e]);
}

void workload_untilt_row(int64_t source, int64_t vertices, int32_t *row)
{
    for (int32_t v = 0; v < vertices; v++)
        row[v] -= workload_potential((int32_t)source) - workload_potential(v);
}

void workload_free(workload *graph)
{
    if (graph->file) {
        tropic_graph_destroy(graph->file);
        return;
    }
    free((void *)graph->edges.from);
    free((void *)graph->edges.to);
    free((void *)graph->edges.weights);
}
