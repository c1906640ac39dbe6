/* A back end that only takes time. Its memory is addresses that nobody reads.
 *
 * The end of queued work is known when it is queued, unless collectives come before it, so only a
 * queue with collectives has an actor. A second queue has priority: its work starts at once, and
 * delays the first queue's. */
#include "closure/kernels.h"
#include "core/view.h"
#include "h100.h"
#include "simulation.h"

#include <simgrid/host.h>
#include <stdlib.h>
#include <string.h>

typedef struct operation {
    struct operation *next;
    double earliest, seconds;
    tropic_event *event; /* to be recorded */
    void (*run)(void *);
    void *argument;
} operation;

typedef struct queue {
    host *owner;
    struct queue *parent;
    double end, delay;       /* of all work but the backlog; by second queues so far */
    operation *first, *last; /* the backlog, from the first collective on */
    sg_sem_t work;
} queue;

struct tropic_event {
    double time, delay; /* infinite in a backlog; its queue's delay when last asked */
    const queue *delayed_with;
    bool missed; /* by the last test */
};

static double time_of(tropic_event *event)
{
    if (event->delayed_with && event->time > host_now()) {
        event->time += event->delayed_with->delay - event->delay;
        event->delay = event->delayed_with->delay;
    }
    return event->time;
}

static void account(queue *line, const operation *next)
{
    line->end = fmax(line->end, next->earliest) + next->seconds;
    if (next->event)
        *next->event =
            (tropic_event){line->end, line->delay, line->parent ? NULL : line, next->event->missed};
}

static void work_off(int argc, char **argv)
{
    (void)argc, (void)argv;
    queue *line = sg_actor_self_get_data();
    sg_actor_daemonize(sg_actor_self());
    for (;;) {
        sg_sem_acquire(line->work);
        for (operation *next = line->first; next;) {
            account(line, next);
            if (next->run) {
                if (line->end > simgrid_get_clock())
                    sg_actor_sleep_until(line->end);
                next->run(next->argument);
                line->end = simgrid_get_clock();
            }
            line->first = next->next;
            free(next);
            next = line->first;
            if (line->owner->awaits_wire && (!next || next->run))
                host_wake(line->owner);
        }
    }
}

static tropic_status enqueue(tropic_context *context, operation next)
{
    queue *line = context->state;
    next.earliest = fmax(next.earliest, host_launch(H100_LAUNCH_SECONDS));
    if (!line->first && !next.run) {
        account(line, &next);
        return TROPIC_OK;
    }
    if (next.event)
        *next.event = (tropic_event){.time = INFINITY};
    operation *kept = memcpy(zeros(sizeof next), &next, sizeof next);
    const bool idle = !line->first;
    *(idle ? &line->first : &line->last->next) = kept;
    line->last = kept;
    if (idle)
        sg_sem_release(line->work);
    return TROPIC_OK;
}

void device_enqueue(tropic_context *context, void (*run)(void *), void *argument)
{
    queue *line = context->state;
    if (!line->work) {
        line->work = sg_sem_init(0);
        sg_actor_t actor = sg_actor_init("wire", sg_host_self());
        sg_actor_set_data(actor, line);
        sg_actor_start(actor, work_off, 0, NULL);
    }
    enqueue(context, (operation){.run = run, .argument = argument});
}

/* `work` is for how long it fills the GPU. */
static tropic_status occupy(tropic_context *context, double seconds, double work)
{
    const queue *line = context->state;
    if (line->parent && line->parent->end > fmax(line->end, host_now())) {
        line->parent->end += work;
        line->parent->delay += work;
    }
    return enqueue(context, (operation){.seconds = seconds});
}

static tropic_status finish(tropic_context *context)
{
    const queue *line = context->state;
    for (host *self = line->owner; line->first || line->end > host_now();
         self->awaits_wire = false) {
        self->awaits_wire = line->first != NULL;
        host_sleep_until(self, line->first ? INFINITY : line->end);
    }
    return TROPIC_OK;
}

static tropic_status touch(tropic_context *context, const tropic_matrix *view, int passes)
{
    const double seconds = passes * (double)tropic_view_bytes(view) / H100_MEMORY_RATE;
    return occupy(context, H100_LAUNCH_SECONDS + seconds, seconds);
}

static tropic_status copy(tropic_context *context, const tropic_matrix *from,
                          const tropic_matrix *to)
{
    if (from->memory == to->memory)
        return touch(context, to, 2);
    /* A closure asks after each step for the vertex of a cycle, and hears -1. */
    if (to->memory == TROPIC_HOST && tropic_view_bytes(to) == sizeof(int64_t))
        memset(to->data, -1, sizeof(int64_t));
    return occupy(context, (double)tropic_view_bytes(to) / H100_STAGING_RATE, 0);
}

static tropic_status fill(tropic_context *context, tropic_scalar value, const tropic_matrix *to)
{
    (void)value;
    return touch(context, to, 1);
}

static tropic_status add(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                         const tropic_matrix *a_witness, const tropic_matrix *c,
                         const tropic_matrix *c_witness)
{
    (void)semiring, (void)a, (void)a_witness;
    return touch(context, c, c_witness ? 6 : 3);
}

static tropic_status multiply(tropic_context *context, int64_t count,
                              const tropic_product *products)
{
    for (const tropic_product *one = products; one < products + count; one++) {
        const double m = (double)one->c.rows, n = (double)one->c.cols, k = (double)one->a.cols;
        if (cluster.cpu_rate)
            sg_actor_sleep_for(m * n * k / cluster.cpu_rate);
        else
            occupy(context, h100_product_seconds(m, n, k), h100_work_seconds(m, n, k));
    }
    return TROPIC_OK;
}

static tropic_status close_tile(tropic_context *context, tropic_semiring semiring,
                                const tropic_matrix *tile, int64_t first_pivot, int64_t *cycle)
{
    (void)semiring, (void)tile, (void)first_pivot, (void)cycle;
    return occupy(context, H100_TILE_SECONDS, 0);
}

static tropic_status scan(tropic_context *context, tropic_semiring semiring,
                          const tropic_matrix *view, tropic_entry_range *range)
{
    (void)semiring;
    *range = (tropic_entry_range){.count = view->rows * view->cols};
    touch(context, view, 1);
    return finish(context);
}

/* Pinned memory goes to MPI, so it is all one block that SMPI knows not to copy. */
static tropic_status allocate(tropic_context *context, tropic_space space, size_t bytes,
                              void **data)
{
    enum { MOST_PINNED = 1 << 30 };
    static void *pinned;
    static uintptr_t next_address = (uintptr_t)1 << 56;
    (void)context;
    if (space == TROPIC_SPACE_PINNED) {
        *data = pinned = pinned ? pinned : SMPI_SHARED_MALLOC(MOST_PINNED);
        return bytes <= MOST_PINNED ? TROPIC_OK : TROPIC_OUT_OF_MEMORY;
    }
    memcpy((void *)data, &next_address, sizeof *data);
    next_address += (bytes / 256 + 1) * 256;
    return TROPIC_OK;
}

static void release(tropic_context *context, tropic_space space, void *data)
{
    (void)context, (void)space, (void)data;
}

/* 80 GB, less the three matrices of the largest case. */
static tropic_status available(tropic_context *context, size_t *bytes)
{
    (void)context;
    *bytes = (size_t)24 << 30;
    return TROPIC_OK;
}

static tropic_status identify(tropic_context *context, uint64_t *device)
{
    (void)context;
    *device = 1 + (uint64_t)this_host()->rank;
    return TROPIC_OK;
}

static tropic_status create_event(tropic_context *context, tropic_event **event)
{
    (void)context;
    *event = zeros(sizeof **event);
    return TROPIC_OK;
}

static void destroy_event(tropic_context *context, tropic_event *event)
{
    (void)context;
    free(event);
}

static tropic_status record_event(tropic_context *context, tropic_event *event)
{
    return enqueue(context, (operation){.event = event});
}

/* The library promises that no queue waits for a collective that is still under way. */
static tropic_status queue_after(tropic_context *context, tropic_event *event)
{
    if (isinf(event->time))
        abort();
    return enqueue(context, (operation){.earliest = time_of(event)});
}

static tropic_status test_event(tropic_context *context, tropic_event *event, bool wait,
                                bool *reached)
{
    (void)context;
    host *self = this_host();
    *reached = time_of(event) <= host_now();
    if (wait)
        abort();
    /* After news too, the next yield must not sleep past the event. */
    if (!*reached || event->missed)
        self->next_event = fmin(self->next_event, event->time);
    event->missed = !*reached;
    self->awaits_wire |= isinf(event->time);
    return TROPIC_OK;
}

static tropic_status succeed(tropic_context *context)
{
    (void)context;
    return TROPIC_OK;
}

/* A queue's actor may still refer to it, so it stays until the simulation ends. */
static void do_nothing(tropic_context *context)
{
    (void)context;
}

static tropic_status check_memory(tropic_context *context, const char *name,
                                  const tropic_matrix *view)
{
    (void)context, (void)name, (void)view;
    return TROPIC_OK;
}

static tropic_status create_queue(tropic_context *context, tropic_context **second)
{
    queue *line = zeros(sizeof *line);
    *line = (queue){.owner = this_host(), .parent = context->state};
    *second = zeros(sizeof **second);
    **second = (tropic_context){context->backend, 1, line};
    return TROPIC_OK;
}

tropic_context *device_create(void)
{
    static const tropic_closure_kernels kernels = {.close_tile = close_tile, .scan = scan};
    static const tropic_backend gpu = {.memory = TROPIC_DEVICE,
                                       .enter = succeed,
                                       .leave = do_nothing,
                                       .destroy = do_nothing,
                                       .check_memory = check_memory,
                                       .check_can_wait = succeed,
                                       .allocate = allocate,
                                       .release = release,
                                       .available = available,
                                       .identify = identify,
                                       .copy = copy,
                                       .fill = fill,
                                       .add = add,
                                       .multiply = multiply,
                                       .finish = finish,
                                       .create_queue = create_queue,
                                       .create_event = create_event,
                                       .destroy_event = destroy_event,
                                       .record_event = record_event,
                                       .queue_after = queue_after,
                                       .test_event = test_event,
                                       .closure = &kernels,
                                       .collectives = &simulated_collectives};
    static tropic_backend cpu;
    cpu = tropic_cpu_backend;
    cpu.multiply = multiply;
    tropic_context *context = zeros(sizeof *context);
    *context = (tropic_context){cluster.cpu_rate ? &cpu : &gpu, 1, NULL};
    if (!cluster.cpu_rate) {
        context->state = zeros(sizeof(queue));
        ((queue *)context->state)->owner = this_host();
    }
    return context;
}
