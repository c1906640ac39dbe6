/* Closures whose results stay on the GPU. */
#include "workloads.h"

#ifdef HAS_CUDA

#include <math.h>
#include <stdlib.h>
#include <tropic/cuda.h>

enum { CHECKED_ROWS = 100 };

/* Breadth-first search of edges that are sorted by their start and all weigh 1. */
static void check_by_search(const tropic_edges *edges, const int64_t *first, int32_t source,
                            const int32_t *row)
{
    int32_t *queue = calloc((size_t)edges->vertices, sizeof *queue);
    int32_t *level = calloc((size_t)edges->vertices, sizeof *level); /* counted from 1 */
    bench_require(queue && level, "memory for a search");
    queue[0] = source;
    level[source] = 1;
    for (int64_t head = 0, tail = 1; head < tail; head++)
        for (int64_t e = first[queue[head]]; e < first[queue[head] + 1]; e++)
            if (!level[edges->to[e]]) {
                level[edges->to[e]] = level[queue[head]] + 1;
                queue[tail++] = edges->to[e];
            }
    for (int64_t v = 0; v < edges->vertices; v++)
        bench_require(row[v] == (level[v] ? level[v] - 1 : INT32_MAX), "the search's distance");
    free(queue);
    free(level);
}

static void check_rows(tropic_context *context, const tropic_edges *edges,
                       const tropic_matrix *distances)
{
    const int64_t n = edges->vertices;
    int64_t *first = calloc((size_t)n + 1, sizeof *first);
    bench_require(first != NULL, "memory for a search");
    for (int64_t e = 0; e < edges->count; e++)
        first[edges->from[e] + 1]++;
    for (int64_t v = 0; v < n; v++)
        first[v + 1] += first[v];
    tropic_matrix row = bench_matrix(NULL, TROPIC_I32, 1, n);
    for (int64_t i = 0; i < CHECKED_ROWS; i++) {
        const int64_t source = (n - 1) * i / (CHECKED_ROWS - 1);
        const tropic_matrix on_device = tropic_view_block(*distances, source, 0, 1, n);
        bench_check(tropic_copy(context, &on_device, &row));
        check_by_search(edges, first, (int32_t)source, row.data);
    }
    bench_matrix_free(NULL, &row);
    free(first);
}

static void large_road_network(tropic_context *context)
{
    workload graph;
    if (bench.smoke || !workload_open("GPU Luxembourg", "Luxembourg", &graph))
        return;
    const int64_t n = graph.edges.vertices;
    tropic_matrix distances = bench_matrix(context, TROPIC_I32, n, n);
    double best = INFINITY;
    for (int try = 0; try < CLOSURE_TRIES; try++) {
        bench_check(tropic_context_synchronize(context));
        const double start = bench_seconds();
        bench_check(
            tropic_sparse_closure(context, TROPIC_MIN_PLUS, &graph.edges, &distances, NULL));
        best = fmin(best, bench_seconds() - start);
    }
    check_rows(context, &graph.edges, &distances);
    bench_case("GPU Luxembourg n=%lld", (long long)n);
    bench_at_most("all pairs", best, "s", 2);
    bench_matrix_free(context, &distances);
    workload_free(&graph);
}

void bench_gpu_closures(void)
{
    tropic_context *context;
    if (tropic_cuda_context_create(NULL, &context) != TROPIC_OK) {
        if (bench_wanted("GPU")) {
            bench_case("GPU");
            bench_note("skipped", tropic_last_error());
        }
        return;
    }
    bench_dense_closure(context, "GPU dense", bench.smoke ? 300 : 32768, false);
    bench_dense_closure(context, "GPU routes", bench.smoke ? 300 : 16384, true);
    large_road_network(context);
    tropic_context_destroy(context);
}

#else

void bench_gpu_closures(void)
{
}

#endif
