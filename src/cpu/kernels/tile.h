/* The register tile: TILE_ROWS rows of packed A by one panel of packed B. */
#ifndef TROPIC_CPU_KERNELS_TILE_H
#define TROPIC_CPU_KERNELS_TILE_H

#include "cpu/kernels/pack.h"

/* Terms in one turn of the inner loop. */
enum { TILE_UNROLL = 4, HALF_VECTORS = TILE_VECTORS / 2, HALF_COLS = TILE_COLS / 2 };

typedef struct tile {
    tropic_semiring semiring;
    int64_t depth; /* at least 1 */
    const element *a, *b;
    const agreement *decoding; /* NULL leaves the sums as they are */
    bool accumulate;
    element *c;
    int64_t c_stride;
} tile;

typedef void tile_kernel(const tile *job);

typedef enum tile_form { UNGUARDED_FORM, FUSED_FORM, GUARDED_FORM } tile_form;

/* One term for every sum of the tile. */
TROPIC_INLINE void tile_step(tropic_semiring semiring, tile_form form, int vectors,
                             const element *a, const element *b,
                             vector sums[TILE_ROWS][TILE_VECTORS])
{
    vector y[TILE_VECTORS];
    TROPIC_UNROLLED
    for (int v = 0; v < vectors; v++)
        y[v] = vector_load(b + (ptrdiff_t)v * LANES);
    TROPIC_UNROLLED
    for (int i = 0; i < TILE_ROWS; i++) {
        const vector x = vector_broadcast(a[(ptrdiff_t)i * CHUNK]);
        /* Broadcasts share the multiplier's pipes, so one row evens the load by plain adds. */
        const bool fused = form == FUSED_FORM && i > 0;
        TROPIC_UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[i][v] = form == GUARDED_FORM
                             ? vector_sum(semiring, sums[i][v], vector_product(semiring, x, y[v]))
                             : vector_update(semiring, fused, sums[i][v], x, y[v]);
    }
}

TROPIC_INLINE void tile_finish(tropic_semiring semiring, int vectors, const tile *job,
                               vector sums[TILE_ROWS][TILE_VECTORS])
{
    element *const c = job->c;
    const int64_t stride = job->c_stride;
    const bool accumulate = job->accumulate;
    if (ELEMENT_IS_INTEGER && semiring_adds(semiring) && job->decoding) {
        TROPIC_UNROLLED
        for (int at = 0; at < TILE_ROWS * vectors; at++)
            sums[at / vectors][at % vectors] =
                decode(semiring, job->decoding, sums[at / vectors][at % vectors]);
    }
    if (accumulate) {
        TROPIC_UNROLLED
        for (int at = 0; at < TILE_ROWS * vectors; at++) {
            const int64_t i = at / vectors, v = at % vectors;
            sums[i][v] =
                vector_absorb(semiring, sums[i][v], vector_load(c + i * stride + v * LANES));
        }
    }
    TROPIC_UNROLLED
    for (int at = 0; at < TILE_ROWS * vectors; at++) {
        const int64_t i = at / vectors, v = at % vectors;
        vector_store(c + i * stride + v * LANES, sums[i][v]);
    }
}

TROPIC_INLINE void run_tile(tropic_semiring semiring, tile_form form, int vectors, const tile *job)
{
    /* No caller asks for these, so they need no code. */
    if (form == GUARDED_FORM
            ? !needs_guard(semiring)
            : form == FUSED_FORM && vectors == TILE_VECTORS && !semiring_adds(semiring))
        return;
    vector sums[TILE_ROWS][TILE_VECTORS];
    TROPIC_UNROLLED
    for (int at = 0; at < TILE_ROWS * vectors; at++)
        sums[at / vectors][at % vectors] = vector_zero(semiring);
    const int unroll = form == GUARDED_FORM ? 1 : TILE_UNROLL;
    const element *chunk = job->a, *b = job->b;
    for (int64_t left = job->depth; left > 0;
         left -= CHUNK, chunk += (ptrdiff_t)TILE_ROWS * CHUNK) {
        const element *a = chunk, *const end = chunk + tropic_min(left, CHUNK);
#pragma GCC unroll 1
        do {
            TROPIC_UNROLLED
            for (int u = 0; u < unroll; u++, a++, b += TILE_COLS)
                tile_step(semiring, form, vectors, a, b, sums);
        } while (a < end);
    }
    tile_finish(semiring, vectors, job, sums);
}

static void whole_tile(const tile *job)
{
    WITH_CONSTANT_SEMIRING(job->semiring, run_tile, UNGUARDED_FORM, TILE_VECTORS, job);
}

static void whole_fused_tile(const tile *job)
{
    WITH_CONSTANT_SEMIRING(job->semiring, run_tile, FUSED_FORM, TILE_VECTORS, job);
}

/* The left half of a panel. */
static void half_tile(const tile *job)
{
    WITH_CONSTANT_SEMIRING(job->semiring, run_tile, FUSED_FORM, HALF_VECTORS, job);
}

/* The guard's bounds leave registers for only half a tile. */
static void half_guarded_tile(const tile *job)
{
    WITH_CONSTANT_SEMIRING(job->semiring, run_tile, GUARDED_FORM, HALF_VECTORS, job);
}

static void whole_guarded_tile(const tile *job)
{
    tile right = *job;
    right.b += HALF_COLS;
    right.c += HALF_COLS;
    half_guarded_tile(job);
    half_guarded_tile(&right);
}

/* A kernel that fills at least `cols` columns, and at most a whole tile. */
static tile_kernel *choose_tile(tropic_semiring semiring, coding code, bool fused, int64_t cols)
{
    if (ELEMENT_IS_INTEGER && code == GUARDED)
        return cols <= HALF_COLS ? half_guarded_tile : whole_guarded_tile;
    if (HALF_VECTORS > 1 && cols <= HALF_COLS)
        return half_tile;
    return VECTOR_FUSES && fused && semiring_adds(semiring) ? whole_fused_tile : whole_tile;
}

/* How many columns that kernel fills. */
TROPIC_INLINE int64_t tile_width(coding code, int64_t cols)
{
    return cols <= HALF_COLS && (HALF_VECTORS > 1 || code == GUARDED) ? HALF_COLS : TILE_COLS;
}

#endif
