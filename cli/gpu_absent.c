/* gpu.h for a build without CUDA. */
#include "gpu.h"

static outcome absent(void)
{
    return FAIL(FAILED, "this build has no CUDA back end");
}

outcome gpu_count(int *count)
{
    *count = 0;
    return absent();
}

outcome gpu_describe(int index, tropic_cuda_device *device)
{
    (void)index;
    (void)device;
    return absent();
}

outcome gpu_open(int count, const tropic_mpi_grid_info *place, tropic_context **context,
                 double *free_bytes)
{
    (void)count;
    (void)place;
    *context = NULL;
    *free_bytes = 0;
    return absent();
}
