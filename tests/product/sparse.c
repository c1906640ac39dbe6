/* Sparse x dense products. Each is a trial whose factor is compressed, and then scrambled. */
#include "suite.h"

typedef struct sparse_form {
    tropic_side side;
    bool by_columns, scrambled;
    tropic_type index_type;
} sparse_form;

enum { OFFSETS, INDICES, VALUES, ARRAYS };

typedef struct sparse_factor {
    test_matrix arrays[ARRAYS];
    tropic_matrix placed[ARRAYS];
    tropic_sparse_matrix view;
} sparse_factor;

static void set_integer(const test_matrix *array, int64_t at, int64_t value)
{
    ref_set(&array->view, 0, 0, at, (ref_value){.integer = value});
}

/* Scrambled lines are shuffled, and hold stored zeros and repeats, and unused entries lie around
 * them. */
static void compress(test_random *random, ref_algebra algebra, const tropic_matrix *dense,
                     sparse_form form, sparse_factor *factor)
{
    const tropic_matrix lines = form.by_columns ? tropic_view_transposed(*dense) : *dense;
    const int64_t spare = form.scrambled ? 3 : 0, room = 2 * (lines.rows * lines.cols + spare);
    test_matrix *arrays = factor->arrays;
    arrays[OFFSETS] = test_matrix_create(form.index_type, 1, lines.rows + 1, 1, LAYOUT_TIGHT);
    arrays[INDICES] = test_matrix_create(form.index_type, 1, room, 1, LAYOUT_TIGHT);
    arrays[VALUES] = test_matrix_create(algebra.type, 1, room, 1, LAYOUT_TIGHT);
    test_matrix_poison(&arrays[INDICES], (ref_value){.integer = -1});
    int64_t count = spare;
    for (int64_t i = 0; i < lines.rows; i++) {
        const int64_t first = count;
        set_integer(&arrays[OFFSETS], i, first);
        for (int64_t j = 0; j < lines.cols; j++) {
            const ref_value value = ref_get(&lines, 0, i, j);
            const bool extra = form.scrambled && random_between(random, 0, 15) == 0;
            for (int copy = ref_is_zero(algebra, value); copy <= extra; copy++, count++) {
                const int64_t at = form.scrambled ? random_between(random, first, count) : count;
                for (int which = INDICES; which <= VALUES; which++)
                    ref_set(&arrays[which].view, 0, 0, count,
                            ref_get(&arrays[which].view, 0, 0, at));
                set_integer(&arrays[INDICES], at, j);
                ref_set(&arrays[VALUES].view, 0, 0, at,
                        copy && random_choice(random) ? ref_zero(algebra) : value);
            }
        }
    }
    set_integer(&arrays[OFFSETS], lines.rows, count);
    factor->view = (tropic_sparse_matrix){.type = algebra.type,
                                          .index_type = form.index_type,
                                          .memory = fixture.memory,
                                          .by_columns = form.by_columns,
                                          .rows = dense->rows,
                                          .cols = dense->cols,
                                          .count = count + spare};
}

static void place_factor(sparse_factor *factor)
{
    for (int i = 0; i < ARRAYS; i++)
        factor->placed[i] = fixture_place(&factor->arrays[i]);
    factor->view.offsets = factor->placed[OFFSETS].data;
    factor->view.indices = factor->placed[INDICES].data;
    factor->view.values = factor->placed[VALUES].data;
}

static void free_factor(sparse_factor *factor)
{
    for (int i = 0; i < ARRAYS; i++) {
        fixture_release(&factor->arrays[i], &factor->placed[i]);
        test_matrix_free(&factor->arrays[i]);
    }
}

static tropic_status multiply(const trial *run, tropic_side side,
                              const tropic_sparse_matrix *sparse)
{
    const tropic_gemm_options options = trial_options(&run->recipe, run->placed);
    return tropic_spmm(fixture.context, run->recipe.algebra.semiring, side, sparse,
                       &run->placed[side == TROPIC_LEFT ? B : A], run->recipe.mode, &run->placed[C],
                       &options);
}

/* The product is lines x depth by depth x width, or its transpose for the right side. */
static void check_sparse(test_random *random, ref_algebra algebra, int64_t lines, int64_t depth,
                         int64_t width, int64_t batch)
{
    const sparse_form form = {random_choice(random) ? TROPIC_LEFT : TROPIC_RIGHT,
                              random_choice(random), random_choice(random),
                              random_choice(random) ? TROPIC_I32 : TROPIC_I64};
    const bool left = form.side == TROPIC_LEFT;
    recipe plan = recipe_of(random, algebra, left ? lines : width, left ? width : lines, depth);
    plan.batch = batch;
    plan.one_a = left || random_between(random, 0, 7) == 0;
    plan.one_b = !left || random_between(random, 0, 7) == 0;
    vary_data(random, &plan);
    if (random_choice(random))
        *(left ? &plan.a_flavour : &plan.b_flavour) = DATA_SPARSE;
    if (random_choice(random))
        vary_layouts(random, &plan);
    if (random_choice(random))
        vary_witness(random, &plan);
    if (!is_sampled())
        return;
    trial run;
    sparse_factor factor;
    trial_begin(&run, &plan);
    compress(random, algebra, &run.matrices[left ? A : B].view, form, &factor);
    place_factor(&factor);
    assert_ok(multiply(&run, form.side, &factor.view));
    assert_ok(tropic_context_synchronize(fixture.context));
    free_factor(&factor);
    trial_end(&run);
}

TEST(sparse_products_in_every_algebra)
{
    static const int64_t widths[] = {1, 2, 3, 7, 13, 16, 33, 70, 131};
    test_random random = {1501};
    for (int algebra = 0; algebra < REF_ALGEBRA_COUNT; algebra++)
        for (int round = 0; round < 3 * COUNT_OF(widths); round++)
            check_sparse(&random, ref_algebra_at(algebra), random_between(&random, 1, 75),
                         random_between(&random, 1, 50), widths[round % COUNT_OF(widths)], 1);
}

TEST(sparse_products_of_many_shapes)
{
    static const int64_t shapes[][4] = {{0, 5, 3, 1},      {5, 0, 3, 1},     {5, 3, 0, 1},
                                        {1, 1, 1, 1},      {40, 30, 1, 37},  {9, 30, 17, 5},
                                        {900, 70, 1, 1},   {700, 40, 90, 1}, {3, 3000, 40, 1},
                                        {1, 33000, 16, 1}, {2, 9000, 1, 1},  {9, 7, 700, 1}};
    test_random random = {1502};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        for (int round = 0; round < 8; round++)
            check_sparse(&random, random_algebra(&random), shapes[i][0], shapes[i][1], shapes[i][2],
                         shapes[i][3]);
}

/* A 6 x 6 by 6 x `width` product with no zeros, whose expected C is the old one if `refused`. */
static void begin_small(trial *run, sparse_factor *factor, sparse_form form, int64_t width,
                        bool refused)
{
    test_random random = {1503};
    recipe plan = recipe_of(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_F32}, 6, width, 6);
    plan.mode = TROPIC_OVERWRITE;
    trial_begin(run, &plan);
    compress(&random, plan.algebra, &run->matrices[A].view, form, factor);
    if (refused)
        ref_copy(&run->matrices[C].view, &run->expected[C].view);
}

TEST(an_index_out_of_range_is_refused_or_skipped)
{
    const int64_t indices[] = {-1, 6, INT32_MIN, INT32_MAX, INT64_C(1) << 32, INT64_MIN};
    const bool on_host = fixture.memory == TROPIC_HOST;
    for (int i = 0; i < 4 * COUNT_OF(indices); i++) {
        const sparse_form form = {TROPIC_LEFT, i % 2, false, i < 12 ? TROPIC_I32 : TROPIC_I64};
        trial run;
        sparse_factor factor;
        begin_small(&run, &factor, form, i % 4 < 2 ? 1 : 40, on_host);
        set_integer(&factor.arrays[INDICES], 35, indices[i / 4]);
        place_factor(&factor);
        const tropic_status status = multiply(&run, TROPIC_LEFT, &factor.view);
        if (on_host) {
            assert_refused(status, TROPIC_INVALID_ARGUMENT, "sparse->indices[35] is ");
        } else {
            assert_ok(status);
            assert_refused(tropic_context_synchronize(fixture.context), TROPIC_INVALID_ARGUMENT,
                           "out of range");
            ref_set(&run.matrices[A].view, 0, 5, 5, ref_zero(run.recipe.algebra));
            ref_gemm(TROPIC_MIN_PLUS, &run.matrices[A].view, &run.matrices[B].view,
                     TROPIC_OVERWRITE, &run.expected[C].view, NULL);
        }
        assert_ok(tropic_context_synchronize(fixture.context));
        free_factor(&factor);
        trial_end(&run);
    }
}

/* A device skips each line that has a bad end, and leaves the other rows right. */
TEST(an_offset_out_of_range_is_refused_or_skipped)
{
    const int64_t faults[][2] = {{0, -1}, {0, 7}, {3, -5}, {3, 37}, {6, 29}, {6, 37}};
    const bool on_host = fixture.memory == TROPIC_HOST;
    for (int i = 0; i < 2 * COUNT_OF(faults); i++) {
        const sparse_form form = {TROPIC_LEFT, i % 4 == 0, false, i % 2 ? TROPIC_I32 : TROPIC_I64};
        const int64_t at = faults[i / 2][0];
        trial run;
        sparse_factor factor;
        begin_small(&run, &factor, form, i % 3 ? 40 : 1, on_host);
        set_integer(&factor.arrays[OFFSETS], at, faults[i / 2][1]);
        place_factor(&factor);
        const tropic_status status = multiply(&run, TROPIC_LEFT, &factor.view);
        if (on_host) {
            assert_refused(status, TROPIC_INVALID_ARGUMENT, "sparse->offsets[");
        } else {
            assert_ok(status);
            assert_refused(tropic_context_synchronize(fixture.context), TROPIC_INVALID_ARGUMENT,
                           "out of range");
            const tropic_matrix a = run.matrices[A].view;
            const int64_t first = at ? at - 1 : 0;
            const tropic_matrix skipped = tropic_view_block(
                form.by_columns ? tropic_view_transposed(a) : a, first, 0, at == 3 ? 2 : 1, 6);
            ref_fill(&skipped, ref_zero(run.recipe.algebra));
            ref_gemm(TROPIC_MIN_PLUS, &a, &run.matrices[B].view, TROPIC_OVERWRITE,
                     &run.expected[C].view, NULL);
        }
        free_factor(&factor);
        trial_end(&run);
    }
}

TEST(bad_sparse_arguments_are_named)
{
    const tropic_status invalid = TROPIC_INVALID_ARGUMENT;
    trial run;
    sparse_factor factor;
    begin_small(&run, &factor, (sparse_form){TROPIC_LEFT, false, false, TROPIC_I32}, 4, true);
    place_factor(&factor);
    assert_refused(multiply(&run, TROPIC_LEFT, NULL), invalid, "sparse is NULL");
    assert_refused(multiply(&run, (tropic_side)0, &factor.view), invalid, "side is 0");
    assert_refused(multiply(&run, TROPIC_RIGHT, &factor.view), invalid,
                   "sparse is 6 x 6, dense is");
#define assert_refused_with(field, value, text)                           \
    do {                                                                  \
        tropic_sparse_matrix bad = factor.view;                           \
        bad.field = (value);                                              \
        assert_refused(multiply(&run, TROPIC_LEFT, &bad), invalid, text); \
    } while (0)
    assert_refused_with(rows, -1, "sparse->rows is -1");
    assert_refused_with(cols, 5, "sparse is 6 x 5");
    assert_refused_with(count, -1, "sparse->count is -1");
    assert_refused_with(index_type, TROPIC_I16, "sparse->index_type");
    assert_refused_with(type, TROPIC_I32, "sparse has type i32, but c has f32");
    assert_refused_with(offsets, NULL, "sparse->offsets");
    assert_refused_with(indices, NULL, "sparse->indices");
    assert_refused_with(values, run.placed[C].data, "overlaps sparse->values");
    assert_refused_with(memory, (tropic_memory)!fixture.memory, "sparse->offsets");
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.c_counts = &run.placed[C];
    assert_refused(tropic_spmm(fixture.context, TROPIC_MIN_PLUS, TROPIC_LEFT, &factor.view,
                               &run.placed[B], TROPIC_OVERWRITE, &run.placed[C], &options),
                   TROPIC_UNSUPPORTED, "counts");
    free_factor(&factor);
    trial_end(&run);
}

int run_sparse_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparse_products_in_every_algebra),
        cmocka_unit_test(sparse_products_of_many_shapes),
        cmocka_unit_test(an_index_out_of_range_is_refused_or_skipped),
        cmocka_unit_test(an_offset_out_of_range_is_refused_or_skipped),
        cmocka_unit_test(bad_sparse_arguments_are_named)};
    return cmocka_run_group_tests_name("sparse", tests, NULL, NULL);
}
