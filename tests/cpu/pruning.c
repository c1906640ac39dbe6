/* What pruning decides. Any decision gives the right result, so only these tests see it. */
#include "core/product.h"
#include "cpu/entries.h"
#include "cpu/prune/prune.h"
#include "cpu/prune/sample.h"
#include "cpu/prune/spans.h"
#include "cpu/sparse/kernels.h"
#include "data.h"
#include "matrix.h"
#include "testing.h"

#include <stdlib.h>

enum { SIDE = 768, DEPTH = 768 };

typedef enum verdict { PRUNED, DECLINED, GAVE_UP } verdict;

static verdict last_verdict;
static test_matrix a, b, results[2], witnesses[2];

static tropic_status run_dense(tropic_context *context, const tropic_product *given)
{
    tropic_product product = *given;
    product.prune = TROPIC_PRUNE_OFF;
    last_verdict = product.merge_witness ? GAVE_UP : DECLINED;
    return tropic_cpu_multiply(context, 1, &product);
}

static tropic_product product_into(tropic_semiring semiring, int result)
{
    return (tropic_product){.semiring = semiring,
                            .a = a.view,
                            .b = b.view,
                            .c = results[result].view,
                            .witness = witnesses[result].view};
}

static verdict verdict_of_team(tropic_semiring semiring, int threads)
{
    const tropic_product pruned = product_into(semiring, 0), dense = product_into(semiring, 1);
    tropic_context context = tropic_cpu_context(threads);
    const size_t bytes = tropic_prune_bytes_for_data(&pruned, threads);
    assert_int_not_equal(bytes, 0);
    char *workspace = malloc(bytes);
    assert_ok(run_dense(&context, &dense));
    last_verdict = PRUNED;
    assert_ok(tropic_prune_multiply(&context, &pruned, workspace, run_dense));
    assert_true(ref_same("c", &pruned.c, &dense.c));
    assert_true(ref_same("witness", &pruned.witness, &dense.witness));
    free(workspace);
    tropic_cpu_backend.destroy(&context);
    return last_verdict;
}

static verdict verdict_on(tropic_semiring semiring)
{
    return verdict_of_team(semiring, 1);
}

/* One in a hundred elements of A stands out, so that any instruction set gains. */
static void fill_factors(test_random *random)
{
    data_fill(random, TROPIC_MAX_TIMES, DATA_POSITIVE, &b.view);
    for (float *x = a.view.data; x < (float *)a.view.data + (ptrdiff_t)SIDE * DEPTH; x++)
        *x = (float)(random_fraction(random) + (random_between(random, 0, 99) == 0 ? 1e4 : 0));
}

static void flatten_row(int64_t row)
{
    const tropic_matrix line = tropic_view_block(a.view, row, 0, 1, DEPTH);
    ref_fill(&line, ref_number(TROPIC_F32, 1));
}

static void the_sample_tells_data_that_prunes(void **state)
{
    (void)state;
    test_random random = {1};
    fill_factors(&random);
    assert_int_equal(verdict_on(TROPIC_MAX_PLUS), PRUNED);
    assert_int_equal(verdict_on(TROPIC_MAX_TIMES), PRUNED);
    ref_set(&b.view, 0, DEPTH - 1, SIDE - 1, ref_number(TROPIC_F32, -5));
    assert_int_equal(verdict_on(TROPIC_MAX_TIMES), DECLINED);
    ref_fill(&a.view, ref_number(TROPIC_F32, 1));
    ref_fill(&b.view, ref_number(TROPIC_F32, 2));
    assert_int_equal(verdict_on(TROPIC_MAX_PLUS), DECLINED);
}

static bool plans_spans(void)
{
    tropic_product product = product_into(TROPIC_MAX_PLUS, 0);
    product.witness.data = NULL;
    char *workspace = malloc(tropic_sample_bytes(TROPIC_F32, DEPTH));
    tropic_prune_plan plan;
    const bool pays = tropic_sample_plan(&product, 1, workspace, &plan);
    free(workspace);
    return pays && plan.span_terms > 0;
}

static void a_few_dominant_k_are_pruned_by_spans(void **state)
{
    (void)state;
    /* With narrow vectors, thresholds cost as little. */
    if (tropic_sparse_kernels_of(TROPIC_F32)->lanes < 8)
        skip();
    test_random random = {3};
    data_fill(&random, TROPIC_MAX_PLUS, DATA_POSITIVE, &a.view);
    data_fill(&random, TROPIC_MAX_PLUS, DATA_POSITIVE, &b.view);
    assert_false(plans_spans());
    for (int64_t i = 0; i < SIDE; i++)
        ref_set(&a.view, 0, i, random_between(&random, 0, DEPTH - 1), ref_number(TROPIC_F32, 1e4));
    assert_true(plans_spans());
    assert_int_equal(verdict_on(TROPIC_MAX_PLUS), PRUNED);
}

/* Five strips of columns, the last with a ragged span. Teams take them in one turn or several. */
static void teams_share_the_strips_of_spans(void **state)
{
    (void)state;
    enum { ROWS = 37, TERMS = 45 };
    const int64_t cols =
        (4 * TROPIC_MOST_SPANS + 1) * (int64_t)tropic_sparse_kernels_of(TROPIC_F32)->panel_cols - 3;
    test_random random = {5};
    test_matrix parts[] = {test_matrix_create(TROPIC_F32, ROWS, TERMS, 1, LAYOUT_TIGHT),
                           test_matrix_create(TROPIC_F32, TERMS, cols, 1, LAYOUT_TIGHT),
                           test_matrix_create(TROPIC_F32, ROWS, cols, 1, LAYOUT_TIGHT),
                           test_matrix_create(TROPIC_F32, ROWS, cols, 1, LAYOUT_TIGHT)};
    tropic_product product = {.semiring = TROPIC_MIN_PLUS, .a = parts[0].view, .b = parts[1].view};
    for (int threads = 1; threads <= 7; threads++) {
        tropic_context context = tropic_cpu_context(threads);
        char *workspace = malloc((size_t)threads * tropic_spans_bytes(TROPIC_F32, TERMS));
        for (int gives_up = 0; gives_up < 2; gives_up++) {
            for (int i = 0; i < 3; i++)
                data_fill(&random, product.semiring, DATA_POSITIVE, &parts[i].view);
            product.c = parts[3].view;
            assert_ok(run_dense(&context, &product));
            tropic_product pruned = product;
            pruned.c = parts[2].view;
            assert_int_equal(
                tropic_prune_spans(&pruned, gives_up ? 0 : TERMS + 1, threads, workspace),
                gives_up ? TROPIC_BLOCK_UNFINISHED : TROPIC_BLOCK_DONE);
            tropic_product_resume(&pruned);
            if (gives_up)
                assert_ok(run_dense(&context, &pruned));
            assert_true(ref_same("c", &pruned.c, &product.c));
        }
        free(workspace);
        tropic_cpu_backend.destroy(&context);
    }
    for (int i = 0; i < 4; i++)
        test_matrix_free(&parts[i]);
}

/* Flat rows that the sample happens to miss. */
static void a_run_that_goes_badly_ends_dense(void **state)
{
    (void)state;
    test_random random = {2};
    /* Narrow vectors could afford a sample that misses nothing, unless threads share the work. */
    const int threads = tropic_sparse_kernels_of(TROPIC_F32)->lanes < 8 ? 4 : 1;
    verdict outcome = DECLINED;
    for (int attempt = 0; attempt < 200 && outcome != GAVE_UP; attempt++) {
        fill_factors(&random);
        const int64_t period = 12;
        for (int64_t row = 0; row < SIDE; row += period)
            flatten_row(row + random_between(&random, 0, period - 1));
        outcome = verdict_of_team(TROPIC_MAX_PLUS, threads);
    }
    assert_int_equal(outcome, GAVE_UP);
}

/* For so many threads the product is too small to sample. Every `full_period`th line is full. */
static void mostly_zero_factor(test_random *random, tropic_semiring semiring, bool is_b,
                               int64_t full_period)
{
    enum { THREADS = 16 };
    const tropic_product product = product_into(semiring, 0);
    data_fill(random, semiring, DATA_POSITIVE, &a.view);
    data_fill(random, semiring, DATA_POSITIVE, &b.view);
    assert_int_equal(tropic_prune_bytes_for_data(&product, THREADS), 0);
    const tropic_matrix lines = is_b ? tropic_view_transposed(b.view) : a.view;
    for (int64_t i = 0; i < SIDE; i++)
        for (int64_t p = 0; p < DEPTH && (i + 1) % full_period; p++)
            if (random_between(random, 0, 99) > 0)
                ref_set(&lines, 0, i, p, ref_zero((ref_algebra){semiring, TROPIC_F32}));
    assert_int_equal(tropic_prune_bytes(&product, THREADS), 0);
    assert_int_equal(verdict_of_team(semiring, THREADS), PRUNED);
}

static void a_factor_that_is_mostly_the_zero_needs_no_sample(void **state)
{
    (void)state;
    test_random random = {4};
    for (int is_b = 0; is_b < 2; is_b++) {
        mostly_zero_factor(&random, TROPIC_MAX_PLUS, is_b, SIDE + 1);
        mostly_zero_factor(&random, TROPIC_MIN_MAX, is_b, SIDE + 1);
        mostly_zero_factor(&random, TROPIC_MAX_TIMES, is_b, SIDE / 2);
        mostly_zero_factor(&random, TROPIC_MIN_PLUS, is_b, SIDE / 2);
    }
}

static size_t bytes_for(tropic_type type, int64_t m, int64_t n, int64_t k, tropic_prune prune)
{
    const tropic_product product = {.prune = prune,
                                    .a = tropic_view(NULL, type, TROPIC_HOST, m, k),
                                    .b = tropic_view(NULL, type, TROPIC_HOST, k, n),
                                    .c = tropic_view(NULL, type, TROPIC_HOST, m, n)};
    return tropic_prune_bytes(&product, 2);
}

static void thin_and_small_products_are_never_sampled(void **state)
{
    (void)state;
    const int64_t huge = INT64_C(1) << 30;
    assert_int_equal(bytes_for(TROPIC_F32, huge, huge, 255, TROPIC_PRUNE_AUTO), 0);
    assert_int_equal(bytes_for(TROPIC_F32, 8, huge, huge, TROPIC_PRUNE_AUTO), 0);
    assert_int_equal(bytes_for(TROPIC_F32, 200, 200, huge, TROPIC_PRUNE_AUTO), 0);
    assert_int_equal(bytes_for(TROPIC_F32, huge, huge, huge, TROPIC_PRUNE_OFF), 0);
    assert_int_equal(bytes_for(TROPIC_BOOL, 4096, 4096, 4096, TROPIC_PRUNE_FORCE), 0);
    assert_in_range(bytes_for(TROPIC_F32, 1, 1, 1, TROPIC_PRUNE_FORCE), 1, 1 << 20);
    assert_in_range(bytes_for(TROPIC_F64, huge, huge, huge, TROPIC_PRUNE_AUTO), 1, 96 << 20);
}

int main(void)
{
    a = test_matrix_create(TROPIC_F32, SIDE, DEPTH, 1, LAYOUT_TIGHT);
    b = test_matrix_create(TROPIC_F32, DEPTH, SIDE, 1, LAYOUT_TIGHT);
    for (int i = 0; i < 2; i++) {
        results[i] = test_matrix_create(TROPIC_F32, SIDE, SIDE, 1, LAYOUT_TIGHT);
        witnesses[i] = test_matrix_create(TROPIC_I32, SIDE, SIDE, 1, LAYOUT_TIGHT);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_tells_data_that_prunes),
        cmocka_unit_test(a_few_dominant_k_are_pruned_by_spans),
        cmocka_unit_test(teams_share_the_strips_of_spans),
        cmocka_unit_test(a_run_that_goes_badly_ends_dense),
        cmocka_unit_test(a_factor_that_is_mostly_the_zero_needs_no_sample),
        cmocka_unit_test(thin_and_small_products_are_never_sampled)};
    return cmocka_run_group_tests_name("pruning", tests, NULL, NULL) != 0;
}
