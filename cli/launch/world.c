#include "launch/world.h"

#include "base/numbers.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

/* Only a warning, since a farm of independent tasks looks the same. */
static void warn_of_lone_copies(void)
{
#ifdef OPEN_MPI
    const char *cure = "--mpi=pmix";
#else
    const char *cure = "--mpi=pmi2";
#endif
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    const bool under_mpirun = getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS");
    if (world.ranks == 1 && !under_mpirun && tasks && strtol(tasks, NULL, 10) > 1)
        fprintf(stderr,
                "tropic: warning: srun started %s tasks, but MPI has only this one, which "
                "will do the whole job alone; to make them one job, use `srun %s`\n",
                tasks, cure);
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
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    warn_of_lone_copies();
}

outcome world_arrange(int rows, int cols)
{
    if (rows && (int64_t)rows * cols != world.ranks)
        return FAIL(BAD_INPUT, "--grid %dx%d needs %lld ranks, and there are %d", rows, cols,
                    (long long)rows * cols, world.ranks);
    TRY(check_together(
        tropic_mpi_grid_create(MPI_COMM_WORLD, rows, cols, TROPIC_ROW_MAJOR, &world.grid)));
    TRY(check_together(tropic_mpi_grid_place_by_node(world.grid)));
    world.place = tropic_mpi_grid_describe(world.grid);
    world.rank = world.place->rank;
    return DONE;
}

static outcome exit_status;

static void leave(int signal_number)
{
    (void)signal_number;
    _exit((int)exit_status);
}

void world_end(outcome result)
{
    int started;
    exit_status = result;
    tropic_context_destroy(world.context);
    tropic_mpi_grid_destroy(world.grid);
    MPI_Initialized(&started);
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION / 100000 == 400
    /* MPICH 4.0 over UCX often hangs in MPI_Finalize between hosts, when all work is done. */
    if (started)
        MPI_Barrier(MPI_COMM_WORLD);
    signal(SIGALRM, leave);
    alarm(10);
#endif
    if (started)
        MPI_Finalize();
    if (world.has_stray_thread)
        leave(0);
}

outcome agree(outcome mine)
{
    const tropic_status failure = mine == BAD_INPUT ? TROPIC_INVALID_ARGUMENT
                                  : mine == STOPPED ? TROPIC_STOPPED
                                                    : TROPIC_IO_ERROR;
    const tropic_status agreed = tropic_mpi_agree(world.grid, mine == DONE ? TROPIC_OK : failure);
    /* Rank 0 prints, and its own words are the ones to keep. */
    return world.rank == 0 && mine != DONE ? mine : check_together(agreed);
}

outcome check_together(tropic_status status)
{
    if (status == TROPIC_MPI_ERROR) {
        fprintf(stderr, "tropic: rank %d: %s\n", world.rank, library_message());
        MPI_Abort(MPI_COMM_WORLD, FAILED);
    }
    return check(status);
}
