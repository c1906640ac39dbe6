/* Forced pruning, on data that is made to sit on its thresholds. */
#include "suite.h"

#include <math.h>

/* A level is a value's distance from the best. Levels add up in the plus and times semirings. */
static ref_value at_level(ref_algebra algebra, int64_t level)
{
    const tropic_type type = algebra.type;
    const bool minimises = ref_better(algebra, ref_number(type, 1), ref_number(type, 2));
    const int number = (int)(minimises ? level : 30 - level);
    const bool times = algebra.semiring == TROPIC_MIN_TIMES || algebra.semiring == TROPIC_MAX_TIMES;
    return ref_number(type, times ? ldexp(1, number) : number - 9);
}

enum { LEVELS = 7, POOR = 4 * LEVELS, LADDER_DEPTH = 384 };

/* Every background term has one factor from the LEVELS good levels, so the thresholds fall among
 * those, and one poor factor, so it loses. The term at `planted` takes each pair of good levels in
 * turn, which puts it on, inside and outside any two thresholds. The decoy has one factor that is
 * always kept, and is a level better, equal, or a level worse. */
static void fill_ladder(test_random *random, ref_algebra algebra, int64_t planted, int64_t decoy,
                        const tropic_matrix *a, const tropic_matrix *b)
{
    const bool adds = algebra.semiring != TROPIC_MAX_MIN && algebra.semiring != TROPIC_MIN_MAX;
    for (int side = 0; side < 2; side++) {
        const tropic_matrix lines = side ? tropic_view_transposed(*b) : *a;
        for (int64_t i = 0; i < lines.rows; i++) {
            const int64_t level = LEVELS + i % LEVELS, nudge = i / LEVELS % 3 - 1;
            for (int64_t p = 0; p < lines.cols; p++)
                ref_set(&lines, 0, i, p,
                        at_level(algebra, p % 2 == side
                                              ? LEVELS + random_between(random, 0, LEVELS - 1)
                                              : POOR));
            const bool is_kept = side == decoy % 2;
            ref_set(&lines, 0, i, planted, at_level(algebra, level));
            ref_set(
                &lines, 0, i, decoy,
                at_level(algebra, is_kept ? level - LEVELS : level + nudge + (adds ? LEVELS : 0)));
        }
    }
}

static void check_ladder(test_random *random, ref_algebra algebra, int64_t planted, int64_t decoy)
{
    recipe plan =
        recipe_of(random, algebra, 3 * (int64_t)LEVELS, 3 * (int64_t)LEVELS, LADDER_DEPTH);
    plan.prune = TROPIC_PRUNE_FORCE;
    plan.mode = TROPIC_OVERWRITE;
    plan.witness = planted < decoy || random_choice(random);
    trial run;
    trial_begin(&run, &plan);
    const tropic_matrix *a = &run.matrices[A].view, *b = &run.matrices[B].view;
    fill_ladder(random, algebra, planted, decoy, a, b);
    const tropic_matrix expected[OPERANDS] = {run.expected[C].view, run.expected[WITNESS].view};
    const tropic_gemm_options options = trial_options(&plan, expected);
    ref_gemm(algebra.semiring, a, b, plan.mode, &expected[C], &options);
    for (int i = A; i <= B && fixture.memory == TROPIC_DEVICE; i++)
        assert_ok(tropic_copy(fixture.context, &run.matrices[i].view, &run.placed[i]));
    assert_ok(trial_multiply(&run, fixture.context));
    trial_end(&run);
}

TEST(winners_and_ties_just_outside_each_threshold)
{
    const int64_t last = LADDER_DEPTH - 1;
    const int64_t places[][2] = {{0, last}, {101, last - 1}, {last, 0}, {200, 65}};
    test_random random = {1511};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++)
        for (int p = 0; p < COUNT_OF(places); p++)
            if (ref_algebra_at(i).semiring != TROPIC_OR_AND && is_sampled())
                check_ladder(&random, ref_algebra_at(i), places[p][0], places[p][1]);
}

TEST(pruning_keeps_every_kind_of_value)
{
    test_random random = {1512};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++)
        for (int flavour = 0; flavour < DATA_FLAVOUR_COUNT; flavour++) {
            recipe plan =
                recipe_of(&random, ref_algebra_at(i), random_between(&random, 1, 40),
                          random_between(&random, 1, 40), random_between(&random, 40, 200));
            plan.prune = TROPIC_PRUNE_FORCE;
            plan.a_flavour = plan.b_flavour = (data_flavour)flavour;
            if (random_choice(&random))
                vary_witness(&random, &plan);
            if (random_choice(&random))
                vary_layouts(&random, &plan);
            check_product(&plan);
        }
}

TEST(pruning_in_blocks_slices_and_batches)
{
    static const int64_t shapes[][4] = {{8300, 3, 24, 1}, {2, 8300, 24, 1}, {2, 3, 33000, 1},
                                        {20, 35, 90, 3},  {1, 1, 1, 1},     {150, 200, 600, 1}};
    test_random random = {1513};
    for (int round = 0; round < 4 * COUNT_OF(shapes); round++) {
        const int64_t *size = shapes[round / 4];
        recipe plan = recipe_of(&random, random_algebra(&random), size[0], size[1], size[2]);
        plan.batch = size[3];
        plan.prune = TROPIC_PRUNE_FORCE;
        vary_data(&random, &plan);
        if (round % 2)
            vary_witness(&random, &plan);
        check_product(&plan);
    }
}

TEST(an_unknown_way_to_prune_is_refused)
{
    test_random random = {1514};
    recipe plan = recipe_of(&random, ref_algebra_at(0), 2, 2, 2);
    trial run;
    trial_begin(&run, &plan);
    run.recipe.prune = (tropic_prune)3;
    assert_refused(trial_multiply(&run, fixture.context), TROPIC_INVALID_ARGUMENT, "prune is 3");
    run.recipe.prune = TROPIC_PRUNE_OFF;
    assert_ok(trial_multiply(&run, fixture.context));
    trial_end(&run);
}

int run_pruning_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(winners_and_ties_just_outside_each_threshold),
        cmocka_unit_test(pruning_keeps_every_kind_of_value),
        cmocka_unit_test(pruning_in_blocks_slices_and_batches),
        cmocka_unit_test(an_unknown_way_to_prune_is_refused)};
    return cmocka_run_group_tests_name("pruning", tests, NULL, NULL);
}
