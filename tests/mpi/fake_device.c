#include "fake_device.h"

#include "core/backend.h"
#include "core/error.h"
#include "core/product.h"
#include "core/view.h"
#include "fake_collectives.h"
#include "testing.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Added to an address, this leaves the range that any process can map. */
#define DISGUISE ((uintptr_t)1 << 55)

typedef enum action { COPY, FILL, ADD, MULTIPLY, MARK, AWAIT, ATTEMPT } action;

typedef struct queue {
    struct operation *first, *last;
    int64_t queued, done;
    tropic_context cpu;
    struct queue *next_retired;
} queue;

/* The moment at which a queue has done `count` operations. */
struct tropic_event {
    queue *queue;
    int64_t count;
};

typedef struct operation {
    struct operation *next;
    action action;
    tropic_product work; /* from a to c; b is the witness of a in a sum */
    tropic_scalar value;
    tropic_event awaited;
    bool (*attempt)(void *);
    void *argument;
} operation;

typedef struct block {
    struct block *next;
    char *data;
    size_t bytes;
    tropic_space space;
} block;

fake_device_state fake_device = {.capacity = (size_t)1 << 32};
static block *blocks;

static void *shifted(void *address, int direction)
{
    const uintptr_t shift = fake_device.transparent ? 0 : DISGUISE * (uintptr_t)direction;
    const uintptr_t moved = (uintptr_t)address + shift;
    if (address)
        memcpy((void *)&address, &moved, sizeof address);
    return address;
}

static bool is_in(tropic_space space, const char *address)
{
    for (const block *each = blocks; each; each = each->next)
        if (each->space == space && address >= each->data && address < each->data + each->bytes)
            return true;
    return false;
}

void *fake_device_reveal(const void *address)
{
    return shifted((void *)address, -1);
}

static tropic_matrix revealed(tropic_matrix view)
{
    if (view.memory == TROPIC_DEVICE && !tropic_view_is_empty(&view)) {
        view.data = shifted(view.data, -1);
        assert_true(is_in(TROPIC_SPACE_OWN, view.data));
        assert_true(is_in(TROPIC_SPACE_OWN, tropic_view_at(&view, view.rows - 1, view.cols - 1)));
    }
    view.memory = TROPIC_HOST;
    return view;
}

static void compute(tropic_context *cpu, const operation *next)
{
    tropic_product work = next->work;
    work.a = revealed(work.a);
    work.b = revealed(work.b);
    work.c = revealed(work.c);
    work.witness = revealed(work.witness);
    if (next->action == COPY)
        assert_ok(cpu->backend->copy(cpu, &work.a, &work.c));
    else if (next->action == FILL)
        assert_ok(cpu->backend->fill(cpu, next->value, &work.c));
    else if (next->action == ADD)
        assert_ok(cpu->backend->add(cpu, work.semiring, &work.a, work.b.data ? &work.b : NULL,
                                    &work.c, work.b.data ? &work.witness : NULL));
    else if (next->action == MULTIPLY)
        assert_ok(cpu->backend->multiply(cpu, 1, &work));
}

static bool is_reached(const tropic_event *event)
{
    return !event->queue || event->queue->done >= event->count;
}

/* Runs the one operation that the queue's head needs next, which may be in another queue. False if
 * that waits for another rank. */
static bool step(queue *line)
{
    while (line->first->action == AWAIT && !is_reached(&line->first->awaited))
        line = line->first->awaited.queue;
    operation *next = line->first;
    if (next->action == ATTEMPT && !next->attempt(next->argument)) {
        sched_yield();
        return false;
    }
    compute(&line->cpu, next);
    line->first = next->next;
    line->done++;
    free(next);
    return true;
}

static tropic_status finish(tropic_context *context)
{
    queue *line = context->state;
    while (line->done < line->queued)
        step(line);
    return TROPIC_OK;
}

tropic_status fake_device_maybe_fail(void)
{
    if (fake_device.fails_in > 0 && --fake_device.fails_in == 0)
        return TROPIC_FAIL(TROPIC_CUDA_ERROR, "an injected fault");
    return TROPIC_OK;
}

static void append(queue *line, operation next)
{
    operation *kept = malloc(sizeof *kept);
    if (!kept)
        abort();
    *kept = next;
    *(line->first ? &line->last->next : &line->first) = kept;
    line->last = kept;
    line->queued++;
}

static tropic_status enqueue(tropic_context *context, operation next, bool waits)
{
    TROPIC_TRY(fake_device_maybe_fail());
    append(context->state, next);
    return waits ? finish(context) : TROPIC_OK;
}

void fake_device_enqueue(tropic_context *context, bool (*attempt)(void *), void *argument)
{
    append(context->state,
           (operation){.action = ATTEMPT, .attempt = attempt, .argument = argument});
}

static bool is_pageable(const tropic_matrix *view)
{
    return view->memory == TROPIC_HOST && !is_in(TROPIC_SPACE_PINNED, view->data);
}

static tropic_status copy(tropic_context *context, const tropic_matrix *from,
                          const tropic_matrix *to)
{
    if (from->memory != to->memory)
        fake_device.host_bytes += tropic_view_bytes(to);
    return enqueue(context, (operation){.action = COPY, .work = {.a = *from, .c = *to}},
                   is_pageable(from) || is_pageable(to));
}

static tropic_status fill(tropic_context *context, tropic_scalar value, const tropic_matrix *to)
{
    assert_int_equal(to->memory, TROPIC_DEVICE);
    return enqueue(context, (operation){.action = FILL, .work.c = *to, .value = value}, false);
}

static tropic_status add(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                         const tropic_matrix *a_witness, const tropic_matrix *c,
                         const tropic_matrix *c_witness)
{
    assert_true(a->memory == TROPIC_DEVICE && c->memory == TROPIC_DEVICE);
    tropic_product work = {.semiring = semiring, .a = *a, .c = *c};
    if (a_witness) {
        work.b = *a_witness;
        work.witness = *c_witness;
    }
    return enqueue(context, (operation){.action = ADD, .work = work}, false);
}

static tropic_status multiply(tropic_context *context, int64_t count,
                              const tropic_product *products)
{
    for (int64_t i = 0; i < count; i++)
        TROPIC_TRY(enqueue(context, (operation){.action = MULTIPLY, .work = products[i]},
                           tropic_product_touches_host(&products[i])));
    return TROPIC_OK;
}

static tropic_status allocate(tropic_context *context, tropic_space space, size_t bytes,
                              void **data)
{
    (void)context;
    TROPIC_TRY(fake_device_maybe_fail());
    const size_t on_device = space == TROPIC_SPACE_PINNED ? 0 : bytes;
    if (on_device > fake_device.capacity - fake_device.used)
        return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY, "the fake device is full");
    block *added = malloc(sizeof *added);
    char *memory = malloc(bytes + 1);
    if (!added || !memory)
        abort();
    *added = (block){blocks, memset(memory, 0x5a, bytes), bytes, space};
    blocks = added;
    fake_device.holdings++;
    fake_device.used += on_device;
    fake_device.peak = fake_device.used > fake_device.peak ? fake_device.used : fake_device.peak;
    *data = space == TROPIC_SPACE_PINNED ? memory : shifted(memory, 1);
    return TROPIC_OK;
}

static void release(tropic_context *context, tropic_space space, void *data)
{
    finish(context);
    const char *memory = space == TROPIC_SPACE_PINNED ? data : shifted(data, -1);
    for (block **link = &blocks; *link; link = &(*link)->next) {
        block *found = *link;
        if (found->data != memory)
            continue;
        fake_device.used -= space == TROPIC_SPACE_PINNED ? 0 : found->bytes;
        fake_device.holdings--;
        *link = found->next;
        free(found->data);
        free(found);
        return;
    }
    assert_null(data);
}

static tropic_status available(tropic_context *context, size_t *bytes)
{
    (void)context;
    *bytes = fake_device.capacity - fake_device.used;
    return fake_device_maybe_fail();
}

static tropic_status identify(tropic_context *context, uint64_t *device)
{
    (void)context;
    *device = fake_device.identity ? fake_device.identity : (uint64_t)getpid();
    return TROPIC_OK;
}

static tropic_status create_event(tropic_context *context, tropic_event **event)
{
    (void)context;
    TROPIC_TRY(fake_device_maybe_fail());
    *event = calloc(1, sizeof **event);
    fake_device.holdings++;
    return TROPIC_OK;
}

static void destroy_event(tropic_context *context, tropic_event *event)
{
    (void)context;
    fake_device.holdings -= event != NULL;
    free(event);
}

static tropic_status record_event(tropic_context *context, tropic_event *event)
{
    TROPIC_TRY(enqueue(context, (operation){.action = MARK}, false));
    queue *line = context->state;
    *event = (tropic_event){line, line->queued};
    return TROPIC_OK;
}

static tropic_status queue_after(tropic_context *context, tropic_event *event)
{
    return enqueue(context, (operation){.action = AWAIT, .awaited = *event}, false);
}

/* Only an event that is asked about again and again moves, as a mere glance proves no order. */
static tropic_status test_event(tropic_context *context, tropic_event *event, bool wait,
                                bool *reached)
{
    enum { PATIENCE = 3 };
    static int questions;
    (void)context;
    while (!is_reached(event) && (wait || ++questions % PATIENCE == 0) &&
           (step(event->queue) || wait))
        continue;
    *reached = is_reached(event);
    return TROPIC_OK;
}

static tropic_status enter(tropic_context *context)
{
    (void)context;
    return TROPIC_OK;
}

static void leave(tropic_context *context)
{
    (void)context;
}

/* As in CUDA, an event outlives the queue that recorded it, so the counts are kept. */
static void destroy(tropic_context *context)
{
    static queue *retired;
    queue *line = context->state;
    finish(context);
    line->cpu.backend->destroy(&line->cpu);
    line->next_retired = retired;
    retired = line;
    fake_device.holdings--;
}

static tropic_status check_memory(tropic_context *context, const char *name,
                                  const tropic_matrix *view)
{
    (void)context;
    if (view->memory == TROPIC_DEVICE && !is_in(TROPIC_SPACE_OWN, shifted(view->data, -1)))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s is not in device memory", name);
    return TROPIC_OK;
}

static tropic_status check_can_wait(tropic_context *context)
{
    (void)context;
    return fake_device.capturing ? TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "the stream is capturing")
                                 : TROPIC_OK;
}

static tropic_status create_queue(tropic_context *context, tropic_context **second)
{
    (void)context;
    TROPIC_TRY(fake_device_maybe_fail());
    *second = fake_device_create();
    return TROPIC_OK;
}

tropic_context *fake_device_create(void)
{
    static const tropic_backend backend = {.memory = TROPIC_DEVICE,
                                           .enter = enter,
                                           .leave = leave,
                                           .destroy = destroy,
                                           .check_memory = check_memory,
                                           .check_can_wait = check_can_wait,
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
                                           .collectives = &fake_collectives};
    tropic_context *context = malloc(sizeof *context);
    queue *line = calloc(1, sizeof *line);
    if (!context || !line)
        abort();
    line->cpu = tropic_cpu_context(1);
    *context = (tropic_context){&backend, 1, line};
    fake_device.holdings++;
    return context;
}
