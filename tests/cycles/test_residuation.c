/* Residuation against its definition: each entry meets all its bounds, and the next does not. */
#include "data.h"
#include "matrix.h"
#include "testing.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

/* Whether the unrounded product of a and x beats b. */
static bool exceeds(ref_algebra algebra, ref_value a, ref_value x, ref_value b)
{
    const ref_value limit = ref_plus(algebra, b, ref_zero(algebra));
    if (!ref_is_float(algebra.type) || !isfinite(a.real) || !isfinite(x.real))
        return ref_better(algebra, ref_times(algebra, a, x), limit);
    /* Dekker's two-sum. A sum that overflows f64 is still finite, and beyond every finite limit. */
    const double sign = algebra.semiring == TROPIC_MAX_PLUS ? 1 : -1;
    const double large = fabs(a.real) > fabs(x.real) ? a.real : x.real;
    const double small = fabs(a.real) > fabs(x.real) ? x.real : a.real;
    const double sum = large + small, error = small - (sum - large);
    if (isinf(limit.real))
        return sign * limit.real < 0;
    return sign * (sum == limit.real ? error : sum - limit.real) > 0;
}

static bool breaks_a_bound(ref_algebra algebra, const tropic_matrix *a, const tropic_matrix *b,
                           int64_t j, int64_t c, ref_value x)
{
    for (int64_t i = 0; i < a->rows; i++)
        if (exceeds(algebra, ref_get(a, 0, i, j), x, ref_get(b, 0, i, c)))
            return true;
    return false;
}

static void assert_is_residual(ref_algebra algebra, const tropic_matrix *a, const tropic_matrix *b,
                               const test_matrix *x)
{
    const tropic_type type = algebra.type;
    const bool rises = algebra.semiring == TROPIC_MAX_PLUS;
    const ref_value top = rises ? ref_highest(type) : ref_lowest(type);
    for (int64_t j = 0; j < x->view.rows; j++)
        for (int64_t c = 0; c < x->view.cols; c++) {
            ref_value entry = ref_get(&x->view, 0, j, c);
            assert_false(ref_is_float(type) &&
                         (isnan(entry.real) || (entry.real == 0 && signbit(entry.real))));
            assert_false(breaks_a_bound(algebra, a, b, j, c, entry));
            if (ref_equal(type, entry, top))
                continue;
            if (!ref_is_float(type))
                entry.integer += rises ? 1 : -1;
            else if (type == TROPIC_F32)
                entry.real = nextafterf((float)entry.real, (float)top.real);
            else
                entry.real = nextafter(entry.real, top.real);
            assert_true(breaks_a_bound(algebra, a, b, j, c, entry));
        }
    assert_true(test_matrix_guards_intact("x", x));
}

/* Leaves out the zeros, and runs through each line backwards. */
static void check_sparse(ref_algebra algebra, const tropic_matrix *a, const tropic_matrix *b,
                         test_matrix *x, bool by_columns, tropic_type index_type)
{
    const tropic_matrix lines = by_columns ? tropic_view_transposed(*a) : *a;
    test_matrix offsets = test_matrix_create(index_type, 1, lines.rows + 1, 1, LAYOUT_TIGHT);
    test_matrix indices = test_matrix_create(index_type, 1, a->rows * a->cols, 1, LAYOUT_TIGHT);
    test_matrix values = test_matrix_create(a->type, 1, a->rows * a->cols, 1, LAYOUT_TIGHT);
    int64_t count = 0;
    for (int64_t line = 0; line <= lines.rows; line++) {
        ref_set(&offsets.view, 0, 0, line, (ref_value){.integer = count});
        for (int64_t other = lines.cols - 1; line < lines.rows && other >= 0; other--) {
            const ref_value value = ref_get(&lines, 0, line, other);
            ref_set(&indices.view, 0, 0, count, (ref_value){.integer = other});
            ref_set(&values.view, 0, 0, count, value);
            count += !ref_equal(a->type, value, ref_zero(algebra));
        }
    }
    const tropic_sparse_matrix sparse = {
        offsets.view.data, indices.view.data, values.view.data, a->type, index_type,
        TROPIC_HOST,       by_columns,        a->rows,          a->cols, count};
    test_matrix_poison(x, x->guard);
    assert_ok(tropic_sparse_residuate(NULL, algebra.semiring, &sparse, b, &x->view));
    assert_is_residual(algebra, a, b, x);
    test_matrix_free(&offsets);
    test_matrix_free(&indices);
    test_matrix_free(&values);
}

static void check_shape(test_random *random, ref_algebra algebra, data_flavour flavour, int64_t m,
                        int64_t n, int64_t cols)
{
    const tropic_type type = algebra.type;
    test_matrix a =
        test_matrix_create(type, m, n, 1, (test_layout)random_between(random, 0, LAYOUT_COUNT - 1));
    test_matrix b = test_matrix_create(type, m, cols, 1, (test_layout)random_between(random, 0, 8));
    test_matrix x = test_matrix_create(type, n, cols, 1, (test_layout)random_between(random, 0, 8));
    data_fill(random, algebra.semiring, flavour, &a.view);
    data_fill(random, algebra.semiring, random_bits(random) % 2 ? flavour : DATA_MIXED, &b.view);
    assert_ok(tropic_residuate(NULL, algebra.semiring, &a.view, &b.view, &x.view));
    assert_is_residual(algebra, &a.view, &b.view, &x);
    for (int by_columns = 0; by_columns < 2; by_columns++)
        check_sparse(algebra, &a.view, &b.view, &x, by_columns,
                     random_bits(random) % 2 ? TROPIC_I32 : TROPIC_I64);
    test_matrix_free(&a);
    test_matrix_free(&b);
    test_matrix_free(&x);
}

static void every_entry_is_the_greatest(void **state)
{
    (void)state;
    test_random random = {18};
    for (int index = 0; index < REF_ALGEBRA_COUNT; index++) {
        const ref_algebra algebra = ref_algebra_at(index);
        if (algebra.semiring != TROPIC_MIN_PLUS && algebra.semiring != TROPIC_MAX_PLUS)
            continue;
        for (data_flavour flavour = 0; flavour < DATA_FLAVOUR_COUNT; flavour++) {
            for (int64_t m = 0; m < 4; m++)
                check_shape(&random, algebra, flavour, m, 37, 1 + m % 2 * 18);
            check_shape(&random, algebra, flavour, 65, 130, 1);
        }
        check_shape(&random, algebra, DATA_MIXED, 70, 67, 40); /* enough for threads */
        check_shape(&random, algebra, DATA_MIXED, 3, 0, 2);
    }
}

static void the_callers_rounding_is_kept(void **state)
{
    (void)state;
    const double a = 0x1p-60, b = 1;
    double x = 0;
    const tropic_matrix views[] = {tropic_view(&a, TROPIC_F64, TROPIC_HOST, 1, 1),
                                   tropic_view(&b, TROPIC_F64, TROPIC_HOST, 1, 1),
                                   tropic_view(&x, TROPIC_F64, TROPIC_HOST, 1, 1)};
    volatile double one = 1, sum;
    fesetround(FE_UPWARD);
    const tropic_status status =
        tropic_residuate(NULL, TROPIC_MAX_PLUS, views, views + 1, views + 2);
    sum = one + a;
    const int rounding = fegetround();
    fesetround(FE_TONEAREST);
    assert_true(status == TROPIC_OK && x == 1 - 0x1p-53 && sum > 1 && rounding == FE_UPWARD);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    const tropic_semiring s = TROPIC_MAX_PLUS;
    const tropic_status invalid = TROPIC_INVALID_ARGUMENT;
    float values[4] = {0}, deadlines[2] = {0}, starts[4] = {7, 7};
    const tropic_matrix a = tropic_view(values, TROPIC_F32, TROPIC_HOST, 2, 2);
    const tropic_matrix b = tropic_view(deadlines, TROPIC_F32, TROPIC_HOST, 2, 1);
    const tropic_matrix x = tropic_view(starts, TROPIC_F32, TROPIC_HOST, 2, 1);
    const tropic_matrix whole = tropic_view(starts, TROPIC_I32, TROPIC_HOST, 2, 1);
    const tropic_matrix batch = tropic_view_batched(x, 2, 2);
    const tropic_sparse_matrix sparse = {(int32_t[]){0, 1, 2},
                                         (int32_t[]){0, 2},
                                         values,
                                         TROPIC_F32,
                                         TROPIC_I32,
                                         TROPIC_HOST,
                                         0,
                                         2,
                                         2,
                                         2};
    assert_refused(tropic_residuate(NULL, TROPIC_MAX_MIN, &a, &b, &x), TROPIC_UNSUPPORTED,
                   "max-min");
    assert_refused(tropic_residuate(NULL, s, &a, &b, &batch), TROPIC_UNSUPPORTED, "x is a batch");
    assert_refused(tropic_residuate(NULL, s, &b, &a, &x), invalid, "does not match b");
    assert_refused(tropic_residuate(NULL, s, &a, &b, &whole), invalid, "x has type i32");
    assert_refused(tropic_residuate(NULL, s, &a, &x, &x), invalid, "overlaps b");
    assert_refused(tropic_residuate(NULL, s, NULL, &b, &x), invalid, "a is NULL");
    assert_refused(tropic_sparse_residuate(NULL, s, NULL, &b, &x), invalid, "is NULL");
    assert_refused(tropic_sparse_residuate(NULL, s, &sparse, &b, &x), invalid, "indices[1] is 2");
    assert_true(starts[0] == 7 && starts[1] == 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_entry_is_the_greatest),
                                       cmocka_unit_test(the_callers_rounding_is_kept),
                                       cmocka_unit_test(bad_arguments_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
