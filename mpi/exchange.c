#include "mpi/exchange.h"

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

static void sort_band(tropic_mailbox *box, int my_col, int64_t row, run band, bool packs)
{
    const tropic_matrix *local = &box->share.local;
    const tropic_axis *other = &box->other->cols;
    const int64_t size = (int64_t)tropic_type_size(local->type);
    memset(box->col_cursors, 0, (size_t)other->parts * sizeof *box->col_cursors);
    tropic_matrix mine = *local, boxed = *local;
    mine.rows = boxed.rows = band.length;
    boxed.col_stride = 1;
    for (int64_t col = 0; col < local->cols; col += mine.cols) {
        const run next = run_at(&box->share.placement.cols, my_col, other, col, local->cols);
        mine.cols = boxed.cols = next.length;
        mine.data =
            (char *)local->data + (row * local->row_stride + col * local->col_stride) * size;
        boxed.row_stride = box->col_counts[next.owner];
        boxed.data =
            box->streams[band.owner * other->parts + next.owner].data +
            (box->row_cursors[band.owner] * boxed.row_stride + box->col_cursors[next.owner]) * size;
        copy_piece(packs ? &mine : &boxed, packs ? &boxed : &mine, size);
        box->col_cursors[next.owner] += next.length;
    }
    box->row_cursors[band.owner] += band.length;
}

/* Copies the share into its owners' boxes, or back. */
static void sort_mail(tropic_mpi_job *job, tropic_mailbox *box, bool packs)
{
    if (!box->open || job->status != TROPIC_OK)
        return;
    const double start = omp_get_wtime();
    const tropic_part part = tropic_placement_part(&box->share.placement, job->grid->info.rank);
    const int64_t rows = box->share.local.rows;
    memset(box->row_cursors, 0, (size_t)box->other->rows.parts * sizeof *box->row_cursors);
    for (int64_t row = 0; row < rows;) {
        run band = run_at(&box->share.placement.rows, part.row, &box->other->rows, row, rows);
        band.length = tropic_min(band.length, BAND_ROWS);
        sort_band(box, part.col, row, band, packs);
        row += band.length;
    }
    job->tally.packing += omp_get_wtime() - start;
}

/* Gives each peer its stretch of the box. Returns the stream whose peer is this rank, if any. */
static tropic_stream *address_mail(const tropic_mpi_job *job, tropic_mailbox *box, int tag,
                                   bool sends)
{
    const tropic_placement *mine = &box->share.placement, *other = box->other;
    box->open = tropic_view_is_empty(&box->share.local) ? 0 : other->rows.parts * other->cols.parts;
    if (!box->open)
        return NULL;
    const tropic_part part = tropic_placement_part(mine, job->grid->info.rank);
    count_by_owner(&mine->rows, part.row, &other->rows, box->row_counts);
    count_by_owner(&mine->cols, part.col, &other->cols, box->col_counts);
    tropic_stream *own = NULL;
    char *data = box->data;
    for (int i = 0; i < box->open; i++) {
        const int p = i / other->cols.parts, q = i % other->cols.parts;
        const int64_t bytes = box->row_counts[p] * box->col_counts[q] *
                              (int64_t)tropic_type_size(box->share.local.type);
        const int peer = tropic_placement_rank(other, p, q);
        box->streams[i] =
            (tropic_stream){.data = data, .bytes = bytes, .peer = peer, .tag = tag, .sends = sends};
        data += bytes;
        if (peer == job->grid->info.rank && bytes)
            own = &box->streams[i];
    }
    return own;
}

/* Each rank begins with a different peer, so that they do not all crowd the first. */
static bool advance_mail(tropic_mpi_job *job, tropic_mailbox *box)
{
    bool done = true;
    for (int i = 0; i < box->open; i++) {
        tropic_stream *stream = &box->streams[(i + job->grid->info.rank) % box->open];
        if (stream->bytes)
            done &= tropic_stream_advance(job, stream, stream->bytes) == stream->bytes;
    }
    return done;
}

static void copy_on_second_queue(tropic_mpi_job *job, tropic_exchange *exchange,
                                 const tropic_matrix *from, const tropic_matrix *to)
{
    tropic_mpi_queue_after(job, job->copies, exchange->released);
    tropic_mpi_copy(job, job->copies, from, to);
    tropic_mpi_record(job, job->copies, exchange->copied);
}

static bool advance(tropic_mpi_job *job, tropic_mpi_transfer *transfer)
{
    tropic_exchange *exchange = (tropic_exchange *)transfer;
    const bool received = advance_mail(job, &exchange->in);
    if (!exchange->packed) {
        if (!tropic_mpi_reached(job, exchange->copied))
            return false;
        sort_mail(job, &exchange->out, true);
        exchange->packed = true;
    }
    if (!advance_mail(job, &exchange->out) || !received)
        return false;
    sort_mail(job, &exchange->in, false);
    if (exchange->in.open && exchange->target.memory == TROPIC_DEVICE)
        copy_on_second_queue(job, exchange, &exchange->in.share.local, &exchange->target);
    return true;
}

/* Returns the box's size in bytes. */
static int64_t init_mailbox(tropic_mpi_job *job, tropic_mailbox *box, const tropic_placement *mine,
                            const tropic_placement *other, int64_t rows, int64_t cols,
                            tropic_type type)
{
    if (tropic_placement_part(mine, job->grid->info.rank).row < 0)
        return 0;
    const int64_t bytes =
        tropic_placement_largest_share(mine, rows, cols) * (int64_t)tropic_type_size(type);
    const int64_t p = other->rows.parts, q = other->cols.parts;
    box->data = tropic_mpi_take(job, TROPIC_SPACE_PINNED, bytes);
    box->streams = tropic_mpi_take_array(job, p * q, sizeof *box->streams);
    box->row_counts = tropic_mpi_take_array(job, 2 * (p + q), sizeof *box->row_counts);
    if (box->row_counts) {
        box->row_cursors = box->row_counts + p;
        box->col_counts = box->row_cursors + p;
        box->col_cursors = box->col_counts + q;
    }
    return bytes;
}

void tropic_exchange_init(tropic_mpi_job *job, tropic_exchange *exchange,
                          const tropic_placement *from, const tropic_placement *to, int64_t rows,
                          int64_t cols, tropic_type type, bool staged)
{
    *exchange = (tropic_exchange){.transfer.advance = advance, .tag = job->tags++};
    const int64_t out_bytes = init_mailbox(job, &exchange->out, from, to, rows, cols, type);
    const int64_t in_bytes = init_mailbox(job, &exchange->in, to, from, rows, cols, type);
    if (!staged)
        return;
    exchange->staging = tropic_mpi_take(job, TROPIC_SPACE_PINNED, tropic_max(out_bytes, in_bytes));
    exchange->released = tropic_mpi_take_event(job);
    exchange->copied = tropic_mpi_take_event(job);
}

static tropic_share on_host(const tropic_mpi_job *job, const tropic_exchange *exchange,
                            const tropic_share *share)
{
    if (share->local.memory == TROPIC_HOST)
        return *share;
    return tropic_share_at(&share->placement, job->grid->info.rank, exchange->staging,
                           share->local.type, TROPIC_HOST,
                           tropic_view_is_by_columns(&share->local));
}

void tropic_exchange_start(tropic_mpi_job *job, tropic_exchange *exchange, const tropic_share *from,
                           const tropic_share *to)
{
    tropic_mpi_wait(job, &exchange->transfer);
    if (job->grid->broken)
        return;
    tropic_mpi_wait_event(job, exchange->copied);
    tropic_mpi_record(job, job->context, exchange->released);
    exchange->out.share = on_host(job, exchange, from);
    exchange->in.share = on_host(job, exchange, to);
    exchange->out.other = &exchange->in.share.placement;
    exchange->in.other = &exchange->out.share.placement;
    exchange->target = to->local;
    exchange->packed = false;

    tropic_stream *to_self = address_mail(job, &exchange->out, exchange->tag, true);
    tropic_stream *from_self = address_mail(job, &exchange->in, exchange->tag, false);
    if (to_self && from_self) {
        from_self->data = to_self->data;
        from_self->bytes = to_self->bytes = 0;
    }
    if (exchange->out.open && from->local.memory == TROPIC_DEVICE)
        copy_on_second_queue(job, exchange, &from->local, &exchange->out.share.local);
    tropic_mpi_launch(job, &exchange->transfer);
}

void tropic_exchange_finish(tropic_mpi_job *job, tropic_exchange *exchange)
{
    tropic_mpi_wait(job, &exchange->transfer);
    tropic_mpi_queue_after(job, job->context, exchange->copied);
}

/* Tied to the message size, so that tests which shrink that also get many slabs. */
int64_t tropic_exchange_slab(const tropic_mpi_grid *grid, tropic_type type)
{
    enum { FEWEST = 64, MOST_BYTES = 8 << 20 };
    const int64_t bytes = tropic_min((int64_t)grid->message_bytes * MESSAGES_IN_A_SLAB, MOST_BYTES);
    return tropic_max(bytes / (int64_t)tropic_type_size(type), FEWEST);
}
