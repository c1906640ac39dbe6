/* Event graphs with four edges a vertex. Edge e leaves vertex e / DEGREE, and any rank can make it.
 */
#ifndef TROPIC_BENCH_CYCLES_MODELS_H
#define TROPIC_BENCH_CYCLES_MODELS_H

#include "bench.h"

enum { DEGREE = 4 };

static inline const char *model_name(bool is_line)
{
    return is_line ? "line" : "random";
}

/* On a production line a station waits for itself, for the two before it, and for room in the next.
 */
static inline int32_t model_edge(bool is_line, int64_t n, int64_t e, double *weight)
{
    uint64_t state = (uint64_t)e;
    state = bench_random(&state);
    const int64_t v = e / DEGREE;
    const int64_t other =
        is_line ? v + e % DEGREE - 2 : (int64_t)(bench_random(&state) % (uint64_t)n);
    *weight = 1 + (double)(bench_random(&state) >> 11) * 0x1p-53 * 99;
    return (int32_t)(other < 0 || other >= n ? v : other);
}

#endif
