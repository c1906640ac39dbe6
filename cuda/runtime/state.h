/* What a CUDA context holds, and what this folder does with it. */
#ifndef TROPIC_CUDA_RUNTIME_STATE_H
#define TROPIC_CUDA_RUNTIME_STATE_H

#include "core/backend.h"
#include "runtime/driver.h"
#include "runtime/tuning.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One live block of device memory. */
typedef struct tropic_cuda_block tropic_cuda_block;

/* The device memory of a context and of the queues made from it. */
typedef struct tropic_cuda_ledger {
    size_t limit; /* SIZE_MAX without a cap */
    size_t held;  /* allocations, and what the pools keep */
    int users;
    tropic_cuda_block *blocks;
} tropic_cuda_ledger;

/* Two pinned buffers that take turns in copies of pageable memory. */
typedef struct tropic_cuda_staging {
    void *buffers[2];
    size_t bytes; /* in each */
    CUevent idle[2];
    int turn;
} tropic_cuda_staging;

typedef struct tropic_cuda_state {
    CUcontext driver_context;
    CUdevice device;
    CUstream stream;
    bool owns_stream;
    int multiprocessors;
    bool kernels_await;    /* await_kernel is compiled in */
    uint64_t number;       /* not 0, and unique in the process */
    bool may_have_skipped; /* it has queued a sparse product, which a graph may repeat */

    tropic_cuda_ledger *ledger;
    CUmemoryPool pool;           /* NULL on a GPU that has none */
    size_t pool_used, pool_peak; /* the ledger holds the peak */
    char *workspace;             /* the caller's, aligned, or NULL */
    size_t workspace_bytes;

    tropic_cuda_staging staging;
    tropic_context *transfers; /* a second queue for host operands, made on demand */
} tropic_cuda_state;

enum { TROPIC_CUDA_ALIGNMENT = 256 };

extern const tropic_backend tropic_cuda_backend;

static inline tropic_cuda_state *tropic_cuda_state_of(const tropic_context *context)
{
    return (tropic_cuda_state *)context->state;
}

/* ---- device.c ---- */

tropic_status tropic_cuda_identify(tropic_context *context, uint64_t *device);

/* Sets the state's device, driver context and stream from a caller's choice. */
tropic_status tropic_cuda_attach(tropic_cuda_state *state, int device, CUstream stream);

/* Refuses a stream of another driver context. */
tropic_status tropic_cuda_check_stream(const tropic_cuda_state *state, CUstream stream);

/* 0 if the driver does not know it. */
int tropic_cuda_attribute(CUdevice device, CUdevice_attribute attribute);

/* ---- launch.c ---- */

/* Loads every kernel now, since loading one at its first launch can wait for the whole GPU. */
tropic_status tropic_cuda_load_kernels(tropic_cuda_state *state);

/* ---- pools.c ---- */

/* The pool keeps up to `limit` idle bytes. A GPU without pools leaves state->pool NULL. */
tropic_status tropic_cuda_open_pool(tropic_cuda_state *state, size_t limit);
void tropic_cuda_close_pool(const tropic_cuda_state *state);

/* ---- memory.c ---- */

/* `ledger` is the one to share, or NULL for a new one under `limit`. */
tropic_status tropic_cuda_open_memory(tropic_cuda_state *state, tropic_cuda_ledger *ledger,
                                      size_t limit);
void tropic_cuda_close_ledger(tropic_cuda_state *state);

tropic_status tropic_cuda_allocate(tropic_context *context, tropic_space space, size_t bytes,
                                   void **data);
void tropic_cuda_release(tropic_context *context, tropic_space space, void *data);
tropic_status tropic_cuda_available(tropic_context *context, size_t *bytes);

/* Memory for one product, in queue order. */
typedef struct tropic_cuda_scratch {
    char *data;
    size_t bytes;
} tropic_cuda_scratch;

/* The caller's workspace, or as much of `wanted` as can be had, which may be nothing. */
tropic_status tropic_cuda_take_scratch(tropic_context *context, size_t wanted,
                                       tropic_cuda_scratch *scratch);
void tropic_cuda_return_scratch(tropic_context *context, tropic_cuda_scratch scratch);

/* ---- pointers.c ---- */

bool tropic_cuda_is_pinned(const tropic_matrix *view);
tropic_status tropic_cuda_check_pointer(const char *name, const void *data, tropic_memory memory);

#ifdef __cplusplus
}
#endif

#endif
