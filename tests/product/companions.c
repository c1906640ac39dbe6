/* Fills, element-wise sums, powers and copies. */
#include "suite.h"

/* A matrix in the fixture's memory, beside what it should hold in the end. */
typedef struct subject {
    test_matrix matrix, expected;
    tropic_matrix placed;
} subject;

static tropic_matrix random_shape(test_random *random, tropic_type type, int64_t most)
{
    tropic_matrix shape = {.type = type};
    shape.rows = random_between(random, 0, most);
    shape.cols = random_between(random, 0, most);
    shape.batch = random_between(random, 1, 3);
    return shape;
}

static subject subject_create(test_random *random, tropic_semiring semiring, data_flavour flavour,
                              tropic_matrix shape, int layouts)
{
    subject made = {.matrix =
                        test_matrix_create(shape.type, shape.rows, shape.cols, shape.batch,
                                           (test_layout)random_between(random, 0, layouts - 1))};
    data_fill(random, semiring, flavour, &made.matrix.view);
    made.expected = test_matrix_clone(&made.matrix);
    made.placed = fixture_place(&made.matrix);
    return made;
}

/* Compares the gaps as well as the elements. */
static void subject_check(const char *what, subject *made)
{
    fixture_collect(&made->matrix, &made->placed);
    const bool same = ref_same(what, &made->matrix.block, &made->expected.block);
    test_matrix_free(&made->matrix);
    test_matrix_free(&made->expected);
    assert_true(same);
}

static void set_identity(ref_algebra algebra, const tropic_matrix *view)
{
    ref_fill(view, ref_zero(algebra));
    for (int64_t p = 0; p < view->batch; p++)
        for (int64_t i = 0; i < view->rows && i < view->cols; i++)
            ref_set(view, p, i, i, ref_one(algebra));
}

TEST(fill_with_the_zero_or_the_identity)
{
    test_random random = {60};
    for (int round = 0; round < 2 * REF_ALGEBRA_COUNT; round++) {
        const ref_algebra algebra = ref_algebra_at(round / 2);
        const tropic_matrix shape = random_shape(&random, algebra.type, round % 9 ? 40 : 400);
        subject c =
            subject_create(&random, algebra.semiring, DATA_MIXED, shape, LAYOUT_OUTPUT_COUNT);
        if (round % 2) {
            set_identity(algebra, &c.expected.view);
            assert_ok(tropic_fill_identity(fixture.context, algebra.semiring, &c.placed));
        } else {
            ref_fill(&c.expected.view, ref_zero(algebra));
            assert_ok(tropic_fill_zero(fixture.context, algebra.semiring, &c.placed));
        }
        subject_check("c", &c);
    }
}

static void check_sum(test_random *random, ref_algebra algebra, data_flavour flavour, int64_t most)
{
    const tropic_semiring semiring = algebra.semiring;
    const bool witnesses = !ref_is_bitwise(algebra.type) && random_choice(random);
    tropic_matrix shape = random_shape(random, algebra.type, most);
    subject a = subject_create(random, semiring, flavour, shape, LAYOUT_COUNT);
    subject c = subject_create(random, semiring, flavour, shape, LAYOUT_OUTPUT_COUNT);
    shape.type = TROPIC_I32;
    subject a_witness = subject_create(random, TROPIC_MIN_PLUS, DATA_TIES, shape, LAYOUT_COUNT);
    subject c_witness =
        subject_create(random, TROPIC_MIN_PLUS, DATA_TIES, shape, LAYOUT_OUTPUT_COUNT);
    ref_add(semiring, &a.matrix.view, &a_witness.matrix.view, &c.expected.view,
            witnesses ? &c_witness.expected.view : NULL);
    assert_ok(tropic_add(fixture.context, semiring, &a.placed, witnesses ? &a_witness.placed : NULL,
                         &c.placed, witnesses ? &c_witness.placed : NULL));
    subject_check("c", &c);
    subject_check("c_witness", &c_witness);
    subject_check("a", &a);
    subject_check("a_witness", &a_witness);
}

TEST(element_wise_sums)
{
    static const data_flavour flavours[] = {DATA_TIES, DATA_SPECIALS, DATA_EXTREMES};
    test_random random = {61};
    for (int round = 0; round < COUNT_OF(flavours) * REF_ALGEBRA_COUNT; round++)
        if (is_sampled())
            check_sum(&random, ref_algebra_at(round / COUNT_OF(flavours)),
                      flavours[round % COUNT_OF(flavours)], round % 10 ? 50 : 300);
}

static void multiply_in_place(tropic_semiring semiring, const test_matrix *result,
                              const tropic_matrix *factor)
{
    test_matrix old = test_matrix_clone(result);
    ref_gemm(semiring, &old.view, factor ? factor : &old.view, TROPIC_OVERWRITE, &result->view,
             NULL);
    test_matrix_free(&old);
}

/* Left to right, since rounding and saturation make the order matter. */
static void expect_power(ref_algebra algebra, const tropic_matrix *a, int64_t exponent,
                         const test_matrix *result)
{
    set_identity(algebra, &result->view);
    bool started = false;
    for (int bit = 62; bit >= 0; bit--) {
        if (started)
            multiply_in_place(algebra.semiring, result, NULL);
        if (!(exponent >> bit & 1))
            continue;
        if (started) {
            multiply_in_place(algebra.semiring, result, a);
        } else {
            /* A itself, since the second power takes max-times's negative entries as they are. */
            ref_copy(a, &result->view);
            started = true;
        }
    }
    if (exponent == 1) {
        ref_fill(&result->view, ref_zero(algebra));
        ref_add(algebra.semiring, a, NULL, &result->view, NULL);
    }
}

TEST(powers)
{
    static const int64_t exponents[] = {0, 1, 2, 3, 6, 13, ((int64_t)1 << 40) + 5};
    test_random random = {62};
    for (int round = 0; round < 3 * REF_ALGEBRA_COUNT; round++) {
        const ref_algebra algebra = ref_algebra_at(round / 3);
        const int64_t exponent = exponents[round % COUNT_OF(exponents)];
        const data_flavour flavour = exponent < 3 ? DATA_SPECIALS : DATA_SPARSE;
        tropic_matrix shape = random_shape(&random, algebra.type, exponent > 99 ? 12 : 40);
        shape.cols = shape.rows;
        if (!is_sampled())
            continue;
        subject a = subject_create(&random, algebra.semiring, flavour, shape, LAYOUT_COUNT);
        subject c = subject_create(&random, algebra.semiring, flavour, shape, LAYOUT_OUTPUT_COUNT);
        expect_power(algebra, &a.matrix.view, exponent, &c.expected);
        assert_ok(tropic_power(fixture.context, algebra.semiring, &a.placed, exponent, &c.placed));
        subject_check("c", &c);
        subject_check("a", &a);
    }
}

TEST(copies_between_layouts_and_memories)
{
    test_random random = {63};
    for (int round = 0; round < 160; round++) {
        const tropic_type type = (tropic_type)(round % (TROPIC_U64 + 1));
        const tropic_semiring semiring = type < TROPIC_BOOL ? TROPIC_MIN_PLUS : TROPIC_OR_AND;
        const tropic_matrix shape = random_shape(&random, type, round % 11 ? 40 : 400);
        if (!is_sampled())
            continue;
        subject from = subject_create(&random, semiring, DATA_SPECIALS, shape, LAYOUT_COUNT);
        subject to = subject_create(&random, semiring, DATA_MIXED, shape, LAYOUT_OUTPUT_COUNT);
        if (round % 3 == 0) {
            fixture_release(&to.matrix, &to.placed);
            to.placed = to.matrix.view;
        }
        ref_copy(&from.matrix.view, &to.expected.view);
        assert_ok(tropic_copy(fixture.context, round % 3 == 1 ? &from.matrix.view : &from.placed,
                              &to.placed));
        subject_check("to", &to);
        subject_check("from", &from);
    }
}

int run_companion_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fill_with_the_zero_or_the_identity), cmocka_unit_test(element_wise_sums),
        cmocka_unit_test(powers), cmocka_unit_test(copies_between_layouts_and_memories)};
    return cmocka_run_group_tests_name("companions", tests, NULL, NULL);
}
