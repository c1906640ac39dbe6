/* All-pairs shortest paths on CPU threads, against Dijkstra on the same threads. */
#include "workloads.h"

#include <math.h>

enum { CHECKED_ROWS = 16 };

/* Times faster than Dijkstra; 0 for a measurement that has no target. */
typedef struct targets {
    double distances, routes;
} targets;

typedef struct timing {
    double ours, peer;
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
    timing best = {INFINITY, INFINITY};
    for (int try = 0; try < CLOSURE_TRIES; try++) {
        const double start = bench_seconds();
        dijkstra(&plain->edges, 0, n, distances->data, predecessors ? predecessors->data : NULL);
        const double between = bench_seconds();
        bench_check(tropic_fill_zero(NULL, TROPIC_MIN_PLUS, distances));
        const double restart = bench_seconds();
        bench_check(
            tropic_sparse_closure(NULL, TROPIC_MIN_PLUS, &graph->edges, distances, &options));
        best =
            (timing){fmin(best.ours, bench_seconds() - restart), fmin(best.peer, between - start)};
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
    bench_figure("ours", bare.ours, "s");
    bench_figure("Dijkstra", bare.peer, "s");
    report("faster", bare, wanted.distances);
    bench_figure("ours with routes", routed.ours, "s");
    bench_figure("Dijkstra with routes", routed.peer, "s");
    report("faster with routes", routed, wanted.routes);
    bench_matrix_free(NULL, &distances);
    bench_matrix_free(NULL, &predecessors);
}

static void real_graphs(void)
{
    static const struct {
        const char *name;
        bool undirected;
        int from_column;
        targets wanted;
    } files[] = {{"rome99.gr", false, 0, {15, 3}},   {"OL.cedge", true, 2, {15, 3}},
                 {"fe_4elt2.mtx", false, 0, {8, 3}}, {"inf-power.edges", true, 0, {0, 3}},
                 {"CA-GrQc.txt", false, 0, {4, 3}},  {"openflights.txt", false, 0, {4, 3}}};
    for (size_t i = 0; i < sizeof files / sizeof *files && !bench.smoke; i++) {
        tropic_graph_options options = TROPIC_GRAPH_OPTIONS_INIT;
        options.undirected = files[i].undirected;
        if (files[i].from_column) {
            options.from_column = files[i].from_column;
            options.to_column = options.from_column + 1;
            options.weight_column = options.from_column + 2;
        }
        workload graph;
        if (bench_wanted(files[i].name) && workload_read(files[i].name, &options, &graph)) {
            compare(files[i].name, &graph, &graph, files[i].wanted);
            workload_free(&graph);
        }
    }
}

static void generated(const char *name, workload graph, targets wanted)
{
    if (bench_wanted(name))
        compare(name, &graph, &graph, wanted);
    workload_free(&graph);
}

void bench_closure(void)
{
    const int n = bench.smoke ? 100 : 6000, side = bench.smoke ? 10 : 80;
    real_graphs();
    generated("grid", workload_grid(side), (targets){8, 3});
    generated("random, degree 4", workload_random(n, 4), (targets){1, 3});
    generated("random, degree 10", workload_random(n, 10), (targets){1, 3});
    generated("preferential, 3 links", workload_preferential(n, 3), (targets){1, 3});

    workload zeros = workload_grid(side), plain = workload_grid(side), tilted = workload_grid(side);
    workload_zero_some(&zeros, 0.3);
    generated("zero weights in a grid", zeros, (targets){0, 1});
    workload_tilt(&tilted);
    if (bench_wanted("negative weights in a grid"))
        compare("negative weights in a grid", &tilted, &plain, (targets){0, 1});
    workload_free(&plain);
    workload_free(&tilted);

    tropic_context *context;
    bench_check(tropic_context_create(0, &context));
    bench_dense_closure(context, "dense", bench.smoke ? 200 : 4096, true);
    tropic_context_destroy(context);
    bench_gpu_closures();
}
