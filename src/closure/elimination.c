#include "closure/elimination.h"

#include "closure/heap.h"
#include "closure/shrinking_graph.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* Nanoseconds on two cores. They are fixed, so that every machine picks the same order. */
static const double EDGE_COST = 30, SHORTCUT_COST = 6, SWEEP_COST = 0.06, CORE_UPDATE_COST = 0.012;

/* Elimination is serial, so it stops here however large the core is. */
enum { MOST_SHORTCUTS = 4096 };

static const char WHAT[] = "the elimination";

typedef struct eliminator {
    const tropic_algebra *algebra;
    const tropic_closure_options *options;
    tropic_shrinking_graph graph;
    tropic_heap cheapest;
    int32_t *height; /* the longest chain of eliminated vertices that leads to each vertex */
    tropic_arc *in, *out;
    tropic_elimination *result;
} eliminator;

static tropic_status join(eliminator *self, int32_t from, tropic_weight weight,
                          const tropic_arc *arcs, int64_t count)
{
    const tropic_status status = tropic_join(&self->graph, from, weight, arcs, count);
    if (status == TROPIC_IMPROVING_CYCLE)
        return tropic_report_cycle(self->algebra, from, self->options->cycle_vertex);
    return status;
}

static tropic_status load(eliminator *self, const tropic_edges *edges)
{
    const int64_t n = edges->vertices;
    TROPIC_TRY(tropic_create_shrinking_graph(self->algebra, n, &self->graph));
    TROPIC_TRY(tropic_heap_create(n, &self->cheapest));
    self->height = tropic_host_zeros(n, sizeof *self->height, WHAT);
    self->in = tropic_host_array(n, sizeof *self->in, WHAT);
    self->out = tropic_host_array(n, sizeof *self->out, WHAT);
    if (!self->height || !self->in || !self->out)
        return TROPIC_OUT_OF_MEMORY;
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
    for (int32_t i = 0; i < around.in_degree; i++) {
        const tropic_arc in = self->in[i];
        TROPIC_TRY(
            tropic_append_edge(self->algebra, &result->downward, in.other, vertex, in.weight));
        TROPIC_TRY(join(self, in.other, in.weight, self->out, around.out_degree));
    }
    if (!self->options->order) {
        rank_neighbours(self, vertex, self->in, around.in_degree);
        rank_neighbours(self, vertex, self->out, around.out_degree);
    }
    return TROPIC_OK;
}

/* What Floyd-Warshall saves when a core of `size` vertices loses one. */
static double saving(int64_t size)
{
    return 3 * (double)size * (double)size * CORE_UPDATE_COST;
}

static bool is_worth_eliminating(tropic_method method, int64_t vertices, int64_t core, double in,
                                 double out)
{
    const double cost = in * out * SHORTCUT_COST + (double)vertices * (in + out) * SWEEP_COST;
    return in * out <= MOST_SHORTCUTS && (method != TROPIC_METHOD_AUTO || cost < saving(core));
}

static tropic_status eliminate_cheapest(eliminator *self)
{
    const int64_t n = self->graph.vertices;
    for (int32_t v = 0; v < n; v++)
        rank(self, v);
    while (self->cheapest.count > 0) {
        const int64_t core = self->cheapest.count;
        const int32_t vertex = tropic_heap_pop(&self->cheapest).vertex;
        const tropic_neighbourhood *around = &self->graph.around[vertex];
        if (!is_worth_eliminating(self->options->method, n, core, around->in_degree,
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

/* In a dense graph, loading the edges into hash tables costs more than its few cheap vertices
 * could save. */
static tropic_status is_worth_loading(const tropic_edges *edges, bool *worth)
{
    const int64_t n = edges->vertices;
    int64_t(*degrees)[2] = tropic_host_zeros(n, sizeof *degrees, WHAT);
    if (!degrees)
        return TROPIC_OUT_OF_MEMORY;
    for (int64_t e = 0; e < edges->count; e++) {
        degrees[edges->to[e]][0]++;
        degrees[edges->from[e]][1]++;
    }
    double cheap = 0;
    for (int64_t v = 0; v < n; v++)
        cheap += is_worth_eliminating(TROPIC_METHOD_AUTO, n, n, (double)degrees[v][0],
                                      (double)degrees[v][1]);
    free(degrees);
    *worth = cheap * saving(n) > (double)edges->count * EDGE_COST;
    return TROPIC_OK;
}

tropic_status tropic_eliminate(const tropic_algebra *algebra, const tropic_edges *edges,
                               const tropic_closure_options *options, tropic_elimination *result)
{
    result->vertices = tropic_host_array(edges->vertices, sizeof *result->vertices, WHAT);
    if (!result->vertices)
        return TROPIC_OUT_OF_MEMORY;
    bool loads = options->order ? options->order_count > 0 : options->method != TROPIC_METHOD_DENSE;
    if (!options->order && options->method == TROPIC_METHOD_AUTO)
        TROPIC_TRY(is_worth_loading(edges, &loads));
    if (!loads) {
        for (int32_t v = 0; v < edges->vertices; v++)
            result->vertices[v] = v;
        return TROPIC_OK;
    }
    eliminator self = {.algebra = algebra, .options = options, .result = result};
    tropic_status status = load(&self, edges);
    if (status == TROPIC_OK)
        status = options->order ? eliminate_in_order(&self) : eliminate_cheapest(&self);
    if (status == TROPIC_OK)
        status = collect_core(&self);
    tropic_free_shrinking_graph(&self.graph);
    tropic_heap_free(&self.cheapest);
    free(self.height);
    free(self.in);
    free(self.out);
    return status;
}

void tropic_free_elimination(tropic_elimination *elimination)
{
    free(elimination->vertices);
    tropic_free_edges(&elimination->upward);
    tropic_free_edges(&elimination->downward);
    tropic_free_edges(&elimination->core);
}
