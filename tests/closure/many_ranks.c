/* Runs the closure tests through the collective calls, on another grid and layout each time. */
#include "many_ranks.h"

#include "fake_kernels.h"
#include "mpi/comm/grid.h"

enum { GRIDS = 4 };

int64_t fault_in_next_call;
tropic_mpi_grid *grid_for_next_call;
static test_random layouts = {1};
static tropic_mpi_grid *grids[GRIDS];

void runner_open(int argc, char **argv)
{
    harness_open(argc, argv);
    if (world.is_fake)
        fake_kernels_install(fixture.context);
    for (int i = 0; i < GRIDS; i++)
        grids[i] = i ? random_grid(&layouts, MPI_COMM_WORLD) : default_grid();
    /* On one grid, ranks that share a device take turns at every product. Three fake ones do. */
    grids[0]->least_turn_updates = 0;
    if (!world.has_nccl && fixture.memory == TROPIC_DEVICE)
        fake_device.identity = 1 + (uint64_t)world.rank / 3;
    /* A fault in a transport that has never worked would count as a refusal. */
    for (int i = 0; i < GRIDS && world.has_nccl; i++)
        assert_ok(
            tropic_mpi_grid_set_transport(grids[i], fixture.context, TROPIC_MPI_TRANSPORT_NCCL));
}

void runner_close(void)
{
    for (int i = 0; i < GRIDS; i++)
        tropic_mpi_grid_destroy(grids[i]);
    harness_close();
}

static tropic_mpi_grid *next_grid(void)
{
    tropic_mpi_grid *drawn = grids[random_between(&layouts, 0, GRIDS - 1)];
    return grid_for_next_call ? grid_for_next_call : drawn;
}

/* Moves this rank's blocks out of a whole matrix, or all ranks' blocks back into it. */
static void deal(const tropic_mpi_grid *grid, const tropic_mpi_layout *layout,
                 const test_matrix *whole, const test_matrix *blocks, bool back)
{
    const int64_t n = layout->cols;
    int64_t *bits = test_calloc((size_t)(n * n) + 1, sizeof *bits);
    for (int64_t i = 0; i < blocks->view.rows; i++)
        for (int64_t j = 0; j < blocks->view.cols; j++) {
            const int64_t row = tropic_mpi_global_row(grid, layout, i);
            const int64_t col = tropic_mpi_global_col(grid, layout, j);
            if (back)
                bits[row * n + col] = ref_get(&blocks->view, 0, i, j).integer;
            else
                ref_set(&blocks->view, 0, i, j, ref_get(&whole->view, 0, row, col));
        }
    if (back)
        MPI_Allreduce(MPI_IN_PLACE, bits, (int)(n * n), MPI_INT64_T, MPI_BOR, MPI_COMM_WORLD);
    for (int64_t at = 0; back && at < n * n; at++)
        ref_set(&whole->view, 0, at / n, at % n, (ref_value){.integer = bits[at]});
    test_free(bits);
}

tropic_status run_in_place(closure_run *run)
{
    enum { DISTANCES, WEIGHTS, PREDECESSORS, MATRICES };
    const int64_t n = run->graph->edges.vertices;
    tropic_mpi_grid *grid = next_grid();
    tropic_mpi_layout layout = random_layout(&layouts, grid, n, n);
    if (n > 200)
        layout.row_block = layout.col_block = 140;
    const test_matrix *wholes[] = {&run->distances, &run->weights, &run->predecessors};
    const int count = run->predecessors.block.data ? MATRICES : PREDECESSORS;
    test_matrix blocks[MATRICES];
    tropic_matrix placed[MATRICES];
    for (int i = 0; i < count; i++) {
        blocks[i] = test_matrix_create(wholes[i]->view.type, tropic_mpi_local_rows(grid, &layout),
                                       tropic_mpi_local_cols(grid, &layout), 1,
                                       (world.rank + i + n) % 2 ? LAYOUT_ODD_COLS : LAYOUT_ROWS);
        deal(grid, &layout, wholes[i], &blocks[i], false);
        placed[i] = fixture_place(&blocks[i]);
    }
    const tropic_mpi_matrix matrix = {layout, placed[DISTANCES]};
    tropic_closure_options options = run->options;
    options.weights = &placed[WEIGHTS];
    options.predecessors = count == MATRICES ? &placed[PREDECESSORS] : NULL;
    fake_device.fails_in = fault_in_next_call;
    const tropic_status status =
        tropic_mpi_closure(grid, fixture.context, run->graph->algebra.semiring, &matrix, &options);
    fake_device.fails_in = 0;
    if (status != TROPIC_OK)
        assert_one_message();
    for (int i = 0; i < count; i++) {
        fixture_collect(&blocks[i], &placed[i]);
        assert_true(test_matrix_guards_intact("the local blocks", &blocks[i]));
        deal(grid, &layout, wholes[i], &blocks[i], true);
        test_matrix_free(&blocks[i]);
    }
    return status;
}

int runner_rank(void)
{
    return world.rank;
}

int runner_ranks(void)
{
    return world.ranks;
}

tropic_status run_sparse_closure(const test_graph *graph, const tropic_matrix *distances,
                                 const tropic_closure_options *options)
{
    fake_device.fails_in = fault_in_next_call;
    const tropic_status status = tropic_mpi_sparse_closure(
        next_grid(), fixture.context, graph->algebra.semiring, &graph->edges, distances, options);
    fake_device.fails_in = 0;
    if (status != TROPIC_OK)
        assert_one_message();
    return status;
}

/* With three ranks or more, the second has no rows. */
static int64_t first_row_of(int rank, int64_t rows)
{
    const int idle = world.ranks > 2;
    return rows * (rank - (idle && rank > 1)) / (world.ranks - idle);
}

static void share_rows(const tropic_matrix *whole)
{
    for (int rank = 0; rank < world.ranks; rank++) {
        const int64_t first = first_row_of(rank, whole->rows);
        const int64_t count = first_row_of(rank + 1, whole->rows) - first;
        const tropic_matrix rows = tropic_view_block(*whole, first, 0, count, whole->cols);
        test_matrix packed = test_matrix_create(whole->type, count, whole->cols, 1, LAYOUT_ROWS);
        ref_copy(&rows, &packed.view);
        MPI_Bcast(packed.view.data, (int)(count * whole->cols * (int64_t)ref_size(whole->type)),
                  MPI_BYTE, rank, MPI_COMM_WORLD);
        ref_copy(&packed.view, &rows);
        test_matrix_free(&packed);
    }
}

tropic_status run_from_edges(closure_run *run)
{
    const int64_t rows = run->distances.view.rows, n = run->distances.view.cols;
    const int64_t first = first_row_of(world.rank, rows);
    const int64_t count = first_row_of(world.rank + 1, rows) - first;
    const bool routes = run->predecessors.block.data != NULL;
    const tropic_matrix distances = fixture_place(&run->distances);
    const tropic_matrix predecessors = fixture_place(&run->predecessors);
    const tropic_matrix own_distances = tropic_view_block(distances, first, 0, count, n);
    const tropic_matrix own_predecessors = tropic_view_block(predecessors, first, 0, count, n);
    tropic_closure_options options = run->options;
    options.predecessors = routes ? &own_predecessors : NULL;
    options.sources = options.sources ? options.sources + first : NULL;
    const tropic_status status = run_sparse_closure(run->graph, &own_distances, &options);
    fixture_collect(&run->distances, &distances);
    fixture_collect(&run->predecessors, &predecessors);
    share_rows(&run->distances.view);
    if (routes)
        share_rows(&run->predecessors.view);
    return status;
}
