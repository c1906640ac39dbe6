/* Tropic on a CUDA GPU. This header needs no CUDA header.
 *
 * The rules at the top of <tropic/tropic.h> hold here too, and its calls take the context made
 * here. Nothing in this header is collective. No call changes the thread's current device or
 * driver-API context, or clears an error that the caller's own CUDA calls left pending.
 */
#ifndef TROPIC_CUDA_H
#define TROPIC_CUDA_H

#include <tropic/tropic.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- GPUs ---- */

/* How many GPUs this process sees. When there is none, *count is 0 and the status says why:
 * TROPIC_NO_DRIVER, TROPIC_DRIVER_TOO_OLD or TROPIC_NO_DEVICE. Any thread may call it. */
tropic_status tropic_cuda_device_count(int *count);

/* Start from TROPIC_CUDA_DEVICE_INIT. Later versions only append fields. */
typedef struct tropic_cuda_device {
    size_t size;
    char name[256];
    int major, minor; /* the compute capability */
    int multiprocessors;
    size_t total_bytes, free_bytes;
} tropic_cuda_device;

#define TROPIC_CUDA_DEVICE_INIT                       \
    {                                                 \
        sizeof(tropic_cuda_device), "", 0, 0, 0, 0, 0 \
    }

/* Describes GPU number `device`, counted from 0; one that does not exist gives TROPIC_NO_DEVICE.
 * Learning its free memory starts CUDA on it, which takes a moment. Any thread may call it. */
tropic_status tropic_cuda_describe_device(int device, tropic_cuda_device *description);

/* ---- Contexts ---- */

/* The GPU of the options' stream; for a default stream the thread's current GPU, or else GPU 0. */
#define TROPIC_CUDA_CURRENT_DEVICE (-1)

/* Start from TROPIC_CUDA_OPTIONS_INIT, which NULL options also mean. */
typedef struct tropic_cuda_options {
    size_t size;
    /* A GPU's number, or TROPIC_CUDA_CURRENT_DEVICE. */
    int device;
    /* The most CPU threads for work on host memory; 0 means OpenMP's default. */
    int threads;
    /* A cudaStream_t or CUstream, borrowed; NULL is the legacy default stream. It must live until
     * the context is destroyed or given another. */
    void *stream;
    /* The most device memory that the context holds at once, tropic_allocate's included; 0 means
     * what the GPU has free. Products and closures work in pieces to stay under it. */
    size_t memory_limit;
} tropic_cuda_options;

#define TROPIC_CUDA_OPTIONS_INIT                                            \
    {                                                                       \
        sizeof(tropic_cuda_options), TROPIC_CUDA_CURRENT_DEVICE, 0, NULL, 0 \
    }

/* Makes a context that queues its work on a stream. The caller ends it with
 * tropic_context_destroy. It works in the stream's own driver-API context; for a default stream,
 * in the thread's current one if that is on the GPU, and otherwise in the GPU's primary one, which
 * the CUDA runtime uses. Gives TROPIC_NO_KERNEL when this build holds no code for the GPU. */
tropic_status tropic_cuda_context_create(const tropic_cuda_options *options,
                                         tropic_context **context);

/* Queues later work on another stream of the same driver-API context. It never waits, and costs
 * nothing if the stream is the same. Work on the old stream may still be running: the context's
 * own workspace is safe from that, but ordering the uses of the operands, and of a workspace from
 * tropic_cuda_set_workspace, is the caller's duty. */
tropic_status tropic_cuda_set_stream(tropic_context *context, void *stream);

/* ---- Workspaces ---- */

/* By default a context takes scratch memory from a stream-ordered pool of its own, and keeps it
 * for later calls. A caller who wants no allocation at all supplies the memory instead. */

/* The workspace with which `batch` products of an m x k and a k x n matrix in device memory, or
 * their backward passes, run at full speed: in any semiring and layout, with any options. */
tropic_status tropic_cuda_workspace_size(tropic_context *context, tropic_type type, int64_t m,
                                         int64_t n, int64_t k, int64_t batch, size_t *bytes);

/* Lends the context `bytes` of device memory, until it is given another workspace or destroyed and
 * its queued work is done. Products and backward passes on device memory then allocate nothing,
 * and can be captured in a CUDA graph from the first call. Any size and alignment gives right
 * results; less than the query's answer is slower. NULL goes back to the pool. */
tropic_status tropic_cuda_set_workspace(tropic_context *context, void *workspace, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
