#include "core/semiring.h"

#include "core/error.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef enum landmark { LOWEST, NOUGHT, UNITY, HIGHEST } landmark;

static const struct {
    const char *name;
    tropic_operation sum, product;
    landmark zero, one;
} semirings[TROPIC_SEMIRING_COUNT] = {
    [TROPIC_MIN_PLUS] = {"min-plus", TROPIC_OP_MIN, TROPIC_OP_PLUS, HIGHEST, NOUGHT},
    [TROPIC_MAX_PLUS] = {"max-plus", TROPIC_OP_MAX, TROPIC_OP_PLUS, LOWEST, NOUGHT},
    [TROPIC_MAX_TIMES] = {"max-times", TROPIC_OP_MAX, TROPIC_OP_TIMES, NOUGHT, UNITY},
    [TROPIC_MIN_TIMES] = {"min-times", TROPIC_OP_MIN, TROPIC_OP_TIMES, HIGHEST, UNITY},
    [TROPIC_MAX_MIN] = {"max-min", TROPIC_OP_MAX, TROPIC_OP_MIN, LOWEST, HIGHEST},
    [TROPIC_MIN_MAX] = {"min-max", TROPIC_OP_MIN, TROPIC_OP_MAX, HIGHEST, LOWEST},
    [TROPIC_OR_AND] = {"or-and", TROPIC_OP_OR, TROPIC_OP_AND, NOUGHT, HIGHEST},
};

static const struct {
    const char *name;
    size_t size;
    tropic_scalar landmarks[HIGHEST + 1];
} types[TROPIC_TYPE_COUNT] = {
    [TROPIC_F32] = {"f32", 4, {{.f32 = -INFINITY}, {0}, {.f32 = 1}, {.f32 = INFINITY}}},
    [TROPIC_F64] = {"f64", 8, {{.f64 = -INFINITY}, {0}, {.f64 = 1}, {.f64 = INFINITY}}},
    [TROPIC_I16] = {"i16", 2, {{.i16 = INT16_MIN}, {0}, {.i16 = 1}, {.i16 = INT16_MAX}}},
    [TROPIC_I32] = {"i32", 4, {{.i32 = INT32_MIN}, {0}, {.i32 = 1}, {.i32 = INT32_MAX}}},
    [TROPIC_I64] = {"i64", 8, {{.i64 = INT64_MIN}, {0}, {.i64 = 1}, {.i64 = INT64_MAX}}},
    [TROPIC_BOOL] = {"bool", 1, {{0}, {0}, {.byte = 1}, {.byte = 1}}},
    [TROPIC_U32] = {"u32", 4, {{0}, {0}, {.u32 = 1}, {.u32 = UINT32_MAX}}},
    [TROPIC_U64] = {"u64", 8, {{0}, {0}, {.u64 = 1}, {.u64 = UINT64_MAX}}},
};

static const char *semiring_name(int index)
{
    return index >= 0 && index < TROPIC_SEMIRING_COUNT ? semirings[index].name : NULL;
}

static const char *type_name(int index)
{
    return index >= 0 && index < TROPIC_TYPE_COUNT ? types[index].name : NULL;
}

const char *tropic_semiring_name(tropic_semiring semiring)
{
    return semiring_name((int)semiring);
}

const char *tropic_type_name(tropic_type type)
{
    return type_name((int)type);
}

size_t tropic_type_size(tropic_type type)
{
    return tropic_type_name(type) ? types[type].size : 0;
}

/* The index of `name`, or -1 with an error that lists the names. */
static int find_name(const char *call, const char *name, const void *result,
                     const char *(*name_of)(int))
{
    if (!name || !result) {
        tropic_record_error("%s: %s is NULL", call, name ? "the result pointer" : "name");
        return -1;
    }
    char known[128];
    size_t length = 0;
    for (int i = 0; name_of(i); i++) {
        if (strcmp(name, name_of(i)) == 0)
            return i;
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%s", i ? ", " : "",
                                   name_of(i));
    }
    tropic_record_error("%s: \"%s\" is not one of %s", call, name, known);
    return -1;
}

tropic_status tropic_semiring_from_name(const char *name, tropic_semiring *semiring)
{
    const int index = find_name(__func__, name, semiring, semiring_name);
    if (index < 0)
        return TROPIC_INVALID_ARGUMENT;
    *semiring = (tropic_semiring)index;
    return TROPIC_OK;
}

tropic_status tropic_type_from_name(const char *name, tropic_type *type)
{
    const int index = find_name(__func__, name, type, type_name);
    if (index < 0)
        return TROPIC_INVALID_ARGUMENT;
    *type = (tropic_type)index;
    return TROPIC_OK;
}

tropic_status tropic_check_semiring(tropic_semiring semiring, tropic_type type)
{
    if (!tropic_semiring_name(semiring))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "semiring is %d, which is no tropic_semiring",
                           (int)semiring);
    if (!tropic_type_name(type))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "type is %d, which is no tropic_type",
                           (int)type);
    const bool logical = semirings[semiring].sum == TROPIC_OP_OR;
    if (logical == (tropic_type_is_float(type) || tropic_type_is_integer(type)))
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "semiring %s does not take type %s; it takes %s",
                           semirings[semiring].name, types[type].name,
                           logical ? "bool, u32 and u64" : "f32, f64, i16, i32 and i64");
    return TROPIC_OK;
}

tropic_operation tropic_sum_of(tropic_semiring semiring)
{
    return semirings[semiring].sum;
}

tropic_operation tropic_product_of(tropic_semiring semiring)
{
    return semirings[semiring].product;
}

tropic_scalar tropic_zero_of(tropic_semiring semiring, tropic_type type)
{
    return types[type].landmarks[semirings[semiring].zero];
}

tropic_scalar tropic_one_of(tropic_semiring semiring, tropic_type type)
{
    return types[type].landmarks[semirings[semiring].one];
}

static tropic_status store_constant(const char *call, tropic_semiring semiring, tropic_type type,
                                    tropic_scalar (*constant)(tropic_semiring, tropic_type),
                                    void *element)
{
    const char *outer = tropic_name_call(call);
    const tropic_status status = element ? tropic_check_semiring(semiring, type)
                                         : TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "element is NULL");
    tropic_name_call(outer);
    TROPIC_TRY(status);
    const tropic_scalar value = constant(semiring, type);
    memcpy(element, &value, types[type].size);
    return TROPIC_OK;
}

tropic_status tropic_semiring_zero(tropic_semiring semiring, tropic_type type, void *element)
{
    return store_constant(__func__, semiring, type, tropic_zero_of, element);
}

tropic_status tropic_semiring_one(tropic_semiring semiring, tropic_type type, void *element)
{
    return store_constant(__func__, semiring, type, tropic_one_of, element);
}
