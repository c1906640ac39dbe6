#include "closure/sparse/elimination/shrinking_graph.h"

#include "core/arena.h"
#include "core/arithmetic.h"
#include "core/memory_limit.h"

#include <stdlib.h>
#include <string.h>

tropic_shrinking_graph tropic_take_shrinking_graph(tropic_comm *comm, const tropic_algebra *algebra,
                                                   int64_t vertices)
{
    tropic_shrinking_graph graph = {*algebra, vertices, NULL, NULL};
    graph.around = tropic_take_array(comm, vertices, sizeof *graph.around);
    graph.removed = tropic_take_array(comm, vertices, sizeof *graph.removed);
    return graph;
}

void tropic_free_shrinking_graph(tropic_shrinking_graph *graph)
{
    for (int64_t v = 0; graph->around && v < graph->vertices; v++) {
        free(graph->around[v].out);
        free(graph->around[v].in);
    }
}

static tropic_status no_room(void)
{
    return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY,
                       "not enough memory: elimination has taken %.1f %s, and needs more",
                       TROPIC_SIZE(tropic_resident_bytes()));
}

/* The slot that holds `other`, or the empty one where it belongs. */
static tropic_arc *find(tropic_arc *table, int64_t slots, int32_t other)
{
    const uint64_t mask = (uint64_t)slots - 1;
    uint64_t slot = ((uint64_t)other * 0x9e3779b97f4a7c15u >> 32) & mask;
    while (table[slot].other != other && table[slot].other >= 0)
        slot = (slot + 1) & mask;
    return &table[slot];
}

static bool remains(const tropic_shrinking_graph *graph, int32_t vertex)
{
    return vertex >= 0 && !graph->removed[vertex];
}

/* Leaves the table at most half full after `more` insertions. */
static tropic_status reserve_out(const tropic_shrinking_graph *graph, tropic_neighbourhood *around,
                                 int64_t more)
{
    if (2 * (around->out_used + more) <= around->out_slots)
        return TROPIC_OK;
    int64_t slots = 8;
    while (slots < 3 * (around->out_degree + more))
        slots *= 2;
    tropic_arc *table = malloc((size_t)slots * sizeof *table);
    if (!table)
        return no_room();
    memset(table, -1, (size_t)slots * sizeof *table);
    for (int64_t slot = 0; slot < around->out_slots; slot++)
        if (remains(graph, around->out[slot].other))
            *find(table, slots, around->out[slot].other) = around->out[slot];
    free(around->out);
    around->out = table;
    around->out_slots = slots;
    around->out_used = around->out_degree;
    return TROPIC_OK;
}

static tropic_status add_in_edge(tropic_neighbourhood *around, int32_t from)
{
    if (around->in_used == around->in_slots) {
        const int64_t slots = tropic_max(8, 2 * around->in_slots);
        int32_t *larger = realloc(around->in, (size_t)slots * sizeof *larger);
        if (!larger)
            return no_room();
        around->in = larger;
        around->in_slots = slots;
    }
    around->in[around->in_used++] = from;
    around->in_degree++;
    return TROPIC_OK;
}

tropic_status tropic_join(tropic_shrinking_graph *graph, int32_t from, tropic_weight weight,
                          const tropic_arc *arcs, int64_t count)
{
    const tropic_algebra algebra = graph->algebra;
    tropic_neighbourhood *around = &graph->around[from];
    TROPIC_TRY(reserve_out(graph, around, count));
    for (int64_t i = 0; i < count; i++) {
        const int32_t to = arcs[i].other;
        const tropic_weight shortcut = tropic_times(&algebra, weight, arcs[i].weight);
        if (to == from) {
            if (tropic_beats(&algebra, shortcut, algebra.one))
                return TROPIC_IMPROVING_CYCLE;
            continue;
        }
        tropic_arc *arc = find(around->out, around->out_slots, to);
        if (arc->other == to) {
            arc->weight = tropic_plus(&algebra, shortcut, arc->weight);
        } else if (!tropic_is_zero(&algebra, shortcut)) {
            TROPIC_TRY(add_in_edge(&graph->around[to], from));
            *arc = (tropic_arc){to, shortcut};
            around->out_used++;
            around->out_degree++;
        }
    }
    return TROPIC_OK;
}

void tropic_list_out_arcs(const tropic_shrinking_graph *graph, int32_t vertex, tropic_arc *out)
{
    const tropic_neighbourhood *around = &graph->around[vertex];
    for (int64_t slot = 0; slot < around->out_slots; slot++)
        if (remains(graph, around->out[slot].other))
            *out++ = around->out[slot];
}

/* Peels vertices off, as for a k-core. Elimination deletes no edge between those that are left. */
int64_t tropic_count_dense_core(const tropic_shrinking_graph *graph, int64_t most, int32_t *scratch)
{
    const int64_t n = graph->vertices;
    int32_t *in = scratch, *out = scratch + n, *peeled = scratch + 2 * n;
    int64_t count = 0;
    for (int32_t v = 0; v < n; v++) {
        in[v] = graph->around[v].in_degree;
        out[v] = graph->around[v].out_degree;
        if ((int64_t)in[v] * out[v] <= most)
            peeled[count++] = v;
    }
    for (int64_t next = 0; next < count; next++) {
        const tropic_neighbourhood *around = &graph->around[peeled[next]];
        for (int64_t i = 0; i < around->out_slots + around->in_used; i++) {
            const bool leaves = i < around->out_slots;
            const int32_t v = leaves ? around->out[i].other : around->in[i - around->out_slots];
            if (v < 0 || (int64_t)in[v] * out[v] <= most)
                continue;
            (leaves ? in : out)[v]--;
            if ((int64_t)in[v] * out[v] <= most)
                peeled[count++] = v;
        }
    }
    return n - count;
}

void tropic_remove_vertex(tropic_shrinking_graph *graph, int32_t vertex, tropic_arc *in,
                          tropic_arc *out)
{
    tropic_neighbourhood *around = &graph->around[vertex];
    tropic_list_out_arcs(graph, vertex, out);
    for (int32_t i = 0; i < around->out_degree; i++)
        graph->around[out[i].other].in_degree--;
    for (int64_t i = 0; i < around->in_used; i++) {
        const int32_t from = around->in[i];
        if (!remains(graph, from))
            continue;
        tropic_neighbourhood *neighbour = &graph->around[from];
        *in++ = (tropic_arc){from, find(neighbour->out, neighbour->out_slots, vertex)->weight};
        neighbour->out_degree--;
    }
    free(around->out);
    free(around->in);
    *around = (tropic_neighbourhood){0};
    graph->removed[vertex] = true;
}
