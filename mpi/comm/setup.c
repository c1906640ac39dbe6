/* Makes and ends grids, on an MPI that suits this build. */
#include "mpi/comm/cliques.h"

#include "core/check.h"
#include "core/fp_mode.h"
#include "core/memory.h"
#include "mpi/comm/turns.h"

#include <stdlib.h>
#include <string.h>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

enum { LARGEST_MESSAGE_BYTES = 1 << 30, MPICH_VERSION_BYTES = 8192 };

int tropic_squarest_rows(int ranks)
{
    int best = 1;
    for (int rows = 2; rows <= ranks / rows; rows++)
        if (ranks % rows == 0)
            best = rows;
    return best;
}

static bool mpi_is_running(void)
{
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

/* The two families have different handles, so the other one would crash on ours. */
static tropic_status check_mpi_family(void)
{
#if defined(OPEN_MPI)
    const char *ours = "Open MPI", *other = "MPICH";
#elif defined(MPICH)
    const char *ours = "MPICH", *other = "Open MPI";
#else
    const char *ours = NULL, *other = NULL;
#endif
    char version[MPI_MAX_LIBRARY_VERSION_STRING + MPICH_VERSION_BYTES] = "";
    int length;
    MPI_Get_library_version(version, &length);
    if (other && strncmp(version, other, strlen(other)) == 0)
        return TROPIC_FAIL(TROPIC_MPI_ERROR,
                           "Tropic was built for %s, but this program runs with %s; build both "
                           "with the same MPI",
                           ours, other);
    return TROPIC_OK;
}

static tropic_status check_mpi_is_usable(void)
{
    if (!mpi_is_running())
        return TROPIC_FAIL(TROPIC_MPI_ERROR, "MPI is not running: call this between "
                                             "MPI_Init_thread and MPI_Finalize");
    return check_mpi_family();
}

static tropic_status duplicate(MPI_Comm comm, tropic_mpi_grid *grid)
{
    TROPIC_TRY(check_mpi_is_usable());
    if (comm == MPI_COMM_NULL)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "comm is MPI_COMM_NULL");
    int is_inter;
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_test_inter, comm, &is_inter));
    if (is_inter)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "comm is an inter-communicator");
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_dup, comm, &grid->comm));
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_set_errhandler, grid->comm, MPI_ERRORS_RETURN));
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_rank, grid->comm, &grid->info.rank));
    grid->callers_rank = grid->info.rank;
    return TROPIC_MPI_CALL(MPI_Comm_size, grid->comm, &grid->info.ranks);
}

void tropic_mpi_take_place(tropic_mpi_grid *grid)
{
    grid->info.row = grid->info.rank / grid->row_step % grid->info.rows;
    grid->info.col = grid->info.rank / grid->col_step % grid->info.cols;
}

static tropic_status arrange(tropic_mpi_grid *grid, int rows, int cols, tropic_layout order)
{
    tropic_mpi_grid_info *info = &grid->info;
    TROPIC_TRY(tropic_check_size("rows", rows));
    TROPIC_TRY(tropic_check_size("cols", cols));
    if (order != TROPIC_ROW_MAJOR && order != TROPIC_COL_MAJOR)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "order is %d, not TROPIC_ROW_MAJOR or TROPIC_COL_MAJOR", (int)order);
    info->rows = rows ? rows : cols ? info->ranks / cols : tropic_squarest_rows(info->ranks);
    info->cols = cols ? cols : info->ranks / info->rows;
    if ((int64_t)info->rows * info->cols != info->ranks)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "a grid of %d x %d does not fit the communicator's %d ranks", rows, cols,
                           info->ranks);
    grid->row_step = order == TROPIC_ROW_MAJOR ? info->cols : 1;
    grid->col_step = order == TROPIC_ROW_MAJOR ? 1 : info->rows;
    tropic_mpi_take_place(grid);
    return TROPIC_OK;
}

bool tropic_mpi_knows_cuda(void)
{
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

static tropic_status read_setting(const char *name, int low, int high, int *value)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return TROPIC_OK;
    char *end;
    const long number = strtol(text, &end, 10);
    if (*end || number < low || number > high)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "%s is \"%s\", but must be a number from %d to %d", name, text, low,
                           high);
    *value = (int)number;
    return TROPIC_OK;
}

static tropic_status read_transport(const char *text, tropic_mpi_transport *transport)
{
    static const char *const names[] = {[TROPIC_MPI_TRANSPORT_HOST] = "host",
                                        [TROPIC_MPI_TRANSPORT_MPI] = "mpi",
                                        [TROPIC_MPI_TRANSPORT_NCCL] = "nccl"};
    for (*transport = 0; *transport <= TROPIC_MPI_TRANSPORT_NCCL; ++*transport)
        if (strcmp(text, names[*transport]) == 0)
            return TROPIC_OK;
    return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                       "TROPIC_MPI_TRANSPORT is \"%s\", but must be host, mpi or nccl", text);
}

static tropic_status read_settings(tropic_mpi_grid *grid)
{
    int wanted = 0;
    grid->least_turn_updates = TROPIC_LEAST_TURN_UPDATES;
    grid->message_bytes = TROPIC_MPI_DEFAULT_MESSAGE_BYTES;
    TROPIC_TRY(
        read_setting("TROPIC_MPI_MESSAGE_BYTES", 1, LARGEST_MESSAGE_BYTES, &grid->message_bytes));
    TROPIC_TRY(read_setting("TROPIC_MPI_DEVICE_BUFFERS", 0, 1, &wanted));
    const char *transport = getenv("TROPIC_MPI_TRANSPORT");
    if (transport && *transport) {
        TROPIC_TRY(read_transport(transport, &grid->info.transport));
        wanted = grid->info.transport == TROPIC_MPI_TRANSPORT_MPI;
    }
    /* Opt-in: CUDA IPC aborts where Slurm confines each task to its GPU, and some MPIs claim
     * support that they lack, or crash on the question. */
    grid->info.device_buffers = wanted && tropic_mpi_knows_cuda();
    return TROPIC_OK;
}

static void dismantle(tropic_mpi_grid *grid)
{
    tropic_cliques_destroy(grid);
    MPI_Comm *const comms[] = {&grid->node_comm, &grid->comm};
    for (int i = 0; i < 2 && !grid->broken && mpi_is_running(); i++)
        if (*comms[i] != MPI_COMM_NULL)
            MPI_Comm_free(comms[i]);
    free(grid->node_values);
    free(grid->node_of);
}

/* Builds the grid in `draft`, so that a rank with no memory can still take part. */
static tropic_status build(tropic_mpi_grid *draft, int rows, int cols, tropic_layout order,
                           tropic_mpi_grid **grid)
{
    tropic_mpi_grid *kept = tropic_host_array(1, sizeof *kept, "a grid");
    tropic_status status = kept ? tropic_check_present("grid", grid) : TROPIC_OUT_OF_MEMORY;
    if (status == TROPIC_OK)
        status = arrange(draft, rows, cols, order);
    if (status == TROPIC_OK)
        status = read_settings(draft);
    if (status == TROPIC_OK &&
        !(draft->node_of = tropic_host_array(draft->info.ranks, sizeof(int), "a grid")))
        status = TROPIC_OUT_OF_MEMORY;
    tropic_signature signature = {0};
    tropic_sign(&signature, NULL, "rows", draft->info.rows);
    tropic_sign(&signature, NULL, "order", order);
    tropic_sign(&signature, NULL, "TROPIC_MPI_MESSAGE_BYTES", draft->message_bytes);
    tropic_sign(&signature, NULL, "TROPIC_MPI_TRANSPORT", draft->info.transport);
    status = tropic_mpi_agree_on(draft, status, &signature);
    if (status == TROPIC_OK)
        status = tropic_mpi_agree(draft, tropic_mpi_explore_node(draft));
    if (status != TROPIC_OK || !kept || !grid) {
        free(kept);
        return status;
    }
    *kept = *draft;
    *grid = kept;
    return TROPIC_OK;
}

tropic_status tropic_mpi_grid_create(MPI_Comm comm, int rows, int cols, tropic_layout order,
                                     tropic_mpi_grid **grid)
{
    const char *outer = tropic_name_call(__func__);
    const tropic_fp_mode callers_mode = tropic_fp_set_default();
    tropic_mpi_grid draft = {.comm = MPI_COMM_NULL, .node_comm = MPI_COMM_NULL};
    tropic_status status = duplicate(comm, &draft);
    if (status == TROPIC_OK)
        status = build(&draft, rows, cols, order, grid);
    if (status != TROPIC_OK)
        dismantle(&draft);
    tropic_fp_restore(callers_mode);
    tropic_name_call(outer);
    return status;
}

tropic_status tropic_mpi_grid_create_fortran(MPI_Fint comm, int rows, int cols, tropic_layout order,
                                             tropic_mpi_grid **grid)
{
    const bool usable = check_mpi_is_usable() == TROPIC_OK;
    return tropic_mpi_grid_create(usable ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, rows, cols, order,
                                  grid);
}

void tropic_mpi_grid_destroy(tropic_mpi_grid *grid)
{
    if (grid)
        dismantle(grid);
    free(grid);
}

const tropic_mpi_grid_info *tropic_mpi_grid_describe(const tropic_mpi_grid *grid)
{
    return grid ? &grid->info : NULL;
}
