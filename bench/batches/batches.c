/* Batches of small dense graphs with predecessors, against a plain Floyd-Warshall, on one core. */
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 3 };

/* The compiler may use whatever this processor has. */
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
plain_floyd_warshall(int n, float *restrict d, int32_t *restrict before)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            before[i * n + j] = i != j && d[i * n + j] < INFINITY ? i : -1;
        d[i * n + i] = 0;
    }
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++) {
            const float to_pivot = d[i * n + k];
            for (int j = 0; to_pivot < INFINITY && j < n; j++)
                if (to_pivot + d[k * n + j] < d[i * n + j]) {
                    d[i * n + j] = to_pivot + d[k * n + j];
                    before[i * n + j] = before[k * n + j];
                }
        }
}

static void measure(tropic_context *context, int n, int64_t count, double filled)
{
    char name[64];
    snprintf(name, sizeof name, "%lld graphs of %d, %g%% filled", (long long)count, n,
             100 * filled);
    if (!bench_wanted(name))
        return;
    const int64_t area = (int64_t)n * n;
    const size_t size = (size_t)(count * area);
    float *weights = malloc(3 * size * sizeof *weights);
    int32_t *before = malloc(2 * size * sizeof *before);
    bench_require(weights && before, "memory for the graphs");
    float *ours = weights + size, *plain = ours + size;
    uint64_t state = 1;
    for (size_t e = 0; e < size; e++)
        weights[e] = (double)(bench_random(&state) % 1000) < 1000 * filled
                         ? (float)(1 + bench_random(&state) % 1000)
                         : INFINITY;
    const tropic_matrix matrix =
        tropic_view_batched(tropic_view(ours, TROPIC_F32, TROPIC_HOST, n, n), count, area);
    const tropic_matrix predecessors =
        tropic_view_batched(tropic_view(before, TROPIC_I32, TROPIC_HOST, n, n), count, area);
    const tropic_closure_options options = {.size = sizeof options, .predecessors = &predecessors};
    double best = INFINITY, plain_best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        memcpy(ours, weights, size * sizeof *weights);
        memcpy(plain, weights, size * sizeof *weights);
        const double start = bench_seconds();
        bench_check(tropic_closure(context, TROPIC_MIN_PLUS, &matrix, &options));
        const double between = bench_seconds();
        for (int64_t p = 0; p < count; p++)
            plain_floyd_warshall(n, plain + p * area, before + size + p * area);
        plain_best = fmin(plain_best, bench_seconds() - between);
        best = fmin(best, between - start);
    }
    for (size_t e = 0; e < size; e++)
        bench_require(ours[e] == plain[e] && before[e] == before[size + e],
                      "the results equal the plain loop's");
    bench_case("%s", name);
    bench_figure("time", best, "s");
    bench_figure("plain loop", plain_best, "s");
    if (n == 32)
        bench_at_least("speed-up", plain_best / best, "x", 3);
    else
        bench_figure("speed-up", plain_best / best, "x");
    free(weights);
    free(before);
}

void bench_batches(void)
{
    const int64_t count = bench.smoke ? 20 : 10000;
    tropic_context *context;
    bench_check(tropic_context_create(1, &context));
    measure(context, 32, count, 1);
    measure(context, 32, count, 0.1);
    measure(context, 8, 10 * count, 1);
    measure(context, 100, count / 10, 1);
    tropic_context_destroy(context);
}
