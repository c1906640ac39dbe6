#include "data.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* SplitMix64. */
uint64_t random_bits(test_random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

int64_t random_between(test_random *random, int64_t low, int64_t high)
{
    return low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

double random_fraction(test_random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

static bool one_in(test_random *random, int64_t odds)
{
    return random_between(random, 1, odds) == 1;
}

const char *data_flavour_name(data_flavour flavour)
{
    static const char *const names[DATA_FLAVOUR_COUNT] = {
        "positive",   "negative", "mixed",         "ties",     "half zeros", "sparse",
        "full range", "extremes", "near the zero", "specials", "subnormal"};
    return names[flavour];
}

static ref_value uniform(test_random *random, tropic_type type, double low, double high)
{
    return ref_number(type, low + (high - low) * random_fraction(random));
}

static ref_value logical(test_random *random, tropic_type type, data_flavour flavour)
{
    uint64_t bits = random_bits(random);
    for (int halvings = (int)flavour % 6; halvings > 0; halvings--)
        bits &= random_bits(random);
    if (type == TROPIC_BOOL && flavour % 2 && (bits & 1))
        return (ref_value){.integer = (int64_t)1 << random_between(random, 0, 7)};
    return (ref_value){.integer = (int64_t)bits & ref_highest(type).integer};
}

static double either_sign(test_random *random, double magnitude)
{
    return one_in(random, 2) ? magnitude : -magnitude;
}

static ref_value full_range(test_random *random, tropic_type type)
{
    if (ref_is_float(type)) {
        const int top = type == TROPIC_F32 ? FLT_MAX_EXP : DBL_MAX_EXP;
        const double mantissa = either_sign(random, random_fraction(random));
        return ref_number(type, ldexp(mantissa, (int)random_between(random, -top, top)));
    }
    const int64_t spare_bits = 64 - 8 * (int64_t)ref_size(type);
    const int64_t shift = one_in(random, 2) ? spare_bits : random_between(random, spare_bits, 63);
    return (ref_value){.integer = (int64_t)random_bits(random) >> shift};
}

static double largest_finite(tropic_type type)
{
    return type == TROPIC_F32 ? FLT_MAX : DBL_MAX;
}

static ref_value extreme(test_random *random, tropic_type type)
{
    if (ref_is_float(type)) {
        const double top = largest_finite(type);
        const double marks[] = {top, top / 2, sqrt(top), 1, 0, 1 / top};
        const double mark = marks[random_between(random, 0, 5)];
        return ref_number(type, either_sign(random, mark));
    }
    const int64_t top = ref_highest(type).integer;
    const int64_t marks[] = {top, top / 2 + 2, top / 4 + 2, (int64_t)sqrt((double)top) + 2, 2};
    const int64_t mark = marks[random_between(random, 0, 4)];
    const int64_t magnitude = mark - random_between(random, 0, 3);
    return (ref_value){.integer = one_in(random, 2) ? magnitude : -magnitude - 1};
}

static ref_value near_zero(test_random *random, ref_algebra algebra)
{
    const tropic_type type = algebra.type;
    const double top =
        ref_is_float(type) ? largest_finite(type) : (double)ref_highest(type).integer;
    if (algebra.semiring == TROPIC_MAX_TIMES)
        return ref_is_float(type) ? uniform(random, type, 0, 1 / top)
                                  : uniform(random, type, 0, 1.1);
    const double side = ref_better(algebra, ref_number(type, 1), ref_number(type, 0)) ? -1 : 1;
    const double edge = algebra.semiring == TROPIC_MIN_TIMES ? sqrt(top) : side * top / 2;
    return uniform(random, type, 0.95 * edge, 1.6 * edge);
}

static ref_value special(test_random *random, tropic_type type)
{
    const int64_t pick = random_between(random, 0, 99);
    if (pick < 2)
        return pick ? ref_lowest(type) : ref_highest(type);
    if (pick < 12 && ref_is_float(type))
        return ref_number(type, either_sign(random, NAN));
    return pick < 16 ? ref_number(type, 0) : uniform(random, type, -100, 100);
}

static ref_value subnormal(test_random *random, ref_algebra algebra)
{
    if (!ref_is_float(algebra.type))
        return uniform(random, algebra.type, 0, 12);
    double scale = algebra.type == TROPIC_F32 ? FLT_MIN : DBL_MIN;
    if (algebra.semiring == TROPIC_MAX_TIMES || algebra.semiring == TROPIC_MIN_TIMES)
        scale = sqrt(scale);
    return uniform(random, algebra.type, -scale / 64, scale / 4);
}

ref_value data_value(test_random *random, ref_algebra algebra, data_flavour flavour)
{
    static const double ties[] = {-1, -0.0, 0, 1, 2};
    const tropic_type type = algebra.type;
    if (algebra.semiring == TROPIC_OR_AND)
        return logical(random, type, flavour);
    switch (flavour) {
    case DATA_NEGATIVE:
        return uniform(random, type, -1000, -1);
    case DATA_MIXED:
        return uniform(random, type, -1000, 1000);
    case DATA_TIES:
        return ref_number(type, ties[random_between(random, 0, 4)]);
    case DATA_HALF_ZEROS:
        return one_in(random, 2) ? ref_zero(algebra) : uniform(random, type, 0, 1000);
    case DATA_SPARSE:
        return one_in(random, 8) ? uniform(random, type, -100, 100) : ref_zero(algebra);
    case DATA_FULL_RANGE:
        return full_range(random, type);
    case DATA_EXTREMES:
        return one_in(random, 2) ? extreme(random, type) : ref_zero(algebra);
    case DATA_NEAR_ZERO:
        return near_zero(random, algebra);
    case DATA_SPECIALS:
        return special(random, type);
    case DATA_SUBNORMAL:
        return subnormal(random, algebra);
    default:
        return uniform(random, type, 0, 1000);
    }
}

void data_fill(test_random *random, tropic_semiring semiring, data_flavour flavour,
               const tropic_matrix *view)
{
    const ref_algebra algebra = {semiring, view->type};
    for (int64_t p = 0; p < view->batch; p++)
        for (int64_t i = 0; i < view->rows; i++)
            for (int64_t j = 0; j < view->cols; j++)
                ref_set(view, p, i, j, data_value(random, algebra, flavour));
}

void data_fill_whole(test_random *random, int64_t low, int64_t high, const tropic_matrix *view)
{
    for (int64_t p = 0; p < view->batch; p++)
        for (int64_t i = 0; i < view->rows; i++)
            for (int64_t j = 0; j < view->cols; j++)
                ref_set(view, p, i, j,
                        ref_number(view->type, (double)random_between(random, low, high)));
}

/* Fills with values from `low` to `high`, mirrored around 80 where the smaller value wins. */
static void fill_strength(test_random *random, ref_algebra algebra, int64_t low, int64_t high,
                          const tropic_matrix *view)
{
    const bool smaller_wins =
        ref_better(algebra, ref_number(algebra.type, 1), ref_number(algebra.type, 2));
    data_fill_whole(random, smaller_wins ? 160 - high : low, smaller_wins ? 160 - low : high, view);
}

void data_plant_winners(test_random *random, tropic_semiring semiring, int64_t first,
                        const tropic_matrix *a, const tropic_matrix *b)
{
    const ref_algebra algebra = {semiring, a->type};
    if (semiring == TROPIC_OR_AND) {
        ref_fill(a, ref_zero(algebra));
        ref_fill(b, ref_one(algebra));
    } else {
        fill_strength(random, algebra, 1, 20, a);
        fill_strength(random, algebra, 100, 120, b);
    }
    for (int64_t i = 0; i < a->rows && a->cols > 0; i++) {
        tropic_matrix winner = *a;
        const int64_t offset = i * a->row_stride + (first + i) % a->cols * a->col_stride;
        winner.data = (char *)a->data + offset * (int64_t)ref_size(a->type);
        winner.rows = winner.cols = 1;
        if (semiring == TROPIC_OR_AND)
            ref_fill(&winner, ref_one(algebra));
        else
            fill_strength(random, algebra, 100, 120, &winner);
    }
}

ref_value data_poison(ref_algebra algebra)
{
    if (algebra.semiring == TROPIC_OR_AND)
        return (ref_value){.integer = algebra.type == TROPIC_BOOL ? 0x5b : 0x5b5b5b5b};
    const ref_value high = ref_number(algebra.type, 12345), low = ref_number(algebra.type, -12345);
    return ref_better(algebra, high, low) ? high : low;
}

bool data_file_path(const char *name, char *path, size_t capacity)
{
    const char *folder = getenv("TROPIC_TEST_DATA");
    const int length =
        snprintf(path, capacity, "%s/%s", folder ? folder : DEFAULT_DATA_FOLDER, name);
    return length > 0 && (size_t)length < capacity && access(path, R_OK) == 0;
}
