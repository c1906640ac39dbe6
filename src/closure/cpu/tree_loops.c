/* Sweeps the elimination tree with a source in each lane. */
#include "closure/cpu/front_loops.h"
#include "closure/cpu/lane_tallies.h"

enum {
    WIDTH = TROPIC_TREE_LANES,
    VECTORS = WIDTH / LANES < 8 ? WIDTH / LANES : 8, /* totals that stay in registers */
    ROWS = 4, /* steps of a supernode that share their loads */
    ROW_VECTORS = VECTORS < VECTOR_REGISTERS / 8 ? VECTORS : VECTOR_REGISTERS / 8,
    WIDE = 24,
    PENDING = 64 /* columns that are tallied together */
};

static const uint64_t ONE_VECTOR = UINT64_MAX >> (64 - LANES);

typedef struct sweeper {
    tropic_semiring semiring;
    tropic_descent descent;
    tropic_host_batch batch;
    int64_t groups, pending;
    element waiting[PENDING][WIDTH] __attribute__((aligned(64)));
    lane_tallies tallies[TROPIC_TREE_GROUPS];
} sweeper;

/* ---- Skims. Each lane's sums follow the arc that gave its distance. ---- */

static void follow_arc(const sweeper *self, double *sums, int32_t from, int32_t to, int64_t arc,
                       uint64_t lanes)
{
    for (int64_t k = 0; k < self->batch.skims; k++, sums += self->descent.height * WIDTH) {
        const double along = self->batch.arc_sums[2 * k * self->batch.arcs + arc];
        for (uint64_t left = lanes; left; left &= left - 1) {
            const int lane = __builtin_ctzll(left);
            sums[(int64_t)to * WIDTH + lane] = sums[(int64_t)from * WIDTH + lane] + along;
        }
    }
}

static void follow_step(const sweeper *self, const tropic_step *step, uint64_t labelled)
{
    const tropic_semiring semiring = ELEMENT_IS_LOGICAL ? TROPIC_OR_AND : TROPIC_MIN_PLUS;
    const tropic_host_batch *batch = &self->batch;
    const int64_t own = (int64_t)step->depth * WIDTH;
    const element *distances = batch->distances, *labels = batch->labels;
    const element *weights = (const element *)self->descent.down + step->arc;
    const int32_t *bag = self->descent.lists + step->bag;
    uint64_t open = UINT64_MAX >> (64 - batch->count);
    for (; labelled; labelled &= labelled - 1) {
        const int lane = __builtin_ctzll(labelled);
        if (labels[own + lane] != distances[own + lane])
            continue;
        open &= ~(UINT64_C(1) << lane);
        for (int64_t k = 0, at = own + lane; k < batch->skims;
             k++, at += self->descent.height * WIDTH)
            batch->distance_sums[at] = batch->label_sums[at];
    }
    for (int32_t i = 0; i < step->count && open; i++) {
        const vector weight = vector_broadcast(weights[i]);
        uint64_t tight = 0;
        for (int lane = 0; lane < WIDTH; lane += LANES) {
            const vector start = vector_load(distances + (int64_t)bag[i] * WIDTH + lane);
            tight |= mask_bits(vector_equal(vector_product_unguarded(semiring, start, weight),
                                            vector_load(distances + own + lane)))
                     << lane;
        }
        if (tight & open)
            follow_arc(self, batch->distance_sums, bag[i], step->depth, batch->arcs + step->arc + i,
                       tight & open);
        open &= ~tight;
    }
}

static void emit_sums(const sweeper *self, int64_t depth, int64_t column, int64_t group,
                      const element *restrict distances, element zero)
{
    const tropic_host_batch *batch = &self->batch;
    for (int64_t k = 0; k < batch->skims; k++) {
        const double *restrict from = batch->distance_sums +
                                      (k * self->descent.height + depth) * WIDTH +
                                      group * TROPIC_LANES;
        double *restrict to =
            batch->table_sums +
            ((k * TROPIC_TREE_GROUPS + group) * self->descent.cols + column) * TROPIC_LANES;
        for (int lane = 0; lane < TROPIC_LANES; lane++)
            to[lane] = distances[lane] == zero ? NAN : from[lane];
    }
}

/* ---- Climbing ---- */

/* The vectors of a node's label that hold a source from its subtree. */
typedef struct active_vectors {
    int count, first[WIDTH / LANES];
} active_vectors;

static active_vectors active_in(uint64_t lanes)
{
    active_vectors active = {0, {0}};
    for (int first = 0; first < WIDTH; first += LANES)
        if (lanes >> first & ONE_VECTOR)
            active.first[active.count++] = first;
    return active;
}

/* Other lanes at this depth belong to other nodes. */
static void take_label(const sweeper *self, const tropic_ancestor *ancestor, element bias,
                       element *label)
{
    const element *labels = (const element *)self->batch.labels +
                            (int64_t)self->descent.nodes[ancestor->node].depth * WIDTH;
    fill(label, (element)(scalar_zero(self->semiring) + bias), WIDTH);
    for (uint64_t lanes = ancestor->lanes; lanes; lanes &= lanes - 1)
        label[__builtin_ctzll(lanes)] = (element)(labels[__builtin_ctzll(lanes)] + bias);
}

/* Passes the labels of `rows` nodes of a supernode on to `count` ancestors, which start the last
 * node's bag. `multiply` explains the bias. */
TROPIC_INLINE void pass_on(tropic_semiring semiring, bool is_biased, int rows, const sweeper *self,
                           const tropic_ancestor *ancestors, int32_t count,
                           element (*starts)[WIDTH])
{
    const tropic_node *nodes = self->descent.nodes + ancestors->node;
    const int32_t *bag = self->descent.lists + nodes[rows - 1].bag;
    const active_vectors active = active_in(ancestors[rows - 1].lanes);
    const vector bias = vector_broadcast(is_biased ? ELEMENT_LOWEST : 0);
    const bool follows = semiring == TROPIC_MIN_PLUS && rows == 1 && self->batch.skims;
    element *labels = self->batch.labels;
    const element *arcs[ROWS];
    for (int row = 0; row < rows; row++)
        arcs[row] = (const element *)self->descent.up + nodes[row].arc + (rows - 1 - row);
    for (int32_t i = 0; i < count; i++) {
        element *label = labels + (int64_t)bag[i] * WIDTH;
        vector weights[ROWS];
        TROPIC_UNROLLED
        for (int row = 0; row < rows; row++)
            weights[row] = vector_broadcast(arcs[row][i]);
        for (int v = 0; v < active.count; v++) {
            const int first = active.first[v];
            const vector old = vector_load(label + first);
            vector sum = is_biased ? vector_add(old, bias) : old;
            TROPIC_UNROLLED
            for (int row = 0; row < rows; row++) {
                const vector start = vector_load(starts[row] + first);
                sum = vector_sum(semiring, sum,
                                 is_biased ? vector_add(weights[row], start)
                                           : vector_product(semiring, weights[row], start));
            }
            sum = is_biased ? vector_add(sum, bias) : sum;
            vector_store(label + first, sum);
            if (follows && changed_lanes(old, sum, LANES))
                follow_arc(self, self->batch.label_sums, nodes->depth, bag[i], nodes->arc + i,
                           changed_lanes(old, sum, LANES) << first);
        }
    }
}

TROPIC_INLINE void climb_in(tropic_semiring semiring, bool is_biased, const sweeper *self)
{
    element starts[ROWS][WIDTH] __attribute__((aligned(64)));
    const tropic_ancestor *end = self->batch.ancestors + self->batch.ancestor_count;
    for (const tropic_ancestor *next = self->batch.ancestors; next < end;) {
        const tropic_node *node = &self->descent.nodes[next->node];
        const bool is_block = semiring_adds(semiring) && !self->batch.skims &&
                              node->count >= WIDE && node[ROWS - 1].bag == node->bag + ROWS - 1;
        const int rows = is_block ? ROWS : 1;
        for (int row = 0; row < rows; row++) {
            take_label(self, next + row, is_biased ? ELEMENT_LOWEST : 0, starts[row]);
            pass_on(semiring, is_biased, 1, self, next + row,
                    is_block ? ROWS - 1 - row : node->count, starts + row);
        }
        if (is_block)
            pass_on(semiring, is_biased, ROWS, self, next, node[ROWS - 1].count, starts);
        next += rows;
    }
}

static bool can_bias(const sweeper *self)
{
    return ELEMENT_IS_INTEGER && self->semiring == TROPIC_MIN_PLUS && self->descent.is_plain;
}

static __attribute__((noinline)) void climb(const sweeper *self)
{
    const tropic_host_batch *batch = &self->batch;
    element *labels = batch->labels;
    fill(labels, scalar_zero(self->semiring), self->descent.height * WIDTH);
    for (int64_t lane = 0; lane < batch->count; lane++) {
        const int64_t own = (int64_t)self->descent.nodes[batch->sources[lane]].depth * WIDTH + lane;
        labels[own] = scalar_one(self->semiring);
        for (int64_t k = 0; k < batch->skims; k++)
            batch->label_sums[k * self->descent.height * WIDTH + own] = 0;
    }
    if (can_bias(self))
        climb_in(TROPIC_MIN_PLUS, true, self);
    else
        WITH_CONSTANT_SEMIRING(self->semiring, climb_in, false, self);
}

/* ---- Descending ---- */

static void tally_pending(sweeper *self)
{
    for (int64_t group = 0; group < self->groups; group++)
        add_to_tallies(&self->tallies[group], &self->waiting[0][group * TROPIC_LANES], WIDTH,
                       self->pending, scalar_zero(self->semiring));
    self->pending = 0;
}

TROPIC_INLINE void copy_lanes(element *restrict to, const element *restrict from)
{
    TROPIC_UNROLLED
    for (int lane = 0; lane < TROPIC_LANES; lane += TALLY_LANES)
        if ((int)TALLY_LANES == (int)LANES)
            vector_store(to + lane, vector_load(from + lane));
        else
            __builtin_memcpy(to, from, TROPIC_LANES * sizeof *to);
}

TROPIC_INLINE void emit_column(sweeper *self, int64_t column, const element *own)
{
    element *table = self->batch.table;
    for (int64_t group = 0; table && group < self->groups; group++)
        copy_lanes(table + (group * self->descent.cols + column) * TROPIC_LANES,
                   own + group * TROPIC_LANES);
    if (!self->batch.tallies)
        return;
    for (int lane = 0; lane < WIDTH; lane += TROPIC_LANES)
        copy_lanes(&self->waiting[self->pending][lane], own + lane);
    if (++self->pending == PENDING)
        tally_pending(self);
}

/* With a cutoff, repeats and skims. */
static void emit_in_full(sweeper *self, const tropic_step *step, const element *own)
{
    const tropic_descent *descent = &self->descent;
    element kept[WIDTH] __attribute__((aligned(64)));
    if (descent->cutoff.applies) {
        own = memcpy(kept, own, sizeof kept);
        cut_off(self->semiring, narrowed(descent->cutoff.limit), kept, WIDTH);
    }
    for (int64_t column = step->slot; column >= 0;
         column = descent->next_column ? descent->next_column[column] : -1) {
        emit_column(self, column, own);
        for (int64_t group = 0; self->batch.skims && group < self->groups; group++)
            emit_sums(self, step->depth, column, group, own + group * TROPIC_LANES,
                      scalar_zero(self->semiring));
    }
}

/* A thin product: `rows` steps' arcs, which start at `arcs`, times the distances of `count`
 * ancestors. Each step's row is stored after the one before it, or with `adds` gains the product.
 *
 * `is_biased` is for integers in min-plus that are 0 or more. Less the type's range, their sum
 * cannot wrap, and a total that starts as the zero saturates it for free. */
TROPIC_INLINE void multiply(tropic_semiring semiring, bool is_biased, int rows, bool adds,
                            int32_t count, const int32_t *bag, const element *const *arcs,
                            const element *distances, element *own)
{
    const int64_t vectors = rows > 1 ? ROW_VECTORS : VECTORS;
    const vector bias = vector_broadcast(is_biased ? ELEMENT_LOWEST : 0);
    for (int64_t first = 0; first < WIDTH; first += vectors * LANES) {
        vector total[ROWS * VECTORS];
        TROPIC_UNROLLED
        for (int64_t t = 0; t < rows * vectors; t++) {
            total[t] = adds ? vector_load(own + first + t * LANES) : vector_zero(semiring);
            total[t] = is_biased ? vector_add(total[t], bias) : total[t];
        }
        /* Most bags are tiny. In pairs, of which the last may repeat an arc, they fool fewer
         * branches. */
        const int together = rows > 1 ? 1 : 2;
        for (int32_t pair = 0; pair < count; pair += together) {
            TROPIC_UNROLLED
            for (int32_t second = 0; second < together; second++) {
                const int32_t i = pair + (second & (pair + 1 < count));
                const element *starts = distances + (int64_t)bag[i] * WIDTH + first;
                TROPIC_UNROLLED
                for (int64_t t = 0; t < rows * vectors; t++) {
                    const vector start = vector_load(starts + t % vectors * LANES);
                    const vector weight = vector_broadcast(arcs[t / vectors][i]);
                    total[t] = vector_sum(semiring, total[t],
                                          is_biased ? vector_add(start, vector_add(weight, bias))
                                                    : vector_product(semiring, start, weight));
                }
            }
        }
        TROPIC_UNROLLED
        for (int64_t t = 0; t < rows * vectors; t++)
            vector_store(own + t / vectors * WIDTH + first + t % vectors * LANES,
                         is_biased ? vector_add(total[t], bias) : total[t]);
    }
}

/* Returns the lanes whose sources are under the step's node. `left` ancestors are still to come. */
static uint64_t add_labels(const sweeper *self, const tropic_step *step, int64_t *left)
{
    const tropic_ancestor *ancestors = self->batch.ancestors;
    while (*left > 0 && ancestors[*left - 1].node > step->node)
        --*left;
    if (*left == 0 || ancestors[*left - 1].node < step->node)
        return 0;
    const element *labels = (const element *)self->batch.labels + (int64_t)step->depth * WIDTH;
    element *own = (element *)self->batch.distances + (int64_t)step->depth * WIDTH;
    const uint64_t labelled = ancestors[--*left].lanes;
    for (uint64_t lanes = labelled; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctzll(lanes);
        own[lane] = self->batch.sources[lane] == step->node
                        ? scalar_one(self->semiring) /* whatever rounding has made of a cycle */
                        : scalar_sum(self->semiring, own[lane], labels[lane]);
    }
    return labelled;
}

static void prefetch_column(const sweeper *self, int64_t column)
{
    for (int64_t group = 0; group < self->groups; group++)
        for (int lane = 0; lane < TROPIC_LANES; lane += 64 / (int)sizeof(element))
            __builtin_prefetch((element *)self->batch.table +
                                   (group * self->descent.cols + column) * TROPIC_LANES + lane,
                               1);
}

TROPIC_INLINE void descend_in(tropic_semiring semiring, bool is_biased, sweeper *self)
{
    enum { AHEAD = 8 };
    const tropic_descent descent = self->descent;
    const tropic_step *end = descent.steps + descent.step_count;
    const element *down = descent.down;
    const bool has_table = self->batch.table != NULL;
    const bool is_simple = !descent.cutoff.applies && !descent.next_column && !self->batch.skims;
    element *distances = self->batch.distances;
    int64_t left = self->batch.ancestor_count;
    int32_t next_ancestor = INT32_MAX;
    int begun = ROWS; /* of the steps that share a bag, how many are past */
    for (const tropic_step *step = descent.steps; step < end; step++) {
        const tropic_step *later = end - step > AHEAD ? step + AHEAD : step;
        __builtin_prefetch(down + later->arc);
        __builtin_prefetch(descent.lists + later->bag);
        if (has_table && later->slot < descent.cols)
            prefetch_column(self, later->slot);
        const int32_t *bag = descent.lists + step->bag;
        const element *arcs[ROWS] = {down + step->arc};
        element *own = distances + (int64_t)step->depth * WIDTH;
        if (begun < ROWS) {
            multiply(semiring, is_biased, 1, true, begun++, bag, arcs, distances, own);
        } else if (semiring_adds(semiring) && step->count >= WIDE && end - step >= ROWS &&
                   step[ROWS - 1].bag == step->bag - (ROWS - 1) &&
                   step[ROWS - 1].count == step->count + ROWS - 1) {
            for (int row = 1; row < ROWS; row++)
                arcs[row] = down + step[row].arc + row;
            multiply(semiring, is_biased, ROWS, false, step->count, bag, arcs, distances, own);
            begun = 1;
        } else {
            multiply(semiring, is_biased, 1, false, step->count, bag, arcs, distances, own);
        }
        uint64_t labelled = 0;
        if (next_ancestor >= step->node) {
            labelled = add_labels(self, step, &left);
            next_ancestor = left > 0 ? self->batch.ancestors[left - 1].node : -1;
        }
        if (semiring == TROPIC_MIN_PLUS && self->batch.skims)
            follow_step(self, step, labelled);
        if (step->slot < descent.cols && is_simple)
            emit_column(self, step->slot, own);
        else if (step->slot < descent.cols)
            emit_in_full(self, step, own);
    }
}

static void sweep(tropic_semiring semiring, const tropic_descent *descent,
                  const tropic_host_batch *batch)
{
    sweeper self;
    self.semiring = semiring;
    self.descent = *descent;
    self.batch = *batch;
    self.groups = tropic_ceil_div(batch->count, TROPIC_LANES);
    self.pending = 0;
    for (int group = 0; group < TROPIC_TREE_GROUPS; group++)
        clear_tallies(&self.tallies[group]);
    climb(&self);
    if (can_bias(&self))
        descend_in(TROPIC_MIN_PLUS, true, &self);
    else
        WITH_CONSTANT_SEMIRING(semiring, descend_in, false, &self);
    tally_pending(&self);
    for (int lane = 0; batch->tallies && lane < batch->count; lane++)
        batch->tallies[lane] =
            tally_of_lane(&self.tallies[lane / TROPIC_LANES], lane % TROPIC_LANES);
}

const tropic_tree_loops TROPIC_KERNEL(tropic_tree_loops) = {load_edges, exchange_arcs, extend_add,
                                                            eliminate, sweep};
