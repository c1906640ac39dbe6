#include "launch/device.h"

#include "base/numbers.h"
#include "launch/gpu.h"
#include "launch/progress.h"
#include "launch/signals.h"
#include "launch/world.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

static int prepared_gpu = -1;

/* The options are parsed only later, once one rank can speak for all. */
static const char *transport_asked_for(int argc, char **argv)
{
    const char *transport = getenv("TROPIC_MPI_TRANSPORT");
    const char *wanted = getenv("TROPIC_MPI_DEVICE_BUFFERS");
    for (int i = 1; i < argc; i++)
        if (strncmp(argv[i], "--tr", strlen("--tr")) == 0)
            transport = strchr(argv[i], '=') ? strchr(argv[i], '=') + 1 : argv[i + 1];
    if (transport && *transport)
        return transport;
    return wanted && strtol(wanted, NULL, 10) == 1 ? "mpi" : "host";
}

void device_prepare(int argc, char **argv)
{
    static const char *const local_ranks[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                              "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                              "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
    const char *transport = transport_asked_for(argc, argv), *rank = NULL;
    int count;
    /* Loading a kernel later may wait for NCCL's, and so for a rank that has failed. */
    if (strcmp(transport, "nccl") == 0)
        setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    if (strcmp(transport, "mpi") != 0 || gpu_count(&count) != DONE)
        return;
    for (int i = 0; i < COUNT_OF(local_ranks) && !rank; i++)
        rank = getenv(local_ranks[i]);
    prepared_gpu = rank ? (int)(strtoul(rank, NULL, 10) % (unsigned)count) : 0;
    gpu_make_current(prepared_gpu);
}

static outcome open_device(device_choice choice)
{
    const tropic_mpi_grid_info *place = world.place;
    if (choice != DEVICE_CPU) {
        int gpus = 0;
        outcome opened = gpu_count(&gpus);
        if (opened == DONE)
            opened = gpu_open(prepared_gpu < 0 ? place->node_rank % gpus : prepared_gpu,
                              place->threads, &world.context);
        world.on_gpu = agree(opened) == DONE;
        if (world.on_gpu)
            return DONE;
        if (choice == DEVICE_CUDA)
            return FAIL(BAD_INPUT, "--device cuda: %s", failure_message);
        const bool some_rank_sees_one =
            tropic_mpi_agree(world.grid, gpus ? TROPIC_UNSUPPORTED : TROPIC_OK) != TROPIC_OK;
        if (some_rank_sees_one)
            say("warning: using the CPU, since not every rank can use a GPU: %s", failure_message);
        tropic_context_destroy(world.context);
        world.context = NULL;
    }
    /* Only a launcher's binding is worth a warning: OMP_NUM_THREADS is the user's own choice. */
    if (place->idle_cpus > 0 && world_is_launched() && !getenv("OMP_NUM_THREADS"))
        say("warning: %d of this node's CPUs lie idle, as each rank has %d thread(s); "
            "try `mpirun --bind-to none` or `srun --cpus-per-task`",
            place->idle_cpus, place->threads);
    return agree(check(tropic_context_create(place->threads, &world.context)));
}

outcome device_choose(device_choice choice)
{
    omp_set_num_threads(world.place->threads);
    const outcome opened = open_device(choice);
    signals_catch();
    return opened;
}

outcome device_connect(const options *given)
{
    const char *name = given->transport;
    const tropic_mpi_transport transport = !name                       ? world.place->transport
                                           : strcmp(name, "nccl") == 0 ? TROPIC_MPI_TRANSPORT_NCCL
                                           : strcmp(name, "mpi") == 0  ? TROPIC_MPI_TRANSPORT_MPI
                                                                       : TROPIC_MPI_TRANSPORT_HOST;
    if (!name && transport == TROPIC_MPI_TRANSPORT_HOST)
        return DONE;
    /* A dry run moves no data, and may plan for GPUs that this machine lacks. */
    return check_together(tropic_mpi_grid_set_transport(
        world.grid, world.context, given->dry_run ? TROPIC_MPI_TRANSPORT_HOST : transport));
}
