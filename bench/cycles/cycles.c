/* Cycle means of graphs with four edges a vertex, from edges in memory to an eigenvector. The
 * target against Boost's maximum_cycle_ratio, to be no slower, is timed outside this program. */
#include "models.h"

#include <math.h>
#include <stdlib.h>

enum { REPEATS = 3 };

/* No edge may beat the vector, and the cycle's edges must attain it. That proves the value. */
static void check_certificate(const tropic_edges *edges, const tropic_cycle_options *found,
                              const tropic_cycle_report *report)
{
    const double *weights = edges->weights, *vector = found->eigenvector, tolerance = 1e-5;
    for (int64_t e = 0; e < edges->count; e++)
        bench_require(weights[e] + vector[edges->to[e]] <=
                          report->value + vector[edges->from[e]] + tolerance,
                      "the eigenvector bounds every edge");
    double sum = 0;
    for (int64_t i = 0; i < report->length; i++) {
        double best = -INFINITY;
        for (int64_t e = (int64_t)DEGREE * found->cycle[i], end = e + DEGREE; e < end; e++)
            if (edges->to[e] == found->cycle[(i + 1) % report->length])
                best = fmax(best, weights[e]);
        sum += best;
    }
    bench_require(fabs(sum / (double)report->length - report->value) < tolerance,
                  "the cycle has that mean");
}

/* Returns the seconds for each iteration. */
static double measure(bool is_line, int64_t n)
{
    const size_t count = (size_t)n * DEGREE;
    int32_t *ends = malloc((2 * count + (size_t)n) * sizeof *ends);
    double *weights = malloc((count + (size_t)n) * sizeof *weights);
    bench_require(ends && weights, "memory for the graph");
    for (size_t e = 0; e < count; e++) {
        ends[e] = (int32_t)(e / DEGREE);
        ends[count + e] = model_edge(is_line, n, (int64_t)e, &weights[e]);
    }
    const tropic_edges edges = {n, (int64_t)count, ends, ends + count, weights, TROPIC_F64};
    const tropic_cycle_options options = {
        .size = sizeof options, .cycle = ends + 2 * count, .eigenvector = weights + count};
    tropic_cycle_report report = TROPIC_CYCLE_REPORT_INIT;
    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        const double start = bench_seconds();
        bench_check(tropic_cycle_mean(NULL, TROPIC_MAX_PLUS, &edges, &options, &report));
        best = fmin(best, bench_seconds() - start);
    }
    check_certificate(&edges, &options, &report);
    bench_case("%s n=%lld", model_name(is_line), (long long)n);
    bench_figure("time", best, "s");
    bench_figure("iterations", (double)report.iterations, "");
    bench_figure("mean", report.value, "");
    free(ends);
    free(weights);
    return best / (double)report.iterations;
}

void bench_cycles(void)
{
    const int64_t n = bench.smoke ? 1000 : 1000000;
    for (int is_line = 0; is_line < 2; is_line++)
        if (bench_wanted(model_name(is_line))) {
            const double smaller = measure(is_line, n / 10);
            bench_at_most("an iteration, against a tenth of the size",
                          measure(is_line, n) / smaller, "x", 15);
        }
}
