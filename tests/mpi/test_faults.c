/* One rank fails alone, and all return its status and message. */
#include "fake_device.h"
#include "harness.h"
#include "probes.h"

#include <stdio.h>

static product_case product;

static bool is_victim(void)
{
    return world.rank == world.ranks - 1;
}

static int create_product(void **state)
{
    (void)state;
    product_create_plain(&product, default_grid(), 24, 24, 24, 2);
    return 0;
}

static int free_product(void **state)
{
    (void)state;
    product_free(&product);
    tropic_mpi_grid_destroy(product.grid);
    return 0;
}

/* The victim passes `spoiled`, and no output may change. */
static void expect_refusal(const product_case *spoiled, tropic_status status, const char *text)
{
    assert_all_refuse(product_run(is_victim() ? spoiled : &product, fixture.context), status, text);
    spread_check(&product.c, &product.c.whole.view);
    spread_check(&product.witness, &product.witness.whole.view);
}

static void a_bad_argument_on_one_rank_fails_all(void **state)
{
    (void)state;
    char culprit[32] = "";
    if (world.ranks > 1)
        snprintf(culprit, sizeof culprit, "(on rank %d)", world.ranks - 1);
    product_case spoiled = product;
    spoiled.a.matrix.local.data = NULL;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, culprit);
    spoiled = product;
    spoiled.b.matrix.local.rows--;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "the share that its layout gives this rank");
    spoiled = product;
    spoiled.algebra.semiring = TROPIC_OR_AND;
    expect_refusal(&spoiled, TROPIC_UNSUPPORTED, "does not take type f32");
    spoiled = product;
    spoiled.a = product.c;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "overlaps a");
    spoiled = product;
    spoiled.options.witness = &product.a.matrix;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "witness has type f32");
    spoiled = product;
    spoiled.options.depth = world.ranks + 1;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "does not divide");
    assert_all_refuse(tropic_mpi_gemm(product.grid, fixture.context, TROPIC_MAX_PLUS,
                                      TROPIC_NO_TRANS, TROPIC_NO_TRANS, &product.a.matrix,
                                      &product.b.matrix, TROPIC_OVERWRITE,
                                      is_victim() ? NULL : &product.c.matrix, NULL),
                      TROPIC_INVALID_ARGUMENT, "c is NULL");
}

static void ranks_that_disagree_get_an_error(void **state)
{
    (void)state;
    if (world.ranks == 1)
        skip();
    product_case spoiled = product;
    spoiled.algebra.semiring = TROPIC_MIN_PLUS;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "semiring: it is 0 on one and 1 on another");
    spoiled = product;
    spoiled.trans_b = TROPIC_TRANS;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "disagree on trans_b");
    spoiled = product;
    spoiled.options.witness = NULL;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "whether there is a witness");
    spoiled = product;
    spoiled.options.bandwidth = 1e6;
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "bandwidth");
    product_create_plain(&spoiled, product.grid, 24, 24, 25, 2);
    expect_refusal(&spoiled, TROPIC_INVALID_ARGUMENT, "disagree on a.cols");
    product_free(&spoiled);

    const tropic_status status =
        is_victim() ? tropic_mpi_gather(product.grid, fixture.context, 0, &product.a.matrix, NULL)
                    : product_run(&product, fixture.context);
    assert_refused(status, TROPIC_INVALID_ARGUMENT, "another rank is in a different call");
}

/* Fails the victim's first operation of a kind, then a later one, until a product outlasts it. */
static void fail_each_in_turn(int64_t *fails_in, tropic_status expected, int64_t stride)
{
    const int holdings = fake_device.holdings;
    int64_t turn = 1;
    for (int fired = 1; fired; turn += stride) {
        *fails_in = is_victim() ? turn : 0;
        const tropic_status status = product_run(&product, fixture.context);
        fired = is_victim() && *fails_in == 0;
        *fails_in = 0;
        MPI_Bcast(&fired, 1, MPI_INT, world.ranks - 1, MPI_COMM_WORLD);
        if (fired)
            assert_all_refuse(status, expected, "tropic_mpi_gemm: ");
        else
            assert_ok(status);
        assert_int_equal(fake_device.holdings, holdings);
    }
    assert_true(turn > 1 + stride);
    product_check(&product);
}

static void fail_each_in_both_kinds_of_schedule(int64_t *fails_in, tropic_status expected,
                                                int64_t stride)
{
    const int64_t pace = fixture.reduced ? 3 * stride : stride;
    product.options.panel_width = 8;
    product.options.method = TROPIC_MPI_KEEP_C;
    fail_each_in_turn(fails_in, expected, pace);
    product.options.method = TROPIC_MPI_LAYERS;
    product.options.depth = world.ranks % 2 ? 1 : 2;
    fail_each_in_turn(fails_in, expected, pace);
}

static void a_failed_allocation_on_one_rank_fails_all(void **state)
{
    (void)state;
    if (world.ranks == 1 || tropic_context_memory(fixture.context) == TROPIC_DEVICE)
        skip();
    fail_each_in_both_kinds_of_schedule(&probes.allocations.fails_in, TROPIC_OUT_OF_MEMORY,
                                        world.ranks - 1);
    tropic_mpi_grid *grid = NULL;
    tropic_mpi_plan *plan = NULL;
    probes.allocations.fails_in = is_victim();
    assert_all_refuse(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid),
                      TROPIC_OUT_OF_MEMORY, "a grid");
    probes.allocations.fails_in = is_victim();
    assert_all_refuse(product_plan(&product, NULL, &plan), TROPIC_OUT_OF_MEMORY, "a plan");
    assert_true(!grid && !plan);
}

static void a_device_that_fails_on_one_rank_fails_all(void **state)
{
    (void)state;
    if (!world.is_fake)
        skip();
    /* A transport that has never worked would be refused instead. */
    assert_ok(tropic_mpi_grid_set_transport(product.grid, fixture.context,
                                            tropic_mpi_grid_describe(product.grid)->transport));
    fail_each_in_both_kinds_of_schedule(&fake_device.fails_in, TROPIC_CUDA_ERROR, world.ranks);
    fake_device.capturing = is_victim();
    const tropic_status status = product_run(&product, fixture.context);
    fake_device.capturing = false;
    assert_all_refuse(status, TROPIC_INVALID_ARGUMENT, "capturing");
}

static void an_mpi_error_on_one_rank_fails_all(void **state)
{
    (void)state;
    if (world.ranks == 1 || world.has_nccl)
        skip();
    fail_each_in_both_kinds_of_schedule(&probes.sends.fails_in, TROPIC_MPI_ERROR, 2);
    product.options.depth = 0;
    fail_each_in_both_kinds_of_schedule(&probes.receives.fails_in, TROPIC_MPI_ERROR, 2);
}

/* With no message posted anywhere, the world is left in a state fit for the other tests. */
static void a_lasting_mpi_error_returns_at_once(void **state)
{
    (void)state;
    if (world.ranks == 1 || world.has_nccl)
        skip();
    product.options.method = TROPIC_MPI_KEEP_C;
    probes.sends = probes.receives = (probe){.fails_in = 1, .repeats = INT64_MAX};
    const tropic_status status = product_run(&product, fixture.context);
    probes = (probe_set){0};
    assert_refused(status, TROPIC_MPI_ERROR, "failed with code");
    assert_refused(product_run(&product, fixture.context), TROPIC_MPI_ERROR, "on this grid before");
}

static void another_family_of_mpi_is_refused(void **state)
{
    (void)state;
#if defined(OPEN_MPI)
    probes = (probe_set){.library_version = "MPICH Version:      5.0.2"};
#elif defined(MPICH)
    probes = (probe_set){.library_version = "Open MPI v4.1.4, package: Debian OpenMPI"};
#else
    skip();
#endif
    tropic_mpi_grid *grid;
    assert_refused(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid),
                   TROPIC_MPI_ERROR, "build both with the same MPI");
    assert_refused(
        tropic_mpi_grid_create_fortran(MPI_Comm_c2f(MPI_COMM_WORLD), 0, 0, TROPIC_ROW_MAJOR, &grid),
        TROPIC_MPI_ERROR, "build both with the same MPI");
    assert_int_equal(probes.communicators.calls, 0);
    probes = (probe_set){0};
}

int run_fault_tests(void)
{
#define FAULT_TEST(name) cmocka_unit_test_setup_teardown(name, create_product, free_product)
    const struct CMUnitTest tests[] = {
        FAULT_TEST(a_bad_argument_on_one_rank_fails_all),
        FAULT_TEST(ranks_that_disagree_get_an_error),
        FAULT_TEST(a_failed_allocation_on_one_rank_fails_all),
        FAULT_TEST(a_device_that_fails_on_one_rank_fails_all),
        FAULT_TEST(an_mpi_error_on_one_rank_fails_all),
        FAULT_TEST(a_lasting_mpi_error_returns_at_once),
        cmocka_unit_test(another_family_of_mpi_is_refused),
    };
    return cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}
