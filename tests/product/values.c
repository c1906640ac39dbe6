/* Results worked out from the specification. They bind the reference as well as the library. */
#include "suite.h"

#include <float.h>
#include <math.h>

enum { MOST_TERMS = 3 };

/* A row times a column. An infinity stands for an integer type's end. */
typedef struct example {
    tropic_semiring semiring;
    int terms;
    double a[MOST_TERMS], b[MOST_TERMS];
    double result;
    int witness;
} example;

static void check_equal_everywhere(const test_matrix *matrix, ref_value value)
{
    test_matrix expected = test_matrix_clone(matrix);
    ref_fill(&expected.view, value);
    const bool same = ref_same("result", &matrix->view, &expected.view);
    test_matrix_free(&expected);
    assert_true(same);
}

/* Every row of A and column of B holds the example from term `first` on, and else the zero. */
static void check_embedded(const example *known, tropic_type type, int64_t side, int64_t first,
                           bool with_witness)
{
    const ref_algebra algebra = {known->semiring, type};
    const int64_t k = first + known->terms;
    test_matrix matrices[] = {test_matrix_create(type, side, k, 1, LAYOUT_ROWS),
                              test_matrix_create(type, k, side, 1, LAYOUT_ROWS),
                              test_matrix_create(type, side, side, 1, LAYOUT_ROWS),
                              test_matrix_create(TROPIC_I32, side, side, 1, LAYOUT_ROWS)};
    test_matrix *a = &matrices[0], *b = &matrices[1], *c = &matrices[2], *witness = &matrices[3];
    ref_fill(&a->view, ref_zero(algebra));
    ref_fill(&b->view, ref_zero(algebra));
    ref_fill(&c->view,
             ref_is_float(type) && with_witness ? ref_number(type, NAN) : data_poison(algebra));
    for (int64_t i = 0; i < side; i++)
        for (int term = 0; term < known->terms; term++) {
            ref_set(&a->view, 0, i, first + term, ref_number(type, known->a[term]));
            ref_set(&b->view, 0, first + term, i, ref_number(type, known->b[term]));
        }
    const ref_value result = ref_number(type, known->result);
    const ref_value winner = {.integer = known->witness < 0 ? -1 : first + known->witness};
    const ref_entry entry = ref_dot(known->semiring, &a->view, &b->view, NULL, 0, 0, 0);
    assert_true(ref_equal(type, entry.value, result) && entry.witness == winner.integer);

    tropic_matrix views[COUNT_OF(matrices)];
    for (int i = 0; i < COUNT_OF(matrices); i++)
        views[i] = fixture_place(&matrices[i]);
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.witness = with_witness ? &views[3] : NULL;
    assert_ok(tropic_gemm(fixture.context, known->semiring, &views[0], &views[1], TROPIC_OVERWRITE,
                          &views[2], &options));
    for (int i = 0; i < COUNT_OF(matrices); i++)
        fixture_collect(&matrices[i], &views[i]);
    check_equal_everywhere(c, result);
    if (with_witness)
        check_equal_everywhere(witness, winner);
    for (int i = 0; i < COUNT_OF(matrices); i++)
        test_matrix_free(&matrices[i]);
}

/* As they stand, and inside a product that is large enough for the tiled kernels. */
static void check_examples(const example *examples, int count, tropic_type first_type,
                           tropic_type last_type)
{
    for (int i = 0; i < count; i++)
        for (int type = first_type; type <= (int)last_type; type++)
            for (int with_witness = 0; with_witness < 2; with_witness++) {
                check_embedded(&examples[i], (tropic_type)type, 1, 0, with_witness);
                if (is_sampled())
                    check_embedded(&examples[i], (tropic_type)type, 131, 70, with_witness);
            }
}

TEST(each_semiring_gives_its_own_result)
{
    static const example examples[] = {{TROPIC_MIN_PLUS, 2, {2, 5}, {3, 4}, 5, 0},
                                       {TROPIC_MAX_PLUS, 2, {2, 5}, {3, 4}, 9, 1},
                                       {TROPIC_MAX_TIMES, 2, {2, 5}, {3, 4}, 20, 1},
                                       {TROPIC_MIN_TIMES, 2, {2, 5}, {3, 4}, 6, 0},
                                       {TROPIC_MAX_MIN, 2, {2, 5}, {3, 4}, 4, 1},
                                       {TROPIC_MIN_MAX, 2, {2, 5}, {3, 4}, 3, 0},
                                       {TROPIC_MAX_PLUS, 2, {-3, -8}, {-4, -1}, -7, 0},
                                       {TROPIC_MIN_PLUS, 3, {9, 1, 2}, {0, 2, 1}, 3, 1}};
    check_examples(examples, COUNT_OF(examples), TROPIC_F32, TROPIC_I64);
    static const example logical[] = {{TROPIC_OR_AND, 3, {1, 0, 1}, {0, 1, 1}, 1, 2},
                                      {TROPIC_OR_AND, 2, {1, 0}, {0, 1}, 0, -1}};
    check_examples(logical, COUNT_OF(logical), TROPIC_BOOL, TROPIC_BOOL);
}

TEST(the_zero_absorbs)
{
    static const example examples[] = {
        {TROPIC_MIN_PLUS, 3, {INFINITY, INFINITY, INFINITY}, {5, INFINITY, -7}, INFINITY, -1},
        {TROPIC_MAX_PLUS, 3, {5, -INFINITY, -7}, {-INFINITY, -INFINITY, -INFINITY}, -INFINITY, -1},
        {TROPIC_MIN_PLUS, 2, {INFINITY, 2}, {-INFINITY, 3}, 5, 1},
        {TROPIC_MAX_PLUS, 2, {2, INFINITY}, {3, -INFINITY}, 5, 0},
        {TROPIC_MIN_TIMES, 3, {INFINITY, 0, 4}, {-2, INFINITY, 2}, 8, 2},
        {TROPIC_MAX_TIMES, 2, {0, -3}, {INFINITY, 2}, 0, -1},
        {TROPIC_MAX_TIMES, 2, {2, -3}, {2, -2}, 6, 1}};
    check_examples(examples, COUNT_OF(examples), TROPIC_F32, TROPIC_I64);
}

TEST(an_empty_sum_is_the_zero)
{
    static const example examples[] = {{TROPIC_MIN_PLUS, 0, {0}, {0}, INFINITY, -1},
                                       {TROPIC_MAX_MIN, 0, {0}, {0}, -INFINITY, -1},
                                       {TROPIC_MAX_TIMES, 0, {0}, {0}, 0, -1}};
    check_examples(examples, COUNT_OF(examples), TROPIC_F32, TROPIC_I64);
}

TEST(nan_counts_as_the_zero_wherever_it_stands)
{
    static const example examples[] = {{TROPIC_MIN_PLUS, 2, {NAN, 1}, {0, 0}, 1, 1},
                                       {TROPIC_MIN_PLUS, 2, {1, NAN}, {0, 0}, 1, 0},
                                       {TROPIC_MAX_PLUS, 1, {1}, {NAN}, -INFINITY, -1},
                                       {TROPIC_MAX_MIN, 3, {NAN, 9, 1}, {9, NAN, 2}, 1, 2},
                                       {TROPIC_MIN_MAX, 3, {7, NAN, 1}, {8, 1, NAN}, 8, 0},
                                       {TROPIC_MIN_TIMES, 2, {-INFINITY, 2}, {0, 2}, 4, 1}};
    check_examples(examples, COUNT_OF(examples), TROPIC_F32, TROPIC_F64);
}

TEST(f32_terms_are_compared_after_rounding)
{
    static const example examples[] = {{TROPIC_MIN_PLUS, 2, {0x1p24, 0x1p24}, {0.5, 0}, 0x1p24, 0},
                                       {TROPIC_MIN_PLUS, 1, {FLT_MAX}, {FLT_MAX}, INFINITY, -1},
                                       {TROPIC_MIN_PLUS, 1, {0x1p-133}, {0x1p-133}, 0x1p-132, 0},
                                       {TROPIC_MAX_TIMES, 1, {0x1p-100}, {0x1p-100}, 0, -1}};
    check_examples(examples, COUNT_OF(examples), TROPIC_F32, TROPIC_F32);
}

TEST(integers_saturate_and_never_wrap)
{
    static const example wide[] = {
        {TROPIC_MAX_PLUS, 1, {30000}, {30000}, 60000, 0},
        {TROPIC_MIN_PLUS, 2, {1200000000, 0}, {1200000000, 9}, 9, 1},
        {TROPIC_MIN_PLUS, 1, {INT32_MIN}, {5}, INT32_MIN + 5, 0},
        {TROPIC_MAX_PLUS, 1, {INT32_MAX}, {-5}, INT32_MAX - 5, 0},
        {TROPIC_MIN_PLUS, 1, {INT32_MAX - 1}, {1}, INT32_MAX, -1},
        {TROPIC_MIN_PLUS, 2, {INT32_MIN, INT32_MIN}, {-1, -9}, INT32_MIN, 0},
        {TROPIC_MAX_TIMES, 2, {65536, 3}, {65536, 3}, INT32_MAX, 0},
        {TROPIC_MIN_TIMES, 1, {INT32_MIN}, {-1}, INT32_MAX, -1}};
    check_examples(wide, COUNT_OF(wide), TROPIC_I32, TROPIC_I32);
    static const example narrow[] = {{TROPIC_MAX_PLUS, 1, {30000}, {30000}, INT16_MAX, 0},
                                     {TROPIC_MIN_PLUS, 2, {30000, 4}, {30000, 5}, 9, 1},
                                     {TROPIC_MIN_TIMES, 1, {-256}, {256}, INT16_MIN, 0}};
    check_examples(narrow, COUNT_OF(narrow), TROPIC_I16, TROPIC_I16);
    static const example widest[] = {{TROPIC_MIN_PLUS, 2, {0x1p62, 4}, {0x1p62, 5}, 9, 1},
                                     {TROPIC_MAX_TIMES, 1, {0x1p32}, {0x1p32}, INFINITY, 0}};
    check_examples(widest, COUNT_OF(widest), TROPIC_I64, TROPIC_I64);
}

/* Sums the terms 1 + 2, 2 + 1 and 4 + 4 into an old entry, with every option on. */
static void check_accumulated(ref_entry old, ref_entry want)
{
    static const double inputs[][MOST_TERMS] = {
        {1, 2, 4}, {2, 1, 4}, {0x1p26, 3, 5}, {0x1p26, 7, 5}};
    const recipe plan = {.algebra = {TROPIC_MIN_PLUS, TROPIC_F64},
                         .m = 1,
                         .n = 1,
                         .k = MOST_TERMS,
                         .batch = 1,
                         .mode = TROPIC_ACCUMULATE,
                         .witness = true,
                         .merge_witness = true,
                         .witness_offset = 10,
                         .counts = true,
                         .a_counts = true,
                         .b_counts = true};
    trial run;
    trial_begin(&run, &plan);
    const ref_value before[OUTPUTS] = {old.value, {.integer = old.witness}, {.real = old.count}};
    const ref_value after[OUTPUTS] = {want.value, {.integer = want.witness}, {.real = want.count}};
    for (int i = 0; i < OPERANDS; i++) {
        tropic_matrix *view = &run.matrices[i].view;
        if (i < OUTPUTS) {
            ref_fill(view, before[i]);
            ref_fill(&run.expected[i].view, after[i]);
        }
        for (int k = 0; k < MOST_TERMS && i >= OUTPUTS; k++)
            ((double *)view->data)[k] = inputs[i - OUTPUTS][k];
        fixture_release(&run.matrices[i], &run.placed[i]);
        run.placed[i] = fixture_place(&run.matrices[i]);
    }
    assert_ok(trial_multiply(&run, fixture.context));
    trial_end(&run);
}

TEST(witnesses_merge_and_counts_add_on_a_tie)
{
    const double paths = 0x1p52 + 21;
    check_accumulated((ref_entry){{.real = 2}, 50, 4}, (ref_entry){{.real = 2}, 50, 4});
    check_accumulated((ref_entry){{.real = 3}, 50, 4}, (ref_entry){{.real = 3}, 10, paths + 4});
    check_accumulated((ref_entry){{.real = 3}, 6, 4}, (ref_entry){{.real = 3}, 6, paths + 4});
    check_accumulated((ref_entry){{.real = 3}, -1, 4}, (ref_entry){{.real = 3}, -1, paths + 4});
    check_accumulated((ref_entry){{.real = 4}, 6, 4}, (ref_entry){{.real = 3}, 10, paths});
    check_accumulated((ref_entry){{.real = NAN}, -1, 4}, (ref_entry){{.real = 3}, 10, paths});
}

TEST(zeros_and_ones_are_those_of_the_specification)
{
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++) {
        const ref_algebra algebra = ref_algebra_at(i);
        test_matrix element = test_matrix_create(algebra.type, 1, 1, 1, LAYOUT_ROWS);
        assert_ok(tropic_semiring_zero(algebra.semiring, algebra.type, element.view.data));
        check_equal_everywhere(&element, ref_zero(algebra));
        assert_ok(tropic_semiring_one(algebra.semiring, algebra.type, element.view.data));
        check_equal_everywhere(&element, ref_one(algebra));
        assert_true(test_matrix_guards_intact("element", &element));
        assert_int_equal(tropic_type_size(algebra.type), ref_size(algebra.type));
        test_matrix_free(&element);
    }
}

int run_value_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_semiring_gives_its_own_result),
        cmocka_unit_test(the_zero_absorbs),
        cmocka_unit_test(an_empty_sum_is_the_zero),
        cmocka_unit_test(nan_counts_as_the_zero_wherever_it_stands),
        cmocka_unit_test(f32_terms_are_compared_after_rounding),
        cmocka_unit_test(integers_saturate_and_never_wrap),
        cmocka_unit_test(witnesses_merge_and_counts_add_on_a_tie),
        cmocka_unit_test(zeros_and_ones_are_those_of_the_specification)};
    return cmocka_run_group_tests_name("values", tests, NULL, NULL);
}
