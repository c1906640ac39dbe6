/* All-pairs shortest paths on CPU threads, against Dijkstra on the same threads. */
#include "workloads.h"

#include <math.h>
#include <stdio.h>

enum { CHECKED_ROWS = 16 };

/* Times faster than Dijkstra; 0 for a measurement that has no target. */
typedef struct targets {
    double distances, routes;
} targets;

typedef struct timing {
    double ours, peer;
    tropic_method method;
} timing;

static void check_routes(const tropic_matrix *predecessors, int64_t source, int32_t *path)
{
    const int64_t n = predecessors->cols;
    const tropic_matrix row = tropic_view_block(*predecessors, source, 0, 1, n);
    for (int64_t target = 0, length; target < n; target++)
        bench_check(tropic_path(&row, source, target, path, n, &length));
}

/* Dijkstra runs on `plain`, which has the same edges but no negative weight. */
static timing race(const workload *graph, const workload *plain, const tropic_matrix *distances,
                   const tropic_matrix *predecessors)
{
    const int64_t n = graph->edges.vertices;
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    options.predecessors = predecessors;
    timing best = {INFINITY, INFINITY, TROPIC_METHOD_AUTO};
    options.method_used = &best.method;
    for (int try = 0; try < CLOSURE_TRIES; try++) {
        const double start = bench_seconds();
        dijkstra(&plain->edges, 0, n, distances->data, predecessors ? predecessors->data : NULL);
        const double between = bench_seconds();
        bench_check(tropic_fill_zero(NULL, TROPIC_MIN_PLUS, distances));
        const double restart = bench_seconds();
        bench_check(
            tropic_sparse_closure(NULL, TROPIC_MIN_PLUS, &graph->edges, distances, &options));
        best.ours = fmin(best.ours, bench_seconds() - restart);
        best.peer = fmin(best.peer, between - start);
    }
    tropic_matrix row = bench_matrix(NULL, TROPIC_I32, 1, n);
    for (int64_t source = n - 1; source >= 0; source -= n / CHECKED_ROWS + 1) {
        void *found = tropic_view_block(*distances, source, 0, 1, n).data;
        if (graph != plain)
            workload_untilt_row(source, n, found);
        check_sparse_row(&plain->edges, source, found);
        if (predecessors)
            check_routes(predecessors, source, row.data);
    }
    bench_matrix_free(NULL, &row);
    return best;
}

static void report(const char *label, timing times, double target)
{
    if (target > 0)
        bench_at_least(label, times.peer / times.ours, "x", target);
    else
        bench_figure(label, times.peer / times.ours, "x");
}

static void compare(const char *name, const workload *graph, const workload *plain, targets wanted)
{
    const int64_t n = graph->edges.vertices;
    tropic_matrix distances = bench_matrix(NULL, graph->edges.type, n, n);
    tropic_matrix predecessors = bench_matrix(NULL, TROPIC_I32, n, n);
    const timing bare = race(graph, plain, &distances, NULL);
    const timing routed = race(graph, plain, &distances, &predecessors);
    bench_case("%s n=%lld %s", name, (long long)n, tropic_type_name(graph->edges.type));
    bench_note("method", tropic_method_name(bare.method));
    bench_figure("ours", bare.ours, "s");
    bench_figure("Dijkstra", bare.peer, "s");
    report("faster", bare, wanted.distances);
    bench_note("method with routes", tropic_method_name(routed.method));
    bench_figure("ours with routes", routed.ours, "s");
    bench_figure("Dijkstra with routes", routed.peer, "s");
    report("faster with routes", routed, wanted.routes);
    bench_matrix_free(NULL, &distances);
    bench_matrix_free(NULL, &predecessors);
}

static void catalogued_graphs(void)
{
    static const struct {
        const char *graph;
        targets wanted;
    } cases[] = {{"Rome", {40, 3}},        {"Oldenburg", {40, 3}}, {"fe_4elt2", {25, 3}},
                 {"grid 80", {25, 3}},     {"power grid", {0, 3}}, {"co-authors", {15, 3}},
                 {"airlines", {15, 3}},    {"random 4", {1, 3}},   {"random 10", {1, 3}},
                 {"preferential", {1, 3}}, {"zeros", {0, 1}}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char name[64];
        workload graph;
        snprintf(name, sizeof name, "all pairs, %s", cases[i].graph);
        if (!workload_open(name, cases[i].graph, &graph))
            continue;
        compare(name, &graph, &graph, cases[i].wanted);
        workload_free(&graph);
    }
}

static void negative_weights(const char *name)
{
    workload plain, tilted;
    if (!workload_open(name, "grid 80", &plain) || !workload_open(name, "grid 80", &tilted))
        return;
    workload_tilt(&tilted);
    compare(name, &tilted, &plain, (targets){0, 1});
    workload_free(&plain);
    workload_free(&tilted);
}

void bench_closure(void)
{
    catalogued_graphs();
    negative_weights("all pairs, negative weights");

    tropic_context *context;
    bench_check(tropic_context_create(0, &context));
    bench_dense_closure(context, "dense", bench.smoke ? 200 : 4096, true);
    tropic_context_destroy(context);
    bench_gpu_closures();
}
