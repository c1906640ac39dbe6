/* What every public call does on its way in and out. */
#ifndef TROPIC_CORE_CALL_H
#define TROPIC_CORE_CALL_H

#include "core/backend.h"
#include "core/error.h"
#include "core/fp_mode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tropic_call {
    tropic_context *context; /* never NULL */
    tropic_context host;     /* stands in for NULL, and does a CUDA context's host work */
    const char *outer_name;
    tropic_fp_mode callers_mode;
    bool entered;
} tropic_call;

/* Names the call for messages, sets the default floating-point mode and enters the context.
 * tropic_call_end must follow, also after a failure. Calls may nest. */
tropic_status tropic_call_begin(tropic_call *call, const char *name, tropic_context *context);

/* Undoes tropic_call_begin, and passes `status` on. */
tropic_status tropic_call_end(tropic_call *call, tropic_status status);

/* The context for work on operands that are all in `memory`. When that is the host and the call's
 * context is CUDA, this waits for the stream, whose work may still be writing them. */
tropic_status tropic_call_worker(tropic_call *call, tropic_memory memory, tropic_context **worker);

/* Refuses a queue that cannot be waited for, and otherwise waits for it. */
tropic_status tropic_drain(tropic_context *context);

#ifdef __cplusplus
}
#endif

#endif
