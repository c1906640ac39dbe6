#include "mpi/comm/redistribution.h"

#include "core/arithmetic.h"
#include "core/view.h"

#include <omp.h>
#include <string.h>

/* A band of rows fills whole cache lines when the copy transposes. */
enum { BAND_ROWS = 32, SHORTEST_MEMCPY = 8, MESSAGES_IN_A_SLAB = 2 };

/* Consecutive local indices that have one owner on the other axis. */
typedef struct run {
    int64_t length;
    int owner;
} run;

static run run_at(const tropic_axis *mine, int part, const tropic_axis *other, int64_t local,
                  int64_t count)
{
    const int64_t index = tropic_axis_global(mine, part, local);
    const int owner = tropic_axis_owner(other, index);
    if (other->parts == 1 || tropic_axis_equal(mine, other))
        return (run){count - local, owner};
    const int64_t end =
        tropic_min(tropic_axis_run_end(mine, index), tropic_axis_run_end(other, index));
    return (run){end - index, owner};
}

static void count_by_owner(const tropic_axis *mine, int part, const tropic_axis *other,
                           int64_t *counts)
{
    memset(counts, 0, (size_t)other->parts * sizeof *counts);
    const int64_t count = tropic_axis_count(mine, part);
    for (int64_t local = 0; local < count;) {
        const run next = run_at(mine, part, other, local, count);
        counts[next.owner] += next.length;
        local += next.length;
    }
}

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

static void pack_band(tropic_pack_buffer *buffer, int my_col, int64_t row, run band, bool packs)
{
    const tropic_matrix *local = &buffer->share.local;
    const tropic_axis *other = &buffer->other->cols;
    const int64_t size = (int64_t)tropic_type_size(local->type);
    memset(buffer->col_cursors, 0, (size_t)other->parts * sizeof *buffer->col_cursors);
    tropic_matrix mine = *local, packed = *local;
    mine.rows = packed.rows = band.length;
    packed.col_stride = 1;
    for (int64_t col = 0; col < local->cols; col += mine.cols) {
        const run next = run_at(&buffer->share.distribution.cols, my_col, other, col, local->cols);
        mine.cols = packed.cols = next.length;
        mine.data =
            (char *)local->data + (row * local->row_stride + col * local->col_stride) * size;
        packed.row_stride = buffer->col_counts[next.owner];
        packed.data = buffer->messages[band.owner * other->parts + next.owner].data +
                      (buffer->row_cursors[band.owner] * packed.row_stride +
                       buffer->col_cursors[next.owner]) *
                          size;
        copy_piece(packs ? &mine : &packed, packs ? &packed : &mine, size);
        buffer->col_cursors[next.owner] += next.length;
    }
    buffer->row_cursors[band.owner] += band.length;
}

/* Copies the share into the pack buffer, or back. */
static void pack(tropic_comm *comm, tropic_pack_buffer *buffer, bool packs)
{
    if (!buffer->open || comm->status != TROPIC_OK)
        return;
    const double start = omp_get_wtime();
    const tropic_part part =
        tropic_distribution_part(&buffer->share.distribution, comm->group.rank);
    const int64_t rows = buffer->share.local.rows;
    memset(buffer->row_cursors, 0, (size_t)buffer->other->rows.parts * sizeof *buffer->row_cursors);
    for (int64_t row = 0; row < rows;) {
        run band =
            run_at(&buffer->share.distribution.rows, part.row, &buffer->other->rows, row, rows);
        band.length = tropic_min(band.length, BAND_ROWS);
        pack_band(buffer, part.col, row, band, packs);
        row += band.length;
    }
    comm->network->tally.packing += omp_get_wtime() - start;
}

/* Gives each peer its stretch of the buffer. Returns the message whose peer is this rank, if any.
 */
static tropic_message *address_messages(const tropic_comm *comm, tropic_pack_buffer *buffer,
                                        int tag, bool sends)
{
    const tropic_distribution *mine = &buffer->share.distribution, *other = buffer->other;
    const int parts = other->rows.parts * other->cols.parts;
    buffer->open = tropic_view_is_empty(&buffer->share.local) ? 0 : parts * buffer->copies;
    if (!buffer->open)
        return NULL;
    const tropic_part part = tropic_distribution_part(mine, comm->group.rank);
    count_by_owner(&mine->rows, part.row, &other->rows, buffer->row_counts);
    count_by_owner(&mine->cols, part.col, &other->cols, buffer->col_counts);
    tropic_message *own = NULL;
    char *data = buffer->data;
    for (int i = 0; i < buffer->open; i++) {
        const int p = i % parts / other->cols.parts, q = i % other->cols.parts;
        const int64_t bytes = buffer->row_counts[p] * buffer->col_counts[q] *
                              (int64_t)tropic_type_size(buffer->share.local.type);
        const int peer = tropic_distribution_rank(other, p, q) + i / parts * buffer->copy_step -
                         (buffer->copies > 1 ? other->first_rank : 0);
        data = i % parts ? data : buffer->data;
        buffer->messages[i] = (tropic_message){
            .data = data, .bytes = bytes, .peer = peer, .tag = tag, .sends = sends};
        data += bytes;
        if (peer == comm->group.rank && bytes)
            own = &buffer->messages[i];
    }
    return own;
}

/* Each rank begins with a different peer, so that they do not all crowd the first. */
static bool advance_messages(tropic_comm *comm, tropic_pack_buffer *buffer)
{
    bool done = true;
    for (int i = 0; i < buffer->open; i++) {
        tropic_message *message = &buffer->messages[(i + comm->group.rank) % buffer->open];
        if (message->bytes)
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
        pack(comm, &redistribution->out, true);
        redistribution->packed = true;
    }
    if (!advance_messages(comm, &redistribution->out) || !received)
        return false;
    pack(comm, &redistribution->in, false);
    if (redistribution->in.open && redistribution->target.memory == TROPIC_DEVICE)
        copy_on_second_queue(comm, redistribution, &redistribution->in.share.local,
                             &redistribution->target);
    return true;
}

/* Returns the buffer's size in bytes. */
static int64_t init_buffer(tropic_comm *comm, tropic_pack_buffer *buffer,
                           const tropic_distribution *mine, const tropic_distribution *other,
                           int64_t rows, int64_t cols, tropic_type type)
{
    if (tropic_distribution_part(mine, comm->group.rank).row < 0)
        return 0;
    const int64_t bytes =
        tropic_distribution_largest_share(mine, rows, cols) * (int64_t)tropic_type_size(type);
    const int64_t p = other->rows.parts, q = other->cols.parts;
    buffer->copies = 1;
    buffer->data = tropic_take_pinned(comm, bytes);
    buffer->messages = tropic_take_array(comm, p * q, sizeof *buffer->messages);
    buffer->row_counts = tropic_take_array(comm, 2 * (p + q), sizeof *buffer->row_counts);
    if (buffer->row_counts) {
        buffer->row_cursors = buffer->row_counts + p;
        buffer->col_counts = buffer->row_cursors + p;
        buffer->col_cursors = buffer->col_counts + q;
    }
    return bytes;
}

void tropic_redistribution_init(tropic_comm *comm, tropic_redistribution *redistribution,
                                const tropic_distribution *from, const tropic_distribution *to,
                                int64_t rows, int64_t cols, tropic_type type, bool staged)
{
    *redistribution =
        (tropic_redistribution){.transfer.advance = advance, .tag = comm->held.tags++};
    const int64_t out_bytes = init_buffer(comm, &redistribution->out, from, to, rows, cols, type);
    const int64_t in_bytes = init_buffer(comm, &redistribution->in, to, from, rows, cols, type);
    if (!staged)
        return;
    redistribution->staging = tropic_take_pinned(comm, tropic_max(out_bytes, in_bytes));
    redistribution->released = tropic_take_event(comm);
    redistribution->copied = tropic_take_event(comm);
}

void tropic_redistribution_fan_out(tropic_comm *comm, tropic_redistribution *redistribution,
                                   int copies, int step)
{
    redistribution->out.copies = copies;
    redistribution->out.copy_step = step;
    redistribution->out.messages =
        tropic_take_array(comm, comm->group.ranks, sizeof(tropic_message));
}

static tropic_dist_matrix on_host(const tropic_comm *comm,
                                  const tropic_redistribution *redistribution,
                                  const tropic_dist_matrix *share)
{
    if (share->local.memory == TROPIC_HOST)
        return *share;
    return tropic_dist_at(&share->distribution, comm->group.rank, redistribution->staging,
                          share->local.type, TROPIC_HOST, tropic_view_is_by_columns(&share->local));
}

void tropic_redistribution_start(tropic_comm *comm, tropic_redistribution *redistribution,
                                 const tropic_dist_matrix *from, const tropic_dist_matrix *to)
{
    tropic_mpi_wait(comm, &redistribution->transfer);
    if (comm->network->grid->broken)
        return;
    tropic_mpi_wait_event(comm, redistribution->copied);
    tropic_mpi_record(comm, comm->context, redistribution->released);
    redistribution->out.share = on_host(comm, redistribution, from);
    redistribution->in.share = on_host(comm, redistribution, to);
    redistribution->out.other = &redistribution->in.share.distribution;
    redistribution->in.other = &redistribution->out.share.distribution;
    redistribution->target = to->local;
    redistribution->packed = false;

    tropic_message *to_self =
        address_messages(comm, &redistribution->out, redistribution->tag, true);
    tropic_message *from_self =
        address_messages(comm, &redistribution->in, redistribution->tag, false);
    if (to_self && from_self) {
        from_self->data = to_self->data;
        from_self->bytes = to_self->bytes = 0;
    }
    if (redistribution->out.open && from->local.memory == TROPIC_DEVICE)
        copy_on_second_queue(comm, redistribution, &from->local, &redistribution->out.share.local);
    tropic_mpi_launch(comm, &redistribution->transfer);
}

void tropic_redistribution_finish(tropic_comm *comm, tropic_redistribution *redistribution)
{
    tropic_mpi_wait(comm, &redistribution->transfer);
    tropic_mpi_queue_after(comm, comm->context, redistribution->copied);
}

/* Tied to the message size, so that tests which shrink that also get many slabs. */
int64_t tropic_slab_elements(const tropic_mpi_grid *grid, tropic_type type)
{
    enum { FEWEST = 64, MOST_BYTES = 8 << 20 };
    const int64_t bytes = tropic_min((int64_t)grid->message_bytes * MESSAGES_IN_A_SLAB, MOST_BYTES);
    return tropic_max(bytes / (int64_t)tropic_type_size(type), FEWEST);
}

static int64_t larger_share(const tropic_distribution *from, const tropic_distribution *to,
                            int64_t rows, int64_t cols)
{
    return tropic_max(tropic_distribution_largest_share(from, rows, cols),
                      tropic_distribution_largest_share(to, rows, cols));
}

/* Long rows copy best. But where each rank holds one tall block, fewer rows would only leave most
 * ranks idle, and so the columns are halved. */
static tropic_window fit_slab(const tropic_distribution *from, const tropic_distribution *to,
                              int64_t most)
{
    tropic_window slab = {0, 0, to->rows.size, to->cols.size};
    for (int64_t share; (share = larger_share(from, to, slab.rows, slab.cols)) > most;) {
        const int64_t rows = tropic_axis_halve(&from->rows, slab.rows),
                      cols = tropic_axis_halve(&from->cols, slab.cols);
        const int64_t by_rows = larger_share(from, to, rows, slab.cols);
        if (slab.cols == 1 ||
            (slab.rows > 1 &&
             (4 * by_rows <= 3 * share || by_rows <= larger_share(from, to, slab.rows, cols))))
            slab.rows = rows;
        else
            slab.cols = cols;
    }
    return slab;
}

static tropic_dist_matrix rows_of(const tropic_comm *comm, const tropic_dist_matrix *matrix,
                                  int64_t first, int64_t count, bool transposed)
{
    const tropic_dist_matrix rows = tropic_dist_window(
        matrix, comm->group.rank, (tropic_window){first, 0, count, matrix->distribution.cols.size});
    return transposed ? tropic_dist_transposed(&rows) : rows;
}

void tropic_mpi_move(tropic_comm *comm, const tropic_dist_matrix *from, const int32_t *rows,
                     const tropic_dist_matrix *to)
{
    const tropic_mark mark = comm->held;
    const int64_t count = to->distribution.rows.size;
    const bool flips =
        tropic_reduced(comm, TROPIC_REDUCE_MAX, tropic_view_is_by_columns(&from->local));
    tropic_dist_matrix source = rows_of(comm, from, 0, from->distribution.rows.size, flips);
    tropic_dist_matrix target = rows_of(comm, to, 0, count, flips);
    const tropic_window slab = fit_slab(&source.distribution, &target.distribution,
                                        tropic_slab_elements(comm->network->grid, to->local.type));
    tropic_redistribution move;
    tropic_redistribution_init(
        comm, &move, &source.distribution, &target.distribution, slab.rows, slab.cols,
        to->local.type, from->local.memory == TROPIC_DEVICE || to->local.memory == TROPIC_DEVICE);
    const bool ready = tropic_agree(comm) && !comm->dry;
    for (tropic_range some = {0}; ready && tropic_next_run(rows, count, &some);) {
        source = rows_of(comm, from, rows ? rows[some.first] : 0, some.count, flips);
        target = rows_of(comm, to, some.first, some.count, flips);
        for (tropic_window window = {0};
             tropic_next_window(&target.distribution, slab.rows, slab.cols, &window);) {
            const tropic_dist_matrix out = tropic_dist_window(&source, comm->group.rank, window);
            const tropic_dist_matrix in = tropic_dist_window(&target, comm->group.rank, window);
            tropic_redistribution_start(comm, &move, &out, &in);
            tropic_redistribution_finish(comm, &move);
        }
    }
    tropic_agree(comm);
    tropic_recycle(comm, mark);
}
