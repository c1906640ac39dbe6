/* A supernode's front is made when its first child is done, and is added to its parent's as soon as
 * its pivots are gone. Small subtrees run on threads, a round at a time. The fronts above them
 * follow in order, and the wide ones use all threads in their products. */
#include "closure/sparse/tree/factor.h"

#include "closure/workers.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/view.h"
#include "cpu/team.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    NARROW = 96, /* fronts up to this size stay in the first cache, and need no product */
    PANEL = 8,
    ROUND_TASKS = 4096,
    ROUND_ENTRIES = 1 << 21 /* of the finished fronts that wait for the end of a round */
};

/* In about nanoseconds. The rounds depend on the tree alone, so all ranks poll together. */
static const double MOST_TASK_WORK = 1e7, ROUND_WORK = 2e8;

typedef struct subtree {
    int32_t first, root; /* supernodes */
} subtree;

typedef struct factoring {
    tropic_semiring semiring;
    tropic_type type;
    const tropic_tree *tree;
    const tropic_tree_loops *loops;
    tropic_arcs arcs;
    void **fronts;    /* of each supernode, while it has one */
    int32_t *cycles;  /* for each task of a round, and for the fronts above: a node, or -1 */
    subtree *tasks;   /* of a round */
    float *work;      /* of each supernode's subtree */
    double task_work; /* the most that a task has */
} factoring;

static int64_t entries_of(const tropic_supernode *supernode)
{
    return (int64_t)supernode->size * supernode->size;
}

static double work_of(const tropic_supernode *supernode)
{
    return 100 + (double)entries_of(supernode) * (1 + supernode->pivots / 32.0);
}

static int64_t weight_bytes(const factoring *self, const tropic_supernode *supernode)
{
    return tropic_round_up(entries_of(supernode) * (int64_t)tropic_type_size(self->type), 8);
}

static tropic_front front_of(const factoring *self, int32_t index)
{
    const tropic_supernode *supernode = &self->tree->supernodes[index];
    char *data = self->fronts[index];
    return (tropic_front){
        {data, self->arcs.middles ? (int32_t *)(data + weight_bytes(self, supernode)) : NULL},
        supernode->size,
        supernode->first};
}

static void exchange_arcs(const factoring *self, int32_t index, bool stores)
{
    const tropic_supernode *supernode = &self->tree->supernodes[index];
    const tropic_front front = front_of(self, index);
    self->loops->exchange_arcs(self->semiring, &front, supernode->pivots, &self->arcs,
                               self->tree->nodes[supernode->first].arc, self->tree->arcs, stores);
}

static tropic_status open_front(const factoring *self, int32_t index)
{
    const tropic_supernode *supernode = &self->tree->supernodes[index];
    if (self->fronts[index])
        return TROPIC_OK;
    const int64_t bytes =
        weight_bytes(self, supernode) + (self->arcs.middles ? 4 * entries_of(supernode) : 0);
    if (!(self->fronts[index] = malloc((size_t)bytes)))
        return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY,
                           "out of host memory: a front of %d vertices needs %" PRId64 " bytes",
                           supernode->size, bytes);
    exchange_arcs(self, index, false);
    return TROPIC_OK;
}

/* Adds the paths through a range of pivots to a block of the front. */
static void update(tropic_comm *comm, const factoring *self, const tropic_front *front,
                   tropic_range pivots, tropic_range rows, tropic_range cols)
{
    const tropic_matrix all =
        tropic_view(front->entries.weights, self->type, TROPIC_HOST, front->size, front->size);
    const tropic_matrix middles =
        tropic_view(front->entries.middles, TROPIC_I32, TROPIC_HOST, front->size, front->size);
    const tropic_product product = {
        .semiring = self->semiring,
        .accumulate = true,
        .merge_witness = middles.data != NULL,
        .witness_offset = middles.data ? front->first_node + (int32_t)pivots.first + 1 : 0,
        .a = tropic_view_block(all, rows.first, pivots.first, rows.count, pivots.count),
        .b = tropic_view_block(all, pivots.first, cols.first, pivots.count, cols.count),
        .c = tropic_view_block(all, rows.first, cols.first, rows.count, cols.count),
        .witness = tropic_view_block(middles, rows.first, cols.first, rows.count, cols.count)};
    if (!tropic_view_is_empty(&product.c))
        TROPIC_DO(comm,
                  tropic_cpu_backend.multiply(tropic_owner_of(comm, TROPIC_HOST), 1, &product));
}

/* Finishes the rows and columns of some pivots, half at a time. Returns as `eliminate` does. */
static int64_t eliminate_panel(tropic_comm *comm, const factoring *self, const tropic_front *front,
                               int64_t first, int64_t end)
{
    const double POLLED_UPDATES = 1e9;
    if (end - first <= PANEL)
        return self->loops->eliminate(self->semiring, front, first, end, end);
    const int64_t middle = first + tropic_round_up((end - first) / 2, PANEL);
    const tropic_range done = {first, middle - first}, next = {middle, end - middle};
    const int64_t cycle = eliminate_panel(comm, self, front, first, middle);
    if (cycle >= 0 || ((double)(done.count * next.count) * (double)front->size > POLLED_UPDATES &&
                       !tropic_carry_on(comm)))
        return cycle;
    update(comm, self, front, done, next, (tropic_range){middle, front->size - middle});
    update(comm, self, front, done, (tropic_range){end, front->size - end}, next);
    return eliminate_panel(comm, self, front, middle, end);
}

static void eliminate(tropic_comm *comm, const factoring *self, int32_t index, int32_t *cycle_node)
{
    TROPIC_DO(comm, open_front(self, index));
    if (!tropic_works(comm))
        return;
    const tropic_front front = front_of(self, index);
    const int64_t pivots = self->tree->supernodes[index].pivots;
    const bool is_wide = front.size > NARROW && pivots > PANEL / 2;
    const int64_t cycle =
        is_wide ? eliminate_panel(comm, self, &front, 0, pivots)
                : self->loops->eliminate(self->semiring, &front, 0, pivots, front.size);
    if (cycle >= 0) {
        *cycle_node = front.first_node + (int32_t)cycle;
        return;
    }
    const tropic_range bag = {pivots, front.size - pivots};
    if (is_wide)
        update(comm, self, &front, (tropic_range){0, pivots}, bag, bag);
    exchange_arcs(self, index, true);
}

static void pass_up(tropic_comm *comm, const factoring *self, int32_t index)
{
    const tropic_supernode *supernode = &self->tree->supernodes[index];
    if (supernode->parent >= 0)
        TROPIC_DO(comm, open_front(self, supernode->parent));
    if (supernode->parent >= 0 && tropic_works(comm)) {
        const tropic_front child = front_of(self, index),
                           parent = front_of(self, supernode->parent);
        self->loops->extend_add(self->semiring, &child, supernode->pivots,
                                self->tree->places + supernode->list + supernode->pivots, &parent);
    }
    free(self->fronts[index]);
    self->fronts[index] = NULL;
}

static void factor_subtree(tropic_comm *alone, const void *argument, int64_t task, int worker)
{
    (void)worker;
    const factoring *self = argument;
    const subtree own = self->tasks[task];
    for (int32_t index = own.first; tropic_works(alone); index++) {
        eliminate(alone, self, index, &self->cycles[task]);
        if (index == own.root || self->cycles[task] >= 0)
            return;
        pass_up(alone, self, index);
    }
}

static bool is_above_tasks(const factoring *self, int32_t index)
{
    return index < 0 || self->work[index] > self->task_work;
}

/* Lists the tasks among the supernodes from `first`, and returns where the round ends. */
static int32_t plan_round(const factoring *self, int32_t first, int64_t *count)
{
    const tropic_supernode *supernodes = self->tree->supernodes;
    double work = 0;
    int64_t entries = 0;
    int32_t end = first;
    for (*count = 0; end < self->tree->supernode_count && work < ROUND_WORK &&
                     entries < ROUND_ENTRIES && *count < ROUND_TASKS;
         end++) {
        if (is_above_tasks(self, end)) {
            work += work_of(&supernodes[end]);
            continue;
        }
        const int32_t start = end;
        while (!is_above_tasks(self, supernodes[end].parent))
            end++;
        self->cycles[*count] = -1;
        self->tasks[(*count)++] = (subtree){start, end};
        work += self->work[end];
        entries += entries_of(&supernodes[end]);
    }
    return end;
}

/* Returns a node on an improving cycle, or -1. */
static int32_t run_rounds(tropic_comm *comm, const factoring *self, int threads)
{
    int32_t cycle_node = -1;
    for (int32_t index = 0; index < self->tree->supernode_count && tropic_carry_on(comm);) {
        int64_t count;
        const int32_t end = plan_round(self, index, &count);
        tropic_run_workers(comm, threads, count, factor_subtree, self);
        for (int64_t task = 0; index < end && tropic_works(comm); index++) {
            if (is_above_tasks(self, index)) {
                eliminate(comm, self, index, &cycle_node);
            } else {
                cycle_node = self->cycles[task];
                index = self->tasks[task++].root;
            }
            if (cycle_node >= 0)
                return cycle_node;
            pass_up(comm, self, index);
        }
    }
    return -1;
}

static double entry_bytes(tropic_type type, bool with_middles)
{
    return (double)tropic_type_size(type) + (with_middles ? 4 : 0);
}

static int32_t lowest_under(const tropic_tree *tree, const tropic_supernode *supernode)
{
    return tree->nodes[supernode->first + supernode->pivots - 1].first;
}

/* Follows the fronts as one thread opens and closes them, and adds what a round may hold. */
static double front_bytes(const tropic_tree *tree, tropic_type type, bool with_middles, int threads)
{
    double open = 0, peak = 0, all = 0;
    for (int32_t index = 0; index < tree->supernode_count; index++) {
        const tropic_supernode *own = &tree->supernodes[index];
        const tropic_supernode *parent = own->parent >= 0 ? &tree->supernodes[own->parent] : NULL;
        open += lowest_under(tree, own) == own->first ? (double)entries_of(own) : 0;
        if (parent && lowest_under(tree, parent) == lowest_under(tree, own))
            open += (double)entries_of(parent);
        peak = fmax(peak, open);
        open -= (double)entries_of(own);
        all += (double)entries_of(own);
    }
    const double in_tasks = fmin(all / 8, ROUND_ENTRIES) + threads * fmin(peak, MOST_TASK_WORK / 8);
    return (peak + in_tasks) * entry_bytes(type, with_middles);
}

double tropic_factor_bytes(const tropic_tree *tree, tropic_type type, bool with_middles,
                           int threads)
{
    return 2 * (double)tree->arcs * entry_bytes(type, with_middles) +
           front_bytes(tree, type, with_middles, threads);
}

static void take_arcs(tropic_comm *comm, const tropic_tree *tree, tropic_type type,
                      bool with_middles, tropic_factor *factor)
{
    if (factor->arcs.weights && (factor->arcs.middles || !with_middles))
        return;
    const tropic_mark mark = comm->held;
    if (!comm->dry) {
        tropic_free_holdings(factor->holdings);
        *factor = (tropic_factor){0};
    }
    tropic_arcs arcs = {tropic_take_matrix(comm, type, TROPIC_HOST, 2, tree->arcs).data, NULL};
    if (with_middles)
        arcs.middles = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, 2, tree->arcs).data;
    if (tropic_works(comm))
        *factor = (tropic_factor){arcs, false, tropic_detach(comm, mark)};
    if (comm->dry)
        factor->arcs = arcs;
}

static void weigh_subtrees(factoring *self)
{
    enum { LEAST_TASKS = 128, LEAST_WORK = 100000 };
    double total = 0;
    for (int32_t index = 0; index < self->tree->supernode_count; index++) {
        const tropic_supernode *supernode = &self->tree->supernodes[index];
        total += work_of(supernode);
        self->work[index] += (float)work_of(supernode);
        if (supernode->parent >= 0)
            self->work[supernode->parent] += self->work[index];
    }
    self->task_work = fmin(fmax(total / LEAST_TASKS, LEAST_WORK), MOST_TASK_WORK);
}

void tropic_factorise(tropic_comm *comm, const tropic_algebra *algebra, const tropic_edges *edges,
                      const tropic_tree *tree, bool with_middles, tropic_factor *factor,
                      int64_t *cycle_vertex)
{
    if (factor->is_current && (factor->arcs.middles || !with_middles))
        return;
    take_arcs(comm, tree, algebra->type, with_middles, factor);
    const tropic_mark mark = comm->held;
    const int threads = tropic_context_threads(&comm->host);
    factoring self = {algebra->semiring,
                      algebra->type,
                      tree,
                      tropic_tree_loops_of(algebra->type),
                      factor->arcs,
                      tropic_take_array(comm, tree->supernode_count, sizeof *self.fronts),
                      tropic_take_array(comm, ROUND_TASKS, sizeof *self.cycles),
                      tropic_take_array(comm, ROUND_TASKS, sizeof *self.tasks),
                      .work = tropic_take_array(comm, tree->supernode_count, sizeof *self.work)};
    if (comm->dry)
        tropic_take(comm, TROPIC_HOST,
                    (int64_t)front_bytes(tree, algebra->type, with_middles, threads));
    if (tropic_works(comm)) {
        weigh_subtrees(&self);
        self.loops->load_edges(algebra->semiring, edges, tree->arc_of_edge, 2 * tree->arcs,
                               self.arcs.weights);
        const int32_t node =
            run_rounds(comm, &self, tropic_team_size(&comm->host, 100 * (double)tree->arcs));
        if (node >= 0)
            tropic_note(comm, tropic_report_cycle(algebra, tree->vertex_of[node], cycle_vertex));
        for (int64_t index = 0; !tropic_works(comm) && index < tree->supernode_count; index++)
            free(self.fronts[index]);
    }
    factor->is_current = comm->status == TROPIC_OK;
    tropic_release(comm, mark);
}
