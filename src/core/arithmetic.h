/* Arithmetic on sizes. */
#ifndef TROPIC_CORE_ARITHMETIC_H
#define TROPIC_CORE_ARITHMETIC_H

#include <stdint.h>

static inline int64_t tropic_min(int64_t x, int64_t y)
{
    return x < y ? x : y;
}

static inline int64_t tropic_max(int64_t x, int64_t y)
{
    return x > y ? x : y;
}

static inline int64_t tropic_ceil_div(int64_t x, int64_t step)
{
    return (x + step - 1) / step;
}

static inline int64_t tropic_round_up(int64_t x, int64_t step)
{
    return tropic_ceil_div(x, step) * step;
}

#endif
