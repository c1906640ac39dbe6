#include "workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool workload_read(const char *name, const tropic_graph_options *options, workload *graph)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", bench.data ? bench.data : "", name);
    if (!bench.data || access(path, R_OK) != 0)
        return false;
    bench_check(tropic_graph_read(path, options, &graph->file));
    graph->edges = *tropic_graph_edges(graph->file);
    return true;
}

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

static void link_both_ways(builder *self, int32_t u, int32_t v)
{
    const int32_t weight = 1 + below(self, 100);
    for (int back = 0; back < 2; back++, self->count++) {
        self->from[self->count] = back ? v : u;
        self->to[self->count] = back ? u : v;
        self->weights[self->count] = weight;
    }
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

void workload_zero_some(workload *graph, double share)
{
    int32_t *weights = (int32_t *)graph->edges.weights;
    for (int64_t e = 0; e < graph->edges.count; e++)
        weights[e] = weights[e] <= 100 * share ? 0 : weights[e];
}

static int32_t potential(int32_t vertex)
{
    uint64_t seed = (uint64_t)vertex;
    return (int32_t)(bench_random(&seed) % 200);
}

void workload_tilt(workload *graph)
{
    int32_t *weights = (int32_t *)graph->edges.weights;
    for (int64_t e = 0; e < graph->edges.count; e++)
        weights[e] += potential(graph->edges.from[e]) - potential(graph->edges.to[e]);
}

void workload_untilt_row(int64_t source, int64_t vertices, int32_t *row)
{
    for (int32_t v = 0; v < vertices; v++)
        row[v] -= potential((int32_t)source) - potential(v);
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
