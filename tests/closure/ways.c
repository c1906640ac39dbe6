#include "runner.h"

#include <stdio.h>
#include <stdlib.h>

int rounds(int full)
{
    return fixture.reduced ? (full + 7) / 8 : full;
}

static void set_order(closure_run *run, int64_t count)
{
    const int64_t n = run->graph->edges.vertices;
    test_random random = {(uint64_t)n};
    int32_t *order = test_calloc((size_t)n + 1, sizeof *order);
    for (int32_t v = 0; v < n; v++) {
        const int64_t place = random_between(&random, 0, v);
        order[v] = order[place];
        order[place] = v;
    }
    run->options.order = order;
    run->options.order_count = count;
}

closure_run closure_run_for(const test_graph *graph, closure_way way, int64_t rows, bool routes,
                            test_layout layout)
{
    const int64_t n = graph->edges.vertices;
    closure_run run = {.graph = graph, .options = TROPIC_CLOSURE_OPTIONS_INIT};
    if (way == WAY_IN_PLACE) {
        run.distances = graph_matrix(graph, layout);
        run.weights = graph_matrix(graph, LAYOUT_ODD_COLS);
    } else {
        run.distances = test_matrix_create(graph->edges.type, rows, n, 1, layout);
    }
    if (routes && !ref_is_bitwise(graph->edges.type))
        run.predecessors = test_matrix_create(TROPIC_I32, run.distances.view.rows, n, 1, layout);
    if (way == WAY_IN_PLACE || way == WAY_DENSE)
        run.options.method = TROPIC_METHOD_DENSE;
    if (way == WAY_ELIMINATION)
        run.options.method = TROPIC_METHOD_ELIMINATION;
    if (way == WAY_TREE)
        run.options.method = TROPIC_METHOD_TREE;
    if (way == WAY_DIJKSTRA && graph_suits_search(graph))
        run.options.method = TROPIC_METHOD_DIJKSTRA;
    if (way == WAY_SMALL_CORE || way == WAY_LARGE_CORE)
        set_order(&run, way == WAY_SMALL_CORE ? n - n / 3 : n / 3);
    return run;
}

tropic_status closure_run_go(closure_run *run)
{
    return run->weights.block.data ? run_in_place(run) : run_from_edges(run);
}

void closure_run_free(closure_run *run)
{
    if (run->options.order)
        test_free((void *)run->options.order);
    test_matrix_free(&run->distances);
    test_matrix_free(&run->predecessors);
    test_matrix_free(&run->weights);
}

void assert_run_gives(const closure_run *run, const graph_answer *answer)
{
    const tropic_matrix *distances = &run->distances.view;
    const int32_t *sources = run->options.sources;
    for (int64_t row = 0; row < distances->rows; row++) {
        const tropic_matrix got = tropic_view_block(*distances, row, 0, 1, distances->cols);
        const tropic_matrix want = tropic_view_block(
            answer->distances.view, sources ? sources[row] : row, 0, 1, distances->cols);
        if (!ref_same("distances", &got, &want))
            fail_msg("row %lld of %lld, %s %s", (long long)row, (long long)distances->rows,
                     tropic_semiring_name(run->graph->algebra.semiring),
                     tropic_type_name(distances->type));
    }
    assert_true(test_matrix_guards_intact("distances", &run->distances));
    if (run->predecessors.block.data) {
        assert_true(graph_routes_hold(run->graph, sources, distances, &run->predecessors.view, 0));
        assert_true(test_matrix_guards_intact("predecessors", &run->predecessors));
    }
}

/* With a cycle, saturation on the way may be reported first. */
static bool may_saturate(const test_graph *graph)
{
    const tropic_type type = graph->edges.type;
    if (ref_is_float(type))
        return false;
    double total = 0;
    for (int64_t e = 0; e < graph->edges.count; e++) {
        const ref_value weight = ref_get(&graph->weights.view, 0, 0, e);
        if (!ref_is_zero(graph->algebra, weight))
            total += (double)llabs(weight.integer / 2) * 2;
    }
    return graph->algebra.semiring > TROPIC_MAX_PLUS ||
           total >= ref_as_double(type, ref_highest(type)) / 2;
}

void assert_all_ways_agree(const test_graph *graph, int64_t block, test_layout layout)
{
    const int64_t n = graph->edges.vertices;
    graph_answer answer = graph_solve(graph);
    for (closure_way way = 0; way < WAY_COUNT; way++) {
        closure_run run = closure_run_for(graph, way, n, true, layout);
        int64_t cycle_vertex = -2;
        run.options.block = block;
        run.options.cycle_vertex = &cycle_vertex;
        const tropic_status status = closure_run_go(&run);
        const tropic_status due = answer.has_cycle   ? TROPIC_IMPROVING_CYCLE
                                  : answer.overflows ? TROPIC_OVERFLOW
                                                     : TROPIC_OK;
        if (status != due &&
            !(answer.has_cycle && status == TROPIC_OVERFLOW && may_saturate(graph)))
            fail_msg("way %d on %lld vertices, %s %s: \"%s\" (%s), not \"%s\"", way, (long long)n,
                     tropic_semiring_name(graph->algebra.semiring),
                     tropic_type_name(graph->algebra.type), tropic_status_name(status),
                     tropic_last_error(), tropic_status_name(due));
        if (status == TROPIC_OK)
            assert_run_gives(&run, &answer);
        if (status == TROPIC_IMPROVING_CYCLE)
            assert_in_range(cycle_vertex, 0, n - 1);
        else
            assert_true(cycle_vertex == -1);
        closure_run_free(&run);
    }
    test_matrix_free(&answer.distances);
}
