/* A transposing copy in 16-byte vectors, which every supported processor has. */
#ifndef TROPIC_CPU_SIMD_TRANSPOSE_H
#define TROPIC_CPU_SIMD_TRANSPOSE_H

#include "cpu/simd/element.h"

#include <string.h>

typedef element_bits narrow_vector __attribute__((vector_size(16)));
enum { NARROW_LANES = sizeof(narrow_vector) / sizeof(element) };

/* The lanes that interleave two vectors' halves, starting at lane `i`. */
#define PAIRS_1(i) (i), NARROW_LANES + (i)
#define PAIRS_2(i) PAIRS_1(i), PAIRS_1((i) + 1)
#define PAIRS_4(i) PAIRS_2(i), PAIRS_2((i) + 2)
#define PAIRS_8(i) PAIRS_4(i), PAIRS_4((i) + 4)
#if ELEMENT_BITS == 64
#define PAIRS PAIRS_1
#elif ELEMENT_BITS == 32
#define PAIRS PAIRS_2
#elif ELEMENT_BITS == 16
#define PAIRS PAIRS_4
#else
#define PAIRS PAIRS_8
#endif

#ifdef __clang__
#define INTERLEAVED(x, y, i) __builtin_shufflevector(x, y, PAIRS(i))
#else
#define INTERLEAVED(x, y, i) __builtin_shuffle(x, y, (narrow_vector){PAIRS(i)})
#endif

/* Line i of `to` takes element i of each line of `from`, for NARROW_LANES lines of each. */
TROPIC_INLINE void transpose_square(const element *from, int64_t from_step, element *to,
                                    int64_t to_step)
{
    enum { HALF = NARROW_LANES / 2 };
    narrow_vector lines[NARROW_LANES], mixed[NARROW_LANES];
    for (int64_t i = 0; i < NARROW_LANES; i++)
        __builtin_memcpy(&lines[i], from + i * from_step, sizeof *lines);
#pragma GCC unroll 4
    for (int round = 1; round < NARROW_LANES; round *= 2) {
        for (int64_t i = 0; i < HALF; i++) {
            mixed[2 * i] = INTERLEAVED(lines[i], lines[HALF + i], 0);
            mixed[2 * i + 1] = INTERLEAVED(lines[i], lines[HALF + i], HALF);
        }
        for (int64_t i = 0; i < NARROW_LANES; i++)
            lines[i] = mixed[i];
    }
    for (int64_t i = 0; i < NARROW_LANES; i++)
        __builtin_memcpy(to + i * to_step, &lines[i], sizeof *lines);
}

#endif
