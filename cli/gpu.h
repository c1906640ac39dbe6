/* The GPUs, whether or not this build has CUDA. */
#ifndef TROPIC_CLI_GPU_H
#define TROPIC_CLI_GPU_H

#include "outcome.h"

#include <tropic/cuda.h>
#include <tropic/mpi.h>

/* Fails, saying why, when this process sees none. */
outcome gpu_count(int *count);

outcome gpu_describe(int index, tropic_cuda_device *device);

/* Makes a context on this rank's GPU, and tells its share of that GPU's free memory. */
outcome gpu_open(int count, const tropic_mpi_grid_info *place, tropic_context **context,
                 double *free_bytes);

#endif
