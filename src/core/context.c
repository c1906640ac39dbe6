#include "core/call.h"
#include "core/check.h"
#include "core/memory.h"

#include <omp.h>
#include <stdlib.h>

static tropic_status create_context(int threads, tropic_context **context)
{
    TROPIC_TRY(tropic_check_present("context", context));
    TROPIC_TRY(tropic_check_size("threads", threads));
    tropic_context *created = tropic_host_array(1, sizeof *created, "a context");
    if (!created)
        return TROPIC_OUT_OF_MEMORY;
    *created = tropic_cpu_context(threads);
    *context = created;
    return TROPIC_OK;
}

tropic_status tropic_context_create(int threads, tropic_context **context)
{
    const char *outer = tropic_name_call(__func__);
    const tropic_status status = create_context(threads, context);
    tropic_name_call(outer);
    return status;
}

void tropic_context_destroy(tropic_context *context)
{
    if (context)
        context->backend->destroy(context);
    free(context);
}

tropic_memory tropic_context_memory(const tropic_context *context)
{
    return context ? context->backend->memory : TROPIC_HOST;
}

int tropic_context_threads(const tropic_context *context)
{
    if (omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    return context && context->threads ? context->threads : omp_get_max_threads();
}

tropic_status tropic_context_synchronize(tropic_context *context)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = tropic_drain(call.context);
    if (status == TROPIC_OK && call.context->backend->report_skipped)
        status = call.context->backend->report_skipped(call.context);
    return tropic_call_end(&call, status);
}

static tropic_context *allocator(tropic_call *call, tropic_memory memory)
{
    return memory == TROPIC_HOST ? &call->host : call->context;
}

static tropic_status allocate(tropic_call *call, tropic_memory memory, size_t bytes, void **data)
{
    TROPIC_TRY(tropic_check_present("data", data));
    TROPIC_TRY(tropic_check_memory_kind(call->context, "the request", memory));
    tropic_context *owner = allocator(call, memory);
    TROPIC_TRY(owner->backend->check_can_wait(owner));
    return owner->backend->allocate(owner, TROPIC_SPACE_OWN, bytes, data);
}

tropic_status tropic_allocate(tropic_context *context, tropic_memory memory, size_t bytes,
                              void **data)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = allocate(&call, memory, bytes, data);
    return tropic_call_end(&call, status);
}

void tropic_free(tropic_context *context, tropic_memory memory, void *data)
{
    tropic_call call;
    const tropic_status status =
        tropic_call_begin(&call, __func__, memory == TROPIC_HOST ? NULL : context);
    if (status == TROPIC_OK && memory == call.context->backend->memory)
        call.context->backend->release(call.context, TROPIC_SPACE_OWN, data);
    tropic_call_end(&call, status);
}
