/* Distributed products against the triple loop. */
#include "fake_device.h"
#include "harness.h"
#include "mpi/comm/grid.h"

#include <stdlib.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <fenv.h>
#include <math.h>

static bool coin(test_random *random)
{
    return random_between(random, 0, 1);
}

static int64_t random_size(test_random *random)
{
    return random_between(random, 0, 5) ? random_between(random, 4, 45)
                                        : random_between(random, 0, 3);
}

static int random_divisor(test_random *random, int number)
{
    int divisor = (int)random_between(random, 1, number);
    while (number % divisor != 0)
        divisor--;
    return divisor;
}

static tropic_mpi_gemm_options random_options(test_random *random, int ranks)
{
    tropic_mpi_gemm_options options = TROPIC_MPI_GEMM_OPTIONS_INIT;
    const int method = (int)random_between(random, TROPIC_MPI_AUTO, TROPIC_MPI_LAYERS + 2);
    options.method = method > TROPIC_MPI_LAYERS ? TROPIC_MPI_KEEP_C : (tropic_mpi_method)method;
    if (options.method == TROPIC_MPI_LAYERS) {
        options.depth = random_divisor(random, ranks);
        options.grid_rows = random_divisor(random, ranks / options.depth);
    }
    options.panel_width = random_between(random, 0, 3) ? random_between(random, 1, 9) : 0;
    /* NCCL's buffers all count against the device. */
    options.memory_limit = options.panel_width && coin(random) ? 5000 << world.has_nccl : 0;
    return options;
}

static void create_operands(product_case *product, test_random *random)
{
    tropic_mpi_grid *grid = product->grid;
    const int64_t m = random_size(random), n = random_size(random), k = random_size(random);
    const bool flip_a = product->trans_a == TROPIC_TRANS, flip_b = product->trans_b == TROPIC_TRANS;
    tropic_mpi_layout a = random_layout(random, grid, flip_a ? k : m, flip_a ? m : k);
    tropic_mpi_layout b = random_layout(random, grid, flip_b ? n : k, flip_b ? k : n);
    const tropic_mpi_layout c = random_layout(random, grid, m, n);
    if (random_between(random, 0, 2)) {
        a.row_block = c.row_block;
        a.source_row = c.source_row;
        b.col_block = c.col_block;
        b.source_col = c.source_col;
    }
    const data_flavour flavour =
        coin(random) ? DATA_TIES : (data_flavour)random_between(random, 0, DATA_FLAVOUR_COUNT - 1);
    /* In half of the cases each rank stores its blocks in its own way. */
    const uint64_t seed = random_bits(random);
    test_random own = {seed + (coin(random) ? (uint64_t)world.rank : 0)};
    test_layout storage[4];
    for (int i = 0; i < COUNT_OF(storage); i++)
        storage[i] = (test_layout)random_between(&own, 0, LAYOUT_OUTPUT_COUNT - 1);
    product->a = spread_create(grid, a, product->algebra, flavour, seed + 1, storage[0]);
    product->b = spread_create(grid, b, product->algebra, flavour, seed + 2, storage[1]);
    product->c = spread_create(grid, c, product->algebra, flavour, seed + 3, storage[2]);
    if (random_between(random, 0, 2) && !ref_is_bitwise(product->algebra.type))
        product_add_witness(product, storage[3]);
}

static void check_random_product(tropic_mpi_grid *grid, test_random *random, ref_algebra algebra)
{
    enum { SEVEN_ELEMENTS = 7 };
    product_case product = {.grid = grid, .algebra = algebra};
    product.trans_a = random_between(random, 0, 3) ? TROPIC_NO_TRANS : TROPIC_TRANS;
    product.trans_b = random_between(random, 0, 3) ? TROPIC_NO_TRANS : TROPIC_TRANS;
    product.mode = coin(random) ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE;
    product.options = random_options(random, grid->info.ranks);
    grid->message_bytes = coin(random) ? SEVEN_ELEMENTS * (int)ref_size(algebra.type)
                                       : TROPIC_MPI_DEFAULT_MESSAGE_BYTES;
    create_operands(&product, random);
    assert_ok(product_run(&product, fixture.context));
    product_check(&product);
    spread_check(&product.a, &product.a.whole.view);
    spread_check(&product.b, &product.b.whole.view);
    product_free(&product);
}

static void check_random_products(MPI_Comm comm, uint64_t seed, int grids, bool device_buffers)
{
    enum { CASES_PER_GRID = 11 };
    test_random random = {seed};
    for (int i = 0; i < grids; i++) {
        tropic_mpi_grid *grid = random_grid(&random, comm);
        grid->info.device_buffers |= device_buffers;
        for (int j = 0; j < CASES_PER_GRID; j++)
            check_random_product(grid, &random,
                                 ref_algebra_at((i * CASES_PER_GRID + j) % REF_ALGEBRA_COUNT));
        tropic_mpi_grid_destroy(grid);
    }
}

static void products_of_any_layouts_match_the_triple_loop(void **state)
{
    (void)state;
    check_random_products(MPI_COMM_WORLD, (uint64_t)world.ranks, fixture.reduced ? 3 : 12, false);
}

static void two_sub_communicators_work_at_once(void **state)
{
    (void)state;
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, -world.rank, &half);
    check_random_products(half, 100 + (uint64_t)world.rank % 2, 2, false);
    MPI_Comm_free(&half);
}

#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
#define MPI_MAY_KNOW_CUDA 1
static bool claims_cuda;
int real_query(void) __asm__("__real_MPIX_Query_cuda_support");
int probed_query(void) __asm__("__wrap_MPIX_Query_cuda_support");

int probed_query(void)
{
    return claims_cuda || real_query();
}
#endif

static void device_buffers_wait_to_be_asked_for(void **state)
{
    (void)state;
#ifdef MPI_MAY_KNOW_CUDA
    if (getenv("TROPIC_MPI_DEVICE_BUFFERS") || getenv("TROPIC_MPI_TRANSPORT"))
        skip();
    claims_cuda = true;
    for (int asked = 0; asked < 2; asked++) {
        tropic_mpi_grid *grid = default_grid();
        assert_int_equal(tropic_mpi_grid_describe(grid)->device_buffers, asked);
        tropic_mpi_grid_destroy(grid);
        setenv("TROPIC_MPI_DEVICE_BUFFERS", "1", 1);
    }
    unsetenv("TROPIC_MPI_DEVICE_BUFFERS");
    claims_cuda = false;
#else
    skip();
#endif
}

static void device_buffers_can_go_straight_to_mpi(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    const bool is_real = fixture.is_cuda && tropic_mpi_grid_describe(grid)->device_buffers;
    tropic_mpi_grid_destroy(grid);
    if ((!world.is_fake && !is_real) || world.has_nccl)
        skip();
    fake_device.transparent = true;
    check_random_products(MPI_COMM_WORLD, 200, 3, true);
    fake_device.transparent = false;
}

static void every_term_reaches_the_result_by_every_method(void **state)
{
    (void)state;
    enum { K = 37 };
    tropic_mpi_grid *grid = default_grid();
    for (int method = TROPIC_MPI_KEEP_C; method <= TROPIC_MPI_LAYERS; method++) {
        product_case product;
        product_create_plain(&product, grid, K, 9, K, 4);
        data_plant_winners(&(test_random){5}, TROPIC_MAX_PLUS, 0, &product.a.whole.view,
                           &product.b.whole.view);
        spread_refresh(&product.a);
        spread_refresh(&product.b);
        product.options.method = (tropic_mpi_method)method;
        product.options.depth = method == TROPIC_MPI_LAYERS ? world.ranks : 0;
        product.options.panel_width = 3;
        assert_ok(product_run(&product, fixture.context));
        product_check(&product);
        assert_int_equal(ref_get(&product.witness.whole.view, 0, K - 1, 0).integer, K - 1);
        product_free(&product);
    }
    tropic_mpi_grid_destroy(grid);
}

static void ranks_that_own_nothing_may_pass_no_memory(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    product_case product;
    product_create_plain(&product, grid, 2, 2, 2, 1);
    product_case bare = product;
    bare.options.witness = &bare.witness.matrix;
    spread_matrix *const operands[] = {&bare.a, &bare.b, &bare.c, &bare.witness};
    for (int i = 0; i < COUNT_OF(operands); i++)
        if (operands[i]->matrix.local.rows * operands[i]->matrix.local.cols == 0)
            operands[i]->matrix.local.data = NULL;
    for (int method = TROPIC_MPI_AUTO; method <= TROPIC_MPI_LAYERS; method++) {
        bare.options.method = (tropic_mpi_method)method;
        assert_ok(product_run(&bare, fixture.context));
    }
    product_check(&product);
    product_free(&product);
    tropic_mpi_grid_destroy(grid);
}

/* A long product holds up the queue, and behind it A changes from 9 to 1. */
static void a_product_follows_the_work_already_queued(void **state)
{
    (void)state;
    if (fixture.memory != TROPIC_DEVICE)
        skip();
    tropic_mpi_grid *grid = default_grid();
    tropic_mpi_grid *alone = random_grid(&(test_random){0}, MPI_COMM_SELF);
    product_case product, delay;
    const int64_t side = world.is_fake ? 8 : 1024;
    product_create_plain(&product, grid, 8, 8, 1, 1);
    product_create_plain(&delay, alone, side, side, side, side);
    ref_fill(&product.a.whole.view, (ref_value){.real = 9});
    ref_fill(&delay.a.whole.view, (ref_value){.real = 1});
    spread_refresh(&product.a);
    spread_refresh(&delay.a);
    tropic_mpi_plan *plan = NULL;
    assert_ok(product_plan(&product, fixture.context, &plan));

    for (int i = 0; i < 100; i++)
        assert_ok(tropic_gemm(fixture.context, TROPIC_MAX_PLUS, &delay.a.matrix.local,
                              &delay.b.matrix.local, TROPIC_OVERWRITE, &delay.c.matrix.local,
                              NULL));
    tropic_matrix ones = product.a.matrix.local;
    ones.data = delay.a.matrix.local.data;
    assert_ok(tropic_copy(fixture.context, &ones, &product.a.matrix.local));
    assert_ok(product_run_plan(&product, plan));

    ref_fill(&product.a.whole.view, (ref_value){.real = 1});
    product_check(&product);
    tropic_mpi_plan_destroy(plan);
    product_free(&product);
    product_free(&delay);
    tropic_mpi_grid_destroy(alone);
    tropic_mpi_grid_destroy(grid);
}

static void the_callers_floating_point_mode_does_not_leak_in(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    product_case product;
    product_create_plain(&product, grid, 20, 20, 20, 3);
    ref_set(&product.a.whole.view, 0, 1, 1, (ref_value){.real = INFINITY});
    ref_set(&product.b.whole.view, 0, 1, 1, (ref_value){.real = -INFINITY});
    spread_refresh(&product.a);
    spread_refresh(&product.b);
    product.options.depth = world.ranks;
    fenv_t usual;
    fegetenv(&usual);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    const tropic_status status = product_run(&product, fixture.context);
    const int rounding = fegetround();
    fesetenv(&usual);
    assert_ok(status);
    assert_int_equal(rounding, FE_UPWARD);
    product_check(&product);
    product_free(&product);
    tropic_mpi_grid_destroy(grid);
}

/* Some ranks compute on the fixture's back end, and the rest on the CPU with no context. */
static void ranks_may_use_different_back_ends(void **state)
{
    (void)state;
    if (world.has_nccl)
        skip();
    const test_fixture usual = fixture;
    if (world.rank % 2)
        fixture = (test_fixture){.memory = TROPIC_HOST};
    check_random_products(MPI_COMM_WORLD, 300, 2, false);
    fixture = usual;
}

/* Long enough for several slices between polls, and for messages past the eager limit. */
static void a_large_product_matches_one_process(void **state)
{
    (void)state;
    if ((fixture.reduced && !fixture.is_cuda) || world.ranks > 4)
        skip();
    const int64_t m = 2400, n = 2500, k = 1300;
    tropic_mpi_grid *grid = default_grid();
    grid->message_bytes = 256 << 10;
    product_case product;
    product_create_plain(&product, grid, m, n, k, 640);
    product.options.method = TROPIC_MPI_KEEP_C;
    product.options.panel_width = 640;
    assert_ok(product_run(&product, fixture.context));
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.witness = &product.witness.whole.view;
    assert_ok(tropic_gemm(NULL, TROPIC_MAX_PLUS, &product.a.whole.view, &product.b.whole.view,
                          TROPIC_OVERWRITE, &product.c.whole.view, &options));
    spread_check(&product.c, &product.c.whole.view);
    spread_check(&product.witness, options.witness);
    product_free(&product);
    tropic_mpi_grid_destroy(grid);
}

int run_product_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_of_any_layouts_match_the_triple_loop),
        cmocka_unit_test(two_sub_communicators_work_at_once),
        cmocka_unit_test(device_buffers_wait_to_be_asked_for),
        cmocka_unit_test(device_buffers_can_go_straight_to_mpi),
        cmocka_unit_test(every_term_reaches_the_result_by_every_method),
        cmocka_unit_test(ranks_that_own_nothing_may_pass_no_memory),
        cmocka_unit_test(a_product_follows_the_work_already_queued),
        cmocka_unit_test(the_callers_floating_point_mode_does_not_leak_in),
        cmocka_unit_test(ranks_may_use_different_back_ends),
        cmocka_unit_test(a_large_product_matches_one_process),
    };
    return cmocka_run_group_tests_name("products", tests, NULL, NULL);
}
