#include "mpi/comm/cliques.h"

#include "core/memory.h"

#include <sched.h>
#include <stdlib.h>

/* A kind of line is a step and a count that divide the ranks. Each clique takes device memory. */
enum { MOST_CLIQUES = 64 };

typedef struct tropic_cliques {
    const tropic_collectives *table;
    uint64_t device;
    int count, agreed; /* the lines after the first `agreed` go if the call fails */
    tropic_line lines[MOST_CLIQUES];
    tropic_clique *open[MOST_CLIQUES];
    bool aborted, notified; /* since the last agreement */
} tropic_cliques;

static tropic_cliques *cliques_of(const tropic_comm *comm)
{
    return comm->network->grid->cliques;
}

static int index_of(const tropic_cliques *self, tropic_line line)
{
    int i = 0;
    while (i < self->count &&
           (self->lines[i].step != line.step || self->lines[i].count != line.count))
        i++;
    return i;
}

void tropic_cliques_ask(tropic_comm *comm, tropic_line line)
{
    tropic_cliques *self = cliques_of(comm);
    if (!tropic_works(comm) || line.count == 1 || index_of(self, line) < self->count)
        return;
    if (self->count == MOST_CLIQUES)
        tropic_note(comm, TROPIC_FAIL(TROPIC_UNSUPPORTED,
                                      "the grid has %d NCCL communicators already; make a new one",
                                      MOST_CLIQUES));
    else
        self->lines[self->count++] = line;
}

static tropic_status adopt(tropic_mpi_grid *grid, tropic_context *context)
{
    const tropic_collectives *table = context->backend->collectives;
    uint64_t device;
    if (!table)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "the transport is nccl, which needs a GPU on every "
                                               "rank, but this one computes on the CPU");
    TROPIC_TRY(table->load(context));
    TROPIC_TRY(context->backend->identify(context, &device));
    if (!grid->cliques && !(grid->cliques = tropic_host_zeros(1, sizeof *grid->cliques, "a grid")))
        return TROPIC_OUT_OF_MEMORY;
    if (grid->cliques->count && grid->cliques->device != device)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "the grid's NCCL communicators are on another GPU "
                                               "than the context; make a grid for each GPU");
    grid->cliques->table = table;
    grid->cliques->device = device;
    return TROPIC_OK;
}

void tropic_cliques_use(tropic_comm *comm)
{
    TROPIC_DO(comm, adopt(comm->network->grid, comm->context));
    comm->network->wire = tropic_take_queue(comm);
    tropic_cliques_ask(comm, tropic_mpi_whole_line(comm));
}

static void close_all(tropic_cliques *self, bool aborts)
{
    self->table->close(self->count, self->open, aborts);
    for (int i = 0; i < self->count; i++)
        self->open[i] = NULL;
}

void tropic_cliques_destroy(tropic_mpi_grid *grid)
{
    if (grid->cliques)
        close_all(grid->cliques, grid->broken);
    free(grid->cliques);
    grid->cliques = NULL;
}

/* ---- Failures ---- */

static void notify(tropic_mpi_grid *grid)
{
    for (int rank = 0; rank < grid->info.ranks && !grid->broken; rank++) {
        MPI_Request request;
        grid->broken =
            rank != grid->info.rank &&
            (MPI_Isend(NULL, 0, MPI_BYTE, rank, TROPIC_NOTICE_TAG, grid->comm, &request) ||
             MPI_Request_free(&request));
    }
    grid->cliques->notified = true;
}

/* Aborts if this rank or another has failed. The notices go first, so that peers find one before
 * they see their connections close, and the agreement reports the cause. Probing also gives MPI
 * the progress that other ranks may need. */
static bool is_sound(tropic_comm *comm)
{
    tropic_mpi_grid *grid = comm->network->grid;
    tropic_cliques *self = grid->cliques;
    if (self->aborted || comm->group.failed)
        return false;
    int noticed = 0;
    TROPIC_DO(comm, TROPIC_MPI_CALL(MPI_Iprobe, MPI_ANY_SOURCE, TROPIC_NOTICE_TAG, grid->comm,
                                    &noticed, MPI_STATUS_IGNORE));
    if (comm->status != TROPIC_OK)
        notify(grid);
    else if (!noticed)
        return true;
    close_all(self, true);
    self->aborted = true;
    return false;
}

/* Whether the clique is ready, or gone. */
static bool test(tropic_comm *comm, tropic_clique *clique)
{
    bool ready = false;
    const tropic_status status =
        is_sound(comm) ? cliques_of(comm)->table->test(clique, &ready) : TROPIC_OK;
    if (status != TROPIC_OK && is_sound(comm)) {
        tropic_note(comm, status);
        is_sound(comm);
    }
    return ready || cliques_of(comm)->aborted;
}

static void await(tropic_comm *comm, tropic_clique *clique)
{
    while (!test(comm, clique))
        sched_yield();
}

bool tropic_cliques_reached(tropic_comm *comm, tropic_event *event)
{
    const tropic_cliques *self = cliques_of(comm);
    if (tropic_mpi_reached(comm, event) && comm->status == TROPIC_OK)
        return true;
    for (int i = 0; i < self->count; i++)
        if (self->open[i])
            test(comm, self->open[i]);
    return self->aborted || comm->status != TROPIC_OK;
}

/* After a failure that all ranks know of: if one has aborted, all do, and take in the notices. */
static void recover(tropic_comm *comm)
{
    tropic_mpi_grid *grid = comm->network->grid;
    tropic_cliques *self = grid->cliques;
    const bool notified = self && self->notified;
    int64_t notices = notified;
    const bool heard = tropic_mpi_allreduce(grid, MPI_SUM, 1, &notices) == TROPIC_OK;
    for (int64_t i = notified; heard && i < notices; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, TROPIC_NOTICE_TAG, grid->comm,
                 MPI_STATUS_IGNORE);
    if (!self)
        return;
    if (notices || !heard)
        close_all(self, true);
    self->count = self->agreed;
    self->aborted = self->notified = false;
}

/* ---- Opening ---- */

static void open_clique(tropic_comm *comm, tropic_line line, tropic_clique **clique)
{
    MPI_Comm all = comm->network->grid->comm;
    const tropic_collectives *table = cliques_of(comm)->table;
    struct {
        tropic_clique_id id;
        bool valid;
    } offer = {0};
    if (line.me == 0 && is_sound(comm)) {
        tropic_note(comm, table->make_id(&offer.id));
        offer.valid = is_sound(comm);
    }
    for (int i = 1; line.me == 0 && i < line.count; i++)
        tropic_note(comm, TROPIC_MPI_CALL(MPI_Send, &offer, sizeof offer, MPI_BYTE,
                                          line.first + i * line.step, TROPIC_CLIQUE_ID_TAG, all));
    if (line.me > 0)
        tropic_note(comm, TROPIC_MPI_CALL(MPI_Recv, &offer, sizeof offer, MPI_BYTE, line.first,
                                          TROPIC_CLIQUE_ID_TAG, all, MPI_STATUS_IGNORE));
    if (!is_sound(comm) || !offer.valid)
        return;
    tropic_note(comm, table->open(comm->network->wire, &offer.id, line.me, line.count, clique));
    await(comm, *clique);
}

bool tropic_cliques_settle(tropic_comm *comm)
{
    tropic_cliques *self = cliques_of(comm);
    if (comm->status != TROPIC_OK) {
        recover(comm);
        return false;
    }
    int first = 0; /* the open ones come first */
    while (first < self->count && self->open[first])
        first++;
    if (first == self->count)
        self->agreed = self->count;
    for (int i = first; i < self->count; i++)
        open_clique(comm, self->lines[i], &self->open[i]);
    /* If the clique of all ranks has never opened, the transport cannot work here at all. */
    if (comm->status == TROPIC_CUDA_ERROR && self->agreed == 0)
        comm->status = TROPIC_UNSUPPORTED;
    return first < self->count;
}

/* ---- Groups ---- */

tropic_clique *tropic_group_begin(tropic_comm *comm, tropic_line line)
{
    const tropic_cliques *self = cliques_of(comm);
    if (line.count == 1 || !is_sound(comm))
        return NULL;
    self->table->begin_group();
    return self->open[index_of(self, line)];
}

void tropic_group_post(tropic_comm *comm, tropic_clique *clique, tropic_collective collective)
{
    if (clique && collective.bytes > 0)
        TROPIC_DO(comm, cliques_of(comm)->table->post(clique, comm->network->wire, &collective));
}

void tropic_group_end(tropic_comm *comm, tropic_clique *clique)
{
    if (!clique)
        return;
    tropic_note(comm, cliques_of(comm)->table->end_group());
    await(comm, clique);
}
