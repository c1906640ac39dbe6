/* The public checkpoints of a matrix that the caller closes. */
#include "closure/dense/share.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory.h"
#include "mpi/closure/checkpoint/checkpoint.h"
#include "mpi/comm/comm.h"
#include "mpi/comm/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

tropic_status tropic_mpi_checkpoint_open(tropic_mpi_grid *grid, const char *directory,
                                         tropic_mpi_checkpoint **checkpoint)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, NULL);
    TROPIC_DO(comm, tropic_check_present("directory", directory && *directory ? directory : NULL));
    TROPIC_DO(comm, tropic_check_present("checkpoint", checkpoint));
    tropic_mpi_checkpoint *store =
        tropic_works(comm) ? tropic_host_array(1, sizeof *store, "a checkpoint") : NULL;
    if (store)
        *store = (tropic_mpi_checkpoint){.grid = grid, .descriptor = -1, .lock = TROPIC_NO_WRITER};
    else
        tropic_note(comm, TROPIC_OUT_OF_MEMORY);
    for (int matrix = 0; store && matrix < MATRICES; matrix++)
        store->rows[matrix] = (tropic_writer)TROPIC_NO_WRITER;
    if (tropic_agree(comm) && store)
        tropic_open_checkpoint(comm, store, directory);
    if (tropic_agree(comm) && store) {
        store->is_open = true;
        *checkpoint = store;
    } else {
        tropic_mpi_checkpoint_close(store);
    }
    return tropic_comm_end(comm);
}

static uint64_t hash_matrix(tropic_comm *comm, const tropic_algebra *algebra,
                            const tropic_dist_matrix *matrix)
{
    enum { TILE = 1024 };
    const tropic_axis *rows = &matrix->distribution.rows, *cols = &matrix->distribution.cols;
    const tropic_part part = tropic_my_part(comm, matrix);
    uint64_t sum = 0;
    for (int64_t i = 0, height; i < matrix->local.rows && tropic_works(comm); i += height) {
        const tropic_mark mark = comm->held;
        const int64_t row = tropic_axis_global(rows, part.row, i);
        height = tropic_min(tropic_axis_run_end(rows, row) - row, TILE);
        const tropic_matrix band = tropic_take_host_rows(
            comm, tropic_view_block(matrix->local, i, 0, height, matrix->local.cols));
        for (int64_t j = 0, width; j < band.cols && tropic_works(comm); j += width) {
            const int64_t col = tropic_axis_global(cols, part.col, j);
            width = tropic_axis_run_end(cols, col) - col;
            const tropic_matrix block = tropic_view_block(band, 0, j, height, width);
            sum += tropic_hash_block(comm, algebra, &block, row, col, false);
        }
        tropic_release(comm, mark);
    }
    return (uint64_t)tropic_reduced(comm, TROPIC_REDUCE_SUM, (int64_t)sum);
}

tropic_status tropic_mpi_checkpoint_load(tropic_mpi_checkpoint *checkpoint, tropic_context *context,
                                         tropic_semiring semiring, const tropic_mpi_matrix *matrix,
                                         int64_t *first_pivot)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_checkpoint_load: checkpoint", checkpoint));
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, checkpoint->grid, context);
    const tropic_dist_matrix square = tropic_mpi_check_square(comm, "matrix", matrix);
    TROPIC_DO(comm, tropic_check_semiring(semiring, square.local.type));
    TROPIC_DO(comm, tropic_check_present("first_pivot", first_pivot));
    tropic_sign(tropic_signature_of(comm), NULL, "semiring", semiring);
    if (!tropic_agree(comm))
        return tropic_comm_end(comm);
    const tropic_algebra algebra = tropic_algebra_of(semiring, square.local.type);
    const int64_t n = matrix->layout.rows;
    tropic_identity job = {hash_matrix(comm, &algebra, &square),
                           .vertices = n,
                           .rows = n,
                           .semiring = semiring,
                           .type = algebra.type,
                           .cols = n};
    size_t bytes;
    free(tropic_name_vertices(comm, NULL, NULL, &job, &bytes));
    tropic_match_checkpoint(comm, checkpoint, &job, true);
    tropic_resume(comm, checkpoint, &square);
    checkpoint->loaded = job;
    checkpoint->is_loaded = comm->status == TROPIC_OK;
    if (checkpoint->is_loaded)
        *first_pivot = checkpoint->saved.core.pivots_done;
    return tropic_comm_end(comm);
}

static tropic_status check_savable(const tropic_mpi_checkpoint *store,
                                   const tropic_mpi_matrix *matrix, int64_t pivots_done)
{
    const tropic_mpi_layout *layout = &matrix->layout;
    if (!store->is_loaded || store->loaded.vertices != layout->rows ||
        store->loaded.type != matrix->local.type)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "matrix has not been through tropic_mpi_checkpoint_load");
    if (layout->row_block != layout->col_block)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                           "matrix has blocks of %" PRId64 " x %" PRId64
                           ", but a checkpoint needs square ones",
                           layout->row_block, layout->col_block);
    TROPIC_TRY(tropic_check_size("pivots_done", pivots_done));
    return tropic_check_restart("pivots_done", pivots_done, layout->rows);
}

tropic_status tropic_mpi_checkpoint_save(tropic_mpi_checkpoint *checkpoint, tropic_context *context,
                                         const tropic_mpi_matrix *matrix, int64_t pivots_done)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_checkpoint_save: checkpoint", checkpoint));
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, checkpoint->grid, context);
    const tropic_dist_matrix square = tropic_mpi_check_square(comm, "matrix", matrix);
    TROPIC_DO(comm, check_savable(checkpoint, matrix, pivots_done));
    tropic_sign(tropic_signature_of(comm), NULL, "pivots_done", pivots_done);
    if (tropic_agree(comm)) {
        const tropic_saved_core core = {
            .pivots_done = pivots_done,
            .block = tropic_min(matrix->layout.row_block, matrix->layout.rows)};
        tropic_save(comm, checkpoint, (tropic_manifest){checkpoint->loaded, .core = core}, &square);
    }
    return tropic_comm_end(comm);
}

tropic_status tropic_mpi_checkpoint_discard(tropic_mpi_checkpoint *checkpoint)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_checkpoint_discard: checkpoint", checkpoint));
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, checkpoint->grid, NULL);
    if (tropic_agree(comm))
        tropic_note(comm, tropic_discard(checkpoint));
    return tropic_comm_end(comm);
}
