/* Grids and broadcasts on pretended nodes. */
#include "harness.h"
#include "mpi/comm/grid.h"
#include "probes.h"

static tropic_mpi_grid *grid_on(const int node_of[PROBED_RANKS], int rows, tropic_layout order)
{
    tropic_mpi_grid *grid = NULL;
    if (world.ranks > PROBED_RANKS)
        skip();
    probes.node_of = node_of;
    assert_ok(tropic_mpi_grid_create(MPI_COMM_WORLD, rows, 0, order, &grid));
    probes.node_of = NULL;
    return grid;
}

enum { SIDE = 48 };

/* Multiplies by plain SUMMA, and counts what leaves the nodes, in whole matrices. */
static int64_t matrices_across_nodes(tropic_mpi_grid *grid)
{
    product_case product;
    product_create_plain(&product, grid, SIDE, SIDE, SIDE, 3);
    product.options.method = TROPIC_MPI_KEEP_C;
    product.options.panel_width = 3;
    probes = (probe_set){0};
    assert_ok(product_run(&product, fixture.context));
    int64_t bytes = 0;
    for (int rank = 0; rank < world.ranks; rank++)
        bytes += grid->node_of[rank] != grid->node_of[grid->info.rank] ? probes.bytes_to[rank] : 0;
    product_check(&product);
    product_free(&product);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(bytes % (int64_t)sizeof(float[SIDE][SIDE]), 0);
    return bytes / (int64_t)sizeof(float[SIDE][SIDE]);
}

static void a_panel_enters_each_node_once(void **state)
{
    (void)state;
    static const int layouts[][PROBED_RANKS] = {{0, 0, 1, 1, 2, 2, 3, 3},
                                                {0, 1, 0, 1, 0, 1, 0, 1},
                                                {0, 1, 1, 2, 1, 1, 1, 0},
                                                {0, 1, 2, 3, 4, 5, 6, 7}};
    if (world.has_nccl)
        skip();
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        int others = 0;
        for (int rank = 0; rank < world.ranks && rank < PROBED_RANKS; rank++)
            others = layouts[i][rank] > others ? layouts[i][rank] : others;
        tropic_mpi_grid *grid = grid_on(layouts[i], 1, TROPIC_ROW_MAJOR);
        grid->message_bytes = 64; /* many segments, so that devices use a chain */
        assert_int_equal(matrices_across_nodes(grid), others);
        tropic_mpi_grid_destroy(grid);
    }
}

static void placing_by_node_saves_crossings(void **state)
{
    (void)state;
    static const int scattered[PROBED_RANKS] = {0, 1, 1, 0, 1, 0, 0, 1};
    if (world.has_nccl || (world.ranks != 6 && world.ranks != 8))
        skip();
    for (tropic_layout order = TROPIC_ROW_MAJOR; order <= TROPIC_COL_MAJOR; order++) {
        tropic_mpi_grid *grid = grid_on(scattered, 2, order);
        const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(grid);
        assert_ok(tropic_mpi_grid_place_by_node(grid));
        assert_true((info->rank == 0) == (world.rank == 0));
        assert_int_equal(grid->node_of[info->rank], scattered[world.rank]);
        /* Each node now has whole rows or columns, so only one factor crosses. */
        assert_int_equal(matrices_across_nodes(grid), 1);
        assert_all_refuse(tropic_mpi_agree(grid, world.rank == 3 ? TROPIC_IO_ERROR : TROPIC_OK),
                          TROPIC_IO_ERROR, "(on rank 3)");
        tropic_mpi_grid_destroy(grid);
    }
}

static void placing_leaves_uneven_nodes_alone_and_refuses_a_grid_with_plans(void **state)
{
    (void)state;
    static const int uneven[PROBED_RANKS] = {0, 1, 0, 0, 0, 0, 0, 0};
    tropic_mpi_grid *grid = grid_on(uneven, 0, TROPIC_ROW_MAJOR);
    assert_ok(tropic_mpi_grid_place_by_node(grid));
    assert_int_equal(tropic_mpi_grid_describe(grid)->rank, world.rank);
    tropic_mpi_grid_destroy(grid);

    product_case product;
    tropic_mpi_plan *plan = NULL;
    product_create_plain(&product, default_grid(), 4, 4, 4, 1);
    assert_ok(product_plan(&product, fixture.context, &plan));
    assert_all_refuse(tropic_mpi_grid_place_by_node(product.grid), TROPIC_INVALID_ARGUMENT,
                      "plans");
    tropic_mpi_plan_destroy(plan);
    product_free(&product);
    tropic_mpi_grid_destroy(product.grid);
}

int run_node_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_panel_enters_each_node_once),
        cmocka_unit_test(placing_by_node_saves_crossings),
        cmocka_unit_test(placing_leaves_uneven_nodes_alone_and_refuses_a_grid_with_plans),
    };
    return cmocka_run_group_tests_name("nodes", tests, NULL, NULL);
}
