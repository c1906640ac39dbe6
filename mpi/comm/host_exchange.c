/* Redistribution over MPI. Shares are packed in host memory. */
#include "core/arithmetic.h"
#include "core/view.h"
#include "mpi/comm/redistribution.h"

#include <omp.h>
#include <string.h>

/* A band of rows fills whole cache lines when the copy transposes. */
enum { BAND_ROWS = 32, SHORTEST_MEMCPY = 8 };

__attribute__((always_inline)) static inline void copy_sized(const tropic_matrix *from,
                                                             const tropic_matrix *to, int64_t size)
{
    const char *source = from->data;
    char *target = to->data;
    const int64_t rows = to->rows, cols = to->cols;
    const int64_t from_row = from->row_stride * size, from_col = from->col_stride * size;
    const int64_t to_row = to->row_stride * size, to_col = to->col_stride * size;
    if (from_col == size && to_col == size && cols >= SHORTEST_MEMCPY) {
        for (int64_t i = 0; i < rows; i++)
            memcpy(target + i * to_row, source + i * from_row, (size_t)(cols * size));
        return;
    }
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++)
            memcpy(target + i * to_row + j * to_col, source + i * from_row + j * from_col,
                   (size_t)size);
}

/* Pieces may be a few elements each, which is too little for the back end's copy. */
static void copy_piece(const tropic_matrix *from, const tropic_matrix *to, int64_t size)
{
    if (size == 4)
        copy_sized(from, to, 4);
    else if (size == 8)
        copy_sized(from, to, 8);
    else if (size == 2)
        copy_sized(from, to, 2);
    else
        copy_sized(from, to, 1);
}

static void pack_band(tropic_pack_buffer *buffer, const tropic_pack_buffer *sender, int64_t row,
                      tropic_run band)
{
    const tropic_matrix *local = &buffer->share.local;
    const tropic_axis *other = &buffer->other->cols;
    const int64_t size = (int64_t)tropic_type_size(local->type);
    memset(buffer->col_cursors, 0, (size_t)other->parts * sizeof *buffer->col_cursors);
    tropic_matrix mine = *local, packed = *local;
    mine.rows = packed.rows = band.length;
    packed.col_stride = 1;
    for (int64_t col = 0; col < local->cols; col += mine.cols) {
        const tropic_run next = tropic_run_at(&buffer->share.distribution.cols, buffer->part.col,
                                              other, col, local->cols);
        mine.cols = packed.cols = next.length;
        mine.data =
            (char *)local->data + (row * local->row_stride + col * local->col_stride) * size;
        packed.row_stride = buffer->col_counts[next.owner];
        char *message = tropic_packed_at(buffer, band.owner, next.owner);
        packed.data = (sender && message == buffer->own.data ? sender->own.data : message) +
                      (buffer->row_cursors[band.owner] * packed.row_stride +
                       buffer->col_cursors[next.owner]) *
                          size;
        copy_piece(sender ? &packed : &mine, sender ? &mine : &packed, size);
        buffer->col_cursors[next.owner] += next.length;
    }
    buffer->row_cursors[band.owner] += band.length;
}

/* Copies the share into the pack buffer, or back if there is a `sender`: the buffer in which this
 * rank's message to itself lies. */
static void pack(tropic_comm *comm, tropic_pack_buffer *buffer, const tropic_pack_buffer *sender)
{
    if (tropic_view_is_empty(&buffer->share.local) || comm->status != TROPIC_OK)
        return;
    const double start = omp_get_wtime();
    const int64_t rows = buffer->share.local.rows;
    memset(buffer->row_cursors, 0, (size_t)buffer->other->rows.parts * sizeof *buffer->row_cursors);
    if (buffer->in_place && sender && buffer->own.bytes)
        memcpy(buffer->own.data, sender->own.data, (size_t)buffer->own.bytes);
    for (int64_t row = 0; row < rows && !buffer->in_place;) {
        tropic_run band = tropic_run_at(&buffer->share.distribution.rows, buffer->part.row,
                                        &buffer->other->rows, row, rows);
        band.length = tropic_min(band.length, BAND_ROWS);
        pack_band(buffer, sender, row, band);
        row += band.length;
    }
    comm->network->tally.packing += omp_get_wtime() - start;
}

/* Each rank begins with a different peer, so that they do not all crowd the first. */
static bool advance_messages(tropic_comm *comm, tropic_pack_buffer *buffer)
{
    bool done = true;
    for (int i = 0; i < buffer->open; i++) {
        tropic_message *message = &buffer->messages[(i + comm->group.rank) % buffer->open];
        done &= tropic_message_advance(comm, message, message->bytes) == message->bytes;
    }
    return done;
}

static void copy_on_second_queue(tropic_comm *comm, tropic_redistribution *redistribution,
                                 const tropic_matrix *from, const tropic_matrix *to)
{
    tropic_mpi_queue_after(comm, comm->network->copies, redistribution->released);
    tropic_mpi_copy(comm, comm->network->copies, from, to);
    tropic_mpi_record(comm, comm->network->copies, redistribution->copied);
}

static bool advance(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    tropic_redistribution *redistribution = (tropic_redistribution *)transfer;
    const bool received = advance_messages(comm, &redistribution->in);
    if (!redistribution->packed) {
        if (!tropic_mpi_reached(comm, redistribution->copied))
            return false;
        pack(comm, &redistribution->out, NULL);
        redistribution->packed = true;
    }
    if (!advance_messages(comm, &redistribution->out) || !received)
        return false;
    pack(comm, &redistribution->in, &redistribution->out);
    if (!tropic_view_is_empty(&redistribution->target) &&
        redistribution->target.memory == TROPIC_DEVICE)
        copy_on_second_queue(comm, redistribution, &redistribution->in.share.local,
                             &redistribution->target);
    return true;
}

/* The staging buffer stands in for a share in device memory. */
static void move_to_host(const tropic_comm *comm, void *staging, tropic_dist_matrix *share)
{
    if (share->local.memory == TROPIC_DEVICE)
        *share = tropic_dist_at(&share->distribution, comm->group.rank, staging, share->local.type,
                                TROPIC_HOST, tropic_view_is_by_columns(&share->local));
}

void tropic_pack_on_host(tropic_comm *comm, tropic_redistribution *redistribution)
{
    const tropic_matrix source = redistribution->out.share.local;
    redistribution->target = redistribution->in.share.local;
    redistribution->packed = false;
    move_to_host(comm, redistribution->staging, &redistribution->out.share);
    move_to_host(comm, redistribution->staging, &redistribution->in.share);
    if (!tropic_view_is_empty(&source) && source.memory == TROPIC_DEVICE)
        copy_on_second_queue(comm, redistribution, &source, &redistribution->out.share.local);
}

void tropic_exchange_on_host(tropic_comm *comm, int count, tropic_redistribution *redistributions)
{
    for (int i = 0; i < count; i++) {
        redistributions[i].transfer.advance = advance;
        tropic_mpi_launch(comm, &redistributions[i].transfer);
    }
}
