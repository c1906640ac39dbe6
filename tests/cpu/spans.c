/* Pruning by spans, which the public call chooses only for large products. */
#include "cpu/prune/spans.h"
#include "core/product.h"
#include "cpu/entries.h"
#include "suite.h"

#include <math.h>
#include <stdlib.h>

enum { THREADS = 2 };

/* An unfinished product is finished as the library does it. */
static tropic_block_outcome finish_trial(trial *run, double most_terms)
{
    const recipe *plan = &run->recipe;
    tropic_product product = {.semiring = plan->algebra.semiring,
                              .accumulate = plan->mode == TROPIC_ACCUMULATE,
                              .merge_witness = plan->merge_witness,
                              .witness_offset = (int32_t)plan->witness_offset,
                              .prune = TROPIC_PRUNE_OFF,
                              .a = run->placed[A],
                              .b = run->placed[B],
                              .c = run->placed[C],
                              .witness = run->placed[WITNESS]};
    assert_true(tropic_spans_take(&product));
    char *workspace = malloc(THREADS * tropic_spans_bytes(plan->algebra.type, plan->k));
    const tropic_block_outcome outcome =
        tropic_prune_spans(&product, most_terms, THREADS, workspace);
    free(workspace);
    if (outcome == TROPIC_BLOCK_UNFINISHED) {
        tropic_product_resume(&product);
        assert_ok(tropic_cpu_multiply(fixture.context, 1, &product));
    }
    trial_end(run);
    return outcome;
}

static tropic_block_outcome check_spans(test_random *random, recipe plan, double most_terms)
{
    if (random_choice(random))
        vary_witness(random, &plan);
    plan.layouts[A] = random_choice(random) ? LAYOUT_TIGHT : LAYOUT_ODD_ROWS;
    plan.layouts[B] = random_choice(random) ? LAYOUT_TIGHT : LAYOUT_UPSIDE_DOWN;
    plan.layouts[C] = (test_layout)random_between(random, 0, LAYOUT_SCATTERED);
    trial run;
    trial_begin(&run, &plan);
    return finish_trial(&run, most_terms);
}

static bool adds(ref_algebra algebra)
{
    return tropic_product_of(algebra.semiring) == TROPIC_OP_PLUS;
}

/* Ties put terms exactly on the bounds. */
TEST(spans_keep_every_kind_of_value)
{
    test_random random = {1};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++)
        for (int flavour = 0; flavour < DATA_FLAVOUR_COUNT && adds(ref_algebra_at(i)); flavour++) {
            recipe plan = recipe_of(&random, ref_algebra_at(i), 3, random_between(&random, 64, 140),
                                    random_between(&random, 2, 140));
            plan.a_flavour = plan.b_flavour = (data_flavour)flavour;
            assert_int_equal(check_spans(&random, plan, INFINITY), TROPIC_BLOCK_DONE);
        }
}

TEST(spans_find_a_winner_at_each_k_and_in_wide_rows)
{
    test_random random = {2};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++) {
        if (!adds(ref_algebra_at(i)))
            continue;
        recipe plan = recipe_of(&random, ref_algebra_at(i), 67, 65, 67);
        plan.planted = true;
        assert_int_equal(check_spans(&random, plan, INFINITY), TROPIC_BLOCK_DONE);
        plan = recipe_of(&random, ref_algebra_at(i), 2, 2047 + i % 3, 20);
        assert_int_equal(check_spans(&random, plan, INFINITY), TROPIC_BLOCK_DONE);
    }
}

TEST(spans_that_go_badly_leave_c_ready_for_the_dense_kernel)
{
    test_random random = {3};
    for (int round = 0; round < 8; round++) {
        const ref_algebra algebra = {TROPIC_MAX_PLUS, round % 2 ? TROPIC_F32 : TROPIC_I32};
        const recipe plan = recipe_of(&random, algebra, 40, 70, 30);
        assert_int_equal(check_spans(&random, plan, 1), TROPIC_BLOCK_UNFINISHED);
    }
}

int main(int argc, char **argv)
{
    fixture_open(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_keep_every_kind_of_value),
        cmocka_unit_test(spans_find_a_winner_at_each_k_and_in_wide_rows),
        cmocka_unit_test(spans_that_go_badly_leave_c_ready_for_the_dense_kernel)};
    const int failures = cmocka_run_group_tests_name("spans", tests, NULL, NULL);
    fixture_close();
    return failures != 0;
}
