/* What each semiring and element type is. */
#ifndef TROPIC_CORE_SEMIRING_H
#define TROPIC_CORE_SEMIRING_H

#include <stdbool.h>
#include <tropic/tropic.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TROPIC_SEMIRING_COUNT = TROPIC_OR_AND + 1, TROPIC_TYPE_COUNT = TROPIC_U64 + 1 };

typedef enum tropic_operation {
    TROPIC_OP_MIN,
    TROPIC_OP_MAX,
    TROPIC_OP_PLUS,
    TROPIC_OP_TIMES,
    TROPIC_OP_OR,
    TROPIC_OP_AND
} tropic_operation;

/* One element of any type. Its bytes start at the union's address. */
typedef union tropic_scalar {
    uint64_t u64;
    uint32_t u32;
    uint8_t byte;
    int64_t i64;
    int32_t i32;
    int16_t i16;
    double f64;
    float f32;
} tropic_scalar;

static inline bool tropic_type_is_float(tropic_type type)
{
    return type == TROPIC_F32 || type == TROPIC_F64;
}

static inline bool tropic_type_is_integer(tropic_type type)
{
    return type == TROPIC_I16 || type == TROPIC_I32 || type == TROPIC_I64;
}

/* Refuses an unknown semiring or type, and a pair that does not exist. */
tropic_status tropic_check_semiring(tropic_semiring semiring, tropic_type type);

/* The rest take what tropic_check_semiring has passed. */
tropic_operation tropic_sum_of(tropic_semiring semiring);
tropic_operation tropic_product_of(tropic_semiring semiring);
tropic_scalar tropic_zero_of(tropic_semiring semiring, tropic_type type);
tropic_scalar tropic_one_of(tropic_semiring semiring, tropic_type type);

#ifdef __cplusplus
}
#endif

#endif
