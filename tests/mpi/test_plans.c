/* Plans, their reports, and the cost model's choices. */
#include "fake_device.h"
#include "harness.h"
#include "mpi/comm/grid.h"
#include "probes.h"

#ifdef TEST_HAS_CUDA
#include <tropic/cuda.h>
#endif

static tropic_mpi_report report_of(const tropic_mpi_plan *plan)
{
    tropic_mpi_report report = TROPIC_MPI_REPORT_INIT;
    assert_ok(tropic_mpi_plan_report(plan, &report));
    return report;
}

static tropic_mpi_report run_planned(product_case *product, tropic_context *context)
{
    tropic_mpi_plan *plan = NULL;
    assert_ok(product_plan(product, context, &plan));
    assert_ok(product_run_plan(product, plan));
    const tropic_mpi_report report = report_of(plan);
    tropic_mpi_plan_destroy(plan);
    product_check(product);
    return report;
}

/* B = A B at each time step, with two buffers that change places. */
static void step_in_time(product_case *product, tropic_context *context)
{
    tropic_mpi_plan *plan = NULL;
    assert_ok(product_plan(product, context, &plan));
    spread_check(&product->c, &product->c.whole.view);
    for (int step = 0; step < 3; step++) {
        probes = (probe_set){0};
        assert_ok(product_run_plan(product, plan));
        assert_int_equal(probes.communicators.calls, 0);
        if (step > 0 || tropic_context_memory(context) == TROPIC_HOST)
            assert_int_equal(probes.allocations.calls, 0);
        if (!world.has_nccl)
            assert_int_equal(report_of(plan).bytes_sent, probes.bytes_sent);
        assert_true(probes.longest_message <= product->grid->message_bytes);
        product_check(product);
        const spread_matrix result = product->c;
        product->c = product->b;
        product->b = result;
    }
    tropic_mpi_plan_destroy(plan);
}

static void plans_run_again_and_again_without_allocating(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    grid->message_bytes = 512;
    for (int method = TROPIC_MPI_KEEP_C; method <= TROPIC_MPI_LAYERS; method++) {
        product_case product;
        const bool packs = method == TROPIC_MPI_KEEP_C; /* so that the CPU needs a workspace */
        product_create_plain(&product, grid, packs ? 150 : 70, packs ? 140 : 50, packs ? 150 : 70,
                             8);
        product.options.method = (tropic_mpi_method)method;
        product.options.panel_width = packs ? 100 : 16;
        step_in_time(&product, fixture.memory == TROPIC_HOST && method % 2 && !world.has_nccl
                                   ? NULL
                                   : fixture.context);
        product_free(&product);
    }
    tropic_mpi_grid_destroy(grid);
}

static void plans_refuse_other_matrices(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    product_case product, other;
    product_create_plain(&product, grid, 12, 12, 12, 2);
    product_create_plain(&other, grid, 12, 12, 12, 3);
    tropic_mpi_plan *plan = NULL, *twin = NULL;
    assert_ok(product_plan(&product, fixture.context, &plan));
    assert_ok(product_plan(&product, fixture.context, &twin));
    assert_all_refuse(product_run_plan(world.rank == 0 ? &other : &product, plan),
                      TROPIC_INVALID_ARGUMENT, "a has row_block 3, but the plan has 2");
    assert_all_refuse(
        tropic_mpi_plan_run(plan, &product.a.matrix, &product.b.matrix, &product.c.matrix, NULL),
        TROPIC_INVALID_ARGUMENT, "witness is NULL");
    if (world.ranks > 1)
        assert_all_refuse(product_run_plan(&product, world.rank == 0 ? twin : plan),
                          TROPIC_INVALID_ARGUMENT, "the number of the plan");
    assert_ok(product_run_plan(&product, plan));
    product_check(&product);
    tropic_mpi_plan_destroy(plan);
    tropic_mpi_plan_destroy(twin);
    product_free(&product);
    product_free(&other);
    tropic_mpi_grid_destroy(grid);
}

static void a_thin_b_leaves_a_where_it_is(void **state)
{
    (void)state;
    if (world.ranks == 1)
        skip();
    tropic_mpi_grid *grid = default_grid();
    product_case product;
    product_create_plain(&product, grid, 600, 2, 600, 16);
    const tropic_mpi_report report = run_planned(&product, fixture.context);
    assert_int_equal(report.method, TROPIC_MPI_KEEP_A);
    const tropic_matrix *a = &product.a.matrix.local;
    assert_true(report.bytes_sent < a->rows * a->cols * (int64_t)sizeof(float) / 8);
    product_free(&product);
    tropic_mpi_grid_destroy(grid);
}

static void the_caller_can_override_each_choice(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    product_case product;
    product_create_plain(&product, grid, 90, 80, 12, 8);
    product.options.depth = world.ranks % 2 ? 1 : 2;
    product.options.grid_rows = world.ranks / product.options.depth;
    product.options.panel_width = 6;
    product.options.memory_limit = 4000;
    const tropic_mpi_report report = run_planned(&product, fixture.context);
    assert_int_equal(report.depth, product.options.depth);
    assert_int_equal(report.grid_rows, product.options.grid_rows);
    assert_int_equal(report.grid_cols, 1);
    assert_int_equal(report.panel_width, 6);
    if (world.ranks > 1) {
        assert_true(report.passes > 1);
        product.options.memory_limit = 10;
        assert_all_refuse(product_run(&product, fixture.context), TROPIC_OUT_OF_MEMORY,
                          "memory_limit of 10 bytes");
        product.options.grid_cols = world.ranks;
        assert_all_refuse(product_run(&product, fixture.context), TROPIC_INVALID_ARGUMENT,
                          "no schedule on");
    }
    product_free(&product);
    tropic_mpi_grid_destroy(grid);
}

static tropic_context *context_with_memory(size_t bytes)
{
    tropic_context *context = NULL;
    if (world.is_fake) {
        fake_device.capacity = bytes;
        return fake_device_create();
    }
#ifdef TEST_HAS_CUDA
    tropic_cuda_options options = TROPIC_CUDA_OPTIONS_INIT;
    options.memory_limit = bytes;
    assert_ok(tropic_cuda_context_create(&options, &context));
#endif
    return context;
}

static void a_share_may_exceed_the_device(void **state)
{
    (void)state;
    if (tropic_context_memory(fixture.context) == fixture.memory)
        skip();
    const fake_device_state usual = fake_device;
    tropic_mpi_grid *grid = default_grid();
    product_case product;
    const int64_t side = world.is_fake ? 200 : 3000;
    product_create_plain(&product, grid, side, side, 20, 16);
    product.mode = TROPIC_ACCUMULATE;
    const int64_t share = side * side * (int64_t)(sizeof(float) + sizeof(int32_t)) / world.ranks;
    tropic_context *small = context_with_memory((size_t)share / 2);
    const tropic_mpi_report report = run_planned(&product, small);
    assert_true(report.passes > 1 || world.ranks == 1);
    tropic_context_destroy(small);
    fake_device.capacity = usual.capacity;
    product_free(&product);
    tropic_mpi_grid_destroy(grid);
}

static tropic_mpi_report estimate(int ranks, int64_t m, int64_t n, int64_t k, int64_t memory_limit)
{
    tropic_mpi_gemm_options options = TROPIC_MPI_GEMM_OPTIONS_INIT;
    options.memory_limit = memory_limit;
    tropic_mpi_report report = TROPIC_MPI_REPORT_INIT;
    assert_ok(tropic_mpi_estimate(ranks, TROPIC_DEVICE, TROPIC_F32, m, n, k, &options, &report));
    assert_int_equal(report.depth * report.grid_rows * report.grid_cols, ranks);
    return report;
}

static void the_model_fits_the_method_to_the_shape(void **state)
{
    (void)state;
    if (world.rank != 0)
        return;
    const int64_t n = 1 << 18;
    const tropic_mpi_report square = estimate(16, n, n, n, 0);
    assert_true(square.method == TROPIC_MPI_KEEP_C && square.grid_rows == 4);
    assert_true(square.workspace_bytes < 3 * n * n / 16 * (int64_t)sizeof(float) / 4);
    assert_true(estimate(16, 16 * n, n / 16, n / 16, 0).grid_rows > 4);
    assert_true(estimate(16, 256, 256, 64 * n, 0).depth > 1);
    assert_int_equal(estimate(16, n, 4, n, 0).method, TROPIC_MPI_KEEP_A);
    assert_int_equal(estimate(16, 4, n, n, 0).method, TROPIC_MPI_KEEP_B);
    const tropic_mpi_report frugal = estimate(4096, n / 2, n / 2, n / 2, 0);
    const tropic_mpi_report lavish = estimate(4096, n / 2, n / 2, n / 2, (int64_t)1 << 36);
    assert_true(lavish.depth > frugal.depth && lavish.predicted_seconds < frugal.predicted_seconds);

    tropic_mpi_report report = TROPIC_MPI_REPORT_INIT;
    assert_refused(tropic_mpi_estimate(0, TROPIC_HOST, TROPIC_F32, 1, 1, 1, NULL, &report),
                   TROPIC_INVALID_ARGUMENT, "ranks is 0");
    assert_refused(tropic_mpi_estimate(2, TROPIC_HOST, TROPIC_F32, 1, -1, 1, NULL, &report),
                   TROPIC_INVALID_ARGUMENT, "negative");
    assert_ok(tropic_mpi_estimate(2, TROPIC_HOST, TROPIC_F32, 0, 0, 0, NULL, &report));
}

/* An absurd rate makes a small product seem long, so that it measures the others. */
static void a_long_product_measures_the_machine_once(void **state)
{
    (void)state;
    if (world.ranks == 1)
        skip();
    tropic_mpi_grid *grid = default_grid();
    product_case product;
    product_create_plain(&product, grid, 40, 40, 40, 4);
    const tropic_mpi_report assumed = run_planned(&product, fixture.context);
    product.options.update_rate = 1;
    const tropic_mpi_report links = run_planned(&product, fixture.context);
    assert_true(links.update_rate == 1 && links.latency != assumed.latency);
    assert_true(links.bandwidth > 0 && links.bandwidth != assumed.bandwidth);
    assert_true(run_planned(&product, fixture.context).bandwidth == links.bandwidth);
    double lowest = links.bandwidth;
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    assert_true(lowest == links.bandwidth);
    if (!world.is_fake) { /* whose kernel is the CPU's, on a product that suits a GPU */
        product.options.update_rate = 0;
        product.options.latency = 100;
        const tropic_mpi_report kernel = run_planned(&product, fixture.context);
        assert_true(kernel.update_rate > 0 && kernel.update_rate != assumed.update_rate);
        assert_true(kernel.bandwidth == links.bandwidth && kernel.latency == 100);
    }
    product_free(&product);
    tropic_mpi_grid_destroy(grid);
}

int run_plan_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_run_again_and_again_without_allocating),
        cmocka_unit_test(plans_refuse_other_matrices),
        cmocka_unit_test(a_thin_b_leaves_a_where_it_is),
        cmocka_unit_test(the_caller_can_override_each_choice),
        cmocka_unit_test(a_share_may_exceed_the_device),
        cmocka_unit_test(a_long_product_measures_the_machine_once),
        cmocka_unit_test(the_model_fits_the_method_to_the_shape),
    };
    return cmocka_run_group_tests_name("plans", tests, NULL, NULL);
}
