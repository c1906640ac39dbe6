/* Every semiring and type, on every kind of data. */
#include "suite.h"

static recipe recipe_within(test_random *random, ref_algebra algebra, int64_t low, int64_t high)
{
    const int64_t m = random_between(random, low, high), n = random_between(random, low, high);
    return recipe_of(random, algebra, m, n, random_between(random, low, high));
}

static void sweep_flavours(uint64_t seed, int64_t low, int64_t high, int64_t witness_odds)
{
    test_random random = {seed};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++)
        for (int flavour = 0; flavour < DATA_FLAVOUR_COUNT; flavour++) {
            recipe plan = recipe_within(&random, ref_algebra_at(i), low, high);
            plan.a_flavour = plan.b_flavour = (data_flavour)flavour;
            /* Among many extreme terms, one at the type's far end nearly always wins. */
            if (flavour == DATA_EXTREMES || (flavour == DATA_FULL_RANGE && random_choice(&random)))
                plan.k = random_between(&random, 1, 20);
            if (witness_odds && random_between(&random, 1, witness_odds) == 1)
                vary_witness(&random, &plan);
            check_product(&plan);
        }
}

TEST(every_flavour_tiny)
{
    sweep_flavours(1, 1, 12, 2);
}

TEST(every_flavour_small)
{
    sweep_flavours(2, 17, 100, 0);
}

TEST(every_flavour_small_with_witness)
{
    sweep_flavours(3, 17, 100, 1);
}

TEST(every_flavour_medium)
{
    sweep_flavours(4, 200, 330, 3);
}

/* A kernel picked by a scan of the data must not miss a single element that rules it out. */
TEST(one_outlier_in_ordinary_data)
{
    static const data_flavour flavours[] = {DATA_POSITIVE, DATA_NEGATIVE, DATA_HALF_ZEROS,
                                            DATA_MIXED};
    test_random random = {5};
    for (int round = 0; round < 500; round++) {
        const ref_algebra algebra = random_algebra(&random);
        recipe plan = recipe_within(&random, algebra, round % 4 ? 5 : 200, round % 4 ? 90 : 300);
        plan.a_flavour = plan.b_flavour = flavours[random_between(&random, 0, 3)];
        plan.outlier = true;
        for (int i = 0; i < OPERANDS; i++)
            plan.layouts[i] = (test_layout)random_between(&random, 0, LAYOUT_OUTPUT_COUNT - 1);
        if (round % 3 == 0)
            vary_witness(&random, &plan);
        check_product(&plan);
    }
}

TEST(the_winner_at_each_position_of_k)
{
    test_random random = {6};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++)
        for (int64_t first = 0; first < 69; first += 23)
            for (int with_witness = 0; with_witness < 2; with_witness++) {
                recipe plan = recipe_of(&random, ref_algebra_at(i), 70, 67, 69);
                plan.planted = true;
                plan.first_winner = first;
                if (with_witness)
                    vary_witness(&random, &plan);
                check_product(&plan);
            }
}

/* Rows win on both sides of each place where a block of k, or a witness's bits, may end. */
TEST(the_winner_around_each_block_of_k)
{
    static const int64_t edges[] = {128, 256, 384, 512, 768, 1024, 2048, 32768, 65536};
    test_random random = {7};
    for (int edge = 0; edge < COUNT_OF(edges); edge++)
        for (int round = 0; round < (edges[edge] > 2048 ? 3 : 8); round++) {
            const int64_t k = edges[edge] + random_between(&random, 1, 12);
            const bool deep = k > 4096;
            recipe plan =
                recipe_of(&random, random_algebra(&random), deep ? 9 : 45, deep ? 9 : 70, k);
            if (deep)
                plan.algebra = (ref_algebra){TROPIC_MIN_PLUS, round ? TROPIC_I16 : TROPIC_F32};
            plan.planted = true;
            plan.first_winner = edges[edge] - 4;
            if (round % 2 == 0)
                vary_witness(&random, &plan);
            check_product(&plan);
        }
}

TEST(counting)
{
    test_random random = {8};
    for (int round = 0; round < 220; round++) {
        recipe plan = recipe_within(&random, ref_algebra_at(round % 10), 0, round % 7 ? 40 : 170);
        vary_all(&random, &plan);
        if (random_choice(&random))
            plan.a_flavour = plan.b_flavour = DATA_TIES;
        vary_counts(&random, &plan);
        check_product(&plan);
    }
}

TEST(every_layout_of_each_operand)
{
    static const operand varied[] = {A, B, C, WITNESS};
    test_random random = {9};
    for (int i = 0; i < COUNT_OF(varied); i++) {
        const int layouts = (int)varied[i] < OUTPUTS ? LAYOUT_OUTPUT_COUNT : LAYOUT_COUNT;
        for (int layout = 0; layout < layouts; layout++)
            for (int type = TROPIC_F32; type <= TROPIC_U64; type++) {
                const ref_algebra algebra = {type < TROPIC_BOOL ? TROPIC_MIN_PLUS : TROPIC_OR_AND,
                                             (tropic_type)type};
                recipe plan = recipe_within(&random, algebra, 20, 80);
                plan.layouts[varied[i]] = (test_layout)layout;
                if (varied[i] == WITNESS)
                    vary_witness(&random, &plan);
                check_product(&plan);
            }
    }
}

TEST(everything_at_random)
{
    test_random random = {10};
    for (int round = 0; round < 500; round++) {
        recipe plan = recipe_within(&random, random_algebra(&random), 0, round % 3 ? 40 : 160);
        vary_all(&random, &plan);
        check_product(&plan);
    }
}

int run_sweep_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_flavour_tiny),
                                       cmocka_unit_test(every_flavour_small),
                                       cmocka_unit_test(every_flavour_small_with_witness),
                                       cmocka_unit_test(every_flavour_medium),
                                       cmocka_unit_test(one_outlier_in_ordinary_data),
                                       cmocka_unit_test(the_winner_at_each_position_of_k),
                                       cmocka_unit_test(the_winner_around_each_block_of_k),
                                       cmocka_unit_test(counting),
                                       cmocka_unit_test(every_layout_of_each_operand),
                                       cmocka_unit_test(everything_at_random)};
    return cmocka_run_group_tests_name("sweeps", tests, NULL, NULL);
}
