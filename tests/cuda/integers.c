/* Integer ranges on each side of every border between the packed kernels' loops. */
#include "gpu.h"

/* Large enough to be packed. Row i of A and column j of B each hold one value, at the last k. */
enum { SIDE = 256, DEPTH = 65, PERIOD = 5 };

typedef struct range {
    int64_t low, high;
} range;

static int64_t point_in(range values, int64_t index, int64_t zero)
{
    const int64_t points[PERIOD] = {values.low, values.low + (values.low < values.high),
                                    values.high - (values.low < values.high), values.high, zero};
    return points[index % PERIOD];
}

static void fill_factor(ref_algebra algebra, const tropic_matrix *lines, range values,
                        const int64_t *first_term)
{
    const ref_value zero = ref_zero(algebra);
    ref_fill(lines, zero);
    for (int64_t i = 0; i < SIDE; i++) {
        const ref_value value = {.integer = point_in(values, i, zero.integer)};
        ref_set(lines, 0, i, DEPTH - 1, value);
        if (first_term)
            ref_set(lines, 0, i, 0, (ref_value){.integer = *first_term});
    }
}

static void check_ranges(ref_algebra algebra, range left, range right, const int64_t *first_term,
                         bool witness)
{
    if (!is_sampled())
        return;
    test_matrix all[] = {test_matrix_create(algebra.type, SIDE, DEPTH, 1, LAYOUT_ROWS),
                         test_matrix_create(algebra.type, DEPTH, SIDE, 1, LAYOUT_COLS),
                         test_matrix_create(algebra.type, SIDE, SIDE, 1, LAYOUT_ROWS),
                         test_matrix_create(TROPIC_I32, SIDE, SIDE, 1, LAYOUT_ROWS)};
    const tropic_matrix *a = &all[0].view, *b = &all[1].view, *c = &all[2].view, *w = &all[3].view;
    const tropic_matrix columns = tropic_view_transposed(*b);
    fill_factor(algebra, a, left, first_term);
    fill_factor(algebra, &columns, right, first_term);
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.witness = witness ? w : NULL;
    assert_ok(tropic_gemm(fixture.context, algebra.semiring, a, b, TROPIC_OVERWRITE, c, &options));
    for (int64_t index = 0; index < (int64_t)PERIOD * PERIOD; index++) {
        const int64_t i = index / PERIOD, j = index % PERIOD;
        const ref_entry want = ref_dot(algebra.semiring, a, b, NULL, 0, i, j);
        assert_int_equal(ref_get(c, 0, i, j).integer, want.value.integer);
        if (witness)
            assert_int_equal(ref_get(w, 0, i, j).integer, want.witness);
    }
    for (int i = 0; i < COUNT_OF(all); i++)
        test_matrix_free(&all[i]);
}

static range mirrored(range values, bool mirror)
{
    return mirror ? (range){~values.high, ~values.low} : values;
}

static void check_type(tropic_type type)
{
    const int64_t top = ref_highest(type).integer, bottom = ref_lowest(type).integer;
    const int64_t half = top / 2, wide = type == TROPIC_I64 ? INT64_C(1) << 51 : half;
    const range ranges[] = {{0, top - 1},
                            {-1, top - 1},
                            {-1, wide - 1},
                            {-1, wide},
                            {bottom, top - 1},
                            {bottom, bottom + 3},
                            {-half - 2, -half + 1},
                            {-half - 1, -half},
                            {half - 1, half + 2},
                            {top - 3, top - 1},
                            {-2, 1}};
    int round = 0;
    for (int mirror = 0; mirror < 2; mirror++) {
        const ref_algebra algebra = {mirror ? TROPIC_MAX_PLUS : TROPIC_MIN_PLUS, type};
        /* A first term that beats 0 moves full-range sums to their second loop. */
        const int64_t early = mirror ? 2 : -2;
        for (int i = 0; i < COUNT_OF(ranges); i++)
            for (int j = 0; j < COUNT_OF(ranges); j++, round++) {
                const range left = mirrored(ranges[i], mirror), right = mirrored(ranges[j], mirror);
                check_ranges(algebra, left, right, NULL, round % 2);
                check_ranges(algebra, left, right, &early, !(round % 2));
            }
    }
}

TEST(ranges_of_i16)
{
    check_type(TROPIC_I16);
}

TEST(ranges_of_i32)
{
    check_type(TROPIC_I32);
}

TEST(ranges_of_i64)
{
    check_type(TROPIC_I64);
}

int run_integer_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranges_of_i16),
                                       cmocka_unit_test(ranges_of_i32),
                                       cmocka_unit_test(ranges_of_i64)};
    return cmocka_run_group_tests_name("integers", tests, NULL, NULL);
}
