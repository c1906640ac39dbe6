/* Each CPU thread sweeps batches of its own, from the labels to the rows. A GPU takes one wide
 * batch at a time. */
#include "closure/sparse/tree/rows.h"

#include "closure/policy.h"
#include "closure/sparse/lanes.h"
#include "closure/sparse/tree/descent.h"
#include "closure/sparse/tree/skims.h"
#include "closure/workers.h"
#include "core/arithmetic.h"
#include "core/view.h"

#include <stdlib.h>

typedef struct worker_room {
    tropic_lane_room lanes;
    tropic_host_batch batch; /* its arrays; a device uses the labels and the tallies */
    tropic_ancestor *ancestors;
} worker_room;

typedef struct tree_table {
    tropic_table base;
    tropic_descent descent;
    tropic_csr in_edges;
    tropic_skimming skimming;
    int workers;
    worker_room *rooms;
    tropic_tally *host_tallies;
    const tropic_answer *answer;
} tree_table;

bool tropic_tree_answers(const tropic_solver *solver, const tropic_question *question)
{
    if (question->predecessors || solver->may_overflow)
        return tropic_asks_whole_rows(solver, question) && question->distances;
    return !question->nearest_of && (!question->skims || tropic_tree_can_skim(solver));
}

static int by_node(const void *x, const void *y)
{
    return ((const tropic_ancestor *)x)->node - ((const tropic_ancestor *)y)->node;
}

/* Merges the sources' ways to the root. Those that are not yet merged wait in a stack. */
static int64_t list_ancestors(const tropic_tree *tree, const int32_t *nodes, int64_t count,
                              tropic_ancestor *listed)
{
    tropic_ancestor sources[TROPIC_TREE_LANES], stack[TROPIC_TREE_LANES];
    for (int64_t lane = 0; lane < count; lane++)
        sources[lane] = (tropic_ancestor){UINT64_C(1) << lane, nodes[lane]};
    qsort(sources, (size_t)count, sizeof *sources, by_node);
    int64_t total = 0;
    for (int64_t next = 0, waiting = 0; next < count || waiting > 0;) {
        tropic_ancestor lowest;
        if (next < count && (waiting == 0 || sources[next].node <= stack[waiting - 1].node)) {
            lowest = sources[next++];
        } else {
            lowest = listed[total++] = stack[--waiting];
            lowest.node = tree->nodes[lowest.node].parent;
        }
        if (waiting > 0 && stack[waiting - 1].node == lowest.node)
            stack[waiting - 1].lanes |= lowest.lanes;
        else if (lowest.node >= 0)
            stack[waiting++] = lowest;
    }
    return total;
}

/* The kernels that sweep take nodes, and those that inspect take vertices. */
static tropic_lanes load_sources(tropic_comm *comm, const tree_table *self, const worker_room *room,
                                 const tropic_answer *rows, bool as_nodes)
{
    int32_t *sources = room->lanes.host_sources.data;
    for (int64_t i = 0; i < rows->distances.rows; i++)
        sources[i] =
            as_nodes ? self->base.solver->tree.node_of[rows->sources[i]] : rows->sources[i];
    return tropic_start_lanes(comm, &room->lanes, rows->distances.rows);
}

static void deliver(tropic_comm *comm, const tree_table *self, const worker_room *room,
                    const tropic_answer *rows, int64_t result_rows)
{
    if (self->in_edges.first)
        load_sources(comm, self, room, rows, false);
    tropic_deliver_lanes(comm, self->base.solver, &self->in_edges, &room->lanes, rows->distances,
                         rows->predecessors, result_rows);
}

/* The skims get a sweep of their own. Only the true distances can say what a cutoff leaves. */
static void sweep_raised(const tree_table *self, tropic_host_batch batch)
{
    const tropic_solver *solver = self->base.solver;
    const void *distances = batch.table;
    tropic_descent descent = self->descent;
    descent.up = self->skimming.raised_arcs;
    descent.down = self->skimming.raised_arcs + solver->tree.arcs;
    descent.cutoff.applies = false;
    batch.table = batch.tallies = NULL;
    tropic_tree_loops_of(TROPIC_I64)->sweep(TROPIC_MIN_PLUS, &descent, &batch);
    const int64_t entries = tropic_round_up(batch.count, TROPIC_LANES) * descent.cols;
    for (int64_t i = 0; distances && self->descent.cutoff.applies && i < entries; i++)
        if (tropic_is_zero(&solver->algebra, tropic_weight_at(&solver->algebra, distances, i)))
            for (int64_t k = 0; k < batch.skims; k++)
                batch.table_sums[k * TROPIC_TREE_LANES * descent.cols + i] = NAN;
}

static void sweep_on_thread(tropic_comm *alone, const void *argument, int64_t task, int worker)
{
    const tree_table *self = argument;
    const tropic_solver *solver = self->base.solver;
    const worker_room *room = &self->rooms[worker];
    const int64_t first = task * TROPIC_TREE_LANES, cols = self->descent.cols;
    tropic_host_batch batch = room->batch;
    batch.count = tropic_min(TROPIC_TREE_LANES, self->answer->distances.rows - first);
    const tropic_answer rows = tropic_answer_rows(self->answer, first, batch.count);
    batch.sources = load_sources(alone, self, room, &rows, true).sources;
    batch.ancestors = room->ancestors;
    batch.ancestor_count =
        list_ancestors(&solver->tree, batch.sources, batch.count, room->ancestors);
    batch.table = room->lanes.lanes.cols > 0 ? room->lanes.lanes.data : NULL;
    batch.tallies = rows.tallies;
    tropic_host_batch own = batch;
    own.skims = self->skimming.is_raised ? 0 : batch.skims;
    tropic_tree_loops_of(solver->algebra.type)
        ->sweep(solver->algebra.semiring, &self->descent, &own);
    if (self->skimming.is_raised)
        sweep_raised(self, batch);
    deliver(alone, self, room, &rows, self->answer->distances.rows);
    for (int64_t k = 0; k < batch.skims; k++) {
        const tropic_matrix sums = tropic_view(batch.table_sums + k * TROPIC_TREE_LANES * cols,
                                               TROPIC_F64, TROPIC_HOST, TROPIC_TREE_LANES, cols);
        tropic_transpose_lanes(alone, &sums, 0, tropic_view_matrices(rows.sums, k, 1), false);
    }
}

static void fill_on_host(tropic_comm *comm, tropic_table *base, const tropic_answer *answer)
{
    tree_table *self = (tree_table *)base;
    self->answer = answer;
    tropic_run_workers(comm, self->workers,
                       tropic_ceil_div(answer->distances.rows, TROPIC_TREE_LANES), sweep_on_thread,
                       self);
}

static void collect_tallies(tropic_comm *comm, const tree_table *self, const tropic_answer *rows)
{
    const int64_t parts = rows->distances.rows * TROPIC_TALLY_PARTS;
    const int64_t words = parts * (int64_t)(sizeof(tropic_tally) / sizeof(int64_t));
    tropic_move(comm, comm->context,
                tropic_view(self->rooms->batch.tallies, TROPIC_I64, TROPIC_DEVICE, 1, words),
                tropic_view(self->host_tallies, TROPIC_I64, TROPIC_HOST, 1, words));
    for (int64_t part = 0; part < parts && tropic_works(comm); part++) {
        tropic_tally *total = &rows->tallies[part / TROPIC_TALLY_PARTS];
        if (part % TROPIC_TALLY_PARTS == 0)
            *total = (tropic_tally){0};
        tropic_merge_tallies(self->base.solver->algebra.is_real, total, &self->host_tallies[part]);
    }
}

static void fill_on_device(tropic_comm *comm, tropic_table *base, const tropic_answer *answer)
{
    const tree_table *self = (tree_table *)base;
    const int64_t total = answer->distances.rows;
    for (int64_t first = 0; first < total && tropic_works(comm); first += base->unit) {
        const tropic_answer rows =
            tropic_answer_rows(answer, first, tropic_min(base->unit, total - first));
        const tropic_lanes lanes = load_sources(comm, self, self->rooms, &rows, true);
        TROPIC_DO(comm, comm->context->backend->closure->sweep_tree(
                            comm->context, base->solver->algebra.semiring, &self->descent, &lanes,
                            self->rooms->batch.labels, self->rooms->batch.tallies));
        deliver(comm, self, self->rooms, &rows, total);
        if (rows.tallies)
            collect_tallies(comm, self, &rows);
    }
}

static double *take_sums(tropic_comm *comm, const tropic_question *question, int64_t slots)
{
    return tropic_take_array(comm, question->skims * slots * TROPIC_TREE_LANES, sizeof(double));
}

static void open_on_host(tropic_comm *comm, tree_table *self)
{
    tropic_solver *solver = self->base.solver;
    const tropic_question *question = &self->base.question;
    const tropic_tree *tree = &solver->tree;
    if (question->skims)
        self->skimming = tropic_take_skimming(comm, solver, question);
    const bool is_raised = self->skimming.is_raised;
    const tropic_type type = is_raised ? TROPIC_I64 : solver->algebra.type;
    self->workers =
        (int)tropic_min(tropic_context_threads(&comm->host),
                        tropic_max(1, tropic_ceil_div(question->rows, TROPIC_TREE_LANES)));
    self->rooms = tropic_take_array(comm, self->workers, sizeof *self->rooms);
    self->base.unit = (int64_t)self->workers * TROPIC_TREE_LANES;
    for (int worker = 0; worker < self->workers; worker++) {
        worker_room room = {.batch = {.skims = question->skims,
                                      .arcs = tree->arcs,
                                      .arc_sums = self->skimming.arc_sums}};
        room.lanes = tropic_take_lane_room(
            comm, solver, TROPIC_HOST, question->distances || is_raised ? question->cols : 0,
            question->predecessors,
            question->rows > TROPIC_LANES ? TROPIC_TREE_LANES : TROPIC_LANES, 1);
        room.ancestors = tropic_take(comm, TROPIC_HOST,
                                     tropic_min(tree->vertices, TROPIC_TREE_LANES * tree->height) *
                                         (int64_t)sizeof *room.ancestors);
        room.batch.labels =
            tropic_take_matrix(comm, type, TROPIC_HOST, tree->height, TROPIC_TREE_LANES).data;
        room.batch.distances =
            tropic_take_matrix(comm, type, TROPIC_HOST, tree->height, TROPIC_TREE_LANES).data;
        room.batch.label_sums = take_sums(comm, question, tree->height);
        room.batch.distance_sums = take_sums(comm, question, tree->height);
        room.batch.table_sums = take_sums(comm, question, question->cols);
        if (self->rooms)
            self->rooms[worker] = room;
    }
}

static void open_on_device(tropic_comm *comm, tree_table *self, int64_t slots)
{
    const tropic_solver *solver = self->base.solver;
    const tropic_question *question = &self->base.question;
    const tropic_type type = solver->algebra.type;
    const int64_t row_bytes = (slots + solver->tree.height) * (int64_t)tropic_type_size(type) +
                              (question->predecessors ? 4 * slots : 0);
    const int64_t rows = self->base.unit =
        tropic_min(tropic_sweep_rows(comm, row_bytes),
                   tropic_round_up(tropic_max(question->rows, 1), TROPIC_LANES));
    const int64_t tally_bytes = rows * TROPIC_TALLY_PARTS * (int64_t)sizeof(tropic_tally);
    worker_room room = {.lanes = tropic_take_lane_room(comm, solver, TROPIC_DEVICE, slots,
                                                       question->predecessors, rows,
                                                       tropic_context_threads(&comm->host))};
    room.batch.labels =
        tropic_take_matrix(comm, type, TROPIC_DEVICE, rows, solver->tree.height).data;
    if (question->tallies) {
        room.batch.tallies = tropic_take(comm, TROPIC_DEVICE, tally_bytes);
        self->host_tallies = tropic_take_pinned(comm, tally_bytes);
    }
    if ((self->rooms = tropic_take_array(comm, 1, sizeof room)))
        *self->rooms = room;
}

tropic_table *tropic_open_tree_table(tropic_comm *comm, tropic_solver *solver,
                                     const tropic_question *question)
{
    const bool on_device = tropic_on_device(comm) && !question->skims;
    const tropic_memory memory = on_device ? TROPIC_DEVICE : TROPIC_HOST;
    tree_table *self =
        tropic_new_table(comm,
                         (tropic_table){on_device ? fill_on_device : fill_on_host, solver,
                                        *question, .writes_device = on_device},
                         sizeof *self);
    if (!self)
        return NULL;
    int64_t slots;
    self->descent = tropic_take_descent(comm, solver, question, memory, &slots);
    self->in_edges = tropic_take_in_edges(comm, solver, memory, question->predecessors);
    if (on_device)
        open_on_device(comm, self, slots);
    else
        open_on_host(comm, self);
    return &self->base;
}
