/* Parallel .npy files. The ranks share out each slab of the file in order, and a redistribution
 * moves it from or to the matrix's layout. */
#include "mpi/io/npy.h"

#include "core/arithmetic.h"
#include "core/check.h"
#include "core/view.h"
#include "mpi/comm/comm.h"
#include "mpi/comm/matrix.h"
#include "mpi/comm/redistribution.h"
#include "mpi/io/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

typedef struct slabs {
    tropic_distribution whole, file;
    int64_t rows, cols;
    tropic_matrix buffer;
    tropic_redistribution move;

    tropic_window window;
    tropic_dist_matrix piece;
} slabs;

/* `matrix` is NULL if the slabs go nowhere. */
static void plan_slabs(tropic_comm *comm, slabs *walk, tropic_distribution whole, tropic_type type,
                       const tropic_dist_matrix *matrix, bool reads)
{
    const int ranks = comm->group.ranks;
    const int64_t most = tropic_slab_elements(comm->network->grid, type);
    const bool splits_rows = whole.cols.size > most;
    *walk = (slabs){.whole = whole, .cols = tropic_min(whole.cols.size, most * ranks)};
    walk->rows =
        tropic_min(whole.rows.size, splits_rows ? 1 : most / tropic_max(walk->cols, 1) * ranks);
    if (matrix)
        tropic_distribution_fit(&whole, most, &walk->rows, &walk->cols);
    walk->file = tropic_distribution_on(0, walk->rows, walk->cols);
    tropic_axis *split = splits_rows ? &walk->file.cols : &walk->file.rows;
    *split =
        tropic_axis_make(split->size, tropic_max(tropic_ceil_div(split->size, ranks), 1), ranks, 0);
    const int64_t bytes =
        walk->file.rows.block * walk->file.cols.block * (int64_t)tropic_type_size(type);
    walk->buffer = tropic_view(tropic_take_pinned(comm, bytes), type, TROPIC_HOST, 0, 0);
    if (matrix && ranks > 1)
        tropic_redistribution_init(comm, &walk->move, reads ? &walk->file : &whole,
                                   reads ? &whole : &walk->file, walk->rows, walk->cols, type,
                                   tropic_transport_of(comm, false),
                                   matrix->local.memory == TROPIC_DEVICE);
}

static bool next_slab(tropic_comm *comm, slabs *walk)
{
    if (!tropic_agree(comm) || comm->dry ||
        !tropic_next_window(&walk->whole, walk->rows, walk->cols, &walk->window))
        return false;
    walk->file.rows.size = walk->window.rows;
    walk->file.cols.size = walk->window.cols;
    walk->piece = tropic_dist_at(&walk->file, comm->group.rank, walk->buffer.data,
                                 walk->buffer.type, TROPIC_HOST, false);
    return true;
}

static void move_slab(tropic_comm *comm, slabs *walk, const tropic_dist_matrix *matrix, bool reads)
{
    const tropic_dist_matrix blocks = tropic_dist_window(matrix, comm->group.rank, walk->window);
    const tropic_dist_matrix *from = reads ? &walk->piece : &blocks,
                             *to = reads ? &blocks : &walk->piece;
    if (comm->group.ranks == 1) {
        tropic_move(comm, comm->context, from->local, to->local);
        return;
    }
    tropic_redistribution_start(comm, &walk->move, from, to);
    tropic_redistribution_finish(comm, &walk->move);
}

/* ---- Reading ---- */

static tropic_status read_piece(tropic_npy_reader *reader, const tropic_npy_piece *piece)
{
    if (tropic_view_is_empty(&piece->lines))
        return TROPIC_OK;
    const bool flipped = reader->npy.fortran_order;
    const tropic_matrix block = flipped ? tropic_view_transposed(piece->lines) : piece->lines;
    return tropic_npy_read_block(reader->path, &reader->npy, flipped ? piece->place : piece->line,
                                 flipped ? piece->line : piece->place, reader->semiring, &block,
                                 &reader->nan_count);
}

void tropic_read_npy(tropic_comm *comm, tropic_npy_reader *reader, const tropic_dist_matrix *matrix)
{
    const tropic_mark mark = comm->held;
    const int rank = comm->group.rank;
    tropic_dist_matrix lines =
        matrix ? *matrix
               : tropic_dist_whole(tropic_view(NULL, reader->type, TROPIC_HOST, reader->npy.rows,
                                               reader->npy.cols));
    if (reader->npy.fortran_order)
        lines = tropic_dist_transposed(&lines);
    slabs walk;
    plan_slabs(comm, &walk, lines.distribution, reader->type, matrix, true);
    reader->nan_count = 0;
    tropic_npy_piece piece = {0};
    while (next_slab(comm, &walk) && (piece.read_so_far == 0 || tropic_carry_on(comm))) {
        piece = (tropic_npy_piece){
            walk.piece.local, walk.window.row + rank % walk.file.rows.parts * walk.file.rows.block,
            walk.window.col + rank % walk.file.cols.parts * walk.file.cols.block,
            piece.read_so_far + walk.window.rows * walk.window.cols};
        TROPIC_DO(comm, read_piece(reader, &piece));
        if (!tropic_agree(comm) || (reader->visit && !reader->visit(reader->visitor, &piece)))
            break;
        if (matrix)
            move_slab(comm, &walk, &lines, true);
    }
    tropic_allreduce(comm, TROPIC_REDUCE_SUM, 1, &reader->nan_count);
    tropic_release(comm, mark);
}

static tropic_status check_path(const char *path, tropic_signature *signature)
{
    TROPIC_TRY(tropic_check_present("path", path));
    tropic_sign_bytes(signature, "path", path, strlen(path));
    return TROPIC_OK;
}

static tropic_status check_read(tropic_comm *comm, const tropic_mpi_matrix *matrix,
                                tropic_npy_reader *reader)
{
    tropic_signature *signature = tropic_signature_of(comm);
    TROPIC_TRY(check_path(reader->path, signature));
    TROPIC_TRY(
        tropic_mpi_check_output(comm->network->grid, comm->context, "matrix", matrix, signature));
    reader->type = matrix->local.type;
    TROPIC_TRY(tropic_check_semiring(reader->semiring, reader->type));
    tropic_sign(signature, NULL, "semiring", reader->semiring);
    TROPIC_TRY(tropic_npy_read_header(reader->path, &reader->npy));
    tropic_sign(signature, NULL, "the file's fortran_order", reader->npy.fortran_order);
    const tropic_mpi_layout *layout = &matrix->layout;
    if (reader->npy.rows != layout->rows || reader->npy.cols != layout->cols)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "%s is %" PRId64 " x %" PRId64 ", but matrix is %" PRId64 " x %" PRId64,
                           reader->path, reader->npy.rows, reader->npy.cols, layout->rows,
                           layout->cols);
    return TROPIC_OK;
}

tropic_status tropic_mpi_read_npy(tropic_mpi_grid *grid, tropic_context *context, const char *path,
                                  tropic_semiring semiring, const tropic_mpi_matrix *matrix,
                                  int64_t *nan_count)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, context);
    tropic_npy_reader reader = {.path = path, .semiring = semiring};
    TROPIC_DO(comm, check_read(comm, matrix, &reader));
    if (tropic_agree(comm)) {
        const tropic_dist_matrix target = tropic_mpi_dist_matrix(grid, matrix, TROPIC_NO_TRANS);
        tropic_read_npy(comm, &reader, &target);
    }
    if (comm->status == TROPIC_OK && nan_count)
        *nan_count = reader.nan_count;
    return tropic_comm_end(comm);
}

/* ---- Writing ---- */

/* The header comes last, so that a file that is cut short never opens. */
static void write_matrix(tropic_comm *comm, tropic_writer *writer, const tropic_mpi_matrix *given)
{
    const tropic_dist_matrix matrix =
        tropic_mpi_dist_matrix(comm->network->grid, given, TROPIC_NO_TRANS);
    const bool leads = comm->group.rank == 0;
    char header[TROPIC_NPY_HEADER_BYTES] = "";
    slabs walk;
    plan_slabs(comm, &walk, matrix.distribution, matrix.local.type, &matrix, false);
    tropic_writer_append(comm, writer, header, leads ? sizeof header : 0);
    while (next_slab(comm, &walk)) {
        move_slab(comm, &walk, &matrix, false);
        tropic_writer_append(comm, writer, walk.piece.local.data,
                             tropic_view_bytes(&walk.piece.local));
    }
    tropic_writer_flush(comm, writer);
    TROPIC_DO(comm, tropic_npy_format_header(matrix.local.type, given->layout.rows,
                                             given->layout.cols, header));
    if (leads)
        TROPIC_DO(comm, tropic_file_write_at(writer->path.text, writer->descriptor, 0,
                                             sizeof header, header));
}

static tropic_status open_in_place(tropic_writer *writer)
{
    const char *path = writer->path.text;
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return TROPIC_FAIL(TROPIC_IO_ERROR, "cannot write %s: it is no regular file", path);
    writer->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return writer->descriptor >= 0 ? TROPIC_OK : TROPIC_CANNOT("create", path);
}

/* Cutting the file to its final size keeps any space that the caller has reserved. */
static void write_in_place(tropic_comm *comm, const char *path, const tropic_mpi_matrix *matrix)
{
    const int64_t bytes =
        matrix->layout.rows * matrix->layout.cols * (int64_t)tropic_type_size(matrix->local.type);
    tropic_writer writer = {tropic_filename_of("%s", path), .descriptor = -1};
    if (comm->group.rank == 0)
        tropic_note(comm, open_in_place(&writer));
    tropic_writer_join(comm, &writer, 0, TROPIC_NPY_HEADER_BYTES + bytes);
    write_matrix(comm, &writer, matrix);
    tropic_writer_flush(comm, &writer);
    tropic_writer_close(&writer);
}

static void replace(tropic_comm *comm, const char *path, const tropic_mpi_matrix *matrix)
{
    tropic_mpi_output *output = tropic_open_output(comm, path, false);
    if (!output)
        return;
    write_matrix(comm, &output->partial, matrix);
    tropic_publish(comm, 1, &output);
    tropic_mpi_output_close(output);
}

tropic_status tropic_mpi_write_npy(tropic_mpi_grid *grid, tropic_context *context, const char *path,
                                   tropic_mpi_write_mode mode, const tropic_mpi_matrix *matrix)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, context);
    TROPIC_DO(comm, check_path(path, tropic_signature_of(comm)));
    if (mode != TROPIC_MPI_REPLACE && mode != TROPIC_MPI_IN_PLACE)
        TROPIC_DO(comm, TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                                    "mode is %d, not TROPIC_MPI_REPLACE or TROPIC_MPI_IN_PLACE",
                                    (int)mode));
    tropic_sign(tropic_signature_of(comm), NULL, "mode", mode);
    TROPIC_DO(comm, tropic_mpi_check_input(grid, comm->context, "matrix", matrix,
                                           tropic_signature_of(comm)));
    if (tropic_agree(comm))
        (mode == TROPIC_MPI_REPLACE ? replace : write_in_place)(comm, path, matrix);
    /* This call has one status for all that goes wrong with its file. */
    const tropic_status status = tropic_comm_end(comm);
    return status == TROPIC_BAD_FILE ? TROPIC_IO_ERROR : status;
}

tropic_status tropic_mpi_output_write_npy(tropic_mpi_output *output, tropic_context *context,
                                          const tropic_mpi_matrix *matrix)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_output_write_npy: output", output));
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, output->grid, context);
    TROPIC_DO(comm, tropic_check_unused("output", output));
    TROPIC_DO(comm, tropic_mpi_check_input(output->grid, comm->context, "matrix", matrix,
                                           tropic_signature_of(comm)));
    if (tropic_agree(comm))
        write_matrix(comm, &output->partial, matrix);
    return tropic_comm_end(comm);
}
