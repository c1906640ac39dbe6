/* A refused call names its cause, and touches no output. */
#include "suite.h"

/* A valid product of 4 x 6 by 6 x 5 with every option on, for each check to spoil in one way. */
typedef struct call {
    tropic_semiring semiring;
    tropic_mode mode;
    tropic_matrix views[OPERANDS];
    tropic_gemm_options options;
} call;

static trial valid;
static call spoilt;

static void mend(void)
{
    spoilt.semiring = valid.recipe.algebra.semiring;
    spoilt.mode = valid.recipe.mode;
    for (int i = 0; i < OPERANDS; i++)
        spoilt.views[i] = valid.placed[i];
    spoilt.options = trial_options(&valid.recipe, spoilt.views);
}

static void begin(void)
{
    const recipe plan = {.algebra = {TROPIC_MIN_PLUS, TROPIC_F32},
                         .m = 4,
                         .n = 5,
                         .k = 6,
                         .batch = 1,
                         .witness = true,
                         .counts = true,
                         .a_counts = true,
                         .b_counts = true};
    trial_begin(&valid, &plan);
    for (int i = 0; i < OUTPUTS; i++)
        ref_copy(&valid.matrices[i].view, &valid.expected[i].view);
    mend();
}

/* Makes the spoilt call, and mends it for the next. */
static tropic_status multiply(void)
{
    const tropic_status status =
        tropic_gemm(fixture.context, spoilt.semiring, &spoilt.views[A], &spoilt.views[B],
                    spoilt.mode, &spoilt.views[C], &spoilt.options);
    mend();
    return status;
}

#define assert_invalid(call, text) assert_refused(call, TROPIC_INVALID_ARGUMENT, text)

TEST(refuses_bad_views)
{
    begin();
    tropic_matrix *views = spoilt.views;
    views[A].data = NULL;
    assert_invalid(multiply(), "tropic_gemm: a is 4 x 6, but its data is NULL");
    views[B].rows = 7;
    assert_invalid(multiply(), "b is 7 x 5");
    views[A].rows = -4;
    assert_invalid(multiply(), "a has rows -4");
    views[A] = tropic_view_block(views[A], 1, 0, 4, 6);
    assert_invalid(multiply(), "a block outside its matrix");
    views[B].type = TROPIC_I32;
    assert_invalid(multiply(), "b has type i32, but c has f32");
    views[B].type = (tropic_type)99;
    assert_invalid(multiply(), "b has type 99");
    views[A].memory = (tropic_memory)7;
    assert_invalid(multiply(), "a has memory 7");
    views[A].data = (char *)views[A].data + 1;
    assert_invalid(multiply(), "not aligned for f32");
    views[A].row_stride = INT64_MAX / 2;
    assert_invalid(multiply(), "do not fit 64 bits");
    views[A] = tropic_view_batched(views[A], 2, 0);
    assert_invalid(multiply(), "a has batch 2");
    views[C].batch = views[C].batch_stride = 0;
    assert_invalid(multiply(), "set batch to 1");
    assert_invalid(tropic_gemm(fixture.context, TROPIC_MIN_PLUS, &views[A], NULL, TROPIC_OVERWRITE,
                               &views[C], NULL),
                   "b is NULL");
    views[A].memory = TROPIC_DEVICE;
    assert_invalid(tropic_fill_zero(NULL, TROPIC_MIN_PLUS, &views[A]), "needs a CUDA context");
    trial_end(&valid);
}

TEST(refuses_outputs_that_repeat_or_overlap)
{
    begin();
    tropic_matrix *views = spoilt.views;
    views[C].row_stride = 0;
    assert_invalid(multiply(), "c is an output, but row_stride 0");
    views[C].row_stride = 4;
    assert_invalid(multiply(), "reach an element twice");
    views[A].data = views[C].data;
    assert_invalid(multiply(), "overlaps a");
    views[B].data = (float *)views[C].data + 3;
    assert_invalid(multiply(), "overlaps b");
    views[WITNESS].data = views[C].data;
    assert_invalid(multiply(), "overlaps witness");
    trial_end(&valid);
}

TEST(refuses_bad_choices)
{
    begin();
    spoilt.semiring = (tropic_semiring)42;
    assert_invalid(multiply(), "semiring is 42");
    spoilt.semiring = TROPIC_OR_AND;
    assert_refused(multiply(), TROPIC_UNSUPPORTED, "or-and does not take type f32");
    spoilt.mode = (tropic_mode)2;
    assert_invalid(multiply(), "mode is 2");
    spoilt.semiring = TROPIC_MAX_MIN;
    assert_refused(multiply(), TROPIC_UNSUPPORTED, "not max-min");
    spoilt.semiring = TROPIC_OR_AND;
    spoilt.views[A].type = spoilt.views[B].type = spoilt.views[C].type = TROPIC_U32;
    assert_refused(multiply(), TROPIC_UNSUPPORTED, "u32 has no witness");
    trial_end(&valid);
}

TEST(refuses_bad_options)
{
    begin();
    spoilt.options.size = 0;
    assert_invalid(multiply(), "options->size is 0");
    spoilt.options.witness_offset = INT32_MAX - 5;
    assert_invalid(multiply(), "witness_offset 2147483642 plus k = 6");
    spoilt.options.witness_offset = -1;
    assert_invalid(multiply(), "witness_offset is -1");
    spoilt.options.merge_witness = 1;
    assert_invalid(multiply(), "mode is TROPIC_OVERWRITE");
    spoilt.options.witness = NULL;
    spoilt.options.witness_offset = 3;
    assert_invalid(multiply(), "witness is NULL");
    spoilt.views[WITNESS].type = TROPIC_F32;
    assert_invalid(multiply(), "witness has type f32, but must have i32");
    spoilt.views[WITNESS].cols = 4;
    assert_invalid(multiply(), "witness is 4 x 4");
    spoilt.options.c_counts = NULL;
    assert_invalid(multiply(), "c_counts is NULL");
    spoilt.views[B_COUNTS].rows = 5;
    assert_invalid(multiply(), "b_counts is 5 x 5");
    trial_end(&valid);
}

TEST(options_of_another_version)
{
    begin();
    struct {
        tropic_gemm_options known;
        int64_t later;
    } options = {spoilt.options, 1};
    const tropic_matrix *views = spoilt.views;
    options.known.size = sizeof options;
    assert_refused(tropic_gemm(fixture.context, TROPIC_MIN_PLUS, &views[A], &views[B],
                               TROPIC_OVERWRITE, &views[C], &options.known),
                   TROPIC_UNSUPPORTED, "does not have");
    /* An older caller's struct ends before the counts, so they stay as they were. */
    spoilt.options.size = offsetof(tropic_gemm_options, a_counts);
    tropic_gemm_options witness_only = TROPIC_GEMM_OPTIONS_INIT;
    witness_only.witness = &valid.expected[WITNESS].view;
    ref_gemm(TROPIC_MIN_PLUS, &valid.matrices[A].view, &valid.matrices[B].view, TROPIC_OVERWRITE,
             &valid.expected[C].view, &witness_only);
    assert_ok(multiply());
    trial_end(&valid);
}

TEST(a_list_is_checked_whole_before_any_of_it_runs)
{
    begin();
    const tropic_matrix *views = spoilt.views;
    const tropic_matrix a[] = {views[A], views[B]}, b[] = {views[B], views[B]};
    const tropic_matrix c[] = {views[C], views[C]};
    assert_invalid(
        tropic_gemm_list(fixture.context, TROPIC_MIN_PLUS, 2, a, b, TROPIC_OVERWRITE, c, NULL),
        "item 1 of the list");
    assert_invalid(
        tropic_gemm_list(fixture.context, TROPIC_MIN_PLUS, -1, a, b, TROPIC_OVERWRITE, c, NULL),
        "count is -1");
    trial_end(&valid);
}

static tropic_status shorthand(int layout, int trans_a, int64_t k, int64_t lda, int64_t ldc)
{
    return tropic_sgemm(fixture.context, TROPIC_MIN_PLUS, (tropic_layout)layout,
                        (tropic_transpose)trans_a, TROPIC_NO_TRANS, 4, 5, k, valid.placed[A].data,
                        lda, valid.placed[B].data, 5, TROPIC_OVERWRITE, valid.placed[C].data, ldc);
}

TEST(refuses_bad_shorthands)
{
    begin();
    assert_invalid(shorthand(TROPIC_ROW_MAJOR, TROPIC_NO_TRANS, 6, 5, 5),
                   "tropic_sgemm: lda is 5, but must be at least 6");
    assert_invalid(shorthand(TROPIC_ROW_MAJOR, TROPIC_TRANS, 6, 4, 4), "ldc is 4");
    assert_invalid(shorthand(TROPIC_ROW_MAJOR, TROPIC_NO_TRANS, -6, 6, 5), "k is -6");
    assert_invalid(shorthand(0, TROPIC_NO_TRANS, 6, 6, 5), "layout is 0");
    assert_invalid(shorthand(TROPIC_ROW_MAJOR, 'N', 6, 6, 5), "trans_a is 78");
    trial_end(&valid);
}

TEST(refuses_bad_companions_and_gradients)
{
    begin();
    tropic_context *context = fixture.context;
    tropic_matrix *views = spoilt.views;
    const tropic_matrix a = tropic_view_block(views[A], 0, 0, 4, 5);
    const tropic_matrix square_a = tropic_view_block(views[A], 0, 0, 4, 4);
    const tropic_matrix square_c = tropic_view_block(views[C], 0, 0, 4, 4);
    assert_refused(tropic_fill_identity(context, TROPIC_OR_AND, &views[C]), TROPIC_UNSUPPORTED,
                   "tropic_fill_identity: ");
    assert_invalid(tropic_add(context, TROPIC_MIN_PLUS, &views[A], NULL, &views[C], NULL),
                   "a is 4 x 6, but c is 4 x 5");
    assert_invalid(tropic_add(context, TROPIC_MIN_PLUS, &a, NULL, &views[C], &views[WITNESS]),
                   "a_witness is NULL");
    assert_invalid(tropic_power(context, TROPIC_MIN_PLUS, &a, 2, &views[C]), "must be square");
    assert_invalid(tropic_power(context, TROPIC_MIN_PLUS, &square_a, -1, &square_c),
                   "exponent is -1");
    assert_invalid(tropic_power(context, TROPIC_MIN_PLUS, &square_c, 2, &square_c), "overlaps");
    assert_invalid(tropic_copy(context, &views[WITNESS], &views[C]), "to has type f32");
    assert_invalid(tropic_gemm_backward(context, TROPIC_MIN_PLUS, &views[A], &views[B],
                                        &views[WITNESS], &a, TROPIC_OVERWRITE, &views[C], NULL),
                   "grad_a is 4 x 5, but a is 4 x 6");
    views[A].type = views[B].type = views[C].type = TROPIC_I32;
    assert_refused(tropic_gemm_backward(context, TROPIC_MIN_PLUS, &views[A], &views[B],
                                        &views[WITNESS], &views[C], TROPIC_OVERWRITE, NULL, NULL),
                   TROPIC_UNSUPPORTED, "gradients take f32 or f64");
    trial_end(&valid);
}

TEST(a_failed_allocation_leaves_the_context_usable)
{
    void *data = NULL;
    assert_refused(tropic_allocate(fixture.context, fixture.memory, (size_t)1 << 60, &data),
                   TROPIC_OUT_OF_MEMORY, "tropic_allocate: ");
    assert_null(data);
    tropic_context *context = NULL;
    assert_invalid(tropic_context_create(-1, &context), "threads is -1");
    assert_null(context);

    test_random random = {80};
    const recipe plan = recipe_of(&random, ref_algebra_at(0), 70, 70, 70);
    trial run;
    trial_begin(&run, &plan);
    assert_ok(trial_multiply(&run, fixture.context));
    trial_end(&run);
}

int run_refusal_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_bad_views),
        cmocka_unit_test(refuses_outputs_that_repeat_or_overlap),
        cmocka_unit_test(refuses_bad_choices),
        cmocka_unit_test(refuses_bad_options),
        cmocka_unit_test(options_of_another_version),
        cmocka_unit_test(a_list_is_checked_whole_before_any_of_it_runs),
        cmocka_unit_test(refuses_bad_shorthands),
        cmocka_unit_test(refuses_bad_companions_and_gradients),
        cmocka_unit_test(a_failed_allocation_leaves_the_context_usable)};
    return cmocka_run_group_tests_name("refusals", tests, NULL, NULL);
}
