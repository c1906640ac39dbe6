#include "closure/sparse/elimination/sweeps.h"

#include "core/error.h"
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char WHAT[] = "the sweeps";

/* Takes each slot once all that lead into it are done. Taking the oldest ready slot gives levels,
 * which a GPU needs. Taking the newest follows the elimination's tree, so that a CPU finds a
 * step's inputs still in its cache. A slot with no edge into it needs no step. */
static int64_t order_steps(const tropic_csr *into, const tropic_csr *out_of, bool by_levels,
                           int32_t *waiting, int32_t *ready, tropic_sweep *sweep)
{
    int64_t oldest = 0, end = 0, steps = 0;
    for (int32_t slot = 0; slot < into->count; slot++) {
        waiting[slot] = (int32_t)(into->first[slot + 1] - into->first[slot]);
        if (waiting[slot] == 0)
            ready[end++] = slot;
    }
    for (int64_t level_end = end; oldest < end;) {
        if (by_levels && oldest == level_end) {
            sweep->level_first[sweep->levels++] = steps;
            level_end = end;
        }
        const int32_t slot = by_levels ? ready[oldest++] : ready[--end];
        if (into->first[slot + 1] > into->first[slot])
            sweep->target[steps++] = slot;
        for (int64_t e = out_of->first[slot]; e < out_of->first[slot + 1]; e++)
            if (--waiting[out_of->other[e]] == 0)
                ready[end++] = out_of->other[e];
    }
    sweep->level_first[sweep->levels] = steps;
    return steps;
}

static tropic_status copy_lists(const tropic_csr *into, tropic_type type, int64_t count,
                                tropic_sweep *sweep)
{
    const int64_t size = (int64_t)tropic_type_size(type);
    tropic_csr *steps = &sweep->steps;
    TROPIC_TRY(tropic_allocate_csr(count, into->first[into->count], type, steps));
    steps->first[0] = 0;
    for (int64_t s = 0; s < steps->count; s++) {
        const int64_t from = into->first[sweep->target[s]], to = steps->first[s];
        const int64_t length = into->first[sweep->target[s] + 1] - from;
        memcpy(steps->other + to, into->other + from, (size_t)length * sizeof *steps->other);
        memcpy((char *)steps->weights + to * size, (char *)into->weights + from * size,
               (size_t)(length * size));
        steps->first[s + 1] = to + length;
    }
    return TROPIC_OK;
}

static tropic_status plan(const tropic_algebra *algebra, const tropic_edge_array *array,
                          int64_t slots, bool by_levels, tropic_sweep *sweep)
{
    const tropic_edges edges = tropic_edges_in(array, algebra->type, slots);
    tropic_csr into = {0}, out_of = {0};
    int32_t *scratch = tropic_host_array(2 * slots, sizeof *scratch, WHAT);
    sweep->target = tropic_host_array(slots, sizeof *sweep->target, WHAT);
    sweep->level_first = tropic_host_array(by_levels ? slots + 1 : 1, sizeof(int64_t), WHAT);
    tropic_status status =
        scratch && sweep->target && sweep->level_first ? TROPIC_OK : TROPIC_OUT_OF_MEMORY;
    if (status == TROPIC_OK)
        status = tropic_group_edges(algebra, &edges, TROPIC_IN_EDGES, &into);
    if (status == TROPIC_OK)
        status = tropic_group_edges(algebra, &edges, TROPIC_OUT_EDGES, &out_of);
    if (status == TROPIC_OK) {
        const int64_t steps =
            order_steps(&into, &out_of, by_levels, scratch, scratch + slots, sweep);
        status = copy_lists(&into, algebra->type, steps, sweep);
    }
    free(scratch);
    tropic_free_csr(&into);
    tropic_free_csr(&out_of);
    return status;
}

/* Leads the edges that climb into the core to its ports, and joins each port to its vertex. */
static tropic_status add_ports(const tropic_algebra *algebra, int64_t n,
                               tropic_elimination *elimination, int32_t *slot_of)
{
    for (int64_t place = 0; place < n; place++) {
        const int32_t vertex = elimination->vertices[place];
        const int64_t in_core = place - elimination->eliminated;
        slot_of[vertex] = in_core < 0 ? vertex : (int32_t)(n + in_core);
    }
    for (int64_t e = 0; e < elimination->upward.count; e++)
        elimination->upward.to[e] = slot_of[elimination->upward.to[e]];
    for (int64_t place = elimination->eliminated; place < n; place++) {
        const int32_t vertex = elimination->vertices[place], port = slot_of[vertex];
        TROPIC_TRY(tropic_append_edge(algebra, &elimination->upward, vertex, port, algebra->one));
        TROPIC_TRY(tropic_append_edge(algebra, &elimination->downward, port, vertex, algebra->one));
    }
    return TROPIC_OK;
}

tropic_status tropic_plan_sweeps(const tropic_algebra *algebra, int64_t vertices,
                                 tropic_elimination *elimination, bool by_levels, tropic_sweep *up,
                                 tropic_sweep *down)
{
    const int64_t n = vertices, eliminated = elimination->eliminated, slots = 2 * n - eliminated;
    if (slots > INT32_MAX)
        return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY,
                           "out of memory: the core would have %" PRId64 " vertices",
                           n - eliminated);
    int32_t *slot_of = tropic_host_array(n, sizeof *slot_of, WHAT);
    const tropic_status status =
        slot_of ? add_ports(algebra, n, elimination, slot_of) : TROPIC_OUT_OF_MEMORY;
    free(slot_of);
    TROPIC_TRY(status);
    TROPIC_TRY(plan(algebra, &elimination->upward, slots, by_levels, up));
    return plan(algebra, &elimination->downward, slots, by_levels, down);
}

void tropic_free_sweep(tropic_sweep *sweep)
{
    tropic_free_csr(&sweep->steps);
    free(sweep->target);
    free(sweep->level_first);
}
