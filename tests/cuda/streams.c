/* Stream discipline: work is only queued, in order, and can be captured. */
#include "gpu.h"

static cudaGraph_t capture(const trial *run, tropic_context *context, cudaStream_t stream)
{
    cudaGraph_t graph = NULL;
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const tropic_status status = trial_multiply(run, context);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_ok(status);
    return graph;
}

static void check_captures(bool with_workspace)
{
    test_random random = {1};
    cudaStream_t stream = new_stream();
    for (int kernel = 0; kernel < KERNEL_RECIPES; kernel++) {
        const recipe plan = kernel_recipe(&random, kernel);
        tropic_context *context = context_on(stream, 0);
        void *workspace = NULL;
        size_t bytes = 0;
        assert_ok(tropic_cuda_workspace_size(context, plan.algebra.type, plan.m, plan.n, plan.k, 1,
                                             &bytes));
        if (with_workspace)
            assert_cuda(cudaMalloc(&workspace, bytes));
        assert_ok(tropic_cuda_set_workspace(context, workspace, bytes));
        trial run;
        begin_settled(&run, &plan);
        cudaGraph_t graph = capture(&run, context, stream);
        tropic_context_destroy(context);
        if (with_workspace)
            assert_allocates_nothing(graph);
        replay(graph, stream, plan.mode == TROPIC_OVERWRITE ? 2 : 1);
        trial_end(&run);
        assert_cuda(cudaFree(workspace));
    }
    assert_cuda(cudaStreamDestroy(stream));
}

TEST(capture_from_the_first_call)
{
    check_captures(true);
}

TEST(capture_without_a_workspace)
{
    check_captures(false);
}

/* A replay reports what it skips to its own context, and may outlive that. */
TEST(a_sparse_product_is_captured)
{
    static const struct {
        int32_t offsets[3], indices[3];
        float values[3], x[2], y[2];
    } host = {{0, 2, 3}, {1, 7, 0}, {10, 20, 30}, {1, 2}, {0, 0}};
    __typeof__(host) *device;
    assert_cuda(cudaMalloc((void **)&device, sizeof host));
    cudaStream_t stream = new_stream();
    for (int by_columns = 0; by_columns < 2; by_columns++) {
        assert_cuda(
            cudaMemcpyAsync((void *)device, &host, sizeof host, cudaMemcpyHostToDevice, stream));
        tropic_context *context = context_on(stream, 0);
        const tropic_sparse_matrix a = {device->offsets,
                                        device->indices,
                                        device->values,
                                        TROPIC_F32,
                                        TROPIC_I32,
                                        TROPIC_DEVICE,
                                        by_columns,
                                        2,
                                        2,
                                        3};
        const tropic_matrix x = tropic_view(device->x, TROPIC_F32, TROPIC_DEVICE, 2, 1);
        const tropic_matrix y = tropic_view(device->y, TROPIC_F32, TROPIC_DEVICE, 2, 1);
        cudaGraph_t graph = NULL;
        assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        const tropic_status status =
            tropic_spmm(context, TROPIC_MIN_PLUS, TROPIC_LEFT, &a, &x, TROPIC_OVERWRITE, &y, NULL);
        assert_cuda(cudaStreamEndCapture(stream, &graph));
        assert_ok(status);
        assert_allocates_nothing(graph);
        assert_ok(tropic_context_synchronize(context));
        if (by_columns)
            tropic_context_destroy(context);
        replay(graph, stream, 2);
        float result[2];
        assert_cuda(cudaMemcpy(result, device->y, sizeof result, cudaMemcpyDeviceToHost));
        assert_true(result[by_columns] == 12 - by_columns &&
                    result[!by_columns] == 31 + by_columns);
        assert_ok(tropic_context_synchronize(fixture.context));
        if (by_columns)
            break;
        assert_refused(tropic_context_synchronize(context), TROPIC_INVALID_ARGUMENT,
                       "out of range");
        tropic_context_destroy(context);
    }
    assert_cuda(cudaStreamDestroy(stream));
    assert_cuda(cudaFree((void *)device));
}

enum { GRAD_A, GRAD_B, FACTOR_A, FACTOR_B, WINNERS, GRAD_C, PARTS };

/* Replays a captured backward pass of fractions into `parts`. A workspace may be empty. */
static void replay_backward(test_matrix parts[PARTS], void *workspace, size_t bytes)
{
    cudaStream_t stream = new_stream();
    tropic_context *context = context_on(stream, 0);
    tropic_matrix views[PARTS];
    for (int i = 0; i < PARTS; i++)
        views[i] = fixture_place(&parts[i]);
    assert_ok(tropic_context_synchronize(fixture.context));
    assert_ok(tropic_cuda_set_workspace(context, workspace, bytes));
    cudaGraph_t graph = NULL;
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const tropic_status status = tropic_gemm_backward(
        context, TROPIC_MAX_PLUS, &views[FACTOR_A], &views[FACTOR_B], &views[WINNERS],
        &views[GRAD_C], TROPIC_OVERWRITE, &views[GRAD_A], &views[GRAD_B]);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_ok(status);
    if (workspace)
        assert_allocates_nothing(graph);
    replay(graph, stream, 2);
    for (int i = 0; i < PARTS; i++)
        fixture_collect(&parts[i], &views[i]);
    tropic_context_destroy(context);
    assert_cuda(cudaStreamDestroy(stream));
}

/* B's gradient has few lines, which are cut into segments. Without scratch memory they take turns.
 */
TEST(a_captured_backward_pass_has_the_same_bits_with_any_workspace)
{
    enum { M = 9001, N = 20 };
    test_random random = {6};
    for (int64_t k = 5; k <= 200; k *= 40) {
        const int64_t rows[PARTS] = {M, k, M, k, M, M}, cols[PARTS] = {k, N, k, N, N, N};
        test_matrix parts[PARTS];
        for (int i = 0; i < PARTS; i++) {
            parts[i] = test_matrix_create(i == WINNERS ? TROPIC_I32 : TROPIC_F32, rows[i], cols[i],
                                          1, LAYOUT_ROWS);
            data_fill_whole(&random, 0, k - 1, &parts[i].view);
        }
        data_fill(&random, TROPIC_MAX_PLUS, DATA_MIXED, &parts[GRAD_C].view);
        replay_backward(parts, NULL, 0);
        test_matrix first = test_matrix_clone(&parts[GRAD_B]);
        size_t bytes;
        void *workspace;
        assert_ok(tropic_cuda_workspace_size(fixture.context, TROPIC_F32, M, N, k, 1, &bytes));
        assert_cuda(cudaMalloc(&workspace, bytes));
        for (int empty = 0; empty < 2; empty++) {
            data_fill_whole(&random, 0, 9, &parts[GRAD_B].view);
            replay_backward(parts, workspace, empty ? 0 : bytes);
            assert_true(ref_same("grad_b", &parts[GRAD_B].view, &first.view));
        }
        assert_cuda(cudaFree(workspace));
        test_matrix_free(&first);
        for (int i = 0; i < PARTS; i++)
            test_matrix_free(&parts[i]);
    }
}

TEST(a_context_can_be_made_and_ended_during_a_capture)
{
    test_random random = {2};
    const recipe plan = kernel_recipe(&random, 0);
    cudaStream_t stream = new_stream();
    trial run;
    begin_settled(&run, &plan);
    cudaGraph_t graph = NULL;
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    tropic_context *context = context_on(stream, 0);
    const tropic_status status = trial_multiply(&run, context);
    tropic_context_destroy(context);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_ok(status);
    replay(graph, stream, 1);
    trial_end(&run);
    assert_cuda(cudaStreamDestroy(stream));
}

TEST(calls_that_wait_refuse_a_capture_and_leave_it_whole)
{
    cudaStream_t stream = new_stream();
    tropic_context *context = context_on(stream, 0);
    float a = 1, b = 2, c = -1;
    const tropic_matrix x = tropic_view(&a, TROPIC_F32, TROPIC_HOST, 1, 1);
    const tropic_matrix y = tropic_view(&b, TROPIC_F32, TROPIC_HOST, 1, 1);
    const tropic_matrix z = tropic_view(&c, TROPIC_F32, TROPIC_HOST, 1, 1);
    cudaGraph_t graph;
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_refused(tropic_gemm(context, TROPIC_MIN_PLUS, &x, &y, TROPIC_OVERWRITE, &z, NULL),
                   TROPIC_INVALID_ARGUMENT, "capturing");
    assert_refused(tropic_context_synchronize(context), TROPIC_INVALID_ARGUMENT, "capturing");
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphDestroy(graph));
    assert_true(c == -1);
    assert_ok(tropic_gemm(context, TROPIC_MIN_PLUS, &x, &y, TROPIC_OVERWRITE, &z, NULL));
    assert_true(c == 3);
    tropic_context_destroy(context);
    assert_cuda(cudaStreamDestroy(stream));
}

/* A gets its contents only behind the gate, and the context is gone before the gate opens. */
TEST(products_queue_behind_the_callers_work_and_outlive_their_context)
{
    static gate barrier;
    test_random random = {3};
    cudaStream_t stream = new_stream();
    for (int kernel = 0; kernel < KERNEL_RECIPES; kernel++) {
        const recipe plan = kernel_recipe(&random, kernel);
        tropic_context *context = context_on(stream, 0);
        trial run;
        trial_begin(&run, &plan);
        const tropic_matrix late = fixture_place(&run.matrices[A]);
        assert_ok(tropic_fill_zero(fixture.context, plan.algebra.semiring, &run.placed[A]));
        assert_ok(tropic_context_synchronize(fixture.context));
        gate_close(&barrier, stream);
        assert_ok(tropic_copy(context, &late, &run.placed[A]));
        assert_ok(trial_multiply(&run, context));
        tropic_context_destroy(context);
        gate_open(&barrier);
        assert_cuda(cudaStreamSynchronize(stream));
        fixture_release(&run.matrices[A], &late);
        trial_end(&run);
    }
    assert_cuda(cudaStreamDestroy(stream));
}

TEST(a_context_moves_to_another_stream_while_the_first_is_busy)
{
    static gate barrier;
    test_random random = {4};
    cudaStream_t streams[] = {new_stream(), new_stream()};
    tropic_context *context = context_on(streams[0], 0);
    trial runs[KERNEL_RECIPES];
    for (int i = 0; i < KERNEL_RECIPES; i++) {
        const recipe plan = kernel_recipe(&random, i / 2);
        begin_settled(&runs[i], &plan);
    }
    gate_close(&barrier, streams[0]);
    for (int i = 0; i < KERNEL_RECIPES; i++) {
        assert_ok(tropic_cuda_set_stream(context, streams[i % 2]));
        assert_ok(trial_multiply(&runs[i], context));
    }
    gate_open(&barrier);
    tropic_context_destroy(context);
    assert_cuda(cudaDeviceSynchronize());
    for (int i = 0; i < KERNEL_RECIPES; i++)
        trial_end(&runs[i]);
    assert_cuda(cudaStreamDestroy(streams[0]));
    assert_cuda(cudaStreamDestroy(streams[1]));
}

TEST(the_per_thread_default_stream)
{
    test_random random = {5};
    const recipe plan = kernel_recipe(&random, 1);
    tropic_context *context = context_on(cudaStreamPerThread, 0);
    check_product_on(context, &plan);
    tropic_context_destroy(context);
}

int run_stream_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(capture_from_the_first_call),
        cmocka_unit_test(capture_without_a_workspace),
        cmocka_unit_test(a_sparse_product_is_captured),
        cmocka_unit_test(a_captured_backward_pass_has_the_same_bits_with_any_workspace),
        cmocka_unit_test(a_context_can_be_made_and_ended_during_a_capture),
        cmocka_unit_test(calls_that_wait_refuse_a_capture_and_leave_it_whole),
        cmocka_unit_test(products_queue_behind_the_callers_work_and_outlive_their_context),
        cmocka_unit_test(a_context_moves_to_another_stream_while_the_first_is_busy),
        cmocka_unit_test(the_per_thread_default_stream)};
    return cmocka_run_group_tests_name("streams", tests, NULL, NULL);
}
