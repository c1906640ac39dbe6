#include "mpi/comm/comm.h"

#include "core/arithmetic.h"
#include "core/check.h"
#include "core/view.h"
#include "mpi/comm/broadcast.h"
#include "mpi/comm/cliques.h"
#include "mpi/comm/redistribution.h"
#include "mpi/comm/turns.h"

#include <omp.h>

static void await_stop_request(tropic_comm *comm)
{
    tropic_network *network = comm->network;
    if (!network->grid->broken && network->stop_request != MPI_REQUEST_NULL)
        tropic_note(comm, TROPIC_MPI_CALL(MPI_Wait, &network->stop_request, MPI_STATUS_IGNORE));
}

static bool poll_stop(tropic_comm *comm, bool stops)
{
    tropic_network *network = comm->network;
    await_stop_request(comm);
    if (network->stops || network->grid->broken)
        return true;
    network->stops = stops;
    const tropic_status status =
        TROPIC_MPI_CALL(MPI_Iallreduce, MPI_IN_PLACE, &network->stops, 1, MPI_INT, MPI_MAX,
                        network->grid->comm, &network->stop_request);
    network->grid->broken = status != TROPIC_OK;
    tropic_note(comm, status);
    return network->grid->broken;
}

static void agree_once(tropic_comm *comm)
{
    tropic_network *network = comm->network;
    tropic_mpi_wait(comm, NULL);
    await_stop_request(comm);
    network->stops = false;
    if (network->wire && network->grid->broken)
        tropic_cliques_reached(comm, NULL); /* aborts them, so that the wire can finish */
    const double start = omp_get_wtime();
    tropic_finish_queues(comm);
    const double finished = omp_get_wtime();
    if (comm->status != TROPIC_OK)
        tropic_adopt_error(comm->message);
    const tropic_status agreed =
        tropic_mpi_agree_on(network->grid, comm->status, &network->signature);
    network->signature.count = 0;
    comm->status = TROPIC_OK;
    tropic_note(comm, agreed);
    comm->group.failed = agreed != TROPIC_OK;
    comm->abandoned = network->transfers != NULL;
    network->tally.compute += finished - start;
    network->tally.waiting += omp_get_wtime() - finished;
}

static void agree(tropic_comm *comm)
{
    do
        agree_once(comm);
    while (comm->network->uses_cliques && tropic_cliques_settle(comm));
}

static void allreduce(tropic_comm *comm, tropic_reduce_op op, int64_t count, int64_t *values)
{
    MPI_Op operations[] = {[TROPIC_REDUCE_MIN] = MPI_MIN,
                           [TROPIC_REDUCE_MAX] = MPI_MAX,
                           [TROPIC_REDUCE_SUM] = MPI_SUM};
    /* No count is more than a few times the vertices or the ranks, so it fits an int. */
    tropic_note(comm,
                tropic_mpi_allreduce(comm->network->grid, operations[op], (int)count, values));
}

static void broadcast(tropic_comm *comm, int root, void *data, int64_t bytes)
{
    tropic_mpi_grid *grid = comm->network->grid;
    for (int64_t done = 0; done < bytes; done += grid->message_bytes)
        TROPIC_DO(comm, tropic_mpi_broadcast(grid, root, (char *)data + done,
                                             (int)tropic_min(grid->message_bytes, bytes - done)));
}

static void take_panels(tropic_comm *comm, tropic_dimension dimension, tropic_type type,
                        int64_t capacity, int count, tropic_panel *panels)
{
    const tropic_mpi_grid *grid = comm->network->grid;
    const tropic_line line =
        dimension == TROPIC_ROWS ? tropic_mpi_grid_col(grid) : tropic_mpi_grid_row(grid);
    tropic_broadcast spare[2], *taken = tropic_take_array(comm, count, sizeof *taken);
    tropic_broadcast *pair = taken ? taken : spare;
    tropic_broadcast_init(comm, pair, line, capacity * (int64_t)tropic_type_size(type),
                          tropic_transport_of(comm, comm->network->all_on_device), false);
    if (count == 2)
        tropic_broadcast_init_twin(comm, &pair[1], pair);
    for (int i = 0; taken && i < count; i++)
        panels[i].broadcast = &taken[i];
}

static void send_panel(tropic_comm *comm, tropic_panel *panel, tropic_context *queue, int root,
                       const tropic_matrix *source)
{
    tropic_broadcast_start(comm, panel->broadcast, queue, root,
                           tropic_view_reshaped(panel->view, source->rows, source->cols));
    tropic_broadcast_supply(comm, panel->broadcast, source);
    tropic_broadcast_send(comm, 1, panel->broadcast);
    tropic_mpi_poll(comm);
}

static tropic_matrix receive_panel(tropic_comm *comm, tropic_panel *panel, tropic_context *queue)
{
    return tropic_broadcast_finish(comm, panel->broadcast, queue);
}

static const tropic_comm_table TABLE = {agree,
                                        allreduce,
                                        broadcast,
                                        poll_stop,
                                        tropic_mpi_move,
                                        take_panels,
                                        send_panel,
                                        receive_panel,
                                        tropic_mpi_multiply,
                                        tropic_takes_turns,
                                        tropic_turn_begin,
                                        tropic_turn_end};

static tropic_comm *attach(tropic_mpi_comm *self, tropic_mpi_grid *grid, tropic_context *context,
                           int threads)
{
    tropic_comm *comm = &self->comm;
    tropic_comm_open(comm, context, threads);
    self->network = (tropic_network){.grid = grid, .stop_request = MPI_REQUEST_NULL};
    comm->network = &self->network;
    if (grid)
        comm->group = (tropic_group){&TABLE,          NULL,
                                     grid->info.rank, grid->info.ranks,
                                     grid->info.rows, grid->info.cols,
                                     grid->row_step,  grid->col_step,
                                     false,           false};
    return comm;
}

tropic_comm *tropic_mpi_open(tropic_mpi_comm *self, tropic_mpi_grid *grid, tropic_context *context,
                             tropic_status status)
{
    /* OpenMP's default would give each unbound rank all of the node's cores. */
    tropic_comm *comm =
        attach(self, grid, context,
               context ? context->threads
                       : (int)tropic_min(omp_get_max_threads(), grid ? grid->info.threads : 1));
    tropic_note(comm, status);
    TROPIC_DO(comm, tropic_check_present("grid", grid));
    tropic_comm_drain(comm);
    self->network.copies = tropic_take_queue(comm);
    self->network.computed = tropic_take_event(comm);
    return comm;
}

tropic_comm *tropic_mpi_begin(tropic_mpi_comm *self, const char *name, tropic_mpi_grid *grid,
                              tropic_context *context)
{
    tropic_call call;
    tropic_comm *comm =
        tropic_mpi_open(self, grid, context, tropic_call_begin(&call, name, context));
    comm->call = call;
    comm->call.context = context ? context : &comm->call.host;
    return comm;
}

tropic_comm *tropic_mpi_open_dry(tropic_mpi_comm *self, tropic_mpi_grid *grid, int rows, int cols,
                                 tropic_memory memory, int threads)
{
    static const tropic_backend no_backend = {.memory = TROPIC_DEVICE};
    static tropic_context no_device = {.backend = &no_backend};
    *grid = (tropic_mpi_grid){.info = {.rows = rows, .cols = cols, .ranks = rows * cols},
                              .row_step = cols,
                              .col_step = 1,
                              .message_bytes = TROPIC_MPI_DEFAULT_MESSAGE_BYTES};
    tropic_comm *comm = attach(self, grid, memory == TROPIC_DEVICE ? &no_device : NULL, threads);
    comm->dry = true;
    return comm;
}

bool tropic_mpi_share_devices(tropic_comm *comm)
{
    uint64_t device = 0;
    if (tropic_on_device(comm))
        TROPIC_DO(comm, comm->context->backend->identify(comm->context, &device));
    /* No rank takes its memory before the agreement, so all see what was free before the call. */
    tropic_measure_device(comm);
    tropic_turns *turns = tropic_turns_take(comm);
    tropic_sharers sharers = {.count = 1};
    if (tropic_choose_transport(comm, true))
        tropic_note(comm, tropic_mpi_find_on_node(comm->network->grid, device, &sharers));
    comm->device_sharers = sharers.count;
    tropic_turns_join(comm, turns, &sharers);
    return comm->status == TROPIC_OK;
}

tropic_status tropic_mpi_grid_set_transport(tropic_mpi_grid *grid, tropic_context *context,
                                            tropic_mpi_transport transport)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, context);
    if ((unsigned)transport > TROPIC_MPI_TRANSPORT_NCCL)
        TROPIC_DO(comm,
                  TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                              "transport is %d, which is no tropic_mpi_transport", (int)transport));
    tropic_sign(tropic_signature_of(comm), NULL, "transport", transport);
    if (tropic_agree(comm) && grid) {
        const tropic_mpi_grid_info before = grid->info;
        grid->info.transport = transport;
        grid->info.device_buffers =
            transport == TROPIC_MPI_TRANSPORT_MPI && tropic_mpi_knows_cuda();
        if (!tropic_choose_transport(comm, true))
            grid->info = before;
    }
    return tropic_comm_end(comm);
}
