#include "world.h"

#include "gpu.h"
#include "numbers.h"
#include "progress.h"
#include "schedule.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

world_state world = {.ranks = 1};

bool world_is_launched(void)
{
    static const char *const signs[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK",  "PMI_RANK", "PMI_FD",
                                        "SLURM_STEP_ID",        "ALPS_APP_PE"};
    for (int i = 0; i < COUNT_OF(signs); i++)
        if (getenv(signs[i]))
            return true;
    return false;
}

void world_start(void)
{
    /* Alone, Open MPI would spend 0.4 s on starting a daemon and probing networks. */
    if (!world_is_launched()) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self", 0);
    }
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    catch_signals();
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
}

outcome world_arrange(int rows, int cols)
{
    if (rows && (int64_t)rows * cols != world.ranks)
        return FAIL(BAD_INPUT, "--grid %dx%d needs %lld ranks, and there are %d", rows, cols,
                    (long long)rows * cols, world.ranks);
    TRY(check_together(
        tropic_mpi_grid_create(MPI_COMM_WORLD, rows, cols, TROPIC_ROW_MAJOR, &world.grid)));
    world.place = tropic_mpi_grid_describe(world.grid);
    omp_set_num_threads(world.place->threads);
    return DONE;
}

static outcome open_device(device_choice choice)
{
    if (choice != DEVICE_CPU) {
        int gpus = 0;
        outcome opened = gpu_count(&gpus);
        if (opened == DONE)
            opened = gpu_open(gpus, world.place, &world.context, &world.gpu_bytes);
        world.on_gpu = agree(opened) == DONE;
        if (world.on_gpu)
            return DONE;
        if (choice == DEVICE_CUDA)
            return FAIL(BAD_INPUT, "--device cuda: %s", failure_message);
        if (max_over_ranks(gpus) > 0)
            say("warning: using the CPU, since not every rank can use a GPU: %s", failure_message);
        tropic_context_destroy(world.context);
        world.context = NULL;
    }
    if (world.place->idle_cpus > 0)
        say("warning: %d of this node's CPUs lie idle, as each rank has %d thread(s); "
            "try `mpirun --bind-to none` or `srun --cpus-per-task`",
            world.place->idle_cpus, world.place->threads);
    return agree(check(tropic_context_create(world.place->threads, &world.context)));
}

outcome world_choose_device(device_choice choice)
{
    const outcome opened = open_device(choice);
    catch_signals();
    return opened;
}

void world_end(void)
{
    int started;
    tropic_context_destroy(world.context);
    tropic_mpi_grid_destroy(world.grid);
    MPI_Initialized(&started);
    if (started)
        MPI_Finalize();
}

outcome agree(outcome mine)
{
    int first = mine == DONE ? world.ranks : world.rank, result = (int)mine;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == world.ranks)
        return DONE;
    MPI_Bcast(&result, 1, MPI_INT, first, MPI_COMM_WORLD);
    MPI_Bcast(failure_message, MESSAGE_BYTES, MPI_CHAR, first, MPI_COMM_WORLD);
    if (first != 0)
        record_failure("rank %d: %s", first, failure_message);
    return (outcome)result;
}

outcome check_together(tropic_status status)
{
    if (status == TROPIC_MPI_ERROR) {
        fprintf(stderr, "tropic: rank %d: %s\n", world.rank, library_message());
        MPI_Abort(MPI_COMM_WORLD, FAILED);
    }
    return check(status);
}

void broadcast(void *data, int64_t bytes)
{
    const int64_t piece = 1024 * MEBIBYTE;
    for (int64_t done = 0; done < bytes; done += piece)
        MPI_Bcast((char *)data + done, (int)smaller(piece, bytes - done), MPI_BYTE, 0,
                  MPI_COMM_WORLD);
}

void sum_over_ranks(uint64_t *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
}

double max_over_ranks(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

outcome allocate_square(int64_t size, int64_t block, tropic_type type, tropic_memory memory,
                        tropic_mpi_matrix *matrix)
{
    const tropic_mpi_layout layout = {size, size, block, block, 0, 0};
    return check_together(
        tropic_mpi_allocate(world.grid, world.context, &layout, type, memory, matrix));
}

outcome allocate_rows(int64_t rows, int64_t cols, tropic_type type, tropic_memory memory,
                      tropic_matrix *matrix)
{
    void *data = NULL;
    TRY(check(tropic_allocate(world.context, memory, (size_t)larger(1, rows * cols * size_of(type)),
                              &data)));
    *matrix = tropic_view(data, type, memory, rows, cols);
    return DONE;
}

void release(tropic_matrix *matrix)
{
    tropic_free(world.context, matrix->memory, matrix->data);
    matrix->data = NULL;
}
