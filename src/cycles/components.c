/* Tarjan's algorithm, on a stack of its own, since a path may hold every vertex. Each of its
 * steps waits for memory, so two breadth-first searches first take out the likely giant component.
 */
#include "cycles/components.h"

enum { UNSEEN = 0, CLOSED = INT32_MAX };

typedef struct frame {
    int64_t arc;
    int32_t vertex, index;
} frame;

typedef struct search {
    const tropic_timed_csr *out;
    bool only_empty;
    int32_t *low, *open; /* a vertex's index is its place in `open`, from 1 */
    frame *path;
    tropic_components *result;
} search;

static void search_from(const search *self, int32_t start)
{
    int32_t depth = 0, opened = 0;
    for (int32_t next = start; next >= 0 || depth > 0;) {
        if (next >= 0) {
            self->open[opened++] = next;
            self->low[next] = opened;
            self->path[depth++] = (frame){self->out->first[next], next, opened};
        }
        frame *top = &self->path[depth - 1];
        int32_t *low = &self->low[top->vertex];
        /* An arc is looked at again on the way back, for what was found behind it. */
        for (next = -1; top->arc < self->out->first[top->vertex + 1]; top->arc++) {
            const tropic_timed_arc *arc = &self->out->arcs[top->arc];
            const int32_t found = self->only_empty && arc->tokens ? CLOSED : self->low[arc->other];
            if (found == UNSEEN) {
                next = arc->other;
                break;
            }
            *low = found < *low ? found : *low;
        }
        if (next >= 0)
            continue;
        depth--;
        if (*low < top->index)
            continue;
        while (opened >= top->index) {
            self->low[self->open[--opened]] = CLOSED;
            self->result->of[self->open[opened]] = self->result->count;
        }
        self->result->count++;
    }
}

enum { APART, DOWNSTREAM, WITH_PIVOT };

/* Raises by one the marks that equal the pivot's, as far as `arcs` lead through them. */
static void spread(const tropic_timed_csr *arcs, int32_t pivot, uint8_t *marks, int32_t *queue)
{
    enum { AHEAD = 32 };
    const uint8_t old = marks[pivot]++;
    queue[0] = pivot;
    for (int64_t next = 0, count = 1; next < count; next++) {
        if (next + AHEAD < count) {
            __builtin_prefetch(&arcs->first[queue[next + AHEAD]]);
            __builtin_prefetch(&arcs->arcs[arcs->first[queue[next + AHEAD / 2]]]);
            __builtin_prefetch(&arcs->arcs[arcs->first[queue[next + AHEAD / 2] + 1]]);
        }
        for (int64_t a = arcs->first[queue[next]], end = arcs->first[queue[next] + 1]; a < end;
             a++) {
            const int32_t v = queue[count] = arcs->arcs[a].other;
            const bool is_new = marks[v] == old;
            marks[v] += is_new;
            count += is_new;
        }
    }
}

static int32_t busiest_vertex(const tropic_event_graph *graph)
{
    int32_t best = 0;
    double most = 0;
    for (int32_t v = 0; v < graph->vertices; v++) {
        const double pairs = (double)(graph->out.first[v + 1] - graph->out.first[v]) *
                             (double)(graph->in.first[v + 1] - graph->in.first[v]);
        best = pairs > most ? v : best;
        most = pairs > most ? pairs : most;
    }
    return best;
}

/* Numbers the busiest vertex's component, after all that it reaches. */
static void close_giant(tropic_comm *comm, const search *self, const tropic_event_graph *graph)
{
    uint8_t *marks = tropic_take_array(comm, graph->vertices, sizeof *marks);
    int32_t *queue = tropic_take_array(comm, graph->vertices + 1, sizeof *queue);
    if (!tropic_works(comm))
        return;
    const int32_t pivot = busiest_vertex(graph);
    spread(&graph->out, pivot, marks, queue);
    spread(&graph->in, pivot, marks, queue);
    for (int32_t v = 0; v < graph->vertices; v++)
        if (marks[v] == DOWNSTREAM && self->low[v] == UNSEEN)
            search_from(self, v);
    for (int32_t v = 0; v < graph->vertices; v++)
        if (marks[v] == WITH_PIVOT) {
            self->low[v] = CLOSED;
            self->result->of[v] = self->result->count;
        }
    self->result->count++;
}

tropic_components tropic_take_components(tropic_comm *comm, const tropic_event_graph *graph,
                                         bool only_empty)
{
    const int64_t n = graph->vertices;
    tropic_components result = {0, tropic_take_array(comm, n, sizeof(int32_t)),
                                tropic_take_array(comm, n, sizeof(int32_t)),
                                tropic_take_array(comm, n + 2, sizeof(int32_t))};
    const tropic_mark mark = comm->held;
    const search self = {&graph->out,
                         only_empty,
                         tropic_take_array(comm, n, sizeof(int32_t)),
                         result.members,
                         tropic_take(comm, TROPIC_HOST, n * (int64_t)sizeof(frame)),
                         &result};
    if (!only_empty && n > 0)
        close_giant(comm, &self, graph);
    if (!tropic_works(comm))
        return result;
    for (int32_t v = 0; v < n; v++)
        if (self.low[v] == UNSEEN)
            search_from(&self, v);
    tropic_release(comm, mark);
    for (int32_t v = 0; v < n; v++)
        result.first[(int64_t)result.of[v] + 2]++;
    for (int64_t c = 0; c < result.count; c++)
        result.first[c + 2] += result.first[c + 1];
    for (int32_t v = 0; v < n; v++)
        result.members[result.first[result.of[v] + 1]++] = v;
    return result;
}
