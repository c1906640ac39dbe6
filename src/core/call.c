#include "core/call.h"

tropic_status tropic_call_begin(tropic_call *call, const char *name, tropic_context *context)
{
    call->outer_name = tropic_name_call(name);
    call->callers_mode = tropic_fp_set_default();
    call->host = tropic_cpu_context(context ? context->threads : 0);
    call->context = context ? context : &call->host;
    const tropic_status status = call->context->backend->enter(call->context);
    call->entered = status == TROPIC_OK;
    return status;
}

tropic_status tropic_call_end(tropic_call *call, tropic_status status)
{
    if (call->entered)
        call->context->backend->leave(call->context);
    if (call->host.state)
        tropic_cpu_backend.destroy(&call->host);
    tropic_fp_restore(call->callers_mode);
    tropic_name_call(call->outer_name);
    return status;
}

tropic_status tropic_call_worker(tropic_call *call, tropic_memory memory, tropic_context **worker)
{
    if (memory == call->context->backend->memory) {
        *worker = call->context;
        return TROPIC_OK;
    }
    *worker = &call->host;
    return tropic_drain(call->context);
}

tropic_status tropic_drain(tropic_context *context)
{
    TROPIC_TRY(context->backend->check_can_wait(context));
    return context->backend->finish(context);
}
