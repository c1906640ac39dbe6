#include "closure/sweeps.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char WHAT[] = "the sweeps";

/* A slot with no edge into it is at level 0, and needs no step. Returns the highest level. */
static int32_t find_levels(const tropic_lists *into, const int32_t *sequence, int64_t length,
                           int32_t *level)
{
    int32_t highest = 0;
    for (int64_t i = 0; i < length; i++) {
        const int32_t slot = sequence[i];
        for (int64_t e = into->first[slot]; e < into->first[slot + 1]; e++)
            level[slot] = (int32_t)tropic_max(level[slot], level[into->other[e]] + 1);
        highest = (int32_t)tropic_max(highest, level[slot]);
    }
    return highest;
}

static tropic_status sort_by_level(const int32_t *level, int64_t slots, tropic_sweep *sweep)
{
    int64_t *first = tropic_host_zeros(sweep->levels + 1, sizeof *first, WHAT);
    sweep->level_first = first;
    sweep->target = tropic_host_array(slots, sizeof *sweep->target, WHAT);
    if (!first || !sweep->target)
        return TROPIC_OUT_OF_MEMORY;
    for (int64_t slot = 0; slot < slots; slot++)
        if (level[slot] > 0)
            first[level[slot] - 1]++;
    for (int64_t l = 0; l < sweep->levels; l++)
        first[l + 1] += first[l];
    for (int64_t slot = slots - 1; slot >= 0; slot--)
        if (level[slot] > 0)
            sweep->target[--first[level[slot] - 1]] = (int32_t)slot;
    return TROPIC_OK;
}

static tropic_status copy_lists(const tropic_lists *into, tropic_type type, tropic_sweep *sweep)
{
    const int64_t size = (int64_t)tropic_type_size(type);
    tropic_lists *steps = &sweep->steps;
    TROPIC_TRY(tropic_allocate_lists(sweep->level_first[sweep->levels], into->first[into->count],
                                     type, steps));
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

/* `sequence` lists the slots that edges lead to, each after those that its edges come from. */
static tropic_status plan(const tropic_algebra *algebra, const tropic_edge_array *array,
                          int64_t slots, const int32_t *sequence, int64_t length,
                          tropic_sweep *sweep)
{
    const tropic_edges edges = tropic_edges_in(array, algebra->type, slots);
    tropic_lists into;
    TROPIC_TRY(tropic_group_edges(algebra, &edges, TROPIC_IN_EDGES, &into));
    int32_t *level = tropic_host_zeros(slots, sizeof *level, WHAT);
    tropic_status status = TROPIC_OUT_OF_MEMORY;
    if (level) {
        sweep->levels = find_levels(&into, sequence, length, level);
        status = sort_by_level(level, slots, sweep);
    }
    if (status == TROPIC_OK)
        status = copy_lists(&into, algebra->type, sweep);
    free(level);
    tropic_free_lists(&into);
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
                                 tropic_elimination *elimination, tropic_sweep *up,
                                 tropic_sweep *down)
{
    const int64_t n = vertices, eliminated = elimination->eliminated, slots = 2 * n - eliminated;
    if (slots > INT32_MAX)
        return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY,
                           "out of memory: the core would have %" PRId64 " vertices",
                           n - eliminated);
    int32_t *sequence = tropic_host_array(n, sizeof *sequence, WHAT);
    if (!sequence)
        return TROPIC_OUT_OF_MEMORY;
    tropic_status status = add_ports(algebra, n, elimination, sequence);
    for (int64_t i = 0; i < n; i++)
        sequence[i] = i < eliminated ? elimination->vertices[i] : (int32_t)(n + i - eliminated);
    if (status == TROPIC_OK)
        status = plan(algebra, &elimination->upward, slots, sequence, n, up);
    for (int64_t i = 0; i < n; i++)
        sequence[i] = elimination->vertices[n - 1 - i];
    if (status == TROPIC_OK)
        status = plan(algebra, &elimination->downward, slots, sequence, n, down);
    free(sequence);
    return status;
}

void tropic_free_sweep(tropic_sweep *sweep)
{
    tropic_free_lists(&sweep->steps);
    free(sweep->target);
    free(sweep->level_first);
}
