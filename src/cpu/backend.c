/* The CPU's table. Its queue is always empty, so events and waits have nothing to do. */
#include "core/error.h"
#include "core/memory.h"
#include "cpu/entries.h"

#include <stdlib.h>

/* Defined in src/closure/, which builds on this folder. */
extern const tropic_closure_kernels tropic_cpu_closure_kernels;

static tropic_status succeed(tropic_context *context)
{
    (void)context;
    return TROPIC_OK;
}

static void leave(tropic_context *context)
{
    (void)context;
}

static void destroy(tropic_context *context)
{
    free(context->state);
    context->state = NULL;
}

static tropic_status check_memory(tropic_context *context, const char *name,
                                  const tropic_matrix *view)
{
    (void)context, (void)name, (void)view;
    return TROPIC_OK;
}

static tropic_status allocate(tropic_context *context, tropic_space space, size_t bytes,
                              void **data)
{
    (void)context, (void)space;
    void *block = tropic_host_array(1, bytes, "the request");
    if (!block)
        return TROPIC_OUT_OF_MEMORY;
    *data = block;
    return TROPIC_OK;
}

static void release(tropic_context *context, tropic_space space, void *data)
{
    (void)context, (void)space;
    free(data);
}

static tropic_status available(tropic_context *context, size_t *bytes)
{
    (void)context;
    *bytes = SIZE_MAX;
    return TROPIC_OK;
}

static tropic_status create_queue(tropic_context *context, tropic_context **queue)
{
    return tropic_context_create(context->threads, queue);
}

static tropic_status create_event(tropic_context *context, tropic_event **event)
{
    (void)context;
    *event = NULL;
    return TROPIC_OK;
}

static void destroy_event(tropic_context *context, tropic_event *event)
{
    (void)context, (void)event;
}

static tropic_status pass_event(tropic_context *context, tropic_event *event)
{
    (void)context, (void)event;
    return TROPIC_OK;
}

static tropic_status test_event(tropic_context *context, tropic_event *event, bool wait,
                                bool *reached)
{
    (void)context, (void)event, (void)wait;
    *reached = true;
    return TROPIC_OK;
}

const tropic_backend tropic_cpu_backend = {
    .memory = TROPIC_HOST,
    .enter = succeed,
    .leave = leave,
    .destroy = destroy,
    .check_memory = check_memory,
    .check_can_wait = succeed,
    .allocate = allocate,
    .release = release,
    .available = available,
    .copy = tropic_cpu_copy,
    .fill = tropic_cpu_fill,
    .add = tropic_cpu_add,
    .multiply = tropic_cpu_multiply,
    .multiply_sparse = tropic_cpu_multiply_sparse,
    .backward = tropic_cpu_backward,
    .finish = succeed,
    .create_queue = create_queue,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record_event = pass_event,
    .queue_after = pass_event,
    .test_event = test_event,
    .closure = &tropic_cpu_closure_kernels,
};
