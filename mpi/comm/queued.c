/* The transport over a back end's collectives, which on CUDA is NCCL. Data stays in device memory,
 * and its packing, its transfer and its unpacking follow each other on network->wire. */
#include "core/view.h"
#include "mpi/comm/broadcast.h"
#include "mpi/comm/cliques.h"
#include "mpi/comm/redistribution.h"

#include <string.h>

/* A copy of pageable memory may wait for its queue, so it must not be on the wire. */
static void copy_and_wait(tropic_comm *comm, tropic_event *released, const tropic_matrix *from,
                          const tropic_matrix *to)
{
    tropic_context *copies = comm->network->copies;
    tropic_mpi_queue_after(comm, copies, released);
    tropic_mpi_copy(comm, copies, from, to);
    TROPIC_DO(comm, copies->backend->finish(copies));
}

/* ---- Broadcasts ---- */

static bool advance_broadcast(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    return tropic_cliques_reached(comm, ((tropic_broadcast *)transfer)->copied);
}

static void init_broadcast(tropic_comm *comm, tropic_broadcast *broadcast, int64_t bytes,
                           bool from_host)
{
    broadcast->transfer.advance = advance_broadcast;
    broadcast->staging = from_host ? tropic_take_pinned(comm, bytes) : NULL;
    tropic_cliques_ask(comm, broadcast->line);
}

static void start_broadcast(tropic_comm *comm, tropic_broadcast *broadcast)
{
    tropic_mpi_queue_after(comm, comm->network->wire, broadcast->released);
}

static void supply(tropic_comm *comm, tropic_broadcast *broadcast, const tropic_matrix *source)
{
    const tropic_matrix staging = tropic_broadcast_staging(broadcast);
    if (source->memory == TROPIC_DEVICE) {
        tropic_mpi_copy(comm, comm->network->wire, source, &broadcast->panel);
    } else if (broadcast->staging) {
        tropic_mpi_copy(comm, NULL, source, &staging);
        tropic_mpi_copy(comm, comm->network->wire, &staging, &broadcast->panel);
    } else {
        copy_and_wait(comm, broadcast->released, source, &broadcast->panel);
    }
}

static void send(tropic_comm *comm, int count, tropic_broadcast *broadcasts)
{
    tropic_clique *clique = tropic_group_begin(comm, broadcasts->line);
    for (const tropic_broadcast *one = broadcasts; one < broadcasts + count; one++) {
        const int64_t bytes = tropic_view_bytes(&one->panel);
        tropic_group_post(
            comm, clique,
            (tropic_collective){TROPIC_BROADCAST, one->panel.data, bytes, .peer = one->root});
        comm->network->tally.bytes_sent += bytes - bytes / one->line.count; /* a ring's mean */
    }
    tropic_group_end(comm, clique);
    for (int i = 0; i < count; i++)
        tropic_mpi_record(comm, comm->network->wire, broadcasts[i].copied);
}

/* ---- Redistributions ----
 *
 * A share is packed in two steps, rows and then columns, so that the copies number its runs of
 * rows plus its runs of columns, and not their product. */

static void copy_either_way(tropic_comm *comm, tropic_matrix loose, tropic_matrix packed,
                            bool packs)
{
    tropic_mpi_copy(comm, comm->network->wire, packs ? &loose : &packed, packs ? &packed : &loose);
}

/* Between the share, and a copy whose rows are in the order of their owners. */
static void sort_rows(tropic_comm *comm, tropic_pack_buffer *buffer, tropic_matrix share,
                      tropic_matrix sorted, bool packs)
{
    const tropic_axis *other = &buffer->other->rows;
    memcpy(buffer->row_cursors, buffer->row_starts, (size_t)other->parts * sizeof(int64_t));
    for (int64_t row = 0; row < share.rows;) {
        const tropic_run run = tropic_run_at(&buffer->share.distribution.rows, buffer->part.row,
                                             other, row, share.rows);
        copy_either_way(comm, tropic_view_rows(share, row, run.length),
                        tropic_view_rows(sorted, buffer->row_cursors[run.owner], run.length),
                        packs);
        buffer->row_cursors[run.owner] += run.length;
        row += run.length;
    }
}

/* Between that copy, and the messages: those for one column of owners make one matrix. */
static void split_cols(tropic_comm *comm, tropic_pack_buffer *buffer, tropic_matrix sorted,
                       bool packs)
{
    const tropic_axis *other = &buffer->other->cols;
    memset(buffer->col_cursors, 0, (size_t)other->parts * sizeof *buffer->col_cursors);
    for (int64_t col = 0; col < sorted.cols;) {
        const tropic_run run = tropic_run_at(&buffer->share.distribution.cols, buffer->part.col,
                                             other, col, sorted.cols);
        const tropic_matrix messages =
            tropic_view(tropic_packed_at(buffer, 0, run.owner), sorted.type, TROPIC_DEVICE,
                        sorted.rows, buffer->col_counts[run.owner]);
        copy_either_way(
            comm, tropic_view_block(sorted, 0, col, sorted.rows, run.length),
            tropic_view_block(messages, 0, buffer->col_cursors[run.owner], sorted.rows, run.length),
            packs);
        buffer->col_cursors[run.owner] += run.length;
        col += run.length;
    }
}

static tropic_matrix on_device(void *data, const tropic_matrix *like)
{
    return tropic_view(data, like->type, TROPIC_DEVICE, like->rows, like->cols);
}

/* A share in host memory passes through the buffer of messages. */
static void pack(tropic_comm *comm, tropic_redistribution *redistribution)
{
    tropic_pack_buffer *out = &redistribution->out;
    tropic_matrix share = out->share.local;
    tropic_mpi_queue_after(comm, comm->network->wire, redistribution->released);
    if (tropic_view_is_empty(&share) || comm->status != TROPIC_OK)
        return;
    if (share.memory == TROPIC_HOST) {
        share = on_device(out->data, &share);
        copy_and_wait(comm, NULL, &out->share.local, &share);
    }
    const tropic_matrix sorted = on_device(redistribution->staging, &share);
    sort_rows(comm, out, share, sorted, true);
    split_cols(comm, out, sorted, true);
}

static void unpack(tropic_comm *comm, tropic_redistribution *redistribution)
{
    tropic_pack_buffer *in = &redistribution->in;
    const tropic_matrix *share = &in->share.local;
    if (tropic_view_is_empty(share) || comm->status != TROPIC_OK)
        return;
    const int64_t own = redistribution->out.own.bytes;
    copy_either_way(comm,
                    tropic_view(redistribution->out.own.data, TROPIC_BOOL, TROPIC_DEVICE, 1, own),
                    tropic_view(in->own.data, TROPIC_BOOL, TROPIC_DEVICE, 1, own), true);
    const tropic_matrix sorted = on_device(redistribution->staging, share);
    split_cols(comm, in, sorted, false);
    sort_rows(comm, in, share->memory == TROPIC_HOST ? on_device(in->data, share) : *share, sorted,
              false);
}

static bool advance_redistribution(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    tropic_redistribution *redistribution = (tropic_redistribution *)transfer;
    const tropic_matrix *share = &redistribution->in.share.local;
    if (!tropic_cliques_reached(comm, redistribution->copied))
        return false;
    const tropic_matrix arrived = on_device(redistribution->in.data, share);
    if (share->memory == TROPIC_HOST)
        copy_and_wait(comm, NULL, &arrived, share);
    return true;
}

static void post_messages(tropic_comm *comm, tropic_clique *clique,
                          const tropic_pack_buffer *buffer)
{
    for (int64_t i = 0; i < buffer->open; i++) {
        const tropic_message *one = &buffer->messages[i];
        tropic_group_post(comm, clique,
                          (tropic_collective){one->sends ? TROPIC_SEND : TROPIC_RECEIVE, one->data,
                                              one->bytes, .peer = one->peer});
        comm->network->tally.bytes_sent += one->sends ? one->bytes : 0;
    }
}

/* One group, or each would wait for the one before. */
static void exchange(tropic_comm *comm, int count, tropic_redistribution *redistributions)
{
    tropic_clique *clique = tropic_group_begin(comm, tropic_mpi_whole_line(comm));
    for (int i = 0; i < count; i++) {
        post_messages(comm, clique, &redistributions[i].out);
        post_messages(comm, clique, &redistributions[i].in);
    }
    tropic_group_end(comm, clique);
    for (int i = 0; i < count; i++) {
        unpack(comm, &redistributions[i]);
        tropic_mpi_record(comm, comm->network->wire, redistributions[i].copied);
        redistributions[i].transfer.advance = advance_redistribution;
        tropic_mpi_launch(comm, &redistributions[i].transfer);
    }
}

const tropic_transport tropic_queued_transport = {true, init_broadcast, start_broadcast, supply,
                                                  send, pack,           exchange};
