#include "mpi/broadcast.h"

tropic_line tropic_mpi_grid_row(const tropic_mpi_grid *grid)
{
    return (tropic_line){grid->info.row * grid->row_step, grid->col_step, grid->info.cols,
                         grid->info.col};
}

tropic_line tropic_mpi_grid_col(const tropic_mpi_grid *grid)
{
    return (tropic_line){grid->info.col * grid->col_step, grid->row_step, grid->info.rows,
                         grid->info.row};
}

tropic_matrix tropic_broadcast_staging(const tropic_broadcast *broadcast)
{
    return tropic_view(broadcast->staging, broadcast->panel.type, TROPIC_HOST,
                       broadcast->panel.rows, broadcast->panel.cols);
}

static int64_t panel_bytes(const tropic_broadcast *broadcast)
{
    const tropic_matrix *panel = &broadcast->panel;
    return panel->rows * panel->cols * (int64_t)tropic_type_size(panel->type);
}

/* Fills the device's panel on the second queue, once its last readers are done. */
static void fill_panel(tropic_mpi_job *job, tropic_broadcast *broadcast, const tropic_matrix *from)
{
    tropic_mpi_queue_after(job, job->copies, broadcast->released);
    tropic_mpi_copy(job, job->copies, from, &broadcast->panel);
    tropic_mpi_record(job, job->copies, broadcast->copied);
}

static bool advance(tropic_mpi_job *job, tropic_mpi_transfer *transfer)
{
    tropic_broadcast *broadcast = (tropic_broadcast *)transfer;
    if (broadcast->awaits_source || !tropic_mpi_reached(job, broadcast->gate))
        return false;
    broadcast->gate = NULL;
    const int64_t bytes = panel_bytes(broadcast);
    const int64_t here =
        broadcast->in.bytes ? tropic_stream_advance(job, &broadcast->in, bytes) : bytes;
    bool done = here == bytes;
    if (done && broadcast->awaits_upload) {
        const tropic_matrix staging = tropic_broadcast_staging(broadcast);
        fill_panel(job, broadcast, &staging);
        broadcast->awaits_upload = false;
    }
    for (int i = 0; i < TROPIC_BROADCAST_CHILDREN; i++)
        done &= tropic_stream_advance(job, &broadcast->out[i], here) == broadcast->out[i].bytes;
    return done;
}

void tropic_broadcast_init(tropic_mpi_job *job, tropic_broadcast *broadcast, tropic_line line,
                           tropic_type type, int64_t capacity)
{
    const int64_t bytes = capacity * (int64_t)tropic_type_size(type);
    void *panel = tropic_mpi_take(job, TROPIC_SPACE_OWN, bytes);
    *broadcast = (tropic_broadcast){
        .transfer.advance = advance,
        .line = line,
        .tag = job->tags++,
        .panel = tropic_view(panel, type, job->context->backend->memory, 0, 0),
        .staging =
            tropic_mpi_on_device(job) ? tropic_mpi_take(job, TROPIC_SPACE_PINNED, bytes) : panel};
    broadcast->released = tropic_mpi_take_event(job);
    broadcast->copied = tropic_mpi_take_event(job);
}

/* The stream to or from a node of the tree whose top is `root`. Other nodes get no bytes. */
static tropic_stream branch(const tropic_broadcast *broadcast, int root, int node, void *data,
                            bool sends)
{
    const tropic_line *line = &broadcast->line;
    if (node < 0 || node >= line->count)
        return (tropic_stream){0};
    return (tropic_stream){.data = data,
                           .bytes = panel_bytes(broadcast),
                           .peer = line->first + (root + node) % line->count * line->step,
                           .tag = broadcast->tag,
                           .sends = sends};
}

void tropic_broadcast_start(tropic_mpi_job *job, tropic_broadcast *broadcast, tropic_context *queue,
                            int root, int64_t rows, int64_t cols)
{
    tropic_mpi_wait(job, &broadcast->transfer);
    if (job->grid->broken)
        return;
    tropic_mpi_wait_event(job, broadcast->copied);
    tropic_mpi_record(job, queue, broadcast->released);
    tropic_matrix *panel = &broadcast->panel;
    *panel = tropic_view(panel->data, panel->type, panel->memory, rows, cols);

    const bool staged = tropic_mpi_on_device(job) && !job->grid->info.device_buffers;
    void *wire = staged ? broadcast->staging : panel->data;
    const int node = (broadcast->line.me - root + broadcast->line.count) % broadcast->line.count;
    broadcast->in =
        branch(broadcast, root, node ? (node - 1) / TROPIC_BROADCAST_CHILDREN : -1, wire, false);
    for (int i = 0; i < TROPIC_BROADCAST_CHILDREN; i++)
        broadcast->out[i] =
            branch(broadcast, root, node * TROPIC_BROADCAST_CHILDREN + 1 + i, wire, true);
    broadcast->awaits_source = node == 0;
    broadcast->awaits_upload = node != 0 && staged;
    broadcast->gate = staged ? NULL : broadcast->released;
    tropic_mpi_launch(job, &broadcast->transfer);
}

void tropic_broadcast_supply(tropic_mpi_job *job, tropic_broadcast *broadcast,
                             const tropic_matrix *source)
{
    const tropic_matrix staging = tropic_broadcast_staging(broadcast);
    const bool from_host = source->memory == TROPIC_HOST;
    broadcast->awaits_source = false;
    if (from_host && source->data != staging.data)
        tropic_mpi_copy(job, NULL, source, &staging);
    if (!tropic_mpi_on_device(job))
        return;
    fill_panel(job, broadcast, from_host ? &staging : source);
    if (!broadcast->out[0].bytes) {
        broadcast->gate = NULL;
    } else if (job->grid->info.device_buffers) {
        broadcast->gate = broadcast->copied;
    } else if (!from_host) {
        tropic_mpi_copy(job, job->copies, &broadcast->panel, &staging);
        tropic_mpi_record(job, job->copies, broadcast->copied);
        broadcast->gate = broadcast->copied;
    }
}

tropic_matrix tropic_broadcast_finish(tropic_mpi_job *job, tropic_broadcast *broadcast,
                                      tropic_context *queue)
{
    /* This waits for the sends too: some transports need the sender to poll for each fragment, and
     * a sender that went on computing would starve its children. */
    tropic_mpi_wait(job, &broadcast->transfer);
    tropic_mpi_queue_after(job, queue, broadcast->copied);
    return broadcast->panel;
}
