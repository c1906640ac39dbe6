/* The other ways to ask for a product: lists, pieces, blocks and the BLAS-shaped calls. */
#include "suite.h"

enum { LIST_LENGTH = 24 };

static void check_list(test_random *random, recipe common, bool uniform)
{
    trial runs[LIST_LENGTH];
    tropic_matrix views[OPERANDS][LIST_LENGTH];
    for (int item = 0; item < LIST_LENGTH; item++) {
        recipe plan = common;
        plan.seed = random_bits(random);
        if (!uniform) {
            const int64_t most = item == 5 ? 200 : 30;
            plan.m = random_between(random, 0, most);
            plan.n = random_between(random, 0, most);
            plan.k = random_between(random, 0, most);
            plan.batch = item % 7 == 6 ? 3 : 1;
            vary_data(random, &plan);
            vary_layouts(random, &plan);
        }
        trial_begin(&runs[item], &plan);
        for (int i = 0; i < OPERANDS; i++)
            views[i][item] = runs[item].placed[i];
    }
    tropic_gemm_options options = trial_options(&common, runs[0].placed);
    options.witness = common.witness ? views[WITNESS] : NULL;
    options.a_counts = common.a_counts ? views[A_COUNTS] : NULL;
    options.b_counts = common.b_counts ? views[B_COUNTS] : NULL;
    options.c_counts = common.counts ? views[C_COUNTS] : NULL;
    assert_ok(tropic_gemm_list(fixture.context, common.algebra.semiring, LIST_LENGTH, views[A],
                               views[B], common.mode, views[C], &options));
    for (int item = 0; item < LIST_LENGTH; item++)
        trial_end(&runs[item]);
}

TEST(lists_of_products)
{
    test_random random = {40};
    for (int round = 0; round < 16; round++) {
        recipe common = recipe_of(&random, random_algebra(&random), 19, 21, 200);
        vary_all(&random, &common);
        if (is_sampled())
            check_list(&random, common, round % 4 == 0);
    }
    assert_ok(tropic_gemm_list(fixture.context, TROPIC_MIN_PLUS, 0, NULL, NULL, TROPIC_OVERWRITE,
                               NULL, NULL));
}

static void multiply_piece(const trial *whole, int64_t first, int64_t depth, bool is_first)
{
    trial piece = *whole;
    const int64_t m = whole->recipe.m, n = whole->recipe.n;
    piece.placed[A] = tropic_view_block(piece.placed[A], 0, first, m, depth);
    piece.placed[B] = tropic_view_block(piece.placed[B], first, 0, depth, n);
    piece.recipe.witness_offset = first;
    piece.recipe.merge_witness = !is_first;
    piece.recipe.mode = is_first ? TROPIC_OVERWRITE : TROPIC_ACCUMULATE;
    assert_ok(trial_multiply(&piece, fixture.context));
}

TEST(pieces_of_k_in_any_order)
{
    static const int64_t cuts[] = {0, 1, 1, 18, 50, 83, 90};
    enum { PIECES = COUNT_OF(cuts) - 1 };
    test_random random = {41};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++) {
        recipe plan = recipe_of(&random, ref_algebra_at(i), 37, 70, cuts[PIECES]);
        if (ref_is_bitwise(plan.algebra.type) || !is_sampled())
            continue;
        plan.mode = TROPIC_OVERWRITE;
        plan.a_flavour = plan.b_flavour = i % 3 ? DATA_TIES : DATA_SPARSE;
        plan.witness = true;
        plan.counts = i < 10 && i % 2;
        int order[PIECES] = {0};
        for (int piece = 1; piece < PIECES; piece++) {
            const int64_t place = random_between(&random, 0, piece);
            order[piece] = order[place];
            order[place] = piece;
        }
        trial run;
        trial_begin(&run, &plan);
        for (int step = 0; step < PIECES; step++)
            multiply_piece(&run, cuts[order[step]], cuts[order[step] + 1] - cuts[order[step]],
                           step == 0);
        trial_end(&run);
    }
}

static void update_corner(tropic_matrix whole, bool by_reference)
{
    const int64_t pivots = 31, rest = whole.rows - pivots;
    const tropic_matrix a = tropic_view_block(whole, pivots, 0, rest, pivots);
    const tropic_matrix b = tropic_view_block(whole, 0, pivots, pivots, rest);
    const tropic_matrix c = tropic_view_block(whole, pivots, pivots, rest, rest);
    if (by_reference)
        ref_gemm(TROPIC_MIN_PLUS, &a, &b, TROPIC_ACCUMULATE, &c, NULL);
    else
        assert_ok(
            tropic_gemm(fixture.context, TROPIC_MIN_PLUS, &a, &b, TROPIC_ACCUMULATE, &c, NULL));
}

TEST(disjoint_blocks_of_one_array)
{
    test_random random = {42};
    for (int type = TROPIC_F32; type <= TROPIC_I64; type++) {
        test_matrix matrix = test_matrix_create((tropic_type)type, 150, 150, 1,
                                                type % 2 ? LAYOUT_COLS : LAYOUT_ROWS);
        data_fill(&random, TROPIC_MIN_PLUS, DATA_MIXED, &matrix.view);
        test_matrix expected = test_matrix_clone(&matrix);
        update_corner(expected.view, true);
        const tropic_matrix placed = fixture_place(&matrix);
        update_corner(placed, false);
        fixture_collect(&matrix, &placed);
        assert_true(ref_same("the array", &matrix.block, &expected.block));
        test_matrix_free(&matrix);
        test_matrix_free(&expected);
    }
}

TEST(inputs_are_left_as_they_were)
{
    test_random random = {43};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++) {
        recipe plan = recipe_of(&random, ref_algebra_at(i), 70, 66, 40);
        plan.a_flavour = plan.b_flavour = DATA_SPECIALS;
        trial run;
        trial_begin(&run, &plan);
        test_matrix before[] = {test_matrix_clone(&run.matrices[A]),
                                test_matrix_clone(&run.matrices[B])};
        assert_ok(trial_multiply(&run, fixture.context));
        for (int factor = A; factor <= B; factor++) {
            fixture_collect(&run.matrices[factor], &run.placed[factor]);
            run.placed[factor] = run.matrices[factor].view;
            assert_true(
                ref_same("a factor", &run.matrices[factor].block, &before[factor - A].block));
            test_matrix_free(&before[factor - A]);
        }
        trial_end(&run);
    }
}

TEST(operands_in_different_memories)
{
    if (fixture.memory != TROPIC_DEVICE)
        skip();
    test_random random = {44};
    for (int round = 0; round < 40; round++) {
        recipe plan = recipe_of(&random, random_algebra(&random), 130, 75, 61);
        vary_all(&random, &plan);
        if (!is_sampled())
            continue;
        trial run;
        trial_begin(&run, &plan);
        for (int i = 0; i < OPERANDS; i++)
            if (random_choice(&random)) {
                fixture_release(&run.matrices[i], &run.placed[i]);
                run.placed[i] = run.matrices[i].view;
            }
        assert_ok(trial_multiply(&run, fixture.context));
        trial_end(&run);
    }
}

static int64_t leading_dimension(const tropic_matrix *view)
{
    return view->row_stride > view->col_stride ? view->row_stride : view->col_stride;
}

static tropic_status call_shorthand(const trial *run, tropic_layout layout,
                                    tropic_transpose trans_a, tropic_transpose trans_b)
{
    const recipe *plan = &run->recipe;
    const tropic_semiring semiring = plan->algebra.semiring;
    const tropic_matrix *a = &run->placed[A], *b = &run->placed[B], *c = &run->placed[C];
    const int64_t lda = leading_dimension(a), ldb = leading_dimension(b),
                  ldc = leading_dimension(c);
    if (c->type == TROPIC_F32)
        return tropic_sgemm(fixture.context, semiring, layout, trans_a, trans_b, plan->m, plan->n,
                            plan->k, a->data, lda, b->data, ldb, plan->mode, c->data, ldc);
    if (c->type == TROPIC_F64)
        return tropic_dgemm(fixture.context, semiring, layout, trans_a, trans_b, plan->m, plan->n,
                            plan->k, a->data, lda, b->data, ldb, plan->mode, c->data, ldc);
    return tropic_igemm(fixture.context, semiring, layout, trans_a, trans_b, plan->m, plan->n,
                        plan->k, a->data, lda, b->data, ldb, plan->mode, c->data, ldc);
}

TEST(blas_shaped_shorthands)
{
    static const tropic_type types[] = {TROPIC_F32, TROPIC_F64, TROPIC_I32};
    if (fixture.memory != tropic_context_memory(fixture.context))
        skip();
    test_random random = {45};
    for (int form = 0; form < 8 * COUNT_OF(types); form++) {
        const bool by_rows = form & 1, flip_a = form & 2, flip_b = form & 4;
        const ref_algebra algebra = {(tropic_semiring)random_between(&random, 0, TROPIC_MIN_MAX),
                                     types[form / 8]};
        recipe plan = recipe_of(&random, algebra, 35, 50, 21);
        plan.layouts[A] = by_rows != flip_a ? LAYOUT_ODD_ROWS : LAYOUT_ODD_COLS;
        plan.layouts[B] = by_rows != flip_b ? LAYOUT_ROWS : LAYOUT_COLS;
        plan.layouts[C] = by_rows ? LAYOUT_ALIGNED_ROWS : LAYOUT_ALIGNED_COLS;
        trial run;
        trial_begin(&run, &plan);
        assert_ok(call_shorthand(&run, by_rows ? TROPIC_ROW_MAJOR : TROPIC_COL_MAJOR,
                                 flip_a ? TROPIC_TRANS : TROPIC_NO_TRANS,
                                 flip_b ? TROPIC_TRANS : TROPIC_NO_TRANS));
        trial_end(&run);
    }
}

TEST(names_go_there_and_back)
{
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++) {
        const ref_algebra algebra = ref_algebra_at(i);
        ref_algebra found;
        assert_ok(
            tropic_semiring_from_name(tropic_semiring_name(algebra.semiring), &found.semiring));
        assert_ok(tropic_type_from_name(tropic_type_name(algebra.type), &found.type));
        assert_int_equal(found.semiring, algebra.semiring);
        assert_int_equal(found.type, algebra.type);
    }
    tropic_semiring semiring;
    assert_refused(tropic_semiring_from_name("minplus", &semiring), TROPIC_INVALID_ARGUMENT,
                   "min-plus, max-plus");
}

int run_interface_tests(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lists_of_products),
                                       cmocka_unit_test(pieces_of_k_in_any_order),
                                       cmocka_unit_test(disjoint_blocks_of_one_array),
                                       cmocka_unit_test(inputs_are_left_as_they_were),
                                       cmocka_unit_test(operands_in_different_memories),
                                       cmocka_unit_test(blas_shaped_shorthands),
                                       cmocka_unit_test(names_go_there_and_back)};
    return cmocka_run_group_tests_name("interface", tests, NULL, NULL);
}
