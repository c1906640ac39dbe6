/* Grids, index maps and descriptors. */
#include "harness.h"

#include <sched.h>
#include <stdlib.h>

static void ranks_fill_a_grid_in_either_order(void **state)
{
    (void)state;
    const int rows = world.ranks % 2 ? 1 : 2, cols = world.ranks / rows;
    tropic_mpi_grid *by_rows = NULL, *by_cols = NULL;
    assert_ok(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, cols, TROPIC_ROW_MAJOR, &by_rows));
    assert_ok(tropic_mpi_grid_create_fortran(MPI_Comm_c2f(MPI_COMM_WORLD), rows, 0,
                                             TROPIC_COL_MAJOR, &by_cols));
    const tropic_mpi_grid_info *r = tropic_mpi_grid_describe(by_rows);
    const tropic_mpi_grid_info *c = tropic_mpi_grid_describe(by_cols);
    assert_true(r->rows == rows && r->cols == cols && c->rows == rows && c->cols == cols);
    assert_true(r->row == world.rank / cols && r->col == world.rank % cols);
    assert_true(c->row == world.rank % rows && c->col == world.rank / rows);
    assert_in_range(r->node_rank, 0, r->node_ranks - 1);
    assert_true(r->threads >= 1 && r->idle_cpus >= 0);
    tropic_mpi_grid_destroy(by_rows);
    tropic_mpi_grid_destroy(by_cols);

    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    assert_true(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

static void ranks_share_out_the_cpus_in_their_masks(void **state)
{
    (void)state;
    cpu_set_t usual, narrow;
    sched_getaffinity(0, sizeof usual, &usual);
    cpu_set_t shared = usual;
    MPI_Allreduce(MPI_IN_PLACE, &shared, sizeof shared, MPI_BYTE, MPI_BAND, MPI_COMM_WORLD);
    if (getenv("OMP_NUM_THREADS") || getenv("OMP_PROC_BIND") || CPU_COUNT(&shared) == 0)
        skip();
    CPU_ZERO(&narrow);
    for (int cpu = 0; CPU_COUNT(&narrow) == 0; cpu++)
        if (CPU_ISSET(cpu, &shared))
            CPU_SET(cpu, &narrow);
    const cpu_set_t *const masks[] = {&shared, &narrow};
    for (int i = 0; i < COUNT_OF(masks); i++) {
        sched_setaffinity(0, sizeof usual, masks[i]);
        tropic_mpi_grid *grid = default_grid();
        const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(grid);
        const int share = CPU_COUNT(masks[i]) / info->node_ranks;
        assert_int_equal(info->threads, share ? share : 1);
        assert_true(info->idle_cpus >= CPU_COUNT(&shared) - info->node_ranks * info->threads);
        tropic_mpi_grid_destroy(grid);
    }
    sched_setaffinity(0, sizeof usual, &usual);
}

static void bad_grids_are_refused_on_all_ranks(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = NULL;
    const bool last = world.rank == world.ranks - 1;
    assert_all_refuse(
        tropic_mpi_grid_create(MPI_COMM_WORLD, world.ranks + 1, 0, TROPIC_ROW_MAJOR, &grid),
        TROPIC_INVALID_ARGUMENT, "does not fit");
    assert_all_refuse(
        tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, last ? NULL : &grid),
        TROPIC_INVALID_ARGUMENT, "grid is NULL");
    assert_refused(tropic_mpi_grid_create(MPI_COMM_NULL, 0, 0, TROPIC_ROW_MAJOR, &grid),
                   TROPIC_INVALID_ARGUMENT, "MPI_COMM_NULL");
    if (world.ranks > 1)
        assert_all_refuse(tropic_mpi_grid_create(MPI_COMM_WORLD, last ? world.ranks : 1, 0,
                                                 TROPIC_ROW_MAJOR, &grid),
                          TROPIC_INVALID_ARGUMENT, "disagree on rows");
    if (last)
        setenv("TROPIC_MPI_MESSAGE_BYTES", "4 MB", 1);
    assert_all_refuse(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid),
                      TROPIC_INVALID_ARGUMENT, "TROPIC_MPI_MESSAGE_BYTES is \"4 MB\"");
    unsetenv("TROPIC_MPI_MESSAGE_BYTES");
    assert_null(grid);
}

static void check_index_maps(const tropic_mpi_grid *grid, const spread_matrix *spread)
{
    const tropic_mpi_layout *layout = &spread->matrix.layout;
    const tropic_matrix *blocks = &spread->blocks.view;
    assert_int_equal(tropic_mpi_local_rows(grid, layout), blocks->rows);
    assert_int_equal(tropic_mpi_local_cols(grid, layout), blocks->cols);
    int64_t owned = 0;
    for (int64_t at = 0; at < layout->rows * layout->cols; at++) {
        const int64_t i = at / layout->cols, j = at % layout->cols;
        int64_t row, col;
        if (tropic_mpi_locate(grid, layout, i, j, &row, &col) != world.rank)
            continue;
        owned++;
        assert_int_equal(tropic_mpi_global_row(grid, layout, row), i);
        assert_int_equal(tropic_mpi_global_col(grid, layout, col), j);
        assert_int_equal(ref_get(blocks, 0, row, col).integer,
                         ref_get(&spread->whole.view, 0, i, j).integer);
    }
    assert_int_equal(owned, blocks->rows * blocks->cols);
    assert_int_equal(tropic_mpi_global_row(grid, layout, blocks->rows), -1);
    assert_int_equal(tropic_mpi_locate(grid, layout, 0, layout->cols, NULL, NULL), -1);
}

static void index_maps_agree_with_dealing_blocks_out(void **state)
{
    (void)state;
    const ref_algebra algebra = {TROPIC_MIN_PLUS, TROPIC_I64};
    test_random random = {7};
    tropic_mpi_grid *grid = random_grid(&random, MPI_COMM_WORLD);
    for (int i = 0; i < 40; i++) {
        spread_matrix spread = spread_create(grid, random_layout(&random, grid, i, 41 - i), algebra,
                                             DATA_FULL_RANGE, 1, LAYOUT_ROWS);
        check_index_maps(grid, &spread);
        spread_free(&spread);
    }
    const tropic_mpi_layout tall = {(int64_t)1 << 40, 1, 3, 1, 0, 0}, bad = {4, 4, 0, 1, 0, 0};
    int64_t row;
    if (tropic_mpi_locate(grid, &tall, tall.rows - 1, 0, &row, NULL) == world.rank)
        assert_int_equal(row + 1, tropic_mpi_local_rows(grid, &tall));
    assert_int_equal(tropic_mpi_local_rows(grid, &bad), -1);
    assert_int_equal(tropic_mpi_local_cols(NULL, &tall), -1);
    tropic_mpi_grid_destroy(grid);
}

static void default_layouts_are_balanced(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(grid);
    for (int64_t size = 1000; size < 100000; size = size * 3 / 2) {
        const tropic_mpi_layout layout = tropic_mpi_default_layout(grid, size, size);
        assert_in_range(layout.row_block, 1, 512);
        assert_int_equal(layout.row_block, layout.col_block);
        assert_true(tropic_mpi_local_rows(grid, &layout) * info->rows <= size + size / 16);
        assert_true(tropic_mpi_local_cols(grid, &layout) * info->cols <= size + size / 16);
    }
    tropic_mpi_grid_destroy(grid);
}

static void allocation_succeeds_on_all_ranks_or_none(void **state)
{
    (void)state;
    tropic_mpi_grid *grid = default_grid();
    tropic_mpi_matrix matrix = {0};
    const int64_t huge = (int64_t)1 << 28;
    const tropic_mpi_layout on_one_rank = {huge, huge, huge, huge, 0, 0};
    assert_all_refuse(tropic_mpi_allocate(grid, fixture.context, &on_one_rank, TROPIC_F64,
                                          fixture.memory, &matrix),
                      TROPIC_OUT_OF_MEMORY, "");
    assert_null(matrix.local.data);
    const tropic_mpi_layout layout = tropic_mpi_default_layout(grid, 30, 3);
    assert_ok(
        tropic_mpi_allocate(grid, fixture.context, &layout, TROPIC_F64, fixture.memory, &matrix));
    assert_int_equal(matrix.local.rows, tropic_mpi_local_rows(grid, &layout));
    assert_ok(tropic_fill_zero(fixture.context, TROPIC_MIN_PLUS, &matrix.local));
    tropic_free(fixture.context, fixture.memory, matrix.local.data);
    tropic_mpi_grid_destroy(grid);
}

static void bad_descriptors_are_refused(void **state)
{
    (void)state;
    static const struct {
        int descriptor[9];
        const char *message;
    } cases[] = {{{502, 0, 8, 8, 2, 2, 0, 0, 8}, "no dense ScaLAPACK descriptor"},
                 {{1, 0, 8, 8, 0, 2, 0, 0, 8}, "blocks of 0 x 2"},
                 {{1, 0, 8, 8, 2, 2, -1, 0, 8}, "source is outside the grid"},
                 {{1, 0, 8, 8, 8, 8, 0, 0, 7}, "leading dimension of 7 for 8 local rows"}};
    tropic_mpi_grid *grid = default_grid();
    float blocks[64] = {0}, elements[64];
    const tropic_matrix whole = tropic_view(elements, TROPIC_F32, TROPIC_HOST, 8, 8);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const tropic_mpi_matrix matrix =
            tropic_mpi_view_scalapack(grid, blocks, TROPIC_F32, TROPIC_HOST, cases[i].descriptor);
        assert_all_refuse(tropic_mpi_gather(grid, NULL, 0, &matrix, &whole),
                          TROPIC_INVALID_ARGUMENT, cases[i].message);
    }
    tropic_mpi_grid_destroy(grid);
}

int run_layout_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_fill_a_grid_in_either_order),
        cmocka_unit_test(ranks_share_out_the_cpus_in_their_masks),
        cmocka_unit_test(bad_grids_are_refused_on_all_ranks),
        cmocka_unit_test(index_maps_agree_with_dealing_blocks_out),
        cmocka_unit_test(default_layouts_are_balanced),
        cmocka_unit_test(allocation_succeeds_on_all_ranks_or_none),
        cmocka_unit_test(bad_descriptors_are_refused),
    };
    return cmocka_run_group_tests_name("layouts", tests, NULL, NULL);
}
