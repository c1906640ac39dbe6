/* Seconds that an H100 takes in f32, fitted to `tropic-bench summa --only 'gpu, kernels'`, which
 * prints these formulas beside its measurements. */
#ifndef TROPIC_BENCH_H100_H
#define TROPIC_BENCH_H100_H

#include <math.h>

#define H100_LAUNCH_SECONDS 4e-6
#define H100_TILE_SECONDS 114e-6 /* to close a tile of 128 pivots */
#define H100_MEMORY_RATE 2.5e12  /* bytes a second, read or written */
#define H100_STAGING_RATE 5e10

/* For how long a product that accumulates keeps all multiprocessors busy. */
static inline double h100_work_seconds(double m, double n, double k)
{
    return m * n * (k + 25) / 17.07e12 + (m + n) * k * 12 / H100_MEMORY_RATE;
}

static inline double h100_product_seconds(double m, double n, double k)
{
    return 15e-6 + h100_work_seconds(m, n, k);
}

#endif
