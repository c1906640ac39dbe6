/* Each kernel lets its own queue catch up, and no other, and then runs on the CPU. */
#include "fake_kernels.h"

#include "closure/algebra.h"
#include "core/error.h"
#include "tests/mpi/fake_device.h"

static const tropic_closure_kernels *const cpu = &tropic_cpu_closure_kernels;
static const tropic_backend *original;
static tropic_backend extended;
static tropic_context host = {&tropic_cpu_backend, 1, NULL};

static tropic_matrix revealed(const tropic_matrix *view)
{
    tropic_matrix on_host = *view;
    on_host.data = fake_device_reveal(view->data);
    return on_host;
}

static tropic_csr revealed_lists(const tropic_csr *lists)
{
    return (tropic_csr){lists->count, fake_device_reveal(lists->first),
                        fake_device_reveal(lists->other), fake_device_reveal(lists->weights)};
}

static tropic_lanes revealed_lanes(const tropic_lanes *lanes)
{
    return (tropic_lanes){fake_device_reveal(lanes->values), lanes->type, lanes->slots,
                          lanes->count, fake_device_reveal(lanes->sources)};
}

static tropic_status close_tile(tropic_context *context, tropic_semiring semiring,
                                const tropic_matrix *tile, int64_t first_pivot, int64_t *cycle)
{
    const tropic_matrix on_host = revealed(tile);
    TROPIC_TRY(original->finish(context));
    return cpu->close_tile(&host, semiring, &on_host, first_pivot, fake_device_reveal(cycle));
}

static tropic_status scan(tropic_context *context, tropic_semiring semiring,
                          const tropic_matrix *view, tropic_entry_range *range)
{
    const tropic_matrix on_host = revealed(view);
    TROPIC_TRY(original->finish(context));
    return cpu->scan(&host, semiring, &on_host, range);
}

static tropic_status sweep(tropic_context *context, tropic_semiring semiring,
                           const tropic_sweep *steps, const tropic_lanes *lanes, bool afresh)
{
    const tropic_sweep host_steps = {.steps = revealed_lists(&steps->steps),
                                     .target = fake_device_reveal(steps->target)};
    const tropic_lanes host_lanes = revealed_lanes(lanes);
    TROPIC_TRY(original->finish(context));
    return cpu->sweep(&host, semiring, &host_steps, &host_lanes, afresh);
}

static tropic_status multiply_sparse(tropic_context *context, tropic_semiring semiring,
                                     const tropic_matrix *a, const tropic_matrix *b,
                                     const tropic_matrix *c)
{
    const tropic_matrix views[] = {revealed(a), revealed(b), revealed(c)};
    TROPIC_TRY(original->finish(context));
    return cpu->multiply_sparse(&host, semiring, &views[0], &views[1], &views[2]);
}

static tropic_status inspect(tropic_context *context, tropic_semiring semiring,
                             const tropic_csr *in_edges, const tropic_lanes *lanes,
                             int32_t *predecessors, int32_t *findings)
{
    const tropic_csr host_edges = revealed_lists(in_edges);
    const tropic_lanes host_lanes = revealed_lanes(lanes);
    TROPIC_TRY(original->finish(context));
    return cpu->inspect(&host, semiring, &host_edges, &host_lanes, fake_device_reveal(predecessors),
                        fake_device_reveal(findings));
}

static tropic_status collapse_walks(tropic_context *context, const tropic_matrix *predecessors)
{
    const tropic_matrix on_host = revealed(predecessors);
    TROPIC_TRY(original->finish(context));
    for (int64_t row = 0; row < on_host.rows; row++) {
        int32_t *before = (int32_t *)on_host.data + row * on_host.row_stride;
        for (int64_t reach = 1; reach < on_host.cols; reach *= 2)
            for (int64_t vertex = 0; vertex < on_host.cols; vertex++)
                if (before[vertex] >= 0 && before[before[vertex]] != -1)
                    before[vertex] = before[before[vertex]];
    }
    return TROPIC_OK;
}

/* The CPU has no such entry, so this follows the device's plan one source at a time. */
typedef struct tree_sweep {
    tropic_algebra algebra;
    tropic_descent descent;
    void *values, *label; /* of the source's lane */
    int32_t source;
} tree_sweep;

static tropic_weight add_term(const tropic_algebra *algebra, tropic_weight sum, tropic_weight x,
                              tropic_weight y)
{
    const bool is_absent = tropic_is_zero(algebra, x) || tropic_is_zero(algebra, y);
    return is_absent ? sum : tropic_plus(algebra, tropic_times(algebra, x, y), sum);
}

static void climb(const tree_sweep *self)
{
    const tropic_algebra *algebra = &self->algebra;
    const tropic_node *nodes = self->descent.nodes;
    for (int32_t depth = 0, own = nodes[self->source].depth; depth <= own; depth++)
        tropic_store_weight(algebra, self->label, depth,
                            depth == own ? algebra->one : algebra->zero);
    for (int32_t v = self->source; v >= 0; v = nodes[v].parent)
        for (int32_t i = 0; i < nodes[v].count; i++) {
            const int32_t above = self->descent.lists[nodes[v].bag + i];
            tropic_store_weight(
                algebra, self->label, above,
                add_term(algebra, tropic_weight_at(algebra, self->label, above),
                         tropic_weight_at(algebra, self->label, nodes[v].depth),
                         tropic_weight_at(algebra, self->descent.up, nodes[v].arc + i)));
        }
}

static void take_step(const tree_sweep *self, const tropic_step *step)
{
    const tropic_algebra *algebra = &self->algebra;
    const tropic_descent *descent = &self->descent;
    const bool is_above = step->first <= self->source && self->source <= step->node;
    tropic_weight total =
        is_above ? tropic_weight_at(algebra, self->label, step->depth) : algebra->zero;
    for (int32_t i = 0; i < step->count && step->node != self->source; i++)
        total =
            add_term(algebra, total,
                     tropic_weight_at(algebra, self->values,
                                      (int64_t)descent->bag_slots[step->bag + i] * TROPIC_LANES),
                     tropic_weight_at(algebra, descent->down, step->arc + i));
    for (int64_t slot = step->slot; slot >= 0;
         slot = descent->next_column && slot < descent->cols ? descent->next_column[slot] : -1)
        tropic_store_weight(algebra, self->values, slot * TROPIC_LANES, total);
}

static void finish_columns(const tree_sweep *self, tropic_tally *tallies)
{
    const tropic_algebra *algebra = &self->algebra;
    for (int part = 0; tallies && part < TROPIC_TALLY_PARTS; part++)
        tallies[part] = (tropic_tally){0};
    for (int64_t column = 0; column < self->descent.cols; column++) {
        char *entry =
            (char *)self->values + column * TROPIC_LANES * tropic_type_size(algebra->type);
        if (self->descent.cutoff.applies)
            tropic_cut_row(algebra->semiring, algebra->type, self->descent.cutoff.limit, entry, 1);
        if (!tallies)
            continue;
        const tropic_tally one = tropic_tally_row(algebra->semiring, algebra->type, entry, 1);
        tropic_merge_tallies(algebra->is_real, &tallies[column % TROPIC_TALLY_PARTS], &one);
    }
}

static tropic_status sweep_tree(tropic_context *context, tropic_semiring semiring,
                                const tropic_descent *descent, const tropic_lanes *lanes,
                                void *labels, tropic_tally *tallies)
{
    const tropic_lanes host_lanes = revealed_lanes(lanes);
    const int64_t size = (int64_t)tropic_type_size(lanes->type);
    tree_sweep self = {tropic_algebra_of(semiring, lanes->type), .descent = *descent,
                       .label = fake_device_reveal(labels)};
    self.descent.nodes = fake_device_reveal(descent->nodes);
    self.descent.lists = fake_device_reveal(descent->lists);
    self.descent.up = fake_device_reveal(descent->up);
    self.descent.down = fake_device_reveal(descent->down);
    self.descent.bag_slots = fake_device_reveal(descent->bag_slots);
    self.descent.next_column = fake_device_reveal(descent->next_column);
    const tropic_step *steps = fake_device_reveal(descent->steps);
    const int32_t *run_first = fake_device_reveal(descent->run_first);
    tropic_tally *host_tallies = fake_device_reveal(tallies);
    TROPIC_TRY(original->finish(context));
    for (int64_t i = 0; i < lanes->count; i++) {
        self.source = host_lanes.sources[i];
        self.values = (char *)host_lanes.values +
                      (i / TROPIC_LANES * TROPIC_LANES * lanes->slots + i % TROPIC_LANES) * size;
        climb(&self);
        /* Backwards through each level, whose runs must not depend on each other. */
        for (const tropic_level *level = descent->level_list;
             level < descent->level_list + descent->levels; level++)
            for (int32_t run = level[1].first_run - 1; run >= level->first_run; run--)
                for (int32_t s = run_first[run]; s < run_first[run + 1]; s++)
                    take_step(&self, &steps[s]);
        finish_columns(&self, host_tallies ? host_tallies + i * TROPIC_TALLY_PARTS : NULL);
    }
    return TROPIC_OK;
}

static tropic_status create_queue(tropic_context *context, tropic_context **queue)
{
    TROPIC_TRY(original->create_queue(context, queue));
    (*queue)->backend = &extended;
    return TROPIC_OK;
}

void fake_kernels_install(tropic_context *fake)
{
    static const tropic_closure_kernels kernels = {
        close_tile, scan, sweep, multiply_sparse, inspect, collapse_walks, sweep_tree};
    original = fake->backend;
    extended = *original;
    extended.closure = &kernels;
    extended.create_queue = create_queue;
    fake->backend = &extended;
}
