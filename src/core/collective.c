/* The calls of core/comm.h that involve other ranks or the arena. */
#include "core/arena.h"
#include "core/view.h"

#include <math.h>

void tropic_comm_open(tropic_comm *comm, tropic_context *context, int threads)
{
    *comm = (tropic_comm){.group = TROPIC_SERIAL,
                          .context = context ? context : &comm->host,
                          .host = tropic_cpu_context(threads),
                          .device_bytes = INFINITY,
                          .device_sharers = 1};
}

void tropic_comm_close(tropic_comm *comm)
{
    tropic_release(comm, (tropic_mark){0});
    tropic_free_holdings(comm->spare);
    if (comm->host.state)
        tropic_cpu_backend.destroy(&comm->host);
}

void tropic_comm_begin(tropic_comm *comm, const char *name, tropic_context *context)
{
    tropic_comm_open(comm, context, context ? context->threads : 0);
    tropic_note(comm, tropic_call_begin(&comm->call, name, context));
}

tropic_status tropic_comm_end(tropic_comm *comm)
{
    const bool succeeded = tropic_agree(comm);
    tropic_comm_close(comm);
    if (!succeeded)
        tropic_adopt_error(comm->message);
    return tropic_call_end(&comm->call, comm->status);
}

void tropic_comm_drain(tropic_comm *comm)
{
    TROPIC_DO(comm, tropic_drain(comm->context));
    comm->can_wait = tropic_works(comm);
}

static bool communicates(const tropic_comm *comm)
{
    return comm->group.table && !comm->dry && !comm->group.failed;
}

bool tropic_agree(tropic_comm *comm)
{
    if (communicates(comm))
        comm->group.table->agree(comm);
    else
        tropic_finish_queues(comm);
    return comm->status == TROPIC_OK;
}

bool tropic_recover(tropic_comm *comm, tropic_status status)
{
    if (tropic_agree(comm) || comm->status != status)
        return false;
    comm->status = TROPIC_OK;
    comm->group.failed = false;
    return true;
}

bool tropic_carry_on(tropic_comm *comm)
{
    if (!comm->interrupt)
        return comm->status == TROPIC_OK;
    TROPIC_DO(comm, comm->interrupt(comm->interrupt_data));
    return tropic_agree(comm);
}

bool tropic_poll_stop(tropic_comm *comm, bool stops)
{
    return comm->group.ranks > 1 ? comm->group.table->poll_stop(comm, stops) : stops;
}

bool tropic_allreduce(tropic_comm *comm, tropic_reduce_op op, int64_t count, int64_t *values)
{
    if (tropic_agree(comm) && communicates(comm))
        comm->group.table->allreduce(comm, op, count, values);
    return comm->status == TROPIC_OK;
}

int64_t tropic_reduced(tropic_comm *comm, tropic_reduce_op op, int64_t value)
{
    tropic_allreduce(comm, op, 1, &value);
    return value;
}

bool tropic_broadcast_bytes(tropic_comm *comm, int root, void *data, int64_t bytes)
{
    if (tropic_agree(comm) && communicates(comm))
        comm->group.table->broadcast(comm, root, data, bytes);
    return comm->status == TROPIC_OK;
}

void tropic_redistribute(tropic_comm *comm, const tropic_dist_matrix *from, const int32_t *rows,
                         const tropic_dist_matrix *to)
{
    if (comm->group.ranks > 1) {
        comm->group.table->redistribute(comm, from, rows, to);
        return;
    }
    for (tropic_range run = {0}; tropic_next_run(rows, to->local.rows, &run);)
        tropic_move(comm, comm->context,
                    tropic_view_rows(from->local, rows ? rows[run.first] : 0, run.count),
                    tropic_view_rows(to->local, run.first, run.count));
    tropic_agree(comm);
}

void tropic_take_local_panels(tropic_comm *comm, tropic_type type, int64_t capacity, int count,
                              tropic_panel *panels)
{
    for (int i = 0; i < count; i++)
        panels[i] = (tropic_panel){
            tropic_take_matrix(comm, type, tropic_own_memory(comm), 1, capacity), NULL};
}

void tropic_take_panels(tropic_comm *comm, tropic_dimension dimension, tropic_type type,
                        int64_t capacity, int count, tropic_panel *panels)
{
    tropic_take_local_panels(comm, type, capacity, count, panels);
    if (comm->group.ranks > 1)
        comm->group.table->take_panels(comm, dimension, type, capacity, count, panels);
}

void tropic_send_panel(tropic_comm *comm, tropic_panel *panel, tropic_context *queue, int root,
                       const tropic_matrix *source)
{
    if (panel->broadcast) {
        comm->group.table->send_panel(comm, panel, queue, root, source);
        return;
    }
    panel->view = tropic_view_reshaped(panel->view, source->rows, source->cols);
    tropic_move(comm, queue, *source, panel->view);
}

tropic_matrix tropic_receive_panel(tropic_comm *comm, tropic_panel *panel, tropic_context *queue)
{
    return panel->broadcast ? comm->group.table->receive_panel(comm, panel, queue) : panel->view;
}

void tropic_multiply_locally(tropic_comm *comm, tropic_context *queue,
                             const tropic_product *product)
{
    if (tropic_view_is_empty(&product->c) || !tropic_works(comm))
        return;
    if (comm->group.table)
        comm->group.table->multiply_locally(comm, queue, product);
    else
        tropic_note(comm, queue->backend->multiply(queue, 1, product));
}
