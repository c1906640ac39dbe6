/* The semirings on single elements, exactly as the contract states them. */
#ifndef TROPIC_CPU_SCALAR_H
#define TROPIC_CPU_SCALAR_H

#include "cpu/element.h"

TROPIC_INLINE bool semiring_minimises(tropic_semiring semiring)
{
    return semiring == TROPIC_MIN_PLUS || semiring == TROPIC_MIN_TIMES ||
           semiring == TROPIC_MIN_MAX;
}

TROPIC_INLINE bool semiring_adds(tropic_semiring semiring)
{
    return semiring == TROPIC_MIN_PLUS || semiring == TROPIC_MAX_PLUS;
}

TROPIC_INLINE bool semiring_multiplies(tropic_semiring semiring)
{
    return semiring == TROPIC_MIN_TIMES || semiring == TROPIC_MAX_TIMES;
}

TROPIC_INLINE element scalar_zero(tropic_semiring semiring)
{
    if (semiring == TROPIC_MAX_TIMES)
        return 0;
    return semiring_minimises(semiring) ? ELEMENT_HIGHEST : ELEMENT_LOWEST;
}

TROPIC_INLINE element scalar_one(tropic_semiring semiring)
{
    if (semiring_adds(semiring) || semiring_multiplies(semiring))
        return semiring_multiplies(semiring);
    return semiring_minimises(semiring) ? ELEMENT_LOWEST : ELEMENT_HIGHEST;
}

/* Whether x is the zero, or a NaN. */
TROPIC_INLINE bool scalar_is_zero(tropic_semiring semiring, element x)
{
#if ELEMENT_IS_FLOAT
    if (isnan(x))
        return true;
#endif
    return x == scalar_zero(semiring);
}

/* Whether x is strictly better than y; never, if either is a NaN. Not for u32 or u64. */
TROPIC_INLINE bool scalar_beats(tropic_semiring semiring, element x, element y)
{
    return semiring_minimises(semiring) ? x < y : x > y;
}

/* The sum of any x and a `total` that is itself a sum, or the zero. */
TROPIC_INLINE element scalar_sum(tropic_semiring semiring, element total, element x)
{
#if ELEMENT_IS_LOGICAL
    (void)semiring;
    return (element)(total | (ELEMENT_TYPE == TROPIC_BOOL ? x != 0 : x));
#else
    return scalar_beats(semiring, x, total) ? x : total;
#endif
}

/* The zero plus x: no NaN, nothing below 0 in max-times, and a bool that is 0 or 1. */
TROPIC_INLINE element scalar_clean(tropic_semiring semiring, element x)
{
    return scalar_sum(semiring, scalar_zero(semiring), x);
}

/* The product of any two elements. It is never a NaN. */
TROPIC_INLINE element scalar_product(tropic_semiring semiring, element x, element y)
{
#if ELEMENT_IS_LOGICAL
    (void)semiring;
    return (element)(ELEMENT_TYPE == TROPIC_BOOL ? x && y : x & y);
#else
    if (scalar_is_zero(semiring, x) || scalar_is_zero(semiring, y))
        return scalar_zero(semiring);
    if (!semiring_adds(semiring) && !semiring_multiplies(semiring))
        return scalar_beats(semiring, x, y) ? y : x;
#if ELEMENT_IS_FLOAT
    const element term = semiring_adds(semiring) ? x + y : x * y;
    return isnan(term) ? scalar_zero(semiring) : term;
#else
    element term;
    if (semiring_adds(semiring) && __builtin_add_overflow(x, y, &term))
        return x < 0 ? ELEMENT_LOWEST : ELEMENT_HIGHEST;
    if (semiring_multiplies(semiring) && __builtin_mul_overflow(x, y, &term))
        return (x < 0) != (y < 0) ? ELEMENT_LOWEST : ELEMENT_HIGHEST;
    return term;
#endif
#endif
}

#endif
