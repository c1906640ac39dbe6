#include "mpi/comm/broadcast.h"

#include <math.h>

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

void tropic_broadcast_init(tropic_comm *comm, tropic_broadcast *broadcast, tropic_line line,
                           int64_t bytes, const tropic_transport *transport, bool from_host)
{
    *broadcast = (tropic_broadcast){.transport = transport, .line = line, .tag = comm->held.tags++};
    broadcast->released = tropic_take_event(comm);
    broadcast->copied = tropic_take_event(comm);
    transport->init_broadcast(comm, broadcast, bytes, from_host);
}

void tropic_broadcast_init_twin(tropic_comm *comm, tropic_broadcast *twin, tropic_broadcast *first)
{
    *twin = *first;
    twin->tag = comm->held.tags++;
    twin->released = tropic_take_event(comm);
    twin->copied = tropic_take_event(comm);
    twin->twin_copied = first->staging ? first->copied : NULL;
    first->twin_copied = first->staging ? twin->copied : NULL;
}

void tropic_broadcast_start(tropic_comm *comm, tropic_broadcast *broadcast, tropic_context *queue,
                            int root, tropic_matrix panel)
{
    tropic_mpi_wait(comm, &broadcast->transfer);
    if (comm->network->grid->broken)
        return;
    tropic_mpi_wait_event(comm, broadcast->copied);
    tropic_mpi_wait_event(comm, broadcast->twin_copied);
    tropic_mpi_record(comm, queue, broadcast->released);
    broadcast->root = root;
    broadcast->panel = panel;
    if (panel.memory == TROPIC_HOST)
        broadcast->staging = panel.data;
    broadcast->transport->start_broadcast(comm, broadcast);
}

tropic_matrix tropic_broadcast_staging(const tropic_broadcast *broadcast)
{
    return tropic_view(broadcast->staging, broadcast->panel.type, TROPIC_HOST,
                       broadcast->panel.rows, broadcast->panel.cols);
}

void tropic_broadcast_supply(tropic_comm *comm, tropic_broadcast *broadcast,
                             const tropic_matrix *source)
{
    if (broadcast->line.me == broadcast->root && !comm->network->grid->broken)
        broadcast->transport->supply(comm, broadcast, source);
}

void tropic_broadcast_send(tropic_comm *comm, int count, tropic_broadcast *broadcasts)
{
    if (comm->network->grid->broken)
        return;
    if (broadcasts->transport->send)
        broadcasts->transport->send(comm, count, broadcasts);
    for (int i = 0; i < count; i++)
        tropic_mpi_launch(comm, &broadcasts[i].transfer);
}

tropic_matrix tropic_broadcast_finish(tropic_comm *comm, tropic_broadcast *broadcast,
                                      tropic_context *queue)
{
    /* This waits for the sends too: some transports need the sender to poll for each fragment, and
     * a sender that went on computing would starve its children. */
    tropic_mpi_wait(comm, &broadcast->transfer);
    tropic_mpi_queue_after(comm, queue, broadcast->copied);
    return broadcast->panel;
}

/* Every level after the first lags by one segment. */
tropic_broadcast_cost tropic_price_broadcast(int nodes, double bytes, double segment,
                                             bool may_chain)
{
    const double levels = floor(log2(nodes)), lag = fmin(bytes, segment);
    const tropic_broadcast_cost chain = {nodes > 1 ? bytes + (nodes - 2) * lag : 0, nodes - 1, 1};
    const tropic_broadcast_cost tree = {fmin(nodes - 1, TROPIC_TREE_FAN) *
                                            (bytes + fmax(levels - 1, 0) * lag),
                                        levels, TROPIC_TREE_FAN};
    return may_chain && chain.bytes < tree.bytes ? chain : tree;
}
