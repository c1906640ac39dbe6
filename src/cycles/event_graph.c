#include "cycles/event_graph.h"

#include "closure/edges.h"

#include <inttypes.h>

typedef struct source {
    tropic_algebra algebra;
    const tropic_edges *edges;
    const int32_t *tokens;
    int64_t count; /* of edges that are not the zero */
} source;

static tropic_status scan_range(source *from, tropic_event_graph *graph)
{
    const tropic_algebra *algebra = &from->algebra;
    double heaviest = 0, most_tokens = 1;
    for (int64_t e = 0; e < from->edges->count; e++) {
        const tropic_weight weight = tropic_edge_weight(algebra, from->edges, e);
        const int32_t tokens = from->tokens ? from->tokens[e] : 1;
        if (tokens < 0)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "tokens[%" PRId64 "] is %d, but must not be negative", e, tokens);
        if (tropic_is_zero(algebra, weight))
            continue;
        if (algebra->is_real ? isinf(weight.real)
                             : weight.whole == algebra->lowest || weight.whole == algebra->highest)
            return TROPIC_FAIL(
                TROPIC_INVALID_ARGUMENT,
                "the edge from %d to %d has an infinite weight, which is not the zero of %s",
                from->edges->from[e], from->edges->to[e], tropic_semiring_name(algebra->semiring));
        const double size = fabs(algebra->is_real ? weight.real : (double)weight.whole);
        heaviest = size > heaviest ? size : heaviest;
        most_tokens = tokens > most_tokens ? tokens : most_tokens;
        graph->has_empty_arc |= tokens == 0;
        from->count++;
    }
    /* Biases and cross products stay below a few times this. Floats shrink by a power of two. */
    const double n = (double)graph->vertices;
    if (graph->is_exact && n * n * heaviest * most_tokens > 0x1p124)
        return TROPIC_FAIL(TROPIC_OVERFLOW,
                           "weights up to %.3g with up to %.0f tokens are too large for an exact "
                           "fraction; use f64",
                           heaviest, most_tokens);
    graph->scale = (algebra->sum == TROPIC_OP_MIN ? -1 : 1) * (heaviest > 0x1p900 ? 0x1p128 : 1);
    return TROPIC_OK;
}

static tropic_timed_csr take_csr(tropic_comm *comm, const source *from, double scale,
                                 const int32_t *ends, const int32_t *others)
{
    const tropic_edges *edges = from->edges;
    const tropic_timed_csr csr = {
        tropic_take_array(comm, edges->vertices + 2, sizeof *csr.first),
        tropic_take(comm, TROPIC_HOST, from->count * (int64_t)sizeof *csr.arcs)};
    if (!tropic_works(comm))
        return csr;
    for (int64_t e = 0; e < edges->count; e++)
        csr.first[(int64_t)ends[e] + 2] +=
            !tropic_is_zero(&from->algebra, tropic_edge_weight(&from->algebra, edges, e));
    for (int64_t v = 0; v < edges->vertices; v++)
        csr.first[v + 2] += csr.first[v + 1];
    for (int64_t e = 0; e < edges->count; e++) {
        enum { AHEAD = 32 };
        if (e + AHEAD < edges->count) {
            __builtin_prefetch(&csr.first[ends[e + AHEAD] + 1]);
            __builtin_prefetch(&csr.arcs[csr.first[ends[e + AHEAD / 2] + 1]]);
        }
        tropic_weight weight = tropic_edge_weight(&from->algebra, edges, e);
        if (tropic_is_zero(&from->algebra, weight))
            continue;
        if (from->algebra.is_real)
            weight.real /= scale;
        else
            weight.whole *= (int64_t)scale;
        csr.arcs[csr.first[ends[e] + 1]++] =
            (tropic_timed_arc){others[e], from->tokens ? from->tokens[e] : 1, weight};
    }
    return csr;
}

tropic_event_graph tropic_take_event_graph(tropic_comm *comm, tropic_semiring semiring,
                                           const tropic_edges *edges, const int32_t *tokens)
{
    source from = {tropic_algebra_of(semiring, edges->type), edges, tokens, 0};
    tropic_event_graph graph = {.vertices = edges->vertices, .is_exact = !from.algebra.is_real};
    TROPIC_DO(comm, scan_range(&from, &graph));
    graph.out = take_csr(comm, &from, graph.scale, edges->from, edges->to);
    graph.in = take_csr(comm, &from, graph.scale, edges->to, edges->from);
    return graph;
}
