/* Rows in batches, from an elimination and its closed core.
 *
 * With the whole core at hand, each CPU thread takes batches of one group from start to end, so
 * that its lanes stay in its cache. A GPU, or a rank with a share of the core, takes one wide batch
 * at a time. */
#include "closure/dense/convert.h"
#include "closure/dense/predecessors.h"
#include "closure/policy.h"
#include "closure/sparse/elimination/batch.h"
#include "closure/sparse/elimination/core.h"
#include "closure/sparse/elimination/sweeps.h"
#include "closure/workers.h"
#include "core/arithmetic.h"
#include "core/memory.h"
#include "core/view.h"

#include <inttypes.h>
#include <stdlib.h>

/* What the solver's cache holds, and the requests that it serves. */
typedef struct workspace {
    int workers;
    int64_t capacity; /* of a batch */
    bool predecessors, replicated;
    tropic_memory core_memory;

    tropic_sweep_tables tables;
    tropic_matrix replica, dense_weights;
    tropic_batch_buffers *buffers;
} workspace;

typedef struct tropic_sweeps {
    tropic_sweep_tables tables; /* on the host */
    workspace kept;
} sweep_state;

/* ---- Preparing ---- */

void tropic_start_sweeps(tropic_comm *comm, tropic_solver *solver)
{
    sweep_state *state = solver->sweeps = tropic_host_zeros(1, sizeof *state, "the sweeps");
    if (!state)
        tropic_note(comm, TROPIC_OUT_OF_MEMORY);
    else
        TROPIC_DO(comm, tropic_plan_sweeps(&solver->algebra, solver->edges.vertices,
                                           &solver->elimination, tropic_on_device(comm),
                                           &state->tables.up, &state->tables.down));
    tropic_free_edges(&solver->elimination.upward);
    tropic_free_edges(&solver->elimination.downward);
}

void tropic_free_sweeps(sweep_state *sweeps)
{
    if (!sweeps)
        return;
    tropic_free_sweep(&sweeps->tables.up);
    tropic_free_sweep(&sweeps->tables.down);
    free(sweeps);
}

static int64_t entries_in(const tropic_csr *csr)
{
    return csr->first ? csr->first[csr->count] : 0;
}

void tropic_describe_sweeps(const tropic_comm *comm, const tropic_solver *solver,
                            tropic_solver_info *info)
{
    enum { TYPICAL_ENTRIES = 16 }; /* core vertices that one source's climb reaches */
    const sweep_state *state = solver->sweeps;
    const int64_t swept =
        entries_in(&state->tables.up.steps) + entries_in(&state->tables.down.steps);
    const int64_t edge_bytes = (int64_t)(sizeof(int32_t) + tropic_type_size(solver->edges.type));
    info->row_updates =
        swept + (solver->elimination.eliminated ? TYPICAL_ENTRIES : 1) * solver->core_count;
    info->row_workspace_bytes = tropic_batch_row_bytes(solver);
    info->row_block = tropic_sweep_rows(comm, info->row_workspace_bytes);
    info->table_bytes =
        edge_bytes * (swept + 2 * (solver->edges.count + solver->elimination.core.count));
}

/* ---- The workspace ---- */

static void upload_sweep(tropic_comm *comm, tropic_type type, tropic_sweep *sweep)
{
    const tropic_memory own = tropic_own_memory(comm);
    tropic_upload_csr(comm, own, type, &sweep->steps);
    sweep->target = tropic_upload(comm, own, sweep->target, sweep->steps.count, sizeof(int32_t));
    sweep->level_first_on_host = sweep->level_first;
    sweep->level_first =
        tropic_upload(comm, own, sweep->level_first, sweep->levels + 1, sizeof(int64_t));
}

static tropic_matrix take_whole_square(tropic_comm *comm, tropic_type type, int64_t size)
{
    const double bytes = (double)size * (double)size * (double)tropic_type_size(type);
    return tropic_take_matrix(comm, type, tropic_choose_memory(comm, bytes), size, size);
}

static tropic_matrix replicate(tropic_comm *comm, const tropic_dist_matrix *core)
{
    const int64_t size = core->distribution.rows.size;
    const tropic_matrix replica = take_whole_square(comm, core->local.type, size);
    const tropic_mark mark = comm->held;
    const tropic_matrix host =
        replica.memory == TROPIC_HOST
            ? replica
            : tropic_take_matrix(comm, replica.type, TROPIC_HOST, size, size);
    const tropic_distribution on_root = tropic_distribution_on(0, size, size);
    const tropic_dist_matrix gathered =
        tropic_dist_at(&on_root, comm->group.rank, host.data, host.type, TROPIC_HOST, false);
    tropic_redistribute(comm, core, NULL, &gathered);
    tropic_broadcast_bytes(comm, 0, host.data, tropic_view_bytes(&host));
    tropic_move(comm, comm->context, host, replica);
    tropic_release(comm, mark);
    return replica;
}

/* `spare` stands in for the workers' buffers where there is no array of them. */
static void take_workspace(tropic_comm *comm, tropic_solver *solver, tropic_row_request request,
                           workspace *room, tropic_batch_buffers *spare)
{
    sweep_state *state = solver->sweeps;
    const tropic_type type = solver->edges.type;
    const bool by_product =
        room->predecessors && tropic_finds_predecessors_by_product(&solver->edges);
    const bool by_sweeps = room->predecessors && !by_product;
    if (by_product)
        tropic_edge_lists(comm, solver, TROPIC_OUT_EDGES);
    if (room->replicated)
        request.core.local = room->replica = replicate(comm, &request.core);
    room->tables = state->tables;
    upload_sweep(comm, type, &room->tables.up);
    upload_sweep(comm, type, &room->tables.down);
    room->tables.in_edges = tropic_take_in_edges(comm, solver, tropic_own_memory(comm), by_sweeps);
    tropic_batch_buffers *array = tropic_take_array(comm, room->workers, sizeof *array);
    room->buffers = array ? array : spare;
    for (int i = 0; i < room->workers; i++)
        tropic_take_batch_buffers(comm, &request, by_sweeps, room->capacity,
                                  room->workers > 1 ? 1 : tropic_context_threads(&comm->host),
                                  array ? &array[i] : spare);
    if (by_product) {
        const tropic_dist_matrix weights =
            tropic_dist_whole(take_whole_square(comm, type, solver->edges.vertices));
        const tropic_group everyone = comm->group;
        comm->group = TROPIC_SERIAL;
        tropic_edges_to_matrix(comm, &solver->algebra, &solver->edges, &weights);
        comm->group = everyone;
        room->dense_weights = weights.local;
    }
}

/* Keeps the solver's workspace if it will do on every rank. */
static workspace provide_workspace(tropic_comm *comm, tropic_solver *solver,
                                   const tropic_row_request *request, int64_t rows,
                                   bool predecessors, tropic_batch_buffers *spare)
{
    workspace *kept = &solver->sweeps->kept;
    workspace room = {
        .workers = 1,
        .capacity = tropic_sweep_rows(comm, tropic_batch_row_bytes(solver)),
        .predecessors = predecessors,
        .replicated = tropic_replicates_core(comm->group.ranks, &solver->edges, solver->core_count),
        .core_memory = request->core.local.memory};
    if (solver->cache && tropic_on_device(comm))
        room.capacity = tropic_max(room.capacity, kept->capacity);
    if (comm->group.ranks > 1 && !room.replicated) {
        rows = tropic_reduced(comm, TROPIC_REDUCE_MAX, rows);
        room.capacity = tropic_reduced(comm, TROPIC_REDUCE_MIN, room.capacity);
    }
    room.capacity = tropic_min(room.capacity, tropic_round_up(tropic_max(rows, 1), TROPIC_LANES));
    if (!tropic_on_device(comm) && (comm->group.ranks == 1 || room.replicated)) {
        room.workers = (int)(room.capacity / TROPIC_LANES);
        room.capacity = TROPIC_LANES;
    }
    const bool will_do = solver->cache && kept->workers >= room.workers &&
                         kept->capacity >= room.capacity && kept->predecessors >= predecessors &&
                         kept->replicated == room.replicated &&
                         kept->core_memory == room.core_memory;
    if (tropic_reduced(comm, TROPIC_REDUCE_MIN, will_do)) {
        workspace part = *kept;
        part.workers = room.workers;
        part.capacity = room.capacity;
        return part;
    }
    const tropic_mark mark = comm->held;
    tropic_free_holdings(solver->cache);
    solver->cache = NULL;
    take_workspace(comm, solver, *request, &room, spare);
    if (tropic_agree(comm) && !comm->dry) {
        solver->cache = tropic_detach(comm, mark);
        *kept = room;
    }
    return room;
}

/* ---- Rounds of batches ---- */

typedef struct scheduler {
    tropic_row_request request;
    workspace room;
    tropic_range round;
} scheduler;

static tropic_range batch_of(const scheduler *self, int64_t index)
{
    const int64_t before = tropic_min(index * self->room.capacity, self->round.count);
    return (tropic_range){self->round.first + before,
                          tropic_min(self->room.capacity, self->round.count - before)};
}

static void sweep_on_thread(tropic_comm *alone, const void *argument, int64_t index, int worker)
{
    const scheduler *self = argument;
    const tropic_range rows = batch_of(self, index);
    tropic_sweep_batch(alone, &self->request, &self->room.buffers[worker], rows, rows.count);
}

static void sweep_round(tropic_comm *comm, const scheduler *self)
{
    const workspace *room = &self->room;
    if (room->workers > 1 && !comm->dry) {
        tropic_run_workers(comm, room->workers, tropic_ceil_div(self->round.count, room->capacity),
                           sweep_on_thread, self);
        return;
    }
    for (int64_t index = 0; index == 0 || !comm->dry; index++) {
        const tropic_range rows = batch_of(self, index);
        int64_t most_rows = rows.count;
        if (!tropic_allreduce(comm, TROPIC_REDUCE_MAX, 1, &most_rows) || most_rows == 0)
            return;
        tropic_sweep_batch(comm, &self->request, room->buffers, rows, most_rows);
    }
}

/* Serial, since every rank holds all the weights. */
static void multiply_for_predecessors(tropic_comm *comm, const scheduler *self,
                                      tropic_matrix predecessors)
{
    const tropic_row_request *request = &self->request;
    tropic_predecessor_search search = {request->solver->algebra,
                                        tropic_dist_whole(self->room.dense_weights),
                                        .edges = &request->solver->edges,
                                        .out_edges = request->solver->edge_lists[TROPIC_OUT_EDGES]};
    const int64_t height = tropic_band_rows(comm, &search.weights),
                  end = self->round.first + self->round.count;
    for (int64_t first = self->round.first; first < end && tropic_agree(comm); first += height) {
        const tropic_mark mark = comm->held;
        const int64_t count = tropic_min(height, end - first);
        const tropic_dist_matrix rows =
            tropic_dist_whole(tropic_view_rows(request->distances, first, count));
        int32_t *sources = tropic_take_array(comm, count, sizeof *sources);
        for (int64_t i = 0; sources && i < count; i++)
            sources[i] = tropic_source_of(request, first + i);
        tropic_find_predecessors(comm, &search, &rows, sources,
                                 tropic_view_rows(predecessors, first, count));
        tropic_release(comm, mark);
    }
}

static int64_t rows_per_round(const scheduler *self, bool by_product,
                              const tropic_closure_options *options)
{
    enum { REPORTS = 64, BATCHES_PER_REPORT = 4, ROWS_FOR_A_PRODUCT = 1024 };
    const int64_t total = self->request.distances.rows,
                  wave = self->room.workers * self->room.capacity;
    const int64_t least = by_product               ? ROWS_FOR_A_PRODUCT
                          : self->room.workers > 1 ? BATCHES_PER_REPORT * wave
                                                   : wave;
    return options->progress ? tropic_round_up(tropic_max(total / REPORTS, least), wave) : total;
}

void tropic_core_rows(tropic_comm *comm, tropic_solver *solver, const tropic_dist_matrix *core,
                      const tropic_matrix *distances, const tropic_closure_options *options)
{
    const int64_t total = distances->rows;
    const bool by_product =
        options->predecessors && tropic_finds_predecessors_by_product(&solver->edges);
    tropic_batch_buffers spare;
    scheduler self = {
        .request = {solver, .core = *core, .distances = *distances, .sources = options->sources},
        .round = {options->first_source, 0}};
    self.room = provide_workspace(comm, solver, &self.request, total - self.round.first,
                                  options->predecessors, &spare);
    self.request.tables = self.room.tables;
    if (self.room.replicated)
        self.request.core = tropic_dist_whole(self.room.replica);
    if (options->predecessors && !by_product)
        self.request.predecessors = *options->predecessors;
    while (tropic_reduced(comm, TROPIC_REDUCE_MAX, total - self.round.first) > 0 &&
           comm->status == TROPIC_OK) {
        self.round.count =
            tropic_min(total - self.round.first, rows_per_round(&self, by_product, options));
        if (!self.room.replicated)
            sweep_round(comm, &self);
        const tropic_group everyone = comm->group;
        comm->group = TROPIC_SERIAL;
        if (self.room.replicated)
            sweep_round(comm, &self);
        if (by_product)
            multiply_for_predecessors(comm, &self, *options->predecessors);
        self.round.first += self.round.count;
        if (tropic_agree(comm) && self.round.count > 0 && options->progress &&
            options->progress(TROPIC_PHASE_SOURCES, self.round.first, total, options->user_data) &&
            self.round.first < total)
            tropic_note(comm,
                        TROPIC_FAIL(TROPIC_STOPPED,
                                    "the callback stopped it after %" PRId64 " of %" PRId64 " rows",
                                    self.round.first, total));
        comm->group = everyone;
    }
}

static void fill(tropic_comm *comm, tropic_table *self, const tropic_answer *answer)
{
    const tropic_closure_options options = {
        .sources = answer->sources,
        .predecessors = self->question.predecessors ? &answer->predecessors : NULL};
    tropic_core_rows(comm, self->solver, &self->solver->core, &answer->distances, &options);
}

tropic_table *tropic_open_core_table(tropic_comm *comm, tropic_solver *solver,
                                     const tropic_question *question)
{
    const int64_t unit = tropic_sweep_rows(comm, tropic_batch_row_bytes(solver));
    return tropic_new_table(comm, (tropic_table){fill, solver, *question, unit, true, NULL},
                            sizeof(tropic_table));
}
