/* What the device decides about pruning, as the workspace shows it. Each product is captured, and
 * has only the workspace that release 1.0 asked for. */
#include "gpu.h"

#include "core/product.h"
#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 3072, DEPTH = 2560, AREA = SIDE * SIDE, FACTOR_AREA = SIDE * DEPTH };
/* Both factors, packed, and their alignment. */
enum { WORKSPACE_BYTES = 2 * FACTOR_AREA * (int)sizeof(float) + 512 };

static float *factors[2], *old_c;

static tropic_matrix on_device(const void *data, tropic_type type, int64_t rows, int64_t cols)
{
    void *copy = NULL;
    const size_t bytes = (size_t)(rows * cols) * sizeof(float);
    assert_cuda(cudaMalloc(&copy, bytes));
    assert_cuda(cudaMemcpy(copy, data, bytes, cudaMemcpyHostToDevice));
    return tropic_view(copy, type, TROPIC_DEVICE, rows, cols);
}

static tropic_matrix cut(tropic_matrix view, int64_t batch)
{
    view.rows /= batch;
    return tropic_view_batched(view, batch, view.rows * view.cols);
}

static void assert_equal_and_free(const tropic_matrix *x, const tropic_matrix *y)
{
    const size_t bytes = AREA * sizeof(float);
    char *copies = malloc(2 * bytes);
    assert_cuda(cudaMemcpy(copies, x->data, bytes, cudaMemcpyDeviceToHost));
    assert_cuda(cudaMemcpy(copies + bytes, y->data, bytes, cudaMemcpyDeviceToHost));
    assert_true(memcmp(copies, copies + bytes, bytes) == 0);
    free(copies);
    assert_cuda(cudaFree(x->data));
    assert_cuda(cudaFree(y->data));
}

/* Also compares the values and witnesses with the dense kernel's. */
static uint32_t verdict_on_batch(tropic_semiring semiring, tropic_mode mode, int64_t batch)
{
    const tropic_matrix a = cut(on_device(factors[0], TROPIC_F32, SIDE, DEPTH), batch);
    const tropic_matrix b = on_device(factors[1], TROPIC_F32, DEPTH, SIDE);
    cudaStream_t stream = new_stream();
    tropic_context *context = context_on(stream, 0);
    void *workspace = NULL;
    assert_cuda(cudaMalloc(&workspace, WORKSPACE_BYTES));
    assert_ok(tropic_cuda_set_workspace(context, workspace, WORKSPACE_BYTES));
    tropic_matrix c[2], witnesses[2];
    for (int pruned = 0; pruned < 2; pruned++) {
        c[pruned] = cut(on_device(old_c, TROPIC_F32, SIDE, SIDE), batch);
        witnesses[pruned] = cut(on_device(old_c, TROPIC_I32, SIDE, SIDE), batch);
        assert_cuda(cudaDeviceSynchronize());
        tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
        options.witness = &witnesses[pruned];
        options.prune = pruned ? TROPIC_PRUNE_AUTO : TROPIC_PRUNE_OFF;
        cudaGraph_t graph = NULL;
        size_t nodes = 0;
        assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        const tropic_status status =
            tropic_gemm(context, semiring, &a, &b, mode, &c[pruned], &options);
        assert_cuda(cudaStreamEndCapture(stream, &graph));
        assert_ok(status);
        assert_allocates_nothing(graph);
        /* The dense product is in one piece: at most clearing, a scan, packing and the tiles. */
        assert_cuda(cudaGraphGetNodes(graph, NULL, &nodes));
        assert_true(pruned ? nodes > 4 : nodes <= 4);
        replay(graph, stream, 1);
    }
    uint32_t verdict;
    assert_cuda(cudaMemcpy(&verdict, (char *)workspace + TROPIC_CUDA_VERDICT_OFFSET, sizeof verdict,
                           cudaMemcpyDeviceToHost));
    assert_equal_and_free(&c[0], &c[1]);
    assert_equal_and_free(&witnesses[0], &witnesses[1]);
    tropic_context_destroy(context);
    assert_cuda(cudaStreamDestroy(stream));
    assert_cuda(cudaFree(a.data));
    assert_cuda(cudaFree(b.data));
    assert_cuda(cudaFree(workspace));
    return verdict;
}

static uint32_t verdict_on(tropic_semiring semiring, tropic_mode mode)
{
    return verdict_on_batch(semiring, mode, 1);
}

static void fill_evenly(float *data, int64_t count, double low, double high)
{
    static test_random random = {1};
    for (int64_t i = 0; i < count; i++)
        data[i] = (float)(low + (high - low) * random_fraction(&random));
}

static void begin(double low, double high)
{
    if (tropic_product_prune(&(tropic_product){.a.cols = 1}) != TROPIC_PRUNE_AUTO)
        skip();
    fill_evenly(factors[0], FACTOR_AREA, low, high);
    fill_evenly(factors[1], FACTOR_AREA, low, high);
    fill_evenly(old_c, AREA, 2.01, 2.05);
}

TEST(random_data_is_pruned)
{
    begin(1, 2);
    assert_int_equal(verdict_on(TROPIC_MIN_PLUS, TROPIC_ACCUMULATE), TROPIC_CUDA_PRUNED);
    assert_int_equal(verdict_on(TROPIC_MAX_TIMES, TROPIC_OVERWRITE), TROPIC_CUDA_PRUNED);
    assert_int_equal(verdict_on(TROPIC_MAX_MIN, TROPIC_OVERWRITE), TROPIC_CUDA_PRUNED);
}

/* In each chosen pair of a row and a column all terms are 3, but for a winner and its tie. From
 * pair to pair these step past the row's limit, and then past the reach of the first repair. */
TEST(winners_and_ties_just_outside_each_limit)
{
    begin(1, 2);
    for (ptrdiff_t step = 0; step < 256; step++) {
        float *row = factors[0] + (11 * step + 3) * DEPTH, *col = factors[1] + 12 * step;
        for (ptrdiff_t k = 0; k < DEPTH; k++)
            col[k * SIDE] = 3 - row[k];
        const ptrdiff_t places[] = {step, DEPTH - 1 - step};
        const ptrdiff_t even = places[step % 2], uneven = places[1 - step % 2];
        row[even] = col[even * SIDE] = 1 + (float)step / 2048;
        row[uneven] = 1 + (float)step / 1024;
        col[uneven * SIDE] = 1;
    }
    assert_int_equal(verdict_on(TROPIC_MIN_PLUS, TROPIC_OVERWRITE), TROPIC_CUDA_PRUNED);
}

TEST(a_batch_with_one_b_is_pruned_as_one_product)
{
    begin(-1, 1);
    assert_int_equal(verdict_on_batch(TROPIC_MAX_PLUS, TROPIC_OVERWRITE, 12), TROPIC_CUDA_PRUNED);
}

TEST(ties_and_negative_factors_are_declined)
{
    begin(1, 1);
    assert_int_equal(verdict_on(TROPIC_MIN_PLUS, TROPIC_ACCUMULATE), TROPIC_CUDA_DECLINED);
    begin(-1, 1);
    assert_int_equal(verdict_on(TROPIC_MAX_TIMES, TROPIC_OVERWRITE), TROPIC_CUDA_DECLINED);
}

/* Rows of negative factors, which the sample misses: it takes rows 2895 and 3050. Other rows have
 * been written by the time that these give the product up. */
TEST(a_run_that_goes_badly_ends_dense)
{
    begin(1, 2);
    fill_evenly(old_c, AREA, 3.8, 4);
    fill_evenly(factors[0] + 2900 * (ptrdiff_t)DEPTH, 140 * (int64_t)DEPTH, -2, 2);
    assert_int_equal(verdict_on(TROPIC_MAX_TIMES, TROPIC_ACCUMULATE), TROPIC_CUDA_GAVE_UP);
}

int run_pruning_verdict_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_data_is_pruned),
        cmocka_unit_test(winners_and_ties_just_outside_each_limit),
        cmocka_unit_test(a_batch_with_one_b_is_pruned_as_one_product),
        cmocka_unit_test(ties_and_negative_factors_are_declined),
        cmocka_unit_test(a_run_that_goes_badly_ends_dense)};
    factors[0] = malloc((2 * FACTOR_AREA + AREA) * sizeof(float));
    factors[1] = factors[0] + FACTOR_AREA;
    old_c = factors[1] + FACTOR_AREA;
    const int failures = cmocka_run_group_tests_name("pruning", tests, NULL, NULL);
    free(factors[0]);
    return failures;
}
