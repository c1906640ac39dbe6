#include "core/arena.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct tropic_holding {
    tropic_holding *next;
    tropic_context *device; /* NULL for plain host memory */
    tropic_space space;
    void *memory;
    size_t reusable_bytes; /* 0 unless it is a large block of host memory */
    tropic_event *event;
    tropic_context *queue;
};

static tropic_holding *push(tropic_comm *comm, bool on_device)
{
    if (comm->status != TROPIC_OK)
        return NULL;
    tropic_holding *added = tropic_host_zeros(1, sizeof *added, "a list of buffers");
    if (!added) {
        tropic_note(comm, TROPIC_OUT_OF_MEMORY);
        return NULL;
    }
    *added = (tropic_holding){.next = comm->held.top, .device = on_device ? comm->context : NULL};
    comm->held.top = added;
    return added;
}

/* Moves the smallest spare block that will do into `held`. */
static bool reuse(tropic_comm *comm, tropic_holding *held)
{
    tropic_holding **best = NULL;
    for (tropic_holding **at = &comm->spare; *at && held->reusable_bytes; at = &(*at)->next)
        if ((*at)->device == held->device && (*at)->reusable_bytes >= held->reusable_bytes &&
            (!best || (*at)->reusable_bytes < (*best)->reusable_bytes))
            best = at;
    if (!best)
        return false;
    tropic_holding *found = *best;
    *best = found->next;
    found->next = held->next;
    *held = *found;
    free(found);
    return true;
}

static void *take(tropic_comm *comm, tropic_memory memory, tropic_space space, double bytes)
{
    enum { LARGE_BYTES = 64 << 10 };
    static max_align_t nowhere;
    comm->held.bytes[memory] += bytes;
    if (bytes >= 0x1p53)
        TROPIC_DO(comm,
                  TROPIC_FAIL(TROPIC_OUT_OF_MEMORY, "out of memory: %.3g bytes are needed", bytes));
    const bool by_device =
        tropic_on_device(comm) && (memory == TROPIC_DEVICE || space == TROPIC_SPACE_PINNED);
    tropic_holding *held = push(comm, by_device);
    if (!held)
        return comm->dry ? &nowhere : NULL;
    tropic_context *owner = by_device ? comm->context : &comm->host;
    held->space = space;
    held->reusable_bytes =
        memory == TROPIC_HOST && bytes >= LARGE_BYTES ? (size_t)fmin(bytes, 0x1p53) : 0;
    if (!reuse(comm, held))
        TROPIC_DO(comm, owner->backend->allocate(owner, space, (size_t)bytes, &held->memory));
    else if (comm->dry)
        comm->spare_bytes -= bytes;
    const double spare = memory == TROPIC_HOST ? comm->spare_bytes : 0;
    comm->peak_bytes[memory] = fmax(comm->peak_bytes[memory], comm->held.bytes[memory] + spare);
    return comm->dry ? &nowhere : held->memory;
}

void *tropic_take(tropic_comm *comm, tropic_memory memory, int64_t bytes)
{
    return take(comm, memory, TROPIC_SPACE_OWN, (double)bytes);
}

void *tropic_take_pinned(tropic_comm *comm, int64_t bytes)
{
    return take(comm, TROPIC_HOST, TROPIC_SPACE_PINNED, (double)bytes);
}

void *tropic_take_array(tropic_comm *comm, int64_t count, size_t item_bytes)
{
    void *array = take(comm, TROPIC_HOST, TROPIC_SPACE_OWN, (double)count * (double)item_bytes);
    return tropic_works(comm) ? memset(array, 0, (size_t)count * item_bytes) : NULL;
}

tropic_matrix tropic_take_matrix(tropic_comm *comm, tropic_type type, tropic_memory memory,
                                 int64_t rows, int64_t cols)
{
    const double bytes = (double)rows * (double)cols * (double)tropic_type_size(type);
    return tropic_view(take(comm, memory, TROPIC_SPACE_OWN, bytes), type, memory, rows, cols);
}

tropic_dist_matrix tropic_take_dist(tropic_comm *comm, tropic_distribution distribution,
                                    tropic_type type, tropic_memory memory)
{
    tropic_dist_matrix made =
        tropic_dist_at(&distribution, comm->group.rank, NULL, type, memory, false);
    made.local = tropic_take_matrix(comm, type, memory, made.local.rows, made.local.cols);
    return made;
}

tropic_matrix tropic_take_host_rows(tropic_comm *comm, tropic_matrix view)
{
    if (view.memory == TROPIC_HOST && view.col_stride == 1)
        return view;
    const tropic_matrix copy =
        tropic_take_matrix(comm, view.type, TROPIC_HOST, view.rows, view.cols);
    tropic_move(comm, comm->context, view, copy);
    return copy;
}

tropic_event *tropic_take_event(tropic_comm *comm)
{
    tropic_holding *held = tropic_on_device(comm) && !comm->dry ? push(comm, true) : NULL;
    if (!held)
        return NULL;
    tropic_note(comm, comm->context->backend->create_event(comm->context, &held->event));
    return held->event;
}

tropic_context *tropic_take_queue(tropic_comm *comm)
{
    tropic_holding *held = tropic_on_device(comm) && !comm->dry ? push(comm, true) : NULL;
    if (!held)
        return NULL;
    tropic_note(comm, comm->context->backend->create_queue(comm->context, &held->queue));
    return held->queue;
}

tropic_holding *tropic_detach(tropic_comm *comm, tropic_mark mark)
{
    tropic_holding *detached = comm->held.top, **end = &detached;
    while (*end != mark.top)
        end = &(*end)->next;
    *end = NULL;
    comm->held.top = mark.top;
    return detached;
}

void tropic_free_holdings(tropic_holding *holdings)
{
    for (tropic_holding *next; holdings; holdings = next) {
        tropic_context *device = holdings->device;
        next = holdings->next;
        if (!device)
            free(holdings->memory);
        else if (holdings->memory)
            device->backend->release(device, holdings->space, holdings->memory);
        else if (holdings->event)
            device->backend->destroy_event(device, holdings->event);
        tropic_context_destroy(holdings->queue);
        free(holdings);
    }
}

void tropic_release(tropic_comm *comm, tropic_mark mark)
{
    /* An MPI that has broken down may still write to the buffers, so they have to stay. */
    if (comm->abandoned)
        return;
    tropic_free_holdings(tropic_detach(comm, mark));
    comm->held = mark;
}

void tropic_recycle(tropic_comm *comm, tropic_mark mark)
{
    for (tropic_holding **at = &comm->held.top; *at != mark.top && !comm->status;) {
        tropic_holding *held = *at;
        if (!held->reusable_bytes) {
            at = &held->next;
            continue;
        }
        *at = held->next;
        held->next = comm->spare;
        comm->spare = held;
    }
    if (comm->dry)
        comm->spare_bytes += comm->held.bytes[TROPIC_HOST] - mark.bytes[TROPIC_HOST];
    tropic_release(comm, mark);
}

void tropic_finish_queues(tropic_comm *comm)
{
    if (!comm->can_wait || !tropic_on_device(comm))
        return;
    for (const tropic_holding *held = comm->held.top; held; held = held->next)
        if (held->queue)
            tropic_note(comm, held->queue->backend->finish(held->queue));
    tropic_note(comm, comm->context->backend->finish(comm->context));
}

void tropic_measure_device(tropic_comm *comm)
{
    size_t available = 0;
    if (!tropic_on_device(comm) || !tropic_works(comm))
        return;
    tropic_note(comm, comm->context->backend->available(comm->context, &available));
    comm->device_bytes = (double)available;
}

double tropic_device_room(const tropic_comm *comm)
{
    if (!tropic_on_device(comm))
        return INFINITY;
    return fmax(comm->device_bytes / comm->device_sharers - comm->held.bytes[TROPIC_DEVICE], 0);
}
