/* Numbers a grid's ranks so that each node holds a block of it. A node with a x b ranks then takes
 * in a + b panels in a step, where a piece of a row would take 1 + a b. */
#include "core/arithmetic.h"
#include "mpi/comm/cliques.h"
#include "mpi/comm/comm.h"

#include <string.h>

/* The rows of the block that takes in least, for a square matrix; 0 if none tiles the grid. */
static int block_rows(const tropic_mpi_grid_info *info)
{
    int best = 0;
    int64_t least = INT64_MAX;
    for (int rows = 1; rows <= info->node_ranks; rows++) {
        const int cols = info->node_ranks / rows;
        const int64_t taken = (int64_t)rows * info->cols * (cols < info->cols) +
                              (int64_t)cols * info->rows * (rows < info->rows);
        if (rows * cols == info->node_ranks && info->rows % rows == 0 && info->cols % cols == 0 &&
            taken < least) {
            best = rows;
            least = taken;
        }
    }
    return best;
}

/* Nodes take their blocks in the order of their lowest ranks. `seen` is cleared. */
static int number_anew(tropic_mpi_grid *grid, int rows, int *seen, int *node_of)
{
    const tropic_mpi_grid_info *info = &grid->info;
    const int cols = info->node_ranks / rows, across = info->cols / cols;
    int nodes = 0, mine = 0;
    for (int rank = 0; rank < info->ranks; rank++) {
        int *next = &seen[grid->node_of[rank]]; /* counts the node's places, from its first */
        if (*next == 0)
            *next = nodes++ * info->node_ranks;
        const int block = *next / info->node_ranks, within = (*next)++ % info->node_ranks;
        const int place = (block / across * rows + within / cols) * grid->row_step +
                          (block % across * cols + within % cols) * grid->col_step;
        node_of[place] = block;
        mine = rank == info->rank ? place : mine;
    }
    return mine;
}

static void place(tropic_comm *comm, tropic_mpi_grid *grid)
{
    const tropic_mpi_grid_info *info = &grid->info;
    int *room = tropic_take_array(comm, 2 * (int64_t)info->ranks, sizeof *room);
    int64_t sizes[] = {info->node_ranks, -info->node_ranks};
    const int rows = block_rows(info);
    if (!tropic_allreduce(comm, TROPIC_REDUCE_MAX, 2, sizes) || sizes[0] != -sizes[1] || !rows ||
        info->node_ranks == info->ranks)
        return;
    const int rank = number_anew(grid, rows, room + info->ranks, room);
    MPI_Comm placed = MPI_COMM_NULL;
    tropic_note(comm, TROPIC_MPI_CALL(MPI_Comm_split, grid->comm, 0, rank, &placed));
    if (!tropic_agree(comm))
        return;
    tropic_cliques_destroy(grid);
    MPI_Comm_free(&grid->comm);
    grid->comm = placed;
    grid->info.rank = rank;
    grid->measured.link_key = 0;
    tropic_mpi_take_place(grid);
    memcpy(grid->node_of, room, (size_t)info->ranks * sizeof *room);
}

tropic_status tropic_mpi_grid_place_by_node(tropic_mpi_grid *grid)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, NULL);
    if (grid && grid->plans_made)
        TROPIC_DO(comm, TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                                    "grid has had plans already; place it before making any"));
    if (grid)
        place(comm, grid);
    return tropic_comm_end(comm);
}
