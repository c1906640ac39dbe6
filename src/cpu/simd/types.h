/* The vector types of an instruction set whose header has defined VECTOR_BYTES. */
#ifndef TROPIC_CPU_SIMD_TYPES_H
#define TROPIC_CPU_SIMD_TYPES_H

#include "cpu/simd/element.h"

#include <string.h>

enum { LANES = VECTOR_BYTES / (int)sizeof(element) };

/* These take C's operators and subscripts, and a cast between them keeps the bits. */
typedef element vector __attribute__((vector_size(VECTOR_BYTES)));
typedef element_bits vector_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef element_signed vector_signed __attribute__((vector_size(VECTOR_BYTES)));

/* Neither needs more than an element's alignment. Under Ubuntu's _FORTIFY_SOURCE, a plain memcpy
 * would become a call wherever the offset into a local array varies. */
TROPIC_INLINE vector vector_load(const element *from)
{
    vector x;
    __builtin_memcpy(&x, from, sizeof x);
    return x;
}

TROPIC_INLINE void vector_store(element *to, vector x)
{
    __builtin_memcpy(to, &x, sizeof x);
}

TROPIC_INLINE vector vector_broadcast(element x)
{
    return x - (vector){0};
}

#endif
