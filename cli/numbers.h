/* Small arithmetic that the whole command shares. */
#ifndef TROPIC_CLI_NUMBERS_H
#define TROPIC_CLI_NUMBERS_H

#include <stdbool.h>
#include <string.h>
#include <tropic/tropic.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define MEBIBYTE ((int64_t)1 << 20)

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

/* Where piece `index` starts when `total` items are cut into `pieces` nearly equal ones. */
static inline int64_t piece_start(int64_t total, int64_t pieces, int64_t index)
{
    return total / pieces * index + smaller(index, total % pieces);
}

/* How many of `total` indices fall to `owner` when blocks are dealt in turn to `owners`. */
static inline int64_t cyclic_count(int64_t total, int64_t block, int64_t owners, int64_t owner)
{
    const int64_t cycle = block * owners;
    return total / cycle * block + smaller(block, larger(0, total % cycle - owner * block));
}

/* SplitMix64's output for the state x. Stored checksums and generated graphs depend on it. */
static inline uint64_t mix(uint64_t x)
{
    x += 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

static inline int64_t size_of(tropic_type type)
{
    return (int64_t)tropic_type_size(type);
}

static inline bool is_float(tropic_type type)
{
    return type == TROPIC_F32 || type == TROPIC_F64;
}

static inline char *row_of(const tropic_matrix *view, int64_t row)
{
    return (char *)view->data + row * view->row_stride * size_of(view->type);
}

/* One element of any type. */
typedef union element {
    uint64_t bits;
    float f32;
    double f64;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t truth;
} element;

/* The semiring must take the type. */
static inline element zero_of(tropic_semiring semiring, tropic_type type)
{
    element zero = {0};
    tropic_semiring_zero(semiring, type, &zero);
    return zero;
}

/* The bytes beyond the type's size are 0. */
static inline element element_at(const void *data, int64_t index, int64_t bytes)
{
    element value = {0};
    if (bytes == 4)
        memcpy(&value, (const char *)data + index * 4, 4);
    else if (bytes == 8)
        memcpy(&value, (const char *)data + index * 8, 8);
    else
        memcpy(&value, (const char *)data + index * bytes, (size_t)bytes);
    return value;
}

static inline bool is_equal(element a, element b, tropic_type type)
{
    if (type == TROPIC_F32)
        return a.f32 == b.f32;
    return type == TROPIC_F64 ? a.f64 == b.f64 : a.bits == b.bits;
}

#endif
