#include "harness.h"

#include "fake_device.h"
#include "mpi/comm/cliques.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

test_world world;

/* NCCL takes a second to open a communicator, so the world's grids hand theirs on. */
static tropic_mpi_grid heir;

void real_destroy(tropic_mpi_grid *grid) __asm__("__real_tropic_mpi_grid_destroy");
void thrifty_destroy(tropic_mpi_grid *grid) __asm__("__wrap_tropic_mpi_grid_destroy");

void thrifty_destroy(tropic_mpi_grid *grid)
{
    if (grid && grid->info.node_ranks == world.ranks && !grid->broken && !heir.cliques &&
        fixture.is_cuda) {
        heir.cliques = grid->cliques;
        grid->cliques = NULL;
    }
    real_destroy(grid);
}

static tropic_mpi_grid *inherit(tropic_mpi_grid *grid)
{
    if (grid->info.node_ranks == world.ranks) {
        grid->cliques = heir.cliques;
        heir.cliques = NULL;
    }
    return grid;
}

static void use_fake_device(tropic_memory memory)
{
    tropic_context_destroy(fixture.context);
    fixture.context = fake_device_create();
    fixture.memory = memory;
    world.is_fake = true;
}

static void skip_all_without_nccl(void)
{
    enum { SKIPPED = 77 };
    if (fixture.context->backend->collectives->load(fixture.context) == TROPIC_OK)
        return;
    printf("skipped: %s\n", tropic_last_error());
    MPI_Finalize();
    exit(SKIPPED);
}

void harness_open(int argc, char **argv)
{
    const bool fake = argc > 1 && strncmp(argv[1], "fake", strlen("fake")) == 0;
    fixture_open(argc - fake, argv + fake);
    if (fake)
        use_fake_device(strcmp(argv[1], "fake") == 0 ? TROPIC_DEVICE : TROPIC_HOST);
    const char *transport = getenv("TROPIC_MPI_TRANSPORT");
    world.has_nccl = transport && strcmp(transport, "nccl") == 0;
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    if (world.has_nccl && fixture.is_cuda)
        skip_all_without_nccl();
    /* A rank that went on to the next test alone would leave the others waiting. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (world.rank != 0 && !freopen("/dev/null", "w", stdout))
        abort();
}

void harness_close(void)
{
    tropic_cliques_destroy(&heir);
    fixture_close();
    MPI_Finalize();
}

void assert_one_message(void)
{
    char first[1024] = "";
    snprintf(first, sizeof first, "%s", tropic_last_error());
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    assert_string_equal(first, tropic_last_error());
}

tropic_mpi_grid *default_grid(void)
{
    tropic_mpi_grid *grid = NULL;
    assert_ok(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid));
    return inherit(grid);
}

tropic_mpi_grid *random_grid(test_random *random, MPI_Comm comm)
{
    int ranks, rows;
    MPI_Comm_size(comm, &ranks);
    do
        rows = (int)random_between(random, 1, ranks);
    while (ranks % rows != 0);
    const tropic_layout order = random_between(random, 0, 1) ? TROPIC_ROW_MAJOR : TROPIC_COL_MAJOR;
    tropic_mpi_grid *grid = NULL;
    assert_ok(tropic_mpi_grid_create(comm, rows, 0, order, &grid));
    return inherit(grid);
}

static int64_t random_block(test_random *random)
{
    static const int64_t blocks[] = {1, 2, 3, 4, 5, 8, 8, 16, 33, INT64_MAX};
    return blocks[random_between(random, 0, COUNT_OF(blocks) - 1)];
}

tropic_mpi_layout random_layout(test_random *random, const tropic_mpi_grid *grid, int64_t rows,
                                int64_t cols)
{
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(grid);
    tropic_mpi_layout layout = {.rows = rows, .cols = cols};
    layout.row_block = random_block(random);
    layout.col_block = random_block(random);
    layout.source_row = (int)random_between(random, 0, info->rows - 1);
    layout.source_col = (int)random_between(random, 0, info->cols - 1);
    return layout;
}

static bool owns_row(const spread_matrix *spread, int64_t row)
{
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(spread->grid);
    const tropic_mpi_layout *layout = &spread->matrix.layout;
    return (row / layout->row_block + layout->source_row) % info->rows == info->row;
}

static bool owns_col(const spread_matrix *spread, int64_t col)
{
    const tropic_mpi_grid_info *info = tropic_mpi_grid_describe(spread->grid);
    const tropic_mpi_layout *layout = &spread->matrix.layout;
    return (col / layout->col_block + layout->source_col) % info->cols == info->col;
}

static void deal(const spread_matrix *spread, const tropic_matrix *whole,
                 const tropic_matrix *blocks)
{
    for (int64_t i = 0, row = 0; i < whole->rows; i++) {
        if (!owns_row(spread, i))
            continue;
        for (int64_t j = 0, col = 0; j < whole->cols; j++)
            if (owns_col(spread, j))
                ref_set(blocks, 0, row, col++, ref_get(whole, 0, i, j));
        row++;
    }
}

spread_matrix spread_create(const tropic_mpi_grid *grid, tropic_mpi_layout layout,
                            ref_algebra algebra, data_flavour flavour, uint64_t seed,
                            test_layout storage)
{
    spread_matrix spread = {.grid = grid, .matrix.layout = layout};
    int64_t rows = 0, cols = 0;
    for (int64_t i = 0; i < layout.rows; i++)
        rows += owns_row(&spread, i);
    for (int64_t j = 0; j < layout.cols; j++)
        cols += owns_col(&spread, j);
    spread.whole = test_matrix_create(algebra.type, layout.rows, layout.cols, 1, LAYOUT_ROWS);
    spread.blocks = test_matrix_create(algebra.type, rows, cols, 1, storage);
    test_matrix_poison(&spread.blocks, data_poison(algebra));
    data_fill(&(test_random){seed}, algebra.semiring, flavour, &spread.whole.view);
    spread_refresh(&spread);
    return spread;
}

void spread_refresh(spread_matrix *spread)
{
    fixture_collect(&spread->blocks, &spread->matrix.local);
    deal(spread, &spread->whole.view, &spread->blocks.view);
    spread->matrix.local = fixture_place(&spread->blocks);
}

void spread_check(spread_matrix *spread, const tropic_matrix *want)
{
    fixture_collect(&spread->blocks, &spread->matrix.local);
    spread->matrix.local = fixture_place(&spread->blocks);
    const tropic_matrix *got = &spread->blocks.view;
    test_matrix expected = test_matrix_create(got->type, got->rows, got->cols, 1, LAYOUT_ROWS);
    deal(spread, want, &expected.view);
    assert_true(ref_same("the local blocks", got, &expected.view));
    assert_true(test_matrix_guards_intact("the local blocks", &spread->blocks));
    test_matrix_free(&expected);
}

void spread_free(spread_matrix *spread)
{
    fixture_collect(&spread->blocks, &spread->matrix.local);
    test_matrix_free(&spread->whole);
    test_matrix_free(&spread->blocks);
}

void product_add_witness(product_case *product, test_layout storage)
{
    const ref_algebra indices = {TROPIC_MIN_PLUS, TROPIC_I32};
    product->witness =
        spread_create(product->grid, product->c.matrix.layout, indices, DATA_MIXED, 4, storage);
    product->options.witness = &product->witness.matrix;
}

void product_create_plain(product_case *product, tropic_mpi_grid *grid, int64_t m, int64_t n,
                          int64_t k, int64_t block)
{
    const ref_algebra algebra = {TROPIC_MAX_PLUS, TROPIC_F32};
    const tropic_mpi_layout a = {m, k, block, block, 0, 0}, b = {k, n, block, block, 0, 0},
                            c = {m, n, block, block, 0, 0};
    *product = (product_case){.grid = grid,
                              .algebra = algebra,
                              .trans_a = TROPIC_NO_TRANS,
                              .trans_b = TROPIC_NO_TRANS,
                              .options = TROPIC_MPI_GEMM_OPTIONS_INIT,
                              .a = spread_create(grid, a, algebra, DATA_MIXED, 1, LAYOUT_ROWS),
                              .b = spread_create(grid, b, algebra, DATA_MIXED, 2, LAYOUT_ROWS),
                              .c = spread_create(grid, c, algebra, DATA_MIXED, 3, LAYOUT_ROWS)};
    product_add_witness(product, LAYOUT_ROWS);
}

tropic_status product_run(const product_case *product, tropic_context *context)
{
    return tropic_mpi_gemm(product->grid, context, product->algebra.semiring, product->trans_a,
                           product->trans_b, &product->a.matrix, &product->b.matrix, product->mode,
                           &product->c.matrix, &product->options);
}

tropic_status product_plan(const product_case *product, tropic_context *context,
                           tropic_mpi_plan **plan)
{
    return tropic_mpi_plan_create(product->grid, context, product->algebra.semiring,
                                  product->trans_a, product->trans_b, &product->a.matrix,
                                  &product->b.matrix, product->mode, &product->c.matrix,
                                  &product->options, plan);
}

tropic_status product_run_plan(const product_case *product, tropic_mpi_plan *plan)
{
    return tropic_mpi_plan_run(plan, &product->a.matrix, &product->b.matrix, &product->c.matrix,
                               product->options.witness);
}

static tropic_matrix operand(const spread_matrix *spread, tropic_transpose trans)
{
    return trans == TROPIC_TRANS ? tropic_view_transposed(spread->whole.view) : spread->whole.view;
}

void product_check(product_case *product)
{
    const tropic_matrix a = operand(&product->a, product->trans_a);
    const tropic_matrix b = operand(&product->b, product->trans_b);
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.witness = product->options.witness ? &product->witness.whole.view : NULL;
    ref_gemm(product->algebra.semiring, &a, &b, product->mode, &product->c.whole.view, &options);
    spread_check(&product->c, &product->c.whole.view);
    if (options.witness)
        spread_check(&product->witness, options.witness);
}

void product_free(product_case *product)
{
    spread_free(&product->a);
    spread_free(&product->b);
    spread_free(&product->c);
    spread_free(&product->witness);
}
