#include "graphs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

test_graph graph_of(ref_algebra algebra, int64_t vertices, int64_t count, const test_edge *edges)
{
    test_graph graph = {algebra,
                        {0},
                        test_matrix_create(algebra.type, 1, count, 1, LAYOUT_ROWS),
                        checked(calloc((size_t)vertices + 1, sizeof(bool)))};
    int32_t *from = checked(calloc((size_t)count + 1, sizeof *from));
    int32_t *to = checked(calloc((size_t)count + 1, sizeof *to));
    for (int64_t e = 0; e < count; e++) {
        from[e] = edges[e].from;
        to[e] = edges[e].to;
        ref_set(&graph.weights.view, 0, 0, e, ref_number(algebra.type, edges[e].weight));
    }
    graph.edges = (tropic_edges){vertices, count, from, to, graph.weights.view.data, algebra.type};
    return graph;
}

void graph_free(test_graph *graph)
{
    free((void *)graph->edges.from);
    free((void *)graph->edges.to);
    free(graph->is_zone);
    test_matrix_free(&graph->weights);
}

/* Turns a min-plus weight into one that plays the same part in the semiring. */
static double weight_in(ref_algebra algebra, int64_t cost)
{
    switch (algebra.semiring) {
    case TROPIC_MIN_PLUS:
    case TROPIC_MIN_MAX:
        return (double)cost;
    case TROPIC_MAX_PLUS:
    case TROPIC_MAX_MIN:
        return (double)-cost;
    case TROPIC_MIN_TIMES:
        return ref_is_float(algebra.type) ? ldexp(1, (int)cost) : 1 + (cost > 2);
    case TROPIC_MAX_TIMES:
        return ref_is_float(algebra.type) ? ldexp(1, (int)-cost) : 1;
    default:
        return 1;
    }
}

static test_edge draw_ends(test_random *random, graph_kind kind, graph_shape shape,
                           int64_t vertices)
{
    enum { PIECE = 7 };
    int64_t from = random_between(random, 0, vertices - 1);
    int64_t to = random_between(random, 0, vertices - 1);
    if (shape == SHAPE_GRID) {
        const int64_t side = (int64_t)sqrt((double)vertices), steps[] = {1, -1, side, -side};
        to = (from + steps[to % 4] + vertices) % vertices;
    } else if (shape == SHAPE_HUBS && random_fraction(random) < 0.5) {
        const int64_t way = random_between(random, 0, 3);
        from = way < 2 ? 0 : way == 2 ? vertices - 1 : from;
        to = way == 3 ? vertices - 1 : to;
    } else if (kind == GRAPH_COMPONENTS && (to < from || random_fraction(random) < 0.95)) {
        to = (from / PIECE * PIECE + to % PIECE) % vertices;
    }
    return (test_edge){(int32_t)from, (int32_t)to, 0};
}

/* The ends are the model's, if it has any. */
static test_graph draw_graph(test_random *random, ref_algebra algebra, graph_kind kind,
                             graph_shape shape, tropic_edges model)
{
    const int64_t vertices = model.vertices, count = model.count;
    test_edge *edges = checked(calloc((size_t)count + 1, sizeof *edges));
    int64_t *potential = checked(calloc((size_t)vertices, sizeof *potential));
    for (int64_t v = 0; v < vertices && kind >= GRAPH_IMPROVING; v++)
        potential[v] = random_between(random, 0, 6);
    for (int64_t e = 0; e < count; e++) {
        const test_edge ends = model.from ? (test_edge){model.from[e], model.to[e], 0}
                                          : draw_ends(random, kind, shape, vertices);
        const int64_t cost = kind == GRAPH_PLAIN ? random_between(random, 1, 4)
                                                 : random_between(random, 0, 3) / 2 * 3;
        edges[e] =
            (test_edge){ends.from, ends.to,
                        weight_in(algebra, cost + potential[ends.from] - potential[ends.to])};
    }
    test_graph graph = graph_of(algebra, vertices, count, edges);
    for (int64_t e = 0; e < count; e++) {
        if (random_fraction(random) < 0.03)
            ref_set(&graph.weights.view, 0, 0, e, ref_zero(algebra));
        else if (algebra.semiring == TROPIC_OR_AND)
            ref_set(&graph.weights.view, 0, 0, e,
                    (ref_value){.integer = (int64_t)random_bits(random)});
    }
    free(edges);
    free(potential);
    return graph;
}

test_graph graph_shaped(test_random *random, ref_algebra algebra, graph_kind kind,
                        graph_shape shape, int64_t vertices, int64_t count)
{
    return draw_graph(random, algebra, kind, shape,
                      (tropic_edges){.vertices = vertices, .count = count});
}

test_graph graph_random(test_random *random, ref_algebra algebra, graph_kind kind, int64_t vertices,
                        int64_t count)
{
    return graph_shaped(random, algebra, kind, SHAPE_SCATTERED, vertices, count);
}

test_graph graph_reweighted(test_random *random, const test_graph *graph, graph_kind kind)
{
    const test_graph other =
        draw_graph(random, graph->algebra, kind, SHAPE_SCATTERED, graph->edges);
    memcpy(other.is_zone, graph->is_zone, (size_t)graph->edges.vertices * sizeof(bool));
    return other;
}

static ref_value weight_of(const test_graph *graph, int64_t edge)
{
    return ref_get(&graph->weights.view, 0, 0, edge);
}

void graph_make_uniform(const test_graph *graph)
{
    for (int64_t e = 0; e < graph->edges.count; e++)
        if (!ref_is_zero(graph->algebra, weight_of(graph, 0)) &&
            !ref_is_zero(graph->algebra, weight_of(graph, e)))
            ref_set(&graph->weights.view, 0, 0, e, weight_of(graph, 0));
}

void graph_sort(test_random *random, const test_graph *graph)
{
    int32_t *from = (int32_t *)graph->edges.from, *to = (int32_t *)graph->edges.to;
    const bool keeps_zeros = random_fraction(random) < 0.25;
    for (int64_t e = 0; e < graph->edges.count; e++) {
        const bool repeats =
            e > 0 && !keeps_zeros && ref_is_zero(graph->algebra, weight_of(graph, e));
        const int32_t start = from[e - repeats], end = to[e - repeats];
        const ref_value weight = weight_of(graph, e - repeats);
        int64_t place = e;
        for (; place > 0 && from[place - 1] > start; place--) {
            from[place] = from[place - 1];
            to[place] = to[place - 1];
            ref_set(&graph->weights.view, 0, 0, place, weight_of(graph, place - 1));
        }
        from[place] = start;
        to[place] = end;
        ref_set(&graph->weights.view, 0, 0, place, weight);
    }
}

test_matrix graph_matrix(const test_graph *graph, test_layout layout)
{
    const tropic_edges *edges = &graph->edges;
    test_matrix matrix =
        test_matrix_create(edges->type, edges->vertices, edges->vertices, 1, layout);
    ref_fill(&matrix.view, ref_zero(graph->algebra));
    for (int64_t e = 0; e < edges->count; e++) {
        const ref_value old = ref_get(&matrix.view, 0, edges->from[e], edges->to[e]);
        ref_set(&matrix.view, 0, edges->from[e], edges->to[e],
                ref_plus(graph->algebra, old, weight_of(graph, e)));
    }
    return matrix;
}

/* Returns whether the row still improves after n rounds. */
static bool bellman_ford(const test_graph *graph, ref_algebra wide, const ref_value *weights,
                         int64_t source, ref_value *row)
{
    const tropic_edges *edges = &graph->edges;
    for (int64_t v = 0; v < edges->vertices; v++)
        row[v] = v == source ? ref_one(wide) : ref_zero(wide);
    bool changed = true;
    for (int64_t round = 0; round < edges->vertices && changed; round++) {
        changed = false;
        for (int64_t e = 0; e < edges->count; e++) {
            const int32_t from = edges->from[e], to = edges->to[e];
            if ((graph->is_zone[from] && from != source) || (graph->is_zone[to] && to == source))
                continue;
            ref_value *distance = &row[to];
            const ref_value sum = ref_plus(wide, *distance, ref_times(wide, row[from], weights[e]));
            changed |= !ref_equal(wide.type, sum, *distance);
            *distance = sum;
        }
    }
    return changed;
}

ref_algebra graph_wide_algebra(ref_algebra algebra)
{
    return (ref_algebra){algebra.semiring,
                         algebra.semiring == TROPIC_OR_AND ? algebra.type : TROPIC_F64};
}

ref_value graph_widen(ref_algebra algebra, ref_value value)
{
    if (algebra.semiring == TROPIC_OR_AND)
        return value;
    return ref_is_zero(algebra, value) ? ref_zero(graph_wide_algebra(algebra))
                                       : (ref_value){.real = ref_as_double(algebra.type, value)};
}

ref_value graph_narrow(ref_algebra algebra, ref_value wide)
{
    return algebra.semiring == TROPIC_OR_AND ? wide : ref_number(algebra.type, wide.real);
}

bool graph_fits(ref_algebra algebra, ref_value wide)
{
    if (ref_is_float(algebra.type) || algebra.semiring > TROPIC_MIN_TIMES ||
        ref_is_zero(graph_wide_algebra(algebra), wide))
        return true;
    return wide.real > ref_as_double(algebra.type, ref_lowest(algebra.type)) &&
           wide.real < ref_as_double(algebra.type, ref_highest(algebra.type));
}

graph_answer graph_solve_wide(const test_graph *graph, int64_t rows)
{
    const ref_algebra wide = graph_wide_algebra(graph->algebra);
    const int64_t n = graph->edges.vertices;
    graph_answer answer = {.distances = test_matrix_create(wide.type, rows, n, 1, LAYOUT_ROWS)};
    ref_value *weights = checked(calloc((size_t)graph->edges.count + 1, sizeof *weights));
    ref_value *row = checked(calloc((size_t)n + 1, sizeof *row));
    for (int64_t e = 0; e < graph->edges.count; e++)
        weights[e] = graph_widen(graph->algebra, weight_of(graph, e));
    for (int64_t source = 0; source < rows; source++) {
        answer.has_cycle |= bellman_ford(graph, wide, weights, source, row);
        for (int64_t v = 0; v < n; v++) {
            answer.overflows |= !graph_fits(graph->algebra, row[v]);
            ref_set(&answer.distances.view, 0, source, v, row[v]);
        }
    }
    free(weights);
    free(row);
    return answer;
}

graph_answer graph_solve(const test_graph *graph)
{
    const int64_t n = graph->edges.vertices;
    graph_answer answer = graph_solve_wide(graph, n);
    test_matrix wide = answer.distances;
    answer.distances = test_matrix_create(graph->algebra.type, n, n, 1, LAYOUT_ROWS);
    for (int64_t source = 0; source < n; source++)
        for (int64_t v = 0; v < n; v++)
            ref_set(&answer.distances.view, 0, source, v,
                    graph_narrow(graph->algebra, ref_get(&wide.view, 0, source, v)));
    test_matrix_free(&wide);
    return answer;
}

/* Returns the fault of one pair's path, or NULL. */
static const char *walk(ref_algebra algebra, const tropic_matrix *weights,
                        const tropic_matrix *predecessors, int64_t row, int64_t source,
                        int64_t target, ref_value distance, double tolerance)
{
    const int64_t n = weights->rows;
    if (target == source || ref_is_zero(algebra, distance))
        return ref_get(predecessors, 0, row, target).integer == -1 ? NULL : "should be -1";
    ref_value total = ref_one(algebra);
    for (int64_t vertex = target, steps = 1; vertex != source; steps++) {
        const int64_t before = ref_get(predecessors, 0, row, vertex).integer;
        if (before < 0 || before >= n || steps >= n)
            return "misses the source";
        const ref_value weight = ref_get(weights, 0, before, vertex);
        if (ref_is_zero(algebra, weight))
            return "takes no real edge";
        total = ref_times(algebra, weight, total);
        vertex = before;
    }
    const double error =
        fabs(ref_as_double(algebra.type, total) - ref_as_double(algebra.type, distance));
    return ref_equal(algebra.type, total, distance) || error < tolerance ? NULL : "is no best path";
}

bool graph_routes_hold(const test_graph *graph, const int32_t *sources,
                       const tropic_matrix *distances, const tropic_matrix *predecessors,
                       double tolerance)
{
    test_matrix weights = graph_matrix(graph, LAYOUT_ROWS);
    const char *fault = NULL;
    for (int64_t row = 0; row < distances->rows && !fault; row++)
        for (int64_t target = 0; target < distances->cols && !fault; target++) {
            const int64_t source = sources ? sources[row] : row;
            fault = walk(graph->algebra, &weights.view, predecessors, row, source, target,
                         ref_get(distances, 0, row, target), tolerance);
            if (fault)
                fprintf(stderr, "the route from %lld to %lld %s\n", (long long)source,
                        (long long)target, fault);
        }
    test_matrix_free(&weights);
    return !fault;
}

bool graph_suits_search(const test_graph *graph)
{
    bool suits = !ref_is_bitwise(graph->algebra.type);
    for (int64_t e = 0; suits && e < graph->edges.count; e++)
        suits = !ref_better(graph->algebra, ref_get(&graph->weights.view, 0, 0, e),
                            ref_one(graph->algebra));
    return suits;
}
