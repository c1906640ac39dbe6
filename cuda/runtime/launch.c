/* The only runtime calls after start-up: loading and launching kernels. */
#include "runtime/launch.h"

#include "runtime/state.h"

#include <cuda_runtime_api.h>
#include <inttypes.h>

enum { DEFAULT_SHARED_BYTES = 48 << 10 };

static tropic_cuda_kernel *kernels;

void tropic_cuda_register(tropic_cuda_kernel *kernel)
{
    kernel->next = kernels;
    kernels = kernel;
}

/* The runtime remembers a failure for cudaGetLastError, where the caller must not find ours. */
static tropic_status report(const tropic_cuda_state *state, cudaError_t callers, cudaError_t ours,
                            const char *action)
{
    if (ours == cudaSuccess)
        return TROPIC_OK;
    if (callers == cudaSuccess)
        cudaGetLastError();
    if (ours != cudaErrorNoKernelImageForDevice && ours != cudaErrorInvalidDeviceFunction)
        return tropic_cuda_status((CUresult)ours, action); /* the two share their numbers */
    const int major =
        tropic_cuda_attribute(state->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    const int minor =
        tropic_cuda_attribute(state->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return TROPIC_FAIL(TROPIC_NO_KERNEL,
                       "this build holds no kernel for a GPU of compute capability %d.%d; build "
                       "with -DCMAKE_CUDA_ARCHITECTURES=%d%d",
                       major, minor, major, minor);
}

tropic_status tropic_cuda_load_kernels(tropic_cuda_state *state)
{
    const cudaError_t callers = cudaPeekAtLastError();
    cudaError_t ours = cudaSuccess;
    struct cudaFuncAttributes attributes;
    state->kernels_await = true;
    for (const tropic_cuda_kernel *each = kernels; each && ours == cudaSuccess; each = each->next) {
        ours = cudaFuncGetAttributes(&attributes, each->function);
        /* The PTX counts and not the GPU, which may have compiled an older one's. */
        state->kernels_await &= ours == cudaSuccess && attributes.ptxVersion >= 90;
    }
    return report(state, callers, ours, "loading the kernels");
}

/* In a graph an early start would be an edge of a kind that cudaGraphGetEdges refuses to list. */
static bool can_start_early(const tropic_cuda_state *state)
{
    CUstreamCaptureStatus capture;
    return state->kernels_await &&
           tropic_cu.cuStreamIsCapturing(state->stream, &capture) == CUDA_SUCCESS &&
           capture == CU_STREAM_CAPTURE_STATUS_NONE;
}

tropic_status tropic_cuda_launch(tropic_context *context, const void *function,
                                 tropic_cuda_grid grid, void **arguments)
{
    if (grid.blocks == 0)
        return TROPIC_OK;
    if (grid.blocks > INT32_MAX)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                           "the work needs %" PRId64 " blocks, more than a launch takes",
                           grid.blocks);
    const tropic_cuda_state *state = tropic_cuda_state_of(context);
    const cudaError_t callers = cudaPeekAtLastError();
    cudaError_t ours = cudaSuccess;
    /* Always the same limit, since other threads and captured graphs share it. It leaves no room
     * for static shared memory. */
    if (grid.shared_bytes > DEFAULT_SHARED_BYTES)
        ours = cudaFuncSetAttribute(
            function, cudaFuncAttributeMaxDynamicSharedMemorySize,
            tropic_cuda_attribute(state->device,
                                  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    cudaLaunchAttribute early_start = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                       .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {.gridDim = {(unsigned)grid.blocks, 1, 1},
                                       .blockDim = {(unsigned)grid.threads, 1, 1},
                                       .dynamicSmemBytes = grid.shared_bytes,
                                       .stream = state->stream,
                                       .attrs = &early_start,
                                       .numAttrs = grid.starts_early && can_start_early(state)};
    if (ours == cudaSuccess)
        ours = cudaLaunchKernelExC(&config, function, arguments);
    return report(state, callers, ours, "a kernel launch");
}

tropic_status tropic_cuda_find_symbol(tropic_context *context, const void *symbol, void **address)
{
    const cudaError_t callers = cudaPeekAtLastError();
    return report(tropic_cuda_state_of(context), callers, cudaGetSymbolAddress(address, symbol),
                  "finding a variable on the device");
}
