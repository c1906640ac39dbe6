/* Finds the ranks of each node, and shares out its CPUs and memory among them. */
#include "core/memory.h"
#include "core/memory_limit.h"
#include "mpi/comm/grid.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* For each CPU, how many of the node's ranks may run on it, and how many of their launchers. */
typedef struct census {
    int ranks[CPU_SETSIZE], launchers[CPU_SETSIZE];
} census;

static void mark_process(pid_t process, int *marks)
{
    cpu_set_t mask;
    if (sched_getaffinity(process, sizeof mask, &mask) == 0)
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            marks[cpu] |= CPU_ISSET(cpu, &mask) != 0;
}

/* An OpenMP that binds threads has already narrowed this thread's mask to one place. */
static void mark_places(int *marks)
{
    int cpus[CPU_SETSIZE];
    for (int place = 0; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            if (cpus[i] < CPU_SETSIZE)
                marks[cpus[i]] = 1;
    }
}

static int choose_threads(const census *mine, const census *node)
{
    const char *chosen = getenv("OMP_NUM_THREADS");
    if (chosen && *chosen)
        return omp_get_max_threads();
    const double rounding = 1e-6;
    double share = rounding;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (mine->ranks[cpu])
            share += 1.0 / node->ranks[cpu];
    return share < 1 ? 1 : (int)share;
}

static tropic_status share_cpus(MPI_Comm comm, tropic_mpi_grid_info *info)
{
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_rank, comm, &info->node_rank));
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_size, comm, &info->node_ranks));
    census mine = {{0}, {0}}, node;
    mark_process(0, mine.ranks);
    if (omp_get_proc_bind() != omp_proc_bind_false)
        mark_places(mine.ranks);
    mark_process(getppid(), mine.launchers);
    TROPIC_TRY(
        TROPIC_MPI_CALL(MPI_Allreduce, &mine, &node, 2 * CPU_SETSIZE, MPI_INT, MPI_SUM, comm));
    info->threads = choose_threads(&mine, &node);

    int busy, usable = 0;
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Allreduce, &info->threads, &busy, 1, MPI_INT, MPI_SUM, comm));
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        usable += node.ranks[cpu] || node.launchers[cpu];
    info->idle_cpus = usable > busy ? usable - busy : 0;
    return TROPIC_OK;
}

tropic_status tropic_mpi_explore_node(tropic_mpi_grid *grid)
{
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_split_type, grid->comm, MPI_COMM_TYPE_SHARED,
                               grid->info.rank, MPI_INFO_NULL, &grid->node_comm));
    TROPIC_TRY(share_cpus(grid->node_comm, &grid->info));
    int lowest = grid->info.rank;
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Bcast, &lowest, 1, MPI_INT, 0, grid->node_comm));
    TROPIC_TRY(
        TROPIC_MPI_CALL(MPI_Allgather, &lowest, 1, MPI_INT, grid->node_of, 1, MPI_INT, grid->comm));
    grid->node_values = tropic_host_array(grid->info.node_ranks, sizeof(uint64_t[2]), "a grid");
    return grid->node_values ? TROPIC_OK : TROPIC_OUT_OF_MEMORY;
}

double tropic_mpi_memory_left(const tropic_mpi_grid *grid, const char **limit)
{
    const tropic_memory_limit left = tropic_host_memory_left("", grid ? grid->info.node_ranks : 1);
    if (limit)
        *limit = left.reason;
    return left.bytes;
}
