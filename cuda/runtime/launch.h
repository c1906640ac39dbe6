/* Loading and launching kernels, for launch.cuh. */
#ifndef TROPIC_CUDA_RUNTIME_LAUNCH_H
#define TROPIC_CUDA_RUNTIME_LAUNCH_H

#include "core/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tropic_cuda_kernel {
    const void *function;
    struct tropic_cuda_kernel *next;
} tropic_cuda_kernel;

/* Adds a kernel to those that each new context loads. Call it before main starts. */
void tropic_cuda_register(tropic_cuda_kernel *kernel);

typedef struct tropic_cuda_grid {
    int64_t blocks; /* 0 launches nothing */
    int threads;
    size_t shared_bytes;
    /* While the kernel before still runs. See await_kernel in launch.cuh. */
#ifdef __cplusplus
    bool starts_early = false;
#else
    bool starts_early;
#endif
} tropic_cuda_grid;

tropic_status tropic_cuda_launch(tropic_context *context, const void *function,
                                 tropic_cuda_grid grid, void **arguments);

/* The address of a __device__ variable. */
tropic_status tropic_cuda_find_symbol(tropic_context *context, const void *symbol, void **address);

#ifdef __cplusplus
}
#endif

#endif
