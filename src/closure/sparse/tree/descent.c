#include "closure/sparse/tree/descent.h"

#include "closure/sparse/lanes.h"
#include "core/arithmetic.h"

#include <string.h>

enum { NONE = -1, MOST_TIERS = 32 };

/* Gives each target its first column, and each other ancestor of one a later slot. Returns how many
 * nodes have one. */
static int64_t assign_slots(const tropic_tree *tree, const tropic_question *question,
                            int32_t *slot_of, int32_t *next_column, int64_t *slots, bool *repeats)
{
    int64_t count = 0;
    memset(slot_of, NONE, (size_t)tree->vertices * sizeof *slot_of);
    for (int32_t column = (int32_t)question->cols - 1; column >= 0; column--) {
        int32_t *slot = &slot_of[tree->node_of[tropic_target_of(question, column)]];
        *repeats |= *slot != NONE;
        count += *slot == NONE;
        next_column[column] = *slot;
        *slot = column;
    }
    *slots = question->cols;
    for (int64_t v = 0; v < tree->vertices; v++) {
        const int32_t parent = slot_of[v] == NONE ? NONE : tree->nodes[v].parent;
        if (parent != NONE && slot_of[parent] == NONE) {
            slot_of[parent] = (int32_t)(*slots)++;
            count++;
        }
    }
    return count;
}

/* A dry run has no arrays, so it counts in some of its own. */
static int64_t count_slots(const tropic_tree *tree, const tropic_question *question, int64_t *slots,
                           bool *repeats)
{
    tropic_comm alone;
    tropic_comm_open(&alone, NULL, 1);
    int32_t *slot_of = tropic_take(&alone, TROPIC_HOST, (tree->vertices + question->cols) * 4);
    *slots = tree->vertices + question->cols;
    const int64_t count =
        slot_of ? assign_slots(tree, question, slot_of, slot_of + tree->vertices, slots, repeats)
                : tree->vertices;
    tropic_comm_close(&alone);
    return count;
}

static tropic_step step_of(const tropic_tree *tree, int32_t v, int32_t slot)
{
    const tropic_node *node = &tree->nodes[v];
    return (tropic_step){node->arc, node->bag, node->count, node->depth, v, node->first, slot};
}

/* ---- For a device ---- */

/* Steps fall into tiers by the work in their subtrees, each four times that of the one below. A
 * tier is a level, and its connected pieces do not depend on each other. */
enum { STEP_WORK = 8, RUN_WORK = 2048, WIDE_BAG = 48 };

static int tier_of(float work)
{
    return work <= RUN_WORK ? 0 : 1 + ilogbf(work / RUN_WORK) / 2;
}

typedef struct schedule {
    const tropic_tree *tree;
    const int32_t *slot_of;
    float *work;
    tropic_step *steps;
    int32_t *run_first;
    int32_t step_count, run_count;
} schedule;

static tropic_level add_level(schedule *self, int tier)
{
    const int32_t first_run = self->run_count, first_step = self->step_count;
    int64_t in_run = RUN_WORK, arcs = 0;
    for (int32_t v = (int32_t)self->tree->vertices - 1; v >= 0; v--) {
        const tropic_node *node = &self->tree->nodes[v];
        if (self->slot_of[v] == NONE || tier_of(self->work[v]) < tier)
            v = node->first;
        else if (tier_of(self->work[v]) == tier) {
            const bool starts = node->parent == NONE || tier_of(self->work[node->parent]) > tier;
            if (starts && in_run >= RUN_WORK / 2) {
                self->run_first[self->run_count++] = self->step_count;
                in_run = 0;
            }
            self->steps[self->step_count++] = step_of(self->tree, v, self->slot_of[v]);
            in_run += node->count + STEP_WORK;
            arcs += node->count;
        }
    }
    return (tropic_level){first_run, arcs > WIDE_BAG * (int64_t)(self->step_count - first_step)};
}

static void find_bag_slots(const tropic_tree *tree, const int32_t *slot_of, int32_t *at_depth,
                           int32_t *bag_slots)
{
    for (int64_t index = tree->supernode_count - 1; index >= 0; index--) {
        const tropic_supernode *supernode = &tree->supernodes[index];
        for (int32_t k = 0; k < supernode->pivots; k++)
            at_depth[tree->lists[supernode->list + k]] = slot_of[supernode->first + k];
        for (int64_t i = supernode->list; i < supernode->list + supernode->size; i++)
            bag_slots[i] = at_depth[tree->lists[i]];
    }
}

static void plan_levels(tropic_comm *comm, const tropic_tree *tree, const int32_t *slot_of,
                        tropic_step *steps, tropic_descent *descent)
{
    schedule self = {tree, slot_of, tropic_take_array(comm, tree->vertices, sizeof *self.work),
                     steps,
                     .run_first = tropic_take(comm, TROPIC_HOST, (descent->step_count + 1) * 4)};
    tropic_level *levels = tropic_take_array(comm, MOST_TIERS + 1, sizeof *levels);
    int32_t *at_depth = tropic_take_array(comm, tree->height, sizeof *at_depth);
    int32_t *bag_slots = tropic_take(comm, TROPIC_HOST, tree->list_entries * 4);
    if (tropic_works(comm)) {
        int top = 0;
        for (int64_t v = 0; v < tree->vertices; v++) {
            self.work[v] += slot_of[v] == NONE ? 0 : (float)(tree->nodes[v].count + STEP_WORK);
            if (tree->nodes[v].parent != NONE)
                self.work[tree->nodes[v].parent] += self.work[v];
            else
                top = (int)tropic_max(top, tier_of(self.work[v]));
        }
        for (int tier = top; tier >= 0; tier--)
            levels[descent->levels++] = add_level(&self, tier);
        levels[descent->levels].first_run = self.run_count;
        self.run_first[self.run_count] = self.step_count;
        find_bag_slots(tree, slot_of, at_depth, bag_slots);
    }
    descent->level_list = levels;
    const int64_t runs = comm->dry ? descent->step_count : self.run_count;
    descent->run_first = tropic_upload(comm, TROPIC_DEVICE, self.run_first, runs + 1, 4);
    descent->bag_slots = tropic_upload(comm, TROPIC_DEVICE, bag_slots, tree->list_entries, 4);
}

tropic_descent tropic_take_descent(tropic_comm *comm, const tropic_solver *solver,
                                   const tropic_question *question, tropic_memory memory,
                                   int64_t *slots)
{
    const tropic_tree *tree = &solver->tree;
    const size_t size = tropic_type_size(solver->algebra.type);
    int32_t *slot_of = tropic_take(comm, TROPIC_HOST, tree->vertices * 4);
    int32_t *next_column = tropic_take(comm, TROPIC_HOST, question->cols * 4);
    tropic_descent descent = {.height = tree->height,
                              .cols = question->cols,
                              .is_plain = !solver->weights.improves,
                              .cutoff = question->cutoff};
    bool repeats = false;
    *slots = 0;
    if (comm->dry)
        descent.step_count = count_slots(tree, question, slots, &repeats);
    else if (tropic_works(comm))
        descent.step_count = assign_slots(tree, question, slot_of, next_column, slots, &repeats);
    tropic_step *steps =
        tropic_take(comm, TROPIC_HOST, descent.step_count * (int64_t)sizeof *steps);
    if (memory == TROPIC_DEVICE)
        plan_levels(comm, tree, slot_of, steps, &descent);
    else if (tropic_works(comm))
        for (int32_t v = (int32_t)tree->vertices - 1, count = 0; v >= 0; v--)
            if (slot_of[v] != NONE)
                steps[count++] = step_of(tree, v, slot_of[v]);
    descent.steps = tropic_upload(comm, memory, steps, descent.step_count, sizeof *steps);
    descent.next_column =
        tropic_upload(comm, memory, repeats ? next_column : NULL, question->cols, 4);
    descent.nodes = tropic_upload(comm, memory, tree->nodes, tree->vertices, sizeof *tree->nodes);
    descent.lists = tropic_upload(comm, memory, tree->lists, tree->list_entries, 4);
    descent.up = tropic_upload(comm, memory, solver->factor.arcs.weights, 2 * tree->arcs, size);
    if (tropic_works(comm))
        descent.down = (const char *)descent.up + tree->arcs * (int64_t)size;
    return descent;
}
