/* A transposing copy with non-temporal stores, which spare memory the read of each line that they
 * overwrite. Part of loops.c. */
#ifndef TROPIC_CPU_ELEMENTWISE_STREAMING_H
#define TROPIC_CPU_ELEMENTWISE_STREAMING_H

#include "core/arithmetic.h"
#include "cpu/simd/scalar.h"
#include "cpu/simd/transpose.h"

#ifdef __SSE2__
#include <emmintrin.h>

enum {
    STREAMED_ROWS = LINE_ELEMENTS < 16 ? LINE_ELEMENTS : 16,
    STREAMED_RUN = 128,
    /* Each row's cache lines start at a column of their own. */
    STAGED_COLS = STREAMED_RUN + LINE_ELEMENTS
};

/* Stores the cache lines that start within the run, and whatever they leave at the row's ends. */
static inline void stream_run(const element *staged, int64_t width, bool is_first, element *to)
{
    int64_t j = (int64_t)(-(uintptr_t)to % CACHE_LINE / sizeof(element));
    if (is_first)
        memcpy(to, staged, (size_t)tropic_min(j, width) * sizeof(element));
    for (; j < STREAMED_RUN && j + LINE_ELEMENTS <= width; j += LINE_ELEMENTS)
        for (int part = 0; part < 4; part++)
            _mm_stream_si128((__m128i *)(to + j) + part,
                             _mm_loadu_si128((const __m128i *)(staged + j) + part));
    if (j < tropic_min(width, STREAMED_RUN))
        memcpy(to + j, staged + j, (size_t)(width - j) * sizeof(element));
}

/* `rows` and `cols` are multiples of NARROW_LANES. False where there are no such stores. */
static bool stream_near_columns(tropic_matrix from, tropic_matrix to, int64_t rows, int64_t cols)
{
    _Alignas(CACHE_LINE) element staged[STREAMED_ROWS][STAGED_COLS];
    for (int64_t left = 0; left < cols; left += STREAMED_RUN)
        for (int64_t top = 0; top < rows; top += STREAMED_ROWS) {
            const int64_t width = tropic_min(cols - left, STAGED_COLS);
            const int64_t height = tropic_min(rows - top, STREAMED_ROWS);
            const element *corner = element_at(&from, top, left);
            for (int64_t j = 0; j < width; j += NARROW_LANES)
                for (int64_t i = 0; i < height; i += NARROW_LANES)
                    transpose_square(corner + j * from.col_stride + i, from.col_stride,
                                     &staged[i][j], STAGED_COLS);
            for (int64_t i = 0; i < height; i++)
                stream_run(staged[i], width, left == 0, element_at(&to, top + i, left));
        }
    _mm_sfence();
    return true;
}

#else

static bool stream_near_columns(tropic_matrix from, tropic_matrix to, int64_t rows, int64_t cols)
{
    (void)from, (void)to, (void)rows, (void)cols;
    return false;
}

#endif

#endif
