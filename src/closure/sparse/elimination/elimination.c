#include "closure/sparse/elimination/elimination.h"

#include "closure/heap.h"
#include "closure/policy.h"
#include "closure/sparse/elimination/shrinking_graph.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory.h"
#include "core/memory_limit.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WIDE = 100 };

typedef struct eliminator {
    tropic_comm *comm;
    int64_t work; /* shortcuts since the communicator was last asked */
    const tropic_algebra *algebra;
    const tropic_closure_options *options;
    tropic_shrinking_graph graph;
    tropic_heap cheapest;
    int32_t *height; /* the longest chain of eliminated vertices that leads to each vertex */
    tropic_arc *in, *out;
    bool *in_wide_clique;    /* the neighbour of a vertex that cost at least WIDE */
    int64_t shortcuts, fill; /* of such vertices, and how many of them were new edges */
    tropic_elimination *result;
} eliminator;

static tropic_status join(eliminator *self, int32_t from, tropic_weight weight,
                          const tropic_arc *arcs, int64_t count)
{
    /* Some tens of milliseconds. Every rank counts the same, so all ask together. */
    enum { WORK_PER_JOIN = 8, WORK_BETWEEN_POLLS = 1 << 20 };
    self->work += WORK_PER_JOIN + count;
    if (self->work > WORK_BETWEEN_POLLS) {
        self->work = 0;
        if (!tropic_carry_on(self->comm))
            return self->comm->status;
    }
    const tropic_status status = tropic_join(&self->graph, from, weight, arcs, count);
    if (status == TROPIC_IMPROVING_CYCLE)
        return tropic_report_cycle(self->algebra, from, self->options->cycle_vertex);
    return status;
}

static tropic_status load(eliminator *self, const tropic_edges *edges)
{
    TROPIC_TRY(tropic_heap_create(edges->vertices, &self->cheapest));
    for (int64_t e = 0; e < edges->count; e++) {
        const tropic_arc arc = {edges->to[e], tropic_edge_weight(self->algebra, edges, e)};
        if (!tropic_is_zero(self->algebra, arc.weight))
            TROPIC_TRY(join(self, edges->from[e], self->algebra->one, &arc, 1));
    }
    return TROPIC_OK;
}

/* Ties go to the lowest vertex in the elimination's tree. That keeps the tree shallow, and a GPU
 * sweeps it a level at a time. */
static void rank(eliminator *self, int32_t vertex)
{
    const tropic_neighbourhood *around = &self->graph.around[vertex];
    const double tie_break = self->height[vertex] / (self->height[vertex] + 1.0);
    tropic_heap_set(&self->cheapest, vertex,
                    (double)around->in_degree * around->out_degree + tie_break);
}

static void rank_neighbours(eliminator *self, int32_t vertex, const tropic_arc *arcs, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        const int32_t other = arcs[i].other;
        self->height[other] = (int32_t)tropic_max(self->height[other], self->height[vertex] + 1);
        rank(self, other);
    }
}

static tropic_status eliminate(eliminator *self, int32_t vertex)
{
    tropic_elimination *result = self->result;
    const tropic_neighbourhood around = self->graph.around[vertex];
    tropic_remove_vertex(&self->graph, vertex, self->in, self->out);
    result->vertices[result->eliminated++] = vertex;
    for (int32_t i = 0; i < around.out_degree; i++)
        TROPIC_TRY(tropic_append_edge(self->algebra, &result->upward, vertex, self->out[i].other,
                                      self->out[i].weight));
    const bool is_wide = (int64_t)around.in_degree * around.out_degree >= WIDE;
    for (int32_t i = 0; i < around.in_degree; i++) {
        const tropic_arc in = self->in[i];
        const int32_t *degree = &self->graph.around[in.other].out_degree, before = *degree;
        TROPIC_TRY(
            tropic_append_edge(self->algebra, &result->downward, in.other, vertex, in.weight));
        TROPIC_TRY(join(self, in.other, in.weight, self->out, around.out_degree));
        self->in_wide_clique[in.other] |= is_wide;
        self->shortcuts += is_wide ? around.out_degree : 0;
        self->fill += is_wide ? *degree - before : 0;
    }
    if (!self->options->order) {
        rank_neighbours(self, vertex, self->in, around.in_degree);
        rank_neighbours(self, vertex, self->out, around.out_degree);
    }
    return TROPIC_OK;
}

/* While wide cliques hardly overlap, as in a random graph, degrees grow so fast that most of their
 * vertices stay in the core. A quarter is safe to count on. Roads and meshes never get here. */
static int64_t foresee_core(const eliminator *self)
{
    int64_t count = 0;
    for (int64_t v = 0; 10 * self->fill > 9 * self->shortcuts && v < self->graph.vertices; v++)
        count += self->in_wide_clique[v] && !self->graph.removed[v];
    return count / 4;
}

/* Refuses a core that cannot fit long before elimination would reach it. */
static tropic_status check_core_limit(const eliminator *self)
{
    const int64_t limit = self->result->core_limit;
    if (limit == 0 || self->cheapest.count <= limit)
        return TROPIC_OK;
    /* The arcs' room is free between vertices, and large enough. */
    const int64_t least =
        tropic_max(foresee_core(self), tropic_count_dense_core(&self->graph, TROPIC_MOST_SHORTCUTS,
                                                               (int32_t *)self->in));
    const double bytes =
        (double)least * (double)least * (double)tropic_type_size(self->algebra->type);
    if (least <= limit)
        return TROPIC_OK;
    return TROPIC_FAIL(
        TROPIC_OUT_OF_MEMORY,
        "not enough memory: elimination leaves a dense core of at least %" PRId64
        " vertices, which takes %.1f %s over all ranks, and they have room for %" PRId64,
        least, TROPIC_SIZE(bytes), limit);
}

static tropic_status eliminate_cheapest(eliminator *self)
{
    const int64_t n = self->graph.vertices;
    for (int32_t v = 0; v < n; v++)
        rank(self, v);
    for (double next_check = 64; self->cheapest.count > 0;) {
        if (self->cheapest.entries[0].key >= next_check) {
            next_check = 1.5 * self->cheapest.entries[0].key;
            TROPIC_TRY(check_core_limit(self));
        }
        const int64_t core = self->cheapest.count;
        const int32_t vertex = tropic_heap_pop(&self->cheapest).vertex;
        const tropic_neighbourhood *around = &self->graph.around[vertex];
        if (!tropic_is_worth_eliminating(self->options->method, n, core, around->in_degree,
                                         around->out_degree))
            break;
        TROPIC_TRY(eliminate(self, vertex));
    }
    return TROPIC_OK;
}

static tropic_status eliminate_in_order(eliminator *self)
{
    for (int64_t i = 0; i < self->options->order_count; i++) {
        const int32_t vertex = self->options->order[i];
        if (vertex < 0 || vertex >= self->graph.vertices || self->graph.removed[vertex])
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "order[%" PRId64 "] is %d, which is no vertex or came before", i,
                               vertex);
        TROPIC_TRY(eliminate(self, vertex));
    }
    return TROPIC_OK;
}

static tropic_status collect_core(eliminator *self)
{
    tropic_elimination *result = self->result;
    int32_t *core = result->vertices + result->eliminated;
    int32_t *number = self->height; /* its work is done */
    int32_t size = 0;
    for (int32_t v = 0; v < self->graph.vertices; v++)
        if (!self->graph.removed[v]) {
            number[v] = size;
            core[size++] = v;
        }
    for (int32_t from = 0; from < size && result->eliminated > 0; from++) {
        tropic_list_out_arcs(&self->graph, core[from], self->out);
        for (int32_t i = 0; i < self->graph.around[core[from]].out_degree; i++)
            TROPIC_TRY(tropic_append_edge(self->algebra, &result->core, from,
                                          number[self->out[i].other], self->out[i].weight));
    }
    return TROPIC_OK;
}

tropic_status tropic_eliminate_none(int64_t vertices, tropic_elimination *result)
{
    result->vertices = tropic_host_array(vertices, sizeof *result->vertices, "the elimination");
    for (int32_t v = 0; result->vertices && v < vertices; v++)
        result->vertices[v] = v;
    return result->vertices ? TROPIC_OK : TROPIC_OUT_OF_MEMORY;
}

void tropic_eliminate(tropic_comm *comm, const tropic_algebra *algebra, const tropic_edges *edges,
                      const tropic_closure_options *options, tropic_elimination *result)
{
    const tropic_mark mark = comm->held;
    const int64_t n = edges->vertices;
    eliminator self = {.comm = comm, .algebra = algebra, .options = options, .result = result};
    self.graph = tropic_take_shrinking_graph(comm, algebra, n);
    self.height = tropic_take_array(comm, n, sizeof *self.height);
    self.in_wide_clique = tropic_take_array(comm, n, sizeof *self.in_wide_clique);
    self.in = tropic_take(comm, TROPIC_HOST, n * (int64_t)sizeof *self.in);
    self.out = tropic_take(comm, TROPIC_HOST, n * (int64_t)sizeof *self.out);
    TROPIC_DO(comm, tropic_eliminate_none(n, result));
    TROPIC_DO(comm, load(&self, edges));
    TROPIC_DO(comm, options->order ? eliminate_in_order(&self) : eliminate_cheapest(&self));
    TROPIC_DO(comm, collect_core(&self));
    tropic_free_shrinking_graph(&self.graph);
    tropic_heap_free(&self.cheapest);
    tropic_release(comm, mark);
}

void tropic_free_elimination(tropic_elimination *elimination)
{
    free(elimination->vertices);
    tropic_free_edges(&elimination->upward);
    tropic_free_edges(&elimination->downward);
    tropic_free_edges(&elimination->core);
}
