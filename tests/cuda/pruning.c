/* What the device decides about pruning, as the workspace shows it. Each product is both queued and
 * captured, and has at most the workspace that release 1.0 asked for. */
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

static void assert_equal(const tropic_matrix *x, const tropic_matrix *y)
{
    const size_t bytes = (size_t)(x->batch * x->rows * x->cols) * sizeof(float);
    char *copies = malloc(2 * bytes);
    assert_cuda(cudaMemcpy(copies, x->data, bytes, cudaMemcpyDeviceToHost));
    assert_cuda(cudaMemcpy(copies + bytes, y->data, bytes, cudaMemcpyDeviceToHost));
    assert_true(memcmp(copies, copies + bytes, bytes) == 0);
    free(copies);
}

/* A dense product in one piece is at most clearing, a scan, packing and the tiles. */
static void check_graph(cudaGraph_t graph, bool is_one_dense_piece)
{
    size_t count = 0;
    assert_allocates_nothing(graph);
    assert_cuda(cudaGraphGetNodes(graph, NULL, &count));
    assert_int_equal(count <= 4, is_one_dense_piece);
#if CUDART_VERSION >= 13000
    /* Without room for their kinds, CUDA lists only plain edges. */
    cudaGraphNode_t ends[2][64];
    count = 64;
    assert_cuda(cudaGraphGetEdges(graph, ends[0], ends[1], NULL, &count));
#endif
}

/* Also compares the values and witnesses with the dense kernel's. */
static uint32_t verdict_within(size_t bytes, tropic_semiring semiring, tropic_mode mode,
                               int64_t batch)
{
    enum { DENSE, CAPTURED, QUEUED, WAYS };
    const tropic_matrix a = cut(on_device(factors[0], TROPIC_F32, SIDE, DEPTH), batch);
    const tropic_matrix b = on_device(factors[1], TROPIC_F32, DEPTH, SIDE);
    cudaStream_t stream = new_stream();
    tropic_context *context = context_on(stream, 0);
    char *workspace = NULL;
    assert_cuda(cudaMalloc((void **)&workspace, bytes));
    assert_ok(tropic_cuda_set_workspace(context, workspace, bytes));
    tropic_matrix c[WAYS], witnesses[WAYS];
    uint32_t verdicts[WAYS];
    for (int way = 0; way < WAYS; way++) {
        c[way] = cut(on_device(old_c, TROPIC_F32, SIDE, SIDE), batch);
        witnesses[way] = cut(on_device(old_c, TROPIC_I32, SIDE, SIDE), batch);
        assert_cuda(cudaMemset(workspace, 0xff, bytes));
        assert_cuda(cudaDeviceSynchronize());
        tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
        options.witness = &witnesses[way];
        options.prune = way == DENSE ? TROPIC_PRUNE_OFF : TROPIC_PRUNE_AUTO;
        if (way != QUEUED)
            assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        const tropic_status status =
            tropic_gemm(context, semiring, &a, &b, mode, &c[way], &options);
        cudaGraph_t graph = NULL;
        assert_cuda(way == QUEUED ? cudaStreamSynchronize(stream)
                                  : cudaStreamEndCapture(stream, &graph));
        assert_ok(status);
        if (graph) {
            check_graph(graph, way == DENSE && bytes == WORKSPACE_BYTES);
            replay(graph, stream, 1);
        }
        assert_cuda(cudaMemcpy(&verdicts[way], workspace + TROPIC_CUDA_VERDICT_OFFSET,
                               sizeof verdicts[way], cudaMemcpyDeviceToHost));
    }
    for (int way = CAPTURED; way < WAYS; way++) {
        assert_equal(&c[DENSE], &c[way]);
        assert_equal(&witnesses[DENSE], &witnesses[way]);
    }
    assert_int_equal(verdicts[CAPTURED], verdicts[QUEUED]);
    tropic_context_destroy(context);
    assert_cuda(cudaStreamDestroy(stream));
    for (int way = 0; way < WAYS; way++) {
        assert_cuda(cudaFree(c[way].data));
        assert_cuda(cudaFree(witnesses[way].data));
    }
    assert_cuda(cudaFree(a.data));
    assert_cuda(cudaFree(b.data));
    assert_cuda(cudaFree(workspace));
    return verdicts[QUEUED];
}

static uint32_t verdict_on(tropic_semiring semiring, tropic_mode mode)
{
    return verdict_within(WORKSPACE_BYTES, semiring, mode, 1);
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
    assert_int_equal(verdict_within(WORKSPACE_BYTES, TROPIC_MAX_PLUS, TROPIC_OVERWRITE, 12),
                     TROPIC_CUDA_PRUNED);
}

TEST(ties_and_negative_factors_are_declined)
{
    begin(1, 1);
    assert_int_equal(verdict_on(TROPIC_MIN_PLUS, TROPIC_ACCUMULATE), TROPIC_CUDA_DECLINED);
    begin(-1, 1);
    assert_int_equal(verdict_on(TROPIC_MAX_TIMES, TROPIC_OVERWRITE), TROPIC_CUDA_DECLINED);
}

/* The lists take several rounds, and the dense kernel several pieces. The later pieces have both
 * signs, for which the first one's inner loop is wrong. */
TEST(a_small_workspace_gives_the_same_verdicts)
{
    const size_t bytes = (size_t)WORKSPACE_BYTES / 2;
    begin(1, 2);
    assert_int_equal(verdict_within(bytes, TROPIC_MIN_PLUS, TROPIC_OVERWRITE, 1),
                     TROPIC_CUDA_PRUNED);
    begin(1, 1);
    for (int64_t at = FACTOR_AREA / 2; at < FACTOR_AREA; at++)
        factors[0][at] = (float)(at % 3 * 2 - 4);
    assert_int_equal(verdict_within(bytes, TROPIC_MIN_PLUS, TROPIC_OVERWRITE, 1),
                     TROPIC_CUDA_DECLINED);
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

/* Kernels start before the one ahead of them has ended. Here each product needs the last one's
 * result, and the first needs a copy that another stream still holds back. */
TEST(early_starts_keep_the_order_of_streams)
{
    begin(1, 2);
    const tropic_matrix a = on_device(factors[0], TROPIC_F32, SIDE, DEPTH);
    const tropic_matrix b = on_device(factors[1], TROPIC_F32, DEPTH, DEPTH);
    cudaStream_t streams[] = {new_stream(), new_stream()};
    tropic_context *context = context_on(streams[0], 0);
    cudaEvent_t copied = NULL;
    assert_cuda(cudaEventCreate(&copied));
    tropic_matrix x[2][2];
    for (int pruned = 0; pruned < 2; pruned++) {
        for (int i = 0; i < 2; i++)
            x[pruned][i] = on_device(old_c, TROPIC_F32, SIDE, DEPTH);
        assert_cuda(cudaDeviceSynchronize());
        tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
        options.prune = pruned ? TROPIC_PRUNE_AUTO : TROPIC_PRUNE_OFF;
        gate barrier;
        gate_close(&barrier, streams[1]);
        assert_cuda(cudaMemcpyAsync(x[pruned][0].data, a.data, FACTOR_AREA * sizeof(float),
                                    cudaMemcpyDeviceToDevice, streams[1]));
        assert_cuda(cudaEventRecord(copied, streams[1]));
        assert_ok(tropic_gemm(context, TROPIC_MAX_PLUS, &a, &b, TROPIC_OVERWRITE, &x[pruned][1],
                              &options));
        assert_cuda(cudaStreamWaitEvent(streams[0], copied, 0));
        for (int step = 0; step < 6; step++)
            assert_ok(tropic_gemm(context, TROPIC_MIN_PLUS, &x[pruned][step % 2], &b,
                                  TROPIC_OVERWRITE, &x[pruned][1 - step % 2], &options));
        gate_open(&barrier);
        assert_cuda(cudaDeviceSynchronize());
    }
    assert_equal(&x[0][0], &x[1][0]);
    tropic_context_destroy(context);
    assert_cuda(cudaEventDestroy(copied));
    for (int i = 0; i < 2; i++) {
        assert_cuda(cudaStreamDestroy(streams[i]));
        assert_cuda(cudaFree(x[i][0].data));
        assert_cuda(cudaFree(x[i][1].data));
    }
    assert_cuda(cudaFree(a.data));
    assert_cuda(cudaFree(b.data));
}

int run_pruning_verdict_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_data_is_pruned),
        cmocka_unit_test(winners_and_ties_just_outside_each_limit),
        cmocka_unit_test(a_batch_with_one_b_is_pruned_as_one_product),
        cmocka_unit_test(ties_and_negative_factors_are_declined),
        cmocka_unit_test(a_small_workspace_gives_the_same_verdicts),
        cmocka_unit_test(a_run_that_goes_badly_ends_dense),
        cmocka_unit_test(early_starts_keep_the_order_of_streams)};
    factors[0] = malloc((2 * FACTOR_AREA + AREA) * sizeof(float));
    factors[1] = factors[0] + FACTOR_AREA;
    old_c = factors[1] + FACTOR_AREA;
    const int failures = cmocka_run_group_tests_name("pruning", tests, NULL, NULL);
    free(factors[0]);
    return failures;
}
