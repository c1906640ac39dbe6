#include "gpu.h"

#include "numbers.h"

outcome gpu_count(int *count)
{
    return check(tropic_cuda_device_count(count));
}

outcome gpu_describe(int index, tropic_cuda_device *device)
{
    *device = (tropic_cuda_device)TROPIC_CUDA_DEVICE_INIT;
    return check(tropic_cuda_describe_device(index, device));
}

outcome gpu_open(int count, const tropic_mpi_grid_info *place, tropic_context **context,
                 double *free_bytes)
{
    tropic_cuda_options settings = TROPIC_CUDA_OPTIONS_INIT;
    settings.device = place->node_rank % count;
    settings.threads = place->threads;
    tropic_cuda_device device;
    TRY(gpu_describe(settings.device, &device));
    /* Slurm may show each rank only its own GPU, which then looks shared. That errs safely. */
    const int64_t sharers = cyclic_count(place->node_ranks, 1, count, settings.device);
    *free_bytes = (double)device.free_bytes / (double)sharers;
    return check(tropic_cuda_context_create(&settings, context));
}
