/* Distance tables on one core, from edges in memory to the table in the caller's order. */
#include "table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t sized(int64_t count)
{
    return bench.smoke ? (count + 199) / 200 : count;
}

static void begin_report(const char *name, const table *timed)
{
    bench_case("%s n=%lld %s, %lld x %lld", name, (long long)timed->edges.vertices,
               tropic_type_name(timed->edges.type), (long long)timed->distances.rows,
               (long long)timed->distances.cols);
    bench_note("method", tropic_method_name(timed->method));
    bench_figure("ours", timed->seconds, "s");
}

static void against_dijkstra(void)
{
    static const struct {
        const char *name, *graph;
        int64_t rows, cols;
        table_outputs outputs;
        double faster, megabytes; /* the targets; 0 for none */
    } cases[] = {
        {"table, New York", "New York", 2000, 2000, DISTANCES, 130, 200},
        {"i64 table, New York", "New York in i64", 2000, 2000, DISTANCES, 0, 0},
        {"table, Florida", "Florida", 10000, 10000, DISTANCES, 600, 0},
        {"table, grid 1000", "grid 1000", 1000, 1000, DISTANCES, 25, 0},
        {"table, copter2", "copter2", 5000, 5000, DISTANCES, 10, 0},
        {"routes, railways", "railways", 1000, EVERY_VERTEX, WITH_ROUTES, 5, 0},
        {"figures, Luxembourg", "Luxembourg", EVERY_VERTEX, EVERY_VERTEX, FIGURES_ALONE, 200, 300}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        workload graph;
        if (!workload_open(cases[i].name, cases[i].graph, &graph))
            continue;
        table *timed = table_create(&graph.edges, sized(cases[i].rows), sized(cases[i].cols),
                                    cases[i].outputs);
        table_time(timed);
        const double peer = table_check(timed).whole;
        begin_report(cases[i].name, timed);
        bench_figure("Dijkstra", peer, "s");
        if (cases[i].faster > 0)
            bench_at_least("faster", peer / timed->seconds, "x", cases[i].faster);
        else
            bench_figure("faster", peer / timed->seconds, "x");
        if (cases[i].megabytes > 0)
            bench_at_most("peak", timed->peak_megabytes, "MB", cases[i].megabytes);
        else
            bench_figure("peak", timed->peak_megabytes, "MB");
        table_destroy(timed);
        workload_free(&graph);
    }
}

static table *checked_square(const tropic_edges *edges, int64_t side, table_outputs outputs)
{
    table *timed = table_create(edges, sized(side), sized(side), outputs);
    table_time(timed);
    table_check(timed);
    return timed;
}

static void skim(const char *name)
{
    workload graph;
    if (!workload_open(name, "New York", &graph))
        return;
    table *plain = checked_square(&graph.edges, 2000, DISTANCES);
    table *skimmed = checked_square(&graph.edges, 2000, WITH_SKIM);
    begin_report(name, skimmed);
    bench_figure("plain", plain->seconds, "s");
    bench_at_most("time with a skim", skimmed->seconds / plain->seconds, "x", 2.5);
    table_destroy(plain);
    table_destroy(skimmed);
    workload_free(&graph);
}

static void ten_million_vertices(const char *name)
{
    workload tile;
    if (!workload_open(name, "New York", &tile))
        return;
    double seconds_for_4 = 0;
    for (int large = 0; large < 2; large++) {
        workload map = workload_map(&tile.edges, large ? 5 : 2, large ? 8 : 2);
        table *timed = checked_square(&map.edges, 10000, DISTANCES);
        begin_report(name, timed);
        if (large) {
            bench_at_most("time over 4 copies'", timed->seconds / seconds_for_4, "x", 13);
            bench_at_most("peak", timed->peak_megabytes, "MB", 8000);
        } else {
            seconds_for_4 = timed->seconds;
            bench_figure("peak", timed->peak_megabytes, "MB");
        }
        table_destroy(timed);
        workload_free(&map);
    }
    workload_free(&tile);
}

/* ---- A solver that is kept ---- */

/* The mean time of a path between the table's sources and targets. Some are then checked. */
static double time_paths(tropic_solver *solver, const table *pairs, int64_t count, int64_t checked)
{
    const int64_t n = pairs->edges.vertices;
    const int32_t *sources = pairs->options.sources, *targets = pairs->options.targets;
    int32_t *vertices = bench_array(n, sizeof *vertices), *row = bench_array(n, sizeof *row),
            distance;
    int64_t length;
    const double start = bench_seconds();
    for (int64_t i = 0; i < count; i++)
        bench_check(
            tropic_solver_path(solver, sources[i], targets[i], &distance, vertices, n, &length));
    const double seconds = bench_seconds() - start;
    searcher *peer = searcher_create(&pairs->edges);
    for (int64_t i = 0; i < checked; i++) {
        bench_check(
            tropic_solver_path(solver, sources[i], targets[i], &distance, vertices, n, &length));
        searcher_row(peer, sources[i], row, NULL);
        bench_require(distance == row[targets[i]], "a path's distance");
        check_path(peer, TROPIC_I32, row, sources[i], targets[i], vertices, length);
    }
    searcher_destroy(peer);
    free(vertices);
    free(row);
    return seconds / (double)count;
}

/* Each edge takes up to twice as long, and not the same in both directions. */
static int32_t *congested(const tropic_edges *edges, uint64_t seed)
{
    const int32_t *free_flow = edges->weights;
    int32_t *weights = bench_array(edges->count, sizeof *weights);
    for (int64_t e = 0; e < edges->count; e++)
        weights[e] = free_flow[e] + (int32_t)(bench_random(&seed) % ((uint64_t)free_flow[e] + 1));
    return weights;
}

/* The time for new weights includes a first path, so that no work can wait for that. */
static void new_weights(const char *name)
{
    workload graph;
    if (!workload_open(name, "New York", &graph))
        return;
    tropic_solver *solver;
    int32_t *weights[CLOSURE_TRIES];
    table *kept = table_create(&graph.edges, sized(2000), sized(2000), DISTANCES);
    bench_check(tropic_solver_create(kept->context, TROPIC_MIN_PLUS, &graph.edges, NULL, &solver));
    bench_check(tropic_solver_table(solver, &kept->distances, &kept->options));
    kept->seconds = INFINITY;
    for (int try = 0; try < CLOSURE_TRIES; try++) {
        kept->edges.weights = weights[try] = congested(&graph.edges, (uint64_t)try);
        const double start = bench_seconds();
        bench_check(tropic_solver_reweight(solver, weights[try], NULL));
        const double seconds = bench_seconds() - start;
        kept->seconds = fmin(kept->seconds, seconds + time_paths(solver, kept, 1, 1));
    }
    const double path = time_paths(solver, kept, sized(1000), 4);
    bench_check(tropic_solver_table(solver, &kept->distances, &kept->options));
    const double search = table_check(kept).search;
    begin_report(name, kept);
    bench_figure("one search", search, "s");
    bench_at_most("new weights", kept->seconds / search, "searches", 3);
    bench_figure("one path", 1e6 * path, "us");
    bench_at_most("a path", path / search, "searches", 0.01);
    tropic_solver_destroy(solver);
    for (int try = 0; try < CLOSURE_TRIES; try++)
        free(weights[try]);
    table_destroy(kept);
    workload_free(&graph);
}

/* ---- The choice of method ---- */

static int is_late(tropic_phase phase, int64_t done, int64_t total, void *deadline)
{
    (void)phase, (void)done, (void)total;
    return bench_seconds() > *(const double *)deadline;
}

/* Elimination is version 1.0's method. It could take hours, so it is stopped once it has lost. */
static void report_elimination(const table *timed)
{
    double best = INFINITY, deadline;
    tropic_closure_options options = timed->options;
    options.method = TROPIC_METHOD_ELIMINATION;
    options.progress = is_late;
    options.user_data = &deadline;
    options.method_used = NULL;
    tropic_status status = TROPIC_OK;
    for (int try = 0; try < CLOSURE_TRIES && status == TROPIC_OK; try++) {
        tropic_solver *solver;
        const double start = bench_seconds();
        deadline = start + 2 * timed->seconds;
        bench_check(
            tropic_solver_create(timed->context, TROPIC_MIN_PLUS, &timed->edges, NULL, &solver));
        status = tropic_solver_table(solver, &timed->distances, &options);
        if (status != TROPIC_STOPPED && status != TROPIC_OUT_OF_MEMORY)
            bench_check(status);
        tropic_solver_destroy(solver);
        best = fmin(best, bench_seconds() - start);
    }
    if (status == TROPIC_OUT_OF_MEMORY)
        bench_note("elimination", "does not fit");
    else
        bench_at_most(status == TROPIC_OK ? "time over elimination's"
                                          : "time over elimination's, at most",
                      timed->seconds / best, "x", 1.1);
}

/* Whole rows, or as many random targets as memory allows. */
static void few_sources(const char *graph_name, int64_t sources)
{
    char name[64];
    workload graph;
    snprintf(name, sizeof name, "sources %lld, %s", (long long)sources, graph_name);
    if (!workload_open(name, graph_name, &graph))
        return;
    const int64_t most_bytes = (int64_t)(bench.large ? 20000 : 1200) * 1000000,
                  rows = sized(sources);
    const int64_t cols = most_bytes / rows / (int64_t)tropic_type_size(graph.edges.type);
    table *timed = table_create(&graph.edges, rows,
                                cols < graph.edges.vertices ? cols : EVERY_VERTEX, DISTANCES);
    table_time(timed);
    const double peer = table_check(timed).whole;
    begin_report(name, timed);
    bench_at_most("time over Dijkstra's", timed->seconds / peer, "x", 1.5);
    report_elimination(timed);
    table_destroy(timed);
    workload_free(&graph);
}

void bench_tables(void)
{
    against_dijkstra();
    skim("skim, New York");
    new_weights("new weights, New York");
    for (int i = 0; workload_name(i); i++)
        for (int64_t sources = 1; sources <= 4096; sources *= 16)
            few_sources(workload_name(i), sources);
    ten_million_vertices("map of copies");
}
