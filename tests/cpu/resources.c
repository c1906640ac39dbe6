/* What a CPU context takes from its host: memory and threads. */
#include "cpu/isa.h"
#include "cpu/product/serial.h"
#include "cpu/workspace.h"
#include "data.h"
#include "matrix.h"
#include "testing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The linker sends the library's allocations here. */
static int allocations;
static bool allocations_fail;

int __real_posix_memalign(void **data, size_t alignment, size_t bytes);

int __wrap_posix_memalign(void **data, size_t alignment, size_t bytes)
{
    allocations++;
    return allocations_fail && bytes > 16384 ? ENOMEM
                                             : __real_posix_memalign(data, alignment, bytes);
}

typedef struct operands {
    test_matrix a, b, c;
} operands;

static operands operands_of(tropic_type type, int64_t m, int64_t n, int64_t k, int64_t batch)
{
    test_random random = {1};
    const operands x = {test_matrix_create(type, m, k, batch, LAYOUT_ROWS),
                        test_matrix_create(type, k, n, batch, LAYOUT_ROWS),
                        test_matrix_create(type, m, n, batch, LAYOUT_ROWS)};
    data_fill(&random, TROPIC_MIN_PLUS, DATA_TIES, &x.a.view);
    data_fill(&random, TROPIC_MIN_PLUS, DATA_MIXED, &x.b.view);
    data_fill(&random, TROPIC_MIN_PLUS, DATA_MIXED, &x.c.view);
    return x;
}

static void operands_free(operands *x)
{
    test_matrix_free(&x->a);
    test_matrix_free(&x->b);
    test_matrix_free(&x->c);
}

/* How many allocations one product makes. */
static int allocations_for(tropic_context *context, int64_t m, int64_t n, int64_t k, int64_t batch)
{
    operands x = operands_of(TROPIC_F32, m, n, k, batch);
    allocations = 0;
    assert_ok(tropic_gemm(context, TROPIC_MIN_PLUS, &x.a.view, &x.b.view, TROPIC_OVERWRITE,
                          &x.c.view, NULL));
    const int made = allocations;
    operands_free(&x);
    return made;
}

static void tiny_and_thin_products_allocate_nothing(void **state)
{
    (void)state;
    assert_int_equal(allocations_for(NULL, 1, 1, 1, 1), 0);
    assert_int_equal(allocations_for(NULL, 32, 32, 32, 1), 0);
    assert_int_equal(allocations_for(NULL, 16, 16, 16, 500), 0);
    assert_int_equal(allocations_for(NULL, 700, 1, 700, 1), 0);
    assert_int_equal(allocations_for(NULL, 1, 700, 700, 1), 0);
    assert_int_equal(allocations_for(NULL, 2, 5000, 2, 1), 0);
}

static tropic_kernel_kind kind_for(int64_t m, int64_t n, int64_t k, int64_t batch, int turned,
                                   bool counts)
{
    static char somewhere;
    const int64_t rows[] = {m, k, m}, cols[] = {k, n, n};
    tropic_matrix views[3];
    for (int i = 0; i < 3; i++) {
        views[i] = tropic_view(&somewhere, TROPIC_F32, TROPIC_HOST, rows[i], cols[i]);
        if (turned >> i & 1)
            views[i] = tropic_view_transposed(
                tropic_view(&somewhere, TROPIC_F32, TROPIC_HOST, cols[i], rows[i]));
        views[i] = tropic_view_batched(views[i], batch, rows[i] * cols[i]);
    }
    tropic_product product = {.a = views[0], .b = views[1], .c = views[2], .c_counts = views[2]};
    product.c_counts.type = TROPIC_F64;
    product.c_counts.data = counts ? &somewhere : NULL;
    return tropic_choose_kernel(&product).kind;
}

/* Any kernel gives the right result, so only this shows that a shape reaches its own. */
static void the_shapes_of_tensor_networks_reach_their_kernels(void **state)
{
    (void)state;
    for (int turned = 0; turned < 8; turned++)
        for (int counts = 0; counts < 2; counts++) {
            assert_int_equal(kind_for(1, 1, 2, 1 << 20, turned, counts), TROPIC_LONG_BATCH);
            assert_int_equal(kind_for(1 << 20, 1, 2, 1, turned, counts), TROPIC_LONG_ROWS);
            assert_int_equal(kind_for(2, 65536, 2, 1, turned, counts), TROPIC_LONG_ROWS);
            assert_int_equal(kind_for(2048, 2048, 2048, 1, turned, counts), TROPIC_PACKED);
        }
}

static void a_context_reuses_its_workspace(void **state)
{
    (void)state;
    tropic_context *context;
    assert_ok(tropic_context_create(2, &context));
    assert_int_equal(allocations_for(context, 300, 300, 300, 1), 1);
    assert_int_equal(allocations_for(context, 300, 300, 300, 1), 0);
    assert_int_equal(allocations_for(context, 100, 200, 70, 3), 0);
    tropic_context_destroy(context);
}

static void the_workspace_is_bounded_at_any_size(void **state)
{
    (void)state;
    static char somewhere;
    const int64_t huge = INT64_C(1) << 30;
    for (int isa = 0; isa < TROPIC_ISA_COUNT; isa++)
        for (tropic_type type = 0; tropic_type_name(type); type++) {
            const tropic_matrix view = tropic_view(&somewhere, type, TROPIC_HOST, huge, huge);
            const tropic_product product = {.a = view, .b = view, .c = view, .witness = view};
            const tropic_kernel_choice choice = {
                .kind = TROPIC_PACKED, .isa = isa, .caches = {1 << 20, 4 << 20}};
            assert_in_range(tropic_choice_bytes(&choice, &product), 1, 32 << 20);
        }
}

static void a_failed_allocation_touches_no_output(void **state)
{
    (void)state;
    operands x[] = {operands_of(TROPIC_I32, 4, 4, 4, 1), operands_of(TROPIC_I32, 150, 150, 150, 1)};
    const tropic_matrix a[] = {x[0].a.view, x[1].a.view}, b[] = {x[0].b.view, x[1].b.view};
    const tropic_matrix c[] = {x[0].c.view, x[1].c.view};
    test_matrix want[] = {test_matrix_clone(&x[0].c), test_matrix_clone(&x[1].c)};
    tropic_context *context;
    assert_ok(tropic_context_create(2, &context));
    allocations_fail = true;
    assert_refused(
        tropic_gemm(context, TROPIC_MIN_PLUS, &a[1], &b[1], TROPIC_OVERWRITE, &c[1], NULL),
        TROPIC_OUT_OF_MEMORY, "workspace");
    assert_refused(tropic_gemm_list(context, TROPIC_MIN_PLUS, 2, a, b, TROPIC_OVERWRITE, c, NULL),
                   TROPIC_OUT_OF_MEMORY, "workspace");
    allocations_fail = false;
    for (int i = 0; i < 2; i++)
        assert_true(ref_same("c after the failure", &c[i], &want[i].view));

    assert_ok(tropic_gemm_list(context, TROPIC_MIN_PLUS, 2, a, b, TROPIC_OVERWRITE, c, NULL));
    for (int i = 0; i < 2; i++) {
        ref_gemm(TROPIC_MIN_PLUS, &a[i], &b[i], TROPIC_OVERWRITE, &want[i].view, NULL);
        assert_true(ref_same("c after another try", &c[i], &want[i].view));
        test_matrix_free(&want[i]);
        operands_free(&x[i]);
    }
    tropic_context_destroy(context);
}

static void check_split_terms(int threads, int64_t m, int64_t n, bool counts)
{
    test_random random = {2};
    operands x = operands_of(TROPIC_I32, m, n, 600000 / m / n + 8000, 1);
    data_fill_whole(&random, -1002, -999, &x.c.view);
    test_matrix got[] = {x.c, test_matrix_create(TROPIC_I32, m, n, 1, LAYOUT_COLS),
                         test_matrix_create(TROPIC_F64, m, n, 1, LAYOUT_ROWS)};
    data_fill_whole(&random, -1, x.a.view.cols, &got[1].view);
    data_fill_whole(&random, 1, 5, &got[2].view);
    test_matrix want[] = {test_matrix_clone(&got[0]), test_matrix_clone(&got[1]),
                          test_matrix_clone(&got[2])};
    tropic_gemm_options options = {
        sizeof options,   &want[1].view, 3, 1, NULL, NULL, counts ? &want[2].view : NULL,
        TROPIC_PRUNE_AUTO};
    ref_gemm(TROPIC_MIN_PLUS, &x.a.view, &x.b.view, TROPIC_ACCUMULATE, &want[0].view, &options);
    options.witness = &got[1].view;
    options.c_counts = counts ? &got[2].view : NULL;
    tropic_context *context;
    assert_ok(tropic_context_create(threads, &context));
    assert_ok(tropic_gemm(context, TROPIC_MIN_PLUS, &x.a.view, &x.b.view, TROPIC_ACCUMULATE,
                          &x.c.view, &options));
    /* Even kernels that need no workspace took one, for the threads' copies of C. */
    assert_non_null(context->state);
    tropic_context_destroy(context);
    for (int i = 0; i < 3; i++) {
        assert_true(ref_same("an output", &got[i].view, &want[i].view));
        test_matrix_free(&want[i]);
    }
    test_matrix_free(&got[1]);
    test_matrix_free(&got[2]);
    operands_free(&x);
}

static void threads_split_the_terms_of_a_small_c(void **state)
{
    (void)state;
    for (int threads = 2; threads <= 5; threads += 3) {
        check_split_terms(threads, 1, 1, false);
        check_split_terms(threads, 2, 19, false);
        check_split_terms(threads, 17, 18, false);
        check_split_terms(threads, 7, 5, true);
    }
}

/* CTest runs this under each cap. */
static void the_environment_caps_the_instruction_set(void **state)
{
    (void)state;
    const char *cap = getenv("TROPIC_ISA");
    if (!cap)
        skip();
    for (int isa = 0; cap && isa < TROPIC_ISA_COUNT; isa++)
        if (strcmp(cap, tropic_isa_name(isa)) == 0)
            assert_in_range(tropic_isa_index(), 0, isa);
    assert_string_equal(tropic_isa(), tropic_isa_name(tropic_isa_index()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_and_thin_products_allocate_nothing),
        cmocka_unit_test(the_shapes_of_tensor_networks_reach_their_kernels),
        cmocka_unit_test(a_context_reuses_its_workspace),
        cmocka_unit_test(the_workspace_is_bounded_at_any_size),
        cmocka_unit_test(a_failed_allocation_touches_no_output),
        cmocka_unit_test(threads_split_the_terms_of_a_small_c),
        cmocka_unit_test(the_environment_caps_the_instruction_set)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
