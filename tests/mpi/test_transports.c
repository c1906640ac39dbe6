/* The choice of a transport, and what is particular to NCCL. With TROPIC_MPI_TRANSPORT=nccl all
 * other tests go through it too. */
#include "fake_collectives.h"
#include "fake_device.h"
#include "harness.h"
#include "mpi/comm/grid.h"
#include "probes.h"

#include <stdlib.h>

static product_case product;

static bool is_victim(void)
{
    return world.rank == world.ranks - 1;
}

static int create_product(void **state)
{
    (void)state;
    product_create_plain(&product, default_grid(), 40, 36, 44, 3);
    return 0;
}

static int free_product(void **state)
{
    (void)state;
    product_free(&product);
    tropic_mpi_grid_destroy(product.grid);
    assert_int_equal(fake_network.cliques, 0);
    return 0;
}

static tropic_status choose(tropic_context *context, int transport)
{
    return tropic_mpi_grid_set_transport(product.grid, context, (tropic_mpi_transport)transport);
}

static void expect_right_product(void)
{
    assert_ok(product_run(&product, fixture.context));
    product_check(&product);
}

static void the_environment_names_a_transport(void **state)
{
    (void)state;
    if (getenv("TROPIC_MPI_TRANSPORT"))
        skip();
    tropic_mpi_grid *grid = NULL;
    setenv("TROPIC_MPI_TRANSPORT", "NCCL", 1);
    assert_all_refuse(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid),
                      TROPIC_INVALID_ARGUMENT, "must be host, mpi or nccl");
    setenv("TROPIC_MPI_TRANSPORT", is_victim() ? "nccl" : "host", 1);
    if (world.ranks > 1)
        assert_all_refuse(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid),
                          TROPIC_INVALID_ARGUMENT, "disagree on TROPIC_MPI_TRANSPORT");
    setenv("TROPIC_MPI_TRANSPORT", "nccl", 1);
    product_case on_cpu = product;
    on_cpu.grid = default_grid();
    unsetenv("TROPIC_MPI_TRANSPORT");
    assert_int_equal(tropic_mpi_grid_describe(on_cpu.grid)->transport, TROPIC_MPI_TRANSPORT_NCCL);
    if (fixture.memory == TROPIC_HOST) {
        assert_all_refuse(product_run(&on_cpu, NULL), TROPIC_UNSUPPORTED, "needs a GPU");
        spread_check(&product.c, &product.c.whole.view);
    }
    tropic_mpi_grid_destroy(on_cpu.grid);
}

static void a_transport_that_cannot_work_is_refused_on_all_ranks(void **state)
{
    (void)state;
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(product.grid);
    const tropic_mpi_transport before = info->transport;
    assert_all_refuse(choose(fixture.context, 3), TROPIC_INVALID_ARGUMENT, "transport is 3");
    assert_all_refuse(choose(NULL, TROPIC_MPI_TRANSPORT_NCCL), TROPIC_UNSUPPORTED, "needs a GPU");
    if (world.is_fake) {
        assert_all_refuse(choose(is_victim() ? NULL : fixture.context, TROPIC_MPI_TRANSPORT_NCCL),
                          TROPIC_UNSUPPORTED, "computes on the CPU");
        fake_network.missing = is_victim();
        assert_all_refuse(choose(fixture.context, TROPIC_MPI_TRANSPORT_NCCL), TROPIC_UNSUPPORTED,
                          "is missing");
        fake_network = (fake_collectives_state){.refuses = is_victim()};
        if (world.ranks > 1)
            assert_all_refuse(choose(fixture.context, TROPIC_MPI_TRANSPORT_NCCL),
                              TROPIC_UNSUPPORTED, "refuses this rank");
        fake_network.refuses = false;
    }
    if (tropic_context_memory(fixture.context) == TROPIC_DEVICE && !tropic_mpi_knows_cuda())
        assert_all_refuse(choose(fixture.context, TROPIC_MPI_TRANSPORT_MPI), TROPIC_UNSUPPORTED,
                          "does not report CUDA support");
    assert_int_equal(info->transport, before);
    expect_right_product();
}

static void a_grid_keeps_its_communicators_on_one_gpu(void **state)
{
    (void)state;
    if (!world.is_fake || world.ranks == 1)
        skip();
    assert_ok(choose(fixture.context, TROPIC_MPI_TRANSPORT_NCCL));
    expect_right_product();
    fake_device.identity = is_victim();
    const tropic_status status = product_run(&product, fixture.context);
    fake_device.identity = 0;
    assert_all_refuse(status, TROPIC_UNSUPPORTED, "another GPU");
}

static int64_t bytes_staged(void)
{
    tropic_mpi_plan *plan = NULL;
    tropic_mpi_report report = TROPIC_MPI_REPORT_INIT;
    assert_ok(product_plan(&product, fixture.context, &plan));
    probes = (probe_set){0};
    fake_device.host_bytes = 0;
    assert_ok(product_run_plan(&product, plan));
    assert_ok(tropic_mpi_plan_report(plan, &report));
    if (world.is_fake)
        assert_int_equal(report.bytes_staged, fake_device.host_bytes);
    tropic_mpi_plan_destroy(plan);
    product_check(&product);
    return report.bytes_staged + probes.bytes_sent;
}

static void nccl_sends_nothing_through_the_host(void **state)
{
    (void)state;
    if (!world.has_nccl || fixture.memory != TROPIC_DEVICE || world.ranks == 1)
        skip();
    const int64_t reductions = fake_network.reductions;
    for (int turn = 0; turn < 8; turn++) {
        product.options.method = (tropic_mpi_method)(TROPIC_MPI_KEEP_C + turn / 2);
        product.options.depth = product.options.method == TROPIC_MPI_LAYERS ? world.ranks : 0;
        product.options.witness = turn % 2 ? &product.witness.matrix : NULL;
        product.options.panel_width = 12;
        assert_int_equal(bytes_staged(), 0);
    }
    assert_true(fake_network.reductions > reductions || !world.is_fake);
    assert_ok(choose(fixture.context, TROPIC_MPI_TRANSPORT_HOST));
    assert_true(bytes_staged() > 0);
}

static void layers_sum_every_type_exactly(void **state)
{
    (void)state;
    if (!world.has_nccl)
        skip();
    const tropic_mpi_layout layout = {11, 11, 2, 3, 0, 0};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++) {
        product_case layers = {.grid = product.grid,
                               .algebra = ref_algebra_at(i),
                               .trans_a = TROPIC_NO_TRANS,
                               .trans_b = TROPIC_NO_TRANS,
                               .mode = i % 2 ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE,
                               .options = {.size = sizeof layers.options, .depth = world.ranks}};
        spread_matrix *const operands[] = {&layers.a, &layers.b, &layers.c};
        for (int o = 0; o < COUNT_OF(operands); o++)
            *operands[o] = spread_create(product.grid, layout, layers.algebra, DATA_MIXED,
                                         (uint64_t)i * 3 + (uint64_t)o, LAYOUT_ROWS);
        assert_ok(product_run(&layers, fixture.context));
        product_check(&layers);
        product_free(&layers);
    }
}

static tropic_status fail_to_multiply(tropic_context *context, int64_t count,
                                      const tropic_product *products)
{
    (void)context, (void)count, (void)products;
    return TROPIC_FAIL(TROPIC_CUDA_ERROR, "the kernel has failed");
}

static void assert_all_fail_with_the_victim(void)
{
    tropic_backend backend = *fixture.context->backend;
    tropic_context failing = *fixture.context;
    backend.multiply = fail_to_multiply;
    failing.backend = &backend;
    product.options.method = TROPIC_MPI_KEEP_C;
    product.options.panel_width = 3;
    assert_all_refuse(product_run(&product, is_victim() ? &failing : fixture.context),
                      TROPIC_CUDA_ERROR, "the kernel has failed");
    expect_right_product();
}

/* The others have queued transfers by then that will never be matched. */
static void a_rank_that_fails_aborts_the_others_transfers(void **state)
{
    (void)state;
    if (!world.has_nccl)
        skip();
    assert_all_fail_with_the_victim();
}

/* Each turn sends a token of one byte. */
static void ranks_that_share_a_device_take_turns(void **state)
{
    (void)state;
    enum { STEPS = 15 };
    if (world.has_nccl || world.ranks == 1 || tropic_context_memory(fixture.context) == TROPIC_HOST)
        skip();
    fake_device.identity = 1;
    product.options.method = TROPIC_MPI_KEEP_C;
    product.options.panel_width = 3;
    const int64_t without = bytes_staged();
    product.grid->least_turn_updates = 0;
    assert_int_equal(bytes_staged() - without, STEPS);
    assert_all_fail_with_the_victim();
    product.options.method = TROPIC_MPI_LAYERS;
    expect_right_product();
    fake_device.identity = 0;
}

static void a_plan_outlives_a_network_failure(void **state)
{
    (void)state;
    if (!world.has_nccl || !world.is_fake || world.ranks == 1)
        skip();
    tropic_mpi_plan *plan = NULL;
    assert_ok(product_plan(&product, fixture.context, &plan));
    fake_network.link_is_down = is_victim();
    const tropic_status status = product_run_plan(&product, plan);
    fake_network.link_is_down = false;
    assert_all_refuse(status, TROPIC_CUDA_ERROR, "the link is down");
    assert_int_equal(fake_network.cliques, 0);
    assert_ok(product_run_plan(&product, plan));
    product_check(&product);
    tropic_mpi_plan_destroy(plan);
}

int run_transport_tests(void)
{
#define TRANSPORT_TEST(name) cmocka_unit_test_setup_teardown(name, create_product, free_product)
    const struct CMUnitTest tests[] = {
        TRANSPORT_TEST(the_environment_names_a_transport),
        TRANSPORT_TEST(a_transport_that_cannot_work_is_refused_on_all_ranks),
        TRANSPORT_TEST(a_grid_keeps_its_communicators_on_one_gpu),
        TRANSPORT_TEST(nccl_sends_nothing_through_the_host),
        TRANSPORT_TEST(layers_sum_every_type_exactly),
        TRANSPORT_TEST(a_rank_that_fails_aborts_the_others_transfers),
        TRANSPORT_TEST(ranks_that_share_a_device_take_turns),
        TRANSPORT_TEST(a_plan_outlives_a_network_failure),
    };
    return cmocka_run_group_tests_name("transports", tests, NULL, NULL);
}
