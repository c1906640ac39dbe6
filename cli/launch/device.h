/* Where the ranks compute. */
#ifndef TROPIC_CLI_DEVICE_H
#define TROPIC_CLI_DEVICE_H

#include "base/options.h"

/* Before MPI starts. A CUDA-aware MPI binds to the GPU that is current then. */
void device_prepare(int argc, char **argv);

/* Collective. Makes world.context, of one kind on all ranks. */
outcome device_choose(device_choice choice);

/* Collective, after that. Tries the transport that the options or the environment name. */
outcome device_connect(const options *given);

#endif
