/* SUMMA as the paper has it, with blocking broadcasts and Tropic's own local product. */
#include "core/arithmetic.h"
#include "trial.h"

/* `blocks` has the terms as columns, dealt out over `line`. The panel is rows x width. */
static void broadcast(const summa_trial *trial, const tropic_matrix *blocks, int64_t step,
                      MPI_Comm line, const tropic_matrix *panel)
{
    int rank, ranks;
    MPI_Comm_rank(line, &rank);
    MPI_Comm_size(line, &ranks);
    const int root = (int)(step % ranks);
    if (rank == root) {
        const tropic_matrix source = tropic_view_block(
            *blocks, 0, step / ranks * trial->a.layout.col_block, panel->rows, panel->cols);
        bench_check(tropic_copy(trial->context, &source, panel));
    }
    MPI_Bcast(panel->data, (int)(panel->rows * panel->cols), MPI_FLOAT, root, line);
}

double peer_blocking_summa(const summa_trial *trial)
{
    const tropic_mpi_grid_info *place = tropic_mpi_grid_describe(trial->grid);
    const tropic_matrix *c = &trial->c.local, b_columns = tropic_view_transposed(trial->b.local);
    const int64_t k = trial->a.layout.cols, block = trial->a.layout.col_block;
    MPI_Comm row, col;
    MPI_Comm_split(MPI_COMM_WORLD, place->row, place->col, &row);
    MPI_Comm_split(MPI_COMM_WORLD, place->col, place->row, &col);
    void *panels = NULL;
    bench_check(tropic_allocate(NULL, TROPIC_HOST,
                                (size_t)((c->rows + c->cols) * block) * sizeof(float), &panels));

    const double start = watch_start();
    for (int64_t step = 0; step * block < k; step++) {
        const int64_t width = tropic_min(block, k - step * block);
        const tropic_matrix a = tropic_view(panels, TROPIC_F32, TROPIC_HOST, c->rows, width);
        const tropic_matrix b =
            tropic_view((float *)panels + c->rows * width, TROPIC_F32, TROPIC_HOST, width, c->cols);
        const tropic_matrix b_transposed = tropic_view_transposed(b);
        broadcast(trial, &trial->a.local, step, row, &a);
        broadcast(trial, &b_columns, step, col, &b_transposed);
        bench_check(tropic_gemm(trial->context, TROPIC_MAX_PLUS, &a, &b,
                                step ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE, c, NULL));
    }
    const double seconds = watch_stop(start);

    tropic_free(NULL, TROPIC_HOST, panels);
    MPI_Comm_free(&row);
    MPI_Comm_free(&col);
    return seconds;
}
