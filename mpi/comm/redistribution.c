#include "mpi/comm/redistribution.h"

#include "core/arithmetic.h"
#include "core/view.h"

#include <string.h>

enum { MESSAGES_IN_A_SLAB = 2 };

tropic_run tropic_run_at(const tropic_axis *mine, int part, const tropic_axis *other, int64_t local,
                         int64_t count)
{
    const int64_t index = tropic_axis_global(mine, part, local);
    const int owner = tropic_axis_owner(other, index);
    if (other->parts == 1 || tropic_axis_equal(mine, other))
        return (tropic_run){count - local, owner};
    const int64_t end =
        tropic_min(tropic_axis_run_end(mine, index), tropic_axis_run_end(other, index));
    return (tropic_run){end - index, owner};
}

/* Returns whether the owners come in ascending order. */
static bool count_by_owner(const tropic_axis *mine, int part, const tropic_axis *other,
                           int64_t *counts, int64_t *starts)
{
    memset(counts, 0, (size_t)other->parts * sizeof *counts);
    const int64_t count = tropic_axis_count(mine, part);
    bool ascends = true;
    for (int64_t local = 0, last = 0; local < count;) {
        const tropic_run next = tropic_run_at(mine, part, other, local, count);
        counts[next.owner] += next.length;
        local += next.length;
        ascends &= next.owner >= last;
        last = next.owner;
    }
    for (int64_t owner = 0, before = 0; owner < other->parts; before += counts[owner++])
        starts[owner] = before;
    return ascends;
}

char *tropic_packed_at(const tropic_pack_buffer *buffer, int p, int q)
{
    const tropic_matrix *local = &buffer->share.local;
    return (buffer->in_place ? (char *)local->data : buffer->data) +
           (buffer->col_starts[q] * local->rows + buffer->row_starts[p] * buffer->col_counts[q]) *
               (int64_t)tropic_type_size(local->type);
}

static void address_part(const tropic_comm *comm, tropic_pack_buffer *buffer, int p, int q,
                         tropic_message message)
{
    const int first = buffer->copies > 1 ? buffer->other->first_rank : 0;
    message.data = tropic_packed_at(buffer, p, q);
    message.bytes = buffer->row_counts[p] * buffer->col_counts[q] *
                    (int64_t)tropic_type_size(buffer->share.local.type);
    for (int copy = 0; copy < buffer->copies && message.bytes; copy++) {
        message.peer =
            tropic_distribution_rank(buffer->other, p, q) - first + copy * buffer->copy_step;
        *(message.peer == comm->group.rank ? &buffer->own : &buffer->messages[buffer->open++]) =
            message;
    }
}

/* Gives each peer its stretch of the buffer. */
static void address_messages(const tropic_comm *comm, const tropic_redistribution *redistribution,
                             tropic_pack_buffer *buffer, bool sends)
{
    const tropic_distribution *mine = &buffer->share.distribution, *other = buffer->other;
    const tropic_matrix *local = &buffer->share.local;
    buffer->open = 0;
    buffer->own = (tropic_message){0};
    if (tropic_view_is_empty(local))
        return;
    const tropic_part part = buffer->part = tropic_distribution_part(mine, comm->group.rank);
    const bool rows_ascend =
        count_by_owner(&mine->rows, part.row, &other->rows, buffer->row_counts, buffer->row_starts);
    count_by_owner(&mine->cols, part.col, &other->cols, buffer->col_counts, buffer->col_starts);
    const int first_owner = tropic_run_at(&mine->cols, part.col, &other->cols, 0, 1).owner;
    buffer->in_place = rows_ascend && buffer->col_counts[first_owner] == local->cols &&
                       local->col_stride == 1 && local->row_stride == local->cols &&
                       local->memory == TROPIC_HOST && !redistribution->transport->is_queued;
    for (int p = 0; p < other->rows.parts; p++)
        for (int q = 0; q < other->cols.parts && buffer->row_counts[p]; q++)
            address_part(comm, buffer, p, q,
                         (tropic_message){.tag = redistribution->tag, .sends = sends});
}

static void *take_buffer(tropic_comm *comm, const tropic_transport *transport, int64_t bytes)
{
    return transport->is_queued ? tropic_take(comm, TROPIC_DEVICE, bytes)
                                : tropic_take_pinned(comm, bytes);
}

/* Returns the buffer's size in bytes. */
static int64_t init_buffer(tropic_comm *comm, const tropic_transport *transport,
                           tropic_pack_buffer *buffer, const tropic_distribution *mine,
                           const tropic_distribution *other, int64_t elements, tropic_type type)
{
    if (tropic_distribution_part(mine, comm->group.rank).row < 0)
        return 0;
    const int64_t bytes = elements * (int64_t)tropic_type_size(type);
    const int64_t p = other->rows.parts, q = other->cols.parts;
    buffer->copies = 1;
    buffer->data = take_buffer(comm, transport, bytes);
    buffer->messages = tropic_take_array(comm, p * q, sizeof *buffer->messages);
    buffer->row_counts = tropic_take_array(comm, 3 * (p + q), sizeof *buffer->row_counts);
    if (buffer->row_counts) {
        buffer->row_starts = buffer->row_counts + p;
        buffer->row_cursors = buffer->row_starts + p;
        buffer->col_counts = buffer->row_cursors + p;
        buffer->col_starts = buffer->col_counts + q;
        buffer->col_cursors = buffer->col_starts + q;
    }
    return bytes;
}

void tropic_redistribution_init(tropic_comm *comm, tropic_redistribution *redistribution,
                                const tropic_distribution *from, const tropic_distribution *to,
                                int64_t rows, int64_t cols, tropic_type type,
                                const tropic_transport *transport, bool staged)
{
    *redistribution = (tropic_redistribution){.transport = transport, .tag = comm->held.tags++};
    const int64_t out_bytes =
        init_buffer(comm, transport, &redistribution->out, from, to,
                    tropic_distribution_largest_share(from, rows, cols), type);
    const int64_t in_bytes = init_buffer(comm, transport, &redistribution->in, to, from,
                                         tropic_distribution_largest_share(to, rows, cols), type);
    if (!staged && !transport->is_queued)
        return;
    redistribution->staging = take_buffer(comm, transport, tropic_max(out_bytes, in_bytes));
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

void tropic_redistribution_pack(tropic_comm *comm, tropic_redistribution *redistribution,
                                const tropic_dist_matrix *from, const tropic_dist_matrix *to)
{
    tropic_mpi_wait(comm, &redistribution->transfer);
    if (comm->network->grid->broken)
        return;
    tropic_mpi_wait_event(comm, redistribution->copied);
    tropic_mpi_record(comm, comm->context, redistribution->released);
    redistribution->out.share = *from;
    redistribution->in.share = *to;
    redistribution->out.other = &redistribution->in.share.distribution;
    redistribution->in.other = &redistribution->out.share.distribution;
    address_messages(comm, redistribution, &redistribution->out, true);
    address_messages(comm, redistribution, &redistribution->in, false);
    redistribution->transport->pack(comm, redistribution);
}

void tropic_redistribution_exchange(tropic_comm *comm, int count,
                                    tropic_redistribution *redistributions)
{
    if (!comm->network->grid->broken)
        redistributions->transport->exchange(comm, count, redistributions);
}

void tropic_redistribution_start(tropic_comm *comm, tropic_redistribution *redistribution,
                                 const tropic_dist_matrix *from, const tropic_dist_matrix *to)
{
    tropic_redistribution_pack(comm, redistribution, from, to);
    tropic_redistribution_exchange(comm, 1, redistribution);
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
    int64_t any[] = {tropic_view_is_by_columns(&from->local), from->local.memory == TROPIC_DEVICE,
                     to->local.memory == TROPIC_DEVICE, !tropic_on_device(comm)};
    tropic_allreduce(comm, TROPIC_REDUCE_MAX, sizeof any / sizeof *any, any);
    const bool flips = any[0], between_devices = any[1] && any[2] && !any[3];
    tropic_dist_matrix source = rows_of(comm, from, 0, from->distribution.rows.size, flips);
    tropic_dist_matrix target = rows_of(comm, to, 0, count, flips);
    const tropic_window slab = fit_slab(&source.distribution, &target.distribution,
                                        tropic_slab_elements(comm->network->grid, to->local.type));
    tropic_redistribution move;
    tropic_redistribution_init(
        comm, &move, &source.distribution, &target.distribution, slab.rows, slab.cols,
        to->local.type, tropic_transport_of(comm, between_devices),
        from->local.memory == TROPIC_DEVICE || to->local.memory == TROPIC_DEVICE);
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
