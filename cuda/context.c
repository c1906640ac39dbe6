/* The CUDA kind of context: its life, its queue and events, and its back-end table. */
#include "closure/entries.h"
#include "core/call.h"
#include "core/check.h"
#include "core/memory.h"
#include "core/product.h"
#include "kernels/kernels.h"
#include "transfer/transfer.h"

#include <stdlib.h>
#include <tropic/cuda.h>

static CUstream stream_of(const tropic_context *context)
{
    return tropic_cuda_state_of(context)->stream;
}

static tropic_status enter(tropic_context *context)
{
    return TROPIC_CU(cuCtxPushCurrent, tropic_cuda_state_of(context)->driver_context);
}

static void leave(tropic_context *context)
{
    CUcontext ours = tropic_cuda_state_of(context)->driver_context;
    tropic_cu.cuCtxPopCurrent(&ours);
}

/* Making and ending a context is harmless to a capture in progress, but CUDA must be told so. */
static CUstreamCaptureMode exchange_capture_mode(CUstreamCaptureMode mode)
{
    tropic_cu.cuThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

/* Streams and events outlive their handles until their queued work is done. */
static void destroy(tropic_context *context)
{
    tropic_cuda_state *state = tropic_cuda_state_of(context);
    tropic_context_destroy(state->transfers);
    const bool entered = tropic_cu.cuCtxPushCurrent(state->driver_context) == CUDA_SUCCESS;
    if (entered) {
        const CUstreamCaptureMode mode = exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
        tropic_cuda_close_staging(&state->staging);
        tropic_cuda_close_pool(state);
        if (state->owns_stream)
            tropic_cu.cuStreamDestroy(state->stream);
        exchange_capture_mode(mode);
        leave(context);
    }
    tropic_cuda_close_ledger(state);
    free(state);
}

static tropic_status check_memory(tropic_context *context, const char *name,
                                  const tropic_matrix *view)
{
    (void)context;
    return tropic_cuda_check_pointer(name, view->data, view->memory);
}

static tropic_status check_can_wait(tropic_context *context)
{
    CUstreamCaptureStatus capture;
    TROPIC_TRY(TROPIC_CU(cuStreamIsCapturing, stream_of(context), &capture));
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return TROPIC_FAIL(
            TROPIC_INVALID_ARGUMENT,
            "the stream is capturing a graph, but this call must wait for it; only "
            "products, backward passes and companions on device memory can be captured");
    return TROPIC_OK;
}

static tropic_status multiply(tropic_context *context, int64_t count,
                              const tropic_product *products)
{
    for (int64_t i = 0; i < count; i++)
        TROPIC_TRY(tropic_product_touches_host(&products[i])
                       ? tropic_cuda_multiply_out_of_core(context, &products[i])
                       : tropic_cuda_multiply_resident(context, &products[i]));
    return TROPIC_OK;
}

static tropic_status finish(tropic_context *context)
{
    return tropic_cuda_status(tropic_cu.cuStreamSynchronize(stream_of(context)),
                              "work on the stream");
}

/* The result shares nothing with `model` but its GPU and its stream. */
static tropic_context *new_context(const tropic_cuda_state *model, int threads)
{
    static _Atomic uint64_t contexts_made;
    tropic_context *context = tropic_host_array(1, sizeof *context, "a context");
    tropic_cuda_state *state = tropic_host_array(1, sizeof *state, "a context");
    if (!context || !state) {
        free(context);
        free(state);
        return NULL;
    }
    *state = (tropic_cuda_state){.driver_context = model->driver_context,
                                 .device = model->device,
                                 .stream = model->stream,
                                 .number = ++contexts_made,
                                 .kernels_await = model->kernels_await,
                                 .multiprocessors = tropic_cuda_attribute(
                                     model->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
    *context = (tropic_context){&tropic_cuda_backend, threads, state};
    return context;
}

static tropic_status keep_if_open(tropic_status status, tropic_context *made,
                                  tropic_context **result)
{
    if (status == TROPIC_OK)
        *result = made;
    else
        tropic_context_destroy(made);
    return status;
}

static tropic_status open_queue(tropic_cuda_state *state, tropic_cuda_ledger *ledger)
{
    int lowest, highest;
    TROPIC_TRY(TROPIC_CU(cuCtxGetStreamPriorityRange, &lowest, &highest));
    TROPIC_TRY(
        TROPIC_CU(cuStreamCreateWithPriority, &state->stream, CU_STREAM_NON_BLOCKING, highest));
    state->owns_stream = true;
    return tropic_cuda_open_memory(state, ledger, 0);
}

static tropic_status create_queue(tropic_context *context, tropic_context **queue)
{
    const tropic_cuda_state *parent = tropic_cuda_state_of(context);
    tropic_context *made = new_context(parent, context->threads);
    if (!made)
        return TROPIC_OUT_OF_MEMORY;
    return keep_if_open(open_queue(tropic_cuda_state_of(made), parent->ledger), made, queue);
}

static tropic_status create_event(tropic_context *context, tropic_event **event)
{
    (void)context;
    CUevent made;
    TROPIC_TRY(TROPIC_CU(cuEventCreate, &made, CU_EVENT_DISABLE_TIMING));
    *event = (tropic_event *)made;
    return TROPIC_OK;
}

static void destroy_event(tropic_context *context, tropic_event *event)
{
    (void)context;
    if (event)
        tropic_cu.cuEventDestroy((CUevent)event);
}

static tropic_status record_event(tropic_context *context, tropic_event *event)
{
    return TROPIC_CU(cuEventRecord, (CUevent)event, stream_of(context));
}

static tropic_status queue_after(tropic_context *context, tropic_event *event)
{
    return TROPIC_CU(cuStreamWaitEvent, stream_of(context), (CUevent)event, 0);
}

static tropic_status test_event(tropic_context *context, tropic_event *event, bool wait,
                                bool *reached)
{
    (void)context;
    const CUresult result = wait ? tropic_cu.cuEventSynchronize((CUevent)event)
                                 : tropic_cu.cuEventQuery((CUevent)event);
    *reached = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? TROPIC_OK
                                          : tropic_cuda_status(result, "work on the stream");
}

const tropic_backend tropic_cuda_backend = {
    .memory = TROPIC_DEVICE,
    .enter = enter,
    .leave = leave,
    .destroy = destroy,
    .check_memory = check_memory,
    .check_can_wait = check_can_wait,
    .allocate = tropic_cuda_allocate,
    .release = tropic_cuda_release,
    .available = tropic_cuda_available,
    .identify = tropic_cuda_identify,
    .copy = tropic_cuda_copy,
    .fill = tropic_cuda_fill,
    .add = tropic_cuda_add,
    .multiply = multiply,
    .multiply_sparse = tropic_cuda_spmm,
    .report_skipped = tropic_cuda_report_skipped,
    .backward = tropic_cuda_backward,
    .finish = finish,
    .create_queue = create_queue,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record_event = record_event,
    .queue_after = queue_after,
    .test_event = test_event,
    .closure = &tropic_cuda_closure_kernels,
    .collectives = &tropic_cuda_collectives,
};

static tropic_status open_context(tropic_context *context, size_t memory_limit)
{
    tropic_cuda_state *state = tropic_cuda_state_of(context);
    TROPIC_TRY(enter(context));
    tropic_status status = tropic_cuda_load_kernels(state);
    if (status == TROPIC_OK)
        status = tropic_cuda_open_memory(state, NULL, memory_limit ? memory_limit : SIZE_MAX);
    leave(context);
    return status;
}

static tropic_status create_context(const tropic_cuda_options *options, tropic_context **context)
{
    tropic_cuda_options known = TROPIC_CUDA_OPTIONS_INIT;
    TROPIC_TRY(tropic_check_present("context", context));
    if (options)
        TROPIC_TRY(tropic_read_options("options", options, &known, sizeof known));
    TROPIC_TRY(tropic_check_size("threads", known.threads));
    tropic_cuda_state model = {0};
    TROPIC_TRY(tropic_cuda_attach(&model, known.device, (CUstream)known.stream));
    tropic_context *made = new_context(&model, known.threads);
    if (!made)
        return TROPIC_OUT_OF_MEMORY;
    const CUstreamCaptureMode mode = exchange_capture_mode(CU_STREAM_CAPTURE_MODE_RELAXED);
    const tropic_status status = open_context(made, known.memory_limit);
    exchange_capture_mode(mode);
    return keep_if_open(status, made, context);
}

tropic_status tropic_cuda_context_create(const tropic_cuda_options *options,
                                         tropic_context **context)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, NULL);
    if (status == TROPIC_OK)
        status = create_context(options, context);
    return tropic_call_end(&call, status);
}
