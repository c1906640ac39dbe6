/* The element type of a source that CMake compiles once for each type.
 *
 * TROPIC_ELEMENT is the type's name, such as f32, and TROPIC_ELEMENT_F32 or its like is defined.
 */
#ifndef TROPIC_CPU_SIMD_ELEMENT_H
#define TROPIC_CPU_SIMD_ELEMENT_H

#include "core/semiring.h"

#include <math.h>

/* A "template": callers pass constants, and the compiler keeps only the branches they choose.
 * Sanitizers would take minutes to instrument every copy. */
#ifdef TROPIC_SANITIZED
#define TROPIC_INLINE static inline __attribute__((unused))
#else
#define TROPIC_INLINE static inline __attribute__((always_inline, unused))
#endif

#define TROPIC_JOIN_(x, y) x##y
#define TROPIC_JOIN(x, y) TROPIC_JOIN_(x, y)

/* An exported name: TROPIC_TYPED(tropic_x) is tropic_x_f32. */
#define TROPIC_TYPED(name) TROPIC_JOIN(name##_, TROPIC_ELEMENT)

#if defined(TROPIC_ELEMENT_F32)
typedef float element;
#define ELEMENT_TYPE TROPIC_F32
#define ELEMENT_BITS 32
#elif defined(TROPIC_ELEMENT_F64)
typedef double element;
#define ELEMENT_TYPE TROPIC_F64
#define ELEMENT_BITS 64
#elif defined(TROPIC_ELEMENT_I16)
typedef int16_t element;
#define ELEMENT_TYPE TROPIC_I16
#define ELEMENT_BITS 16
#elif defined(TROPIC_ELEMENT_I32)
typedef int32_t element;
#define ELEMENT_TYPE TROPIC_I32
#define ELEMENT_BITS 32
#elif defined(TROPIC_ELEMENT_I64)
typedef int64_t element;
#define ELEMENT_TYPE TROPIC_I64
#define ELEMENT_BITS 64
#elif defined(TROPIC_ELEMENT_B8)
typedef uint8_t element;
#define ELEMENT_TYPE TROPIC_BOOL
#define ELEMENT_BITS 8
#elif defined(TROPIC_ELEMENT_U32)
typedef uint32_t element;
#define ELEMENT_TYPE TROPIC_U32
#define ELEMENT_BITS 32
#elif defined(TROPIC_ELEMENT_U64)
typedef uint64_t element;
#define ELEMENT_TYPE TROPIC_U64
#define ELEMENT_BITS 64
#else
#error "Compile this file through tropic_add_typed_sources or tropic_add_kernel_sources"
#endif

/* Integers as wide as an element. */
typedef TROPIC_JOIN(TROPIC_JOIN(uint, ELEMENT_BITS), _t) element_bits;
typedef TROPIC_JOIN(TROPIC_JOIN(int, ELEMENT_BITS), _t) element_signed;

#if defined(TROPIC_ELEMENT_F32) || defined(TROPIC_ELEMENT_F64)
#define ELEMENT_IS_FLOAT 1
#define ELEMENT_IS_INTEGER 0
#define ELEMENT_LOWEST ((element)-INFINITY)
#define ELEMENT_HIGHEST ((element)INFINITY)
#elif defined(TROPIC_ELEMENT_I16) || defined(TROPIC_ELEMENT_I32) || defined(TROPIC_ELEMENT_I64)
#define ELEMENT_IS_FLOAT 0
#define ELEMENT_IS_INTEGER 1
#define ELEMENT_LOWEST ((element)TROPIC_JOIN(TROPIC_JOIN(INT, ELEMENT_BITS), _MIN))
#define ELEMENT_HIGHEST ((element)TROPIC_JOIN(TROPIC_JOIN(INT, ELEMENT_BITS), _MAX))
#else
#define ELEMENT_IS_FLOAT 0
#define ELEMENT_IS_INTEGER 0
#define ELEMENT_LOWEST ((element)0)
#define ELEMENT_HIGHEST ((element)(ELEMENT_BITS == 8 ? 1 : -1))
#endif

#define ELEMENT_IS_LOGICAL (!ELEMENT_IS_FLOAT && !ELEMENT_IS_INTEGER)

#if ELEMENT_IS_LOGICAL
#define ELEMENT_SEMIRINGS TROPIC_LOGICAL_SEMIRINGS
#else
#define ELEMENT_SEMIRINGS TROPIC_NUMERIC_SEMIRINGS
#endif
#define PLACE_OF_SEMIRING_(row, ...) PLACE_OF_##row,
enum { ELEMENT_SEMIRINGS(PLACE_OF_SEMIRING_, ) ELEMENT_SEMIRING_COUNT };

/* Calls function(S, ...), where S is `semiring` as a constant. The last row needs no test, so the
 * call after it only ends the expression. */
#define WITH_CONSTANT_SEMIRING(semiring, function, ...) \
    (ELEMENT_SEMIRINGS(CALL_IF_SEMIRING_, semiring, function, __VA_ARGS__) function(0, __VA_ARGS__))
/* NOLINTBEGIN(bugprone-macro-parentheses): a part of one expression. */
#define CALL_IF_SEMIRING_(row, name, sum, product, zero, one, semiring, function, ...) \
    PLACE_OF_##row + 1 == ELEMENT_SEMIRING_COUNT || (semiring) == (row)                \
        ? function(row, __VA_ARGS__)                                                   \
        :
/* NOLINTEND(bugprone-macro-parentheses) */

enum { CACHE_LINE = 64, LINE_ELEMENTS = CACHE_LINE / (int)sizeof(element) };

/* The address of element (row, col) of a view's first matrix. */
TROPIC_INLINE element *element_at(const tropic_matrix *view, int64_t row, int64_t col)
{
    return (element *)view->data + (row * view->row_stride + col * view->col_stride);
}

TROPIC_INLINE int32_t *witness_at(const tropic_matrix *view, int64_t row, int64_t col)
{
    return (int32_t *)view->data + (row * view->row_stride + col * view->col_stride);
}

TROPIC_INLINE double *count_at(const tropic_matrix *view, int64_t row, int64_t col)
{
    return (double *)view->data + (row * view->row_stride + col * view->col_stride);
}

#endif
