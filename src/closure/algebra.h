/* A semiring and type chosen at run time, for the irregular host work that gains nothing from
 * being compiled for each: elimination, and repairing predecessors. */
#ifndef TROPIC_CLOSURE_ALGEBRA_H
#define TROPIC_CLOSURE_ALGEBRA_H

#include "closure/kernels.h"

#include <math.h>

typedef struct tropic_algebra {
    tropic_semiring semiring;
    tropic_type type;
    tropic_operation sum, product;
    bool is_real;
    tropic_weight zero, one;
    int64_t lowest, highest; /* an integer type's ends */
} tropic_algebra;

tropic_algebra tropic_algebra_of(tropic_semiring semiring, tropic_type type);

static inline tropic_algebra tropic_with_type(tropic_algebra algebra, tropic_type type)
{
    algebra.type = type;
    algebra.is_real = type == TROPIC_F32 || type == TROPIC_F64;
    return algebra;
}

/* Calls an inline function that takes an algebra by value, so that a pass over all edges need not
 * ask for the usual types at each one. */
#define TROPIC_WITH_USUAL_TYPES(algebra, function, ...)                    \
    ((algebra)->type == TROPIC_I32                                         \
         ? function(tropic_with_type(*(algebra), TROPIC_I32), __VA_ARGS__) \
     : (algebra)->type == TROPIC_I64                                       \
         ? function(tropic_with_type(*(algebra), TROPIC_I64), __VA_ARGS__) \
     : (algebra)->type == TROPIC_F64                                       \
         ? function(tropic_with_type(*(algebra), TROPIC_F64), __VA_ARGS__) \
         : function(*(algebra), __VA_ARGS__))

/* Whether a cycle can improve for ever, and a distance leave the type's range. */
static inline bool tropic_accumulates(const tropic_algebra *algebra)
{
    return algebra->product == TROPIC_OP_PLUS || algebra->product == TROPIC_OP_TIMES;
}

static inline bool tropic_can_overflow(const tropic_algebra *algebra)
{
    return !algebra->is_real && tropic_accumulates(algebra);
}

/* Element `index` of an array. A NaN becomes the zero. */
static inline tropic_weight tropic_weight_at(const tropic_algebra *algebra, const void *array,
                                             int64_t index)
{
    double real = NAN;
    switch (algebra->type) {
    case TROPIC_F32:
        real = ((const float *)array)[index];
        break;
    case TROPIC_F64:
        real = ((const double *)array)[index];
        break;
    case TROPIC_I16:
        return (tropic_weight){.whole = ((const int16_t *)array)[index]};
    case TROPIC_I32:
    case TROPIC_U32:
        return (tropic_weight){.whole = ((const int32_t *)array)[index]};
    case TROPIC_BOOL:
        return (tropic_weight){.whole = ((const uint8_t *)array)[index] != 0};
    case TROPIC_I64:
    case TROPIC_U64:
        return (tropic_weight){.whole = ((const int64_t *)array)[index]};
    }
    return isnan(real) ? algebra->zero : (tropic_weight){.real = real};
}

static inline void tropic_store_weight(const tropic_algebra *algebra, void *array, int64_t index,
                                       tropic_weight weight)
{
    switch (algebra->type) {
    case TROPIC_F32:
        ((float *)array)[index] = (float)weight.real;
        break;
    case TROPIC_F64:
        ((double *)array)[index] = weight.real;
        break;
    case TROPIC_I16:
        ((int16_t *)array)[index] = (int16_t)weight.whole;
        break;
    case TROPIC_I32:
    case TROPIC_U32:
        ((int32_t *)array)[index] = (int32_t)weight.whole;
        break;
    case TROPIC_BOOL:
        ((uint8_t *)array)[index] = (uint8_t)weight.whole;
        break;
    case TROPIC_I64:
    case TROPIC_U64:
        ((int64_t *)array)[index] = weight.whole;
    }
}

static inline bool tropic_is_zero(const tropic_algebra *algebra, tropic_weight x)
{
    return algebra->is_real ? x.real == algebra->zero.real : x.whole == algebra->zero.whole;
}

static inline bool tropic_is_negative(const tropic_algebra *algebra, tropic_weight x)
{
    return algebra->is_real ? x.real < 0 : x.whole < 0;
}

/* Whether adding x to y changes y. */
static inline bool tropic_beats(const tropic_algebra *algebra, tropic_weight x, tropic_weight y)
{
    if (algebra->sum == TROPIC_OP_MIN)
        return algebra->is_real ? x.real < y.real : x.whole < y.whole;
    if (algebra->sum == TROPIC_OP_MAX)
        return algebra->is_real ? x.real > y.real : x.whole > y.whole;
    return (x.whole & ~y.whole) != 0;
}

static inline tropic_weight tropic_plus(const tropic_algebra *algebra, tropic_weight x,
                                        tropic_weight y)
{
    if (algebra->sum == TROPIC_OP_OR)
        return (tropic_weight){.whole = x.whole | y.whole};
    return tropic_beats(algebra, x, y) ? x : y;
}

/* The product of two weights that are not the zero, rounded or saturated as the kernels do. */
static inline tropic_weight tropic_times(const tropic_algebra *algebra, tropic_weight x,
                                         tropic_weight y)
{
    if (algebra->product == TROPIC_OP_AND)
        return (tropic_weight){.whole = x.whole & y.whole};
    if (!tropic_accumulates(algebra))
        return tropic_beats(algebra, x, y) ? y : x;
    const bool adds = algebra->product == TROPIC_OP_PLUS;
    if (algebra->is_real) {
        const double exact = adds ? x.real + y.real : x.real * y.real;
        return (tropic_weight){.real = algebra->type == TROPIC_F32 ? (float)exact : exact};
    }
    int64_t exact;
    if (adds ? __builtin_add_overflow(x.whole, y.whole, &exact)
             : __builtin_mul_overflow(x.whole, y.whole, &exact))
        exact = x.whole < 0 ? INT64_MIN : INT64_MAX;
    exact = exact < algebra->lowest ? algebra->lowest : exact;
    return (tropic_weight){.whole = exact > algebra->highest ? algebra->highest : exact};
}

/* How far a float `term` falls short of `distance`, on a scale on which paths add. */
double tropic_slack(const tropic_algebra *algebra, tropic_weight term, tropic_weight distance);

/* These record a message and return the status. The first also stores the vertex, if it can. */
tropic_status tropic_report_cycle(const tropic_algebra *algebra, int64_t vertex,
                                  int64_t *cycle_vertex);
tropic_status tropic_report_overflow(const tropic_algebra *algebra);

/* Refuses a negative weight in a -times semiring. `holder` says where it was found. */
tropic_status tropic_check_weight(const tropic_algebra *algebra, const char *holder,
                                  tropic_weight weight);

#endif
