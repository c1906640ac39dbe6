/* Small graphs on which other libraries have gone wrong, with their right values. */
#include "questions.h"
#include "watch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const ref_algebra F32 = {TROPIC_MIN_PLUS, TROPIC_F32}, F64 = {TROPIC_MIN_PLUS, TROPIC_F64};
static const ref_algebra I16 = {TROPIC_MIN_PLUS, TROPIC_I16}, I32 = {TROPIC_MIN_PLUS, TROPIC_I32};

static void assert_distance(test_graph graph, int from, int to, double want)
{
    const tropic_type type = graph.edges.type;
    for (closure_way way = 0; way < WAY_COUNT; way++) {
        closure_run run = closure_run_for(&graph, way, graph.edges.vertices, false, LAYOUT_ROWS);
        run.options.block = 2;
        assert_ok(closure_run_go(&run));
        assert_true(
            ref_equal(type, ref_get(&run.distances.view, 0, from, to), ref_number(type, want)));
        closure_run_free(&run);
    }
    graph_free(&graph);
}

/* The vertex that a cycle names is one of those from `first` to `last`. */
static void assert_status(test_graph graph, tropic_status status, const char *text, int first,
                          int last)
{
    for (closure_way way = 0; way < WAY_COUNT; way++) {
        closure_run run = closure_run_for(&graph, way, graph.edges.vertices, false, LAYOUT_ROWS);
        int64_t vertex = -1;
        run.options.block = 2;
        run.options.cycle_vertex = &vertex;
        assert_refused(closure_run_go(&run), status, text);
        assert_true(vertex >= first && vertex <= last);
        char named[32];
        snprintf(named, sizeof named, "vertex %d ", (int)vertex);
        assert_true(vertex < 0 || strstr(tropic_last_error(), named));
        closure_run_free(&run);
    }
    graph_free(&graph);
}

static void assert_path(test_graph graph, int64_t length, const int32_t *want)
{
    const int64_t n = graph.edges.vertices;
    for (closure_way way = 0; way < WAY_COUNT; way++) {
        closure_run run = closure_run_for(&graph, way, n, true, LAYOUT_COLS);
        run.options.block = 2;
        assert_ok(closure_run_go(&run));
        const tropic_matrix row = tropic_view_block(run.predecessors.view, want[0], 0, 1, n);
        int32_t got[8];
        int64_t got_length;
        assert_ok(tropic_path(&row, want[0], want[length - 1], got, COUNT_OF(got), &got_length));
        assert_int_equal(got_length, length);
        assert_memory_equal(got, want, (size_t)length * sizeof *want);
        assert_true(
            graph_routes_hold(&graph, NULL, &run.distances.view, &run.predecessors.view, 2));
        closure_run_free(&run);
    }
    graph_free(&graph);
}

static void a_losing_sum_may_saturate(void **state)
{
    (void)state;
    assert_distance(graph_of(I32, 3, EDGES({0, 1, 1.2e9}, {1, 2, 1.2e9}, {0, 2, 9})), 0, 2, 9);
    assert_distance(graph_of(I16, 4, EDGES({0, 1, 32766}, {2, 3, -32767})), 2, 3, -32767);
}

static void a_best_sum_may_not(void **state)
{
    (void)state;
    assert_status(graph_of(I32, 3, EDGES({0, 1, 1.2e9}, {1, 2, 1.2e9})), TROPIC_OVERFLOW,
                  "does not fit i32; use i64", -1, -1);
    assert_status(graph_of(I16, 3, EDGES({0, 1, 32766}, {1, 2, 1})), TROPIC_OVERFLOW, "i32", -1,
                  -1);
    assert_status(graph_of(I16, 3, EDGES({2, 1, -32767}, {1, 0, -1})), TROPIC_OVERFLOW, "i32", -1,
                  -1);
    assert_status(
        graph_of((ref_algebra){TROPIC_MAX_TIMES, TROPIC_I16}, 3, EDGES({0, 1, 200}, {1, 2, 200})),
        TROPIC_OVERFLOW, "i32", -1, -1);
}

static void saturation_hides_no_cycle(void **state)
{
    (void)state;
    static const double weights[] = {30000, 30000, -30000, -30001};
    for (int code = 0; code < 256; code++) {
        const int32_t ring[] = {code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6};
        test_edge edges[4];
        int seen = 0;
        for (int i = 0; i < 4; i++) {
            edges[i] = (test_edge){ring[i], ring[(i + 1) % 4], weights[i]};
            seen |= 1 << ring[i];
        }
        if (seen != 15)
            continue;
        test_graph graph = graph_of(I16, 4, 4, edges);
        assert_all_ways_agree(&graph, 1 + code % 3, LAYOUT_ROWS);
        graph_free(&graph);
    }
}

static void zero_and_tiny_weights_are_edges(void **state)
{
    (void)state;
    assert_distance(graph_of(F32, 3, EDGES({0, 1, 0}, {1, 2, 4}, {0, 2, 9})), 0, 2, 4);
    assert_distance(graph_of(F64, 2, EDGES({0, 1, 1e-12})), 0, 1, 1e-12);
    assert_distance(graph_of(F32, 3, EDGES({0, 1, 0x1p-140}, {1, 2, 0x1p-140})), 0, 2, 0x1p-139);
}

static void infinities_and_nan(void **state)
{
    (void)state;
    assert_distance(graph_of(F32, 3, EDGES({0, 1, NAN}, {1, 2, 1})), 0, 2, INFINITY);
    assert_distance(graph_of(F64, 3, EDGES({0, 1, -INFINITY}, {1, 2, 1})), 0, 2, -INFINITY);
    assert_distance(graph_of(F64, 3, EDGES({0, 1, -INFINITY}, {1, 2, 1})), 2, 1, INFINITY);
}

static void the_best_parallel_edge_counts(void **state)
{
    (void)state;
    assert_distance(graph_of(I32, 2, EDGES({0, 1, 8}, {0, 1, 3}, {0, 1, 6})), 0, 1, 3);
}

static void a_self_loop_leaves_the_diagonal(void **state)
{
    (void)state;
    assert_distance(graph_of(I32, 2, EDGES({0, 1, 2}, {1, 1, 7})), 1, 1, 0);
}

static void an_improving_cycle_names_a_vertex(void **state)
{
    (void)state;
    assert_status(graph_of(I32, 3, EDGES({0, 1, 2}, {1, 2, -3}, {2, 1, 1})), TROPIC_IMPROVING_CYCLE,
                  "negative cycle", 1, 2);
    assert_status(graph_of(F32, 2, EDGES({0, 1, 900}, {1, 1, -1})), TROPIC_IMPROVING_CYCLE,
                  "within rounding", 1, 1);
    assert_status(graph_of((ref_algebra){TROPIC_MAX_TIMES, TROPIC_F64}, 9,
                           EDGES({0, 7, 0.5}, {7, 8, 4}, {8, 7, 0.5}, {8, 1, 1})),
                  TROPIC_IMPROVING_CYCLE, "above 1", 7, 8);
}

static void a_zero_cycle_is_fine(void **state)
{
    (void)state;
    assert_distance(graph_of(F32, 4, EDGES({0, 1, 2}, {1, 2, 5}, {2, 1, -5}, {2, 3, 1})), 0, 3, 8);
}

static void predecessors_do_not_loop(void **state)
{
    (void)state;
    assert_path(graph_of(I32, 4, EDGES({1, 3, 0}, {3, 0, 0}, {0, 2, 0}, {2, 0, 0})), 3,
                (int32_t[]){1, 3, 0});
    assert_path(graph_of(F32, 3, EDGES({0, 1, 1}, {1, 2, 0x1p24}, {2, 1, -0x1p24})), 2,
                (int32_t[]){0, 1});
}

/* On a falling chain, a level step both ways loops: at the bottom in few columns, and at the top in
 * one row. */
static void a_loop_is_found_anywhere_on_a_long_route(void **state)
{
    (void)state;
    enum { LONGEST = 530 };
    const int32_t n = fixture.reduced ? 70 : LONGEST, lower_ends[] = {0, n - 3};
    for (int i = 0; i < COUNT_OF(lower_ends); i++) {
        test_edge edges[LONGEST];
        for (int32_t v = 0; v < n - 1; v++)
            edges[v] = (test_edge){v + 1, v, v != lower_ends[i]};
        edges[n - 1] = (test_edge){lower_ends[i], lower_ends[i] + 1, 0};
        test_graph graph = graph_of(I32, n, n, edges);
        closure_run run = closure_run_for(&graph, WAY_IN_PLACE, n, true, LAYOUT_ROWS);
        run.options.method = TROPIC_METHOD_DENSE;
        assert_ok(closure_run_go(&run));
        assert_true(
            graph_routes_hold(&graph, NULL, &run.distances.view, &run.predecessors.view, 0));
        closure_run_free(&run);
        graph_free(&graph);
    }
}

static void empty_problems_succeed(void **state)
{
    (void)state;
    test_graph nothing = graph_of(I32, 0, 0, NULL);
    assert_all_ways_agree(&nothing, 0, LAYOUT_ROWS);
    graph_free(&nothing);
    assert_distance(graph_of(F32, 2, 0, NULL), 0, 1, INFINITY);
    assert_distance(graph_of(I16, 1, 0, NULL), 0, 0, 0);
}

static void times_semirings_refuse_negative_weights(void **state)
{
    (void)state;
    test_graph graph =
        graph_of((ref_algebra){TROPIC_MIN_TIMES, TROPIC_F32}, 3, EDGES({0, 1, 2}, {1, 2, -3}));
    for (closure_way way = 0; way < WAY_COUNT; way++) {
        closure_run run = closure_run_for(&graph, way, 3, true, LAYOUT_ROWS);
        test_matrix before = test_matrix_clone(&run.distances);
        assert_refused(closure_run_go(&run), TROPIC_INVALID_ARGUMENT, "the weight -3");
        assert_true(ref_same("distances", &run.distances.view, &before.view));
        test_matrix_free(&before);
        closure_run_free(&run);
    }
    graph_free(&graph);
}

static void buffers_outlive_their_transfers(void **state)
{
    (void)state;
    test_edge chain[8];
    for (int32_t v = 0; v < COUNT_OF(chain); v++)
        chain[v] = (test_edge){v, v + 1, v + 1};
    for (int repeat = 0; repeat < (fixture.reduced ? 2 : 20); repeat++)
        assert_distance(graph_of(I32, 9, COUNT_OF(chain), chain), 0, 8, 36);
}

/* A project plan, whose start and end are hubs. */
static void a_hub_stops_no_elimination(void **state)
{
    (void)state;
    const int32_t n = fixture.reduced ? 3000 : 50000;
    test_edge *edges = test_calloc(2 * (size_t)n, sizeof *edges);
    for (int32_t v = 2; v < n; v++) {
        edges[2 * v - 4] = (test_edge){0, v, 1 + v % 5};
        edges[2 * v - 3] = (test_edge){v, 1, 1 + v % 7};
    }
    test_graph graph = graph_of(I32, n, 2L * (n - 2), edges);
    for (tropic_method method = TROPIC_METHOD_ELIMINATION; method <= TROPIC_METHOD_TREE; method++) {
        table_question question = question_of_rows(&graph, 1, method);
        question.targets = (vertex_list){2, true, {1, 13}};
        table_run run = table_run_for(&graph, &question);
        watched.core = (tropic_dist_matrix){0};
        assert_ok(table_run_go(&run, NULL));
        assert_true(watched.core.distribution.rows.size <= 2);
        assert_memory_equal(run.outputs[OUT_DISTANCES].view.data, ((int32_t[]){2, 4}), 8);
        table_run_free(&run);
    }
    test_free(edges);
    graph_free(&graph);
}

static void a_few_sources_take_a_search_and_no_ordering(void **state)
{
    (void)state;
    const int64_t n = fixture.reduced ? 2000 : 20000;
    test_random random = {1};
    test_graph graph = graph_random(&random, I32, GRAPH_PLAIN, n, 6 * n);
    const table_question question = question_of_rows(&graph, 1, TROPIC_METHOD_AUTO);
    table_oracle oracle = {&graph, .answer = graph_solve_wide(&graph, 1)};
    watched.orders_taken = 0;
    assert_int_equal(assert_answers(&oracle, &question, NULL), TROPIC_METHOD_DIJKSTRA);
    assert_int_equal(watched.orders_taken, 0);
    oracle_free(&oracle);
    graph_free(&graph);
}

/* The source is in another component, and the cycle's first sums saturate. */
static void saturation_hides_no_cycle_from_a_table(void **state)
{
    (void)state;
    test_graph graph = graph_of(
        I16, 6, EDGES({1, 0, 20000}, {0, 2, 20000}, {2, 3, -20000}, {3, 1, -20001}, {4, 5, 1}));
    for (tropic_method method = TROPIC_METHOD_AUTO; method <= TROPIC_METHOD_TREE; method++) {
        table_question question = question_of_rows(&graph, 1, method);
        question.sources = (vertex_list){1, true, {4}};
        table_run run = table_run_for(&graph, &question);
        assert_refused(table_run_go(&run, NULL), TROPIC_IMPROVING_CYCLE, "negative cycle");
        table_run_free(&run);
    }
    graph_free(&graph);
}

static void a_solver_that_meets_a_cycle_is_not_made(void **state)
{
    (void)state;
    test_graph graph = graph_of(I32, 2, EDGES({0, 1, 1}, {1, 1, -1}));
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    tropic_solver *solver = NULL;
    int64_t vertex = -1;
    options.cycle_vertex = &vertex;
    assert_refused(
        tropic_solver_create(fixture.context, TROPIC_MIN_PLUS, &graph.edges, &options, &solver),
        TROPIC_IMPROVING_CYCLE, "vertex 1 ");
    assert_true(vertex == 1 && !solver);
    graph_free(&graph);
}

static void paths_cross_no_zone(void **state)
{
    (void)state;
    test_graph graph =
        graph_of(I32, 5, EDGES({0, 1, 1}, {1, 2, 1}, {0, 3, 2}, {3, 4, 3}, {4, 2, 4}));
    graph.is_zone[0] = graph.is_zone[1] = graph.is_zone[2] = true;
    for (tropic_method method = TROPIC_METHOD_AUTO; method <= TROPIC_METHOD_DIJKSTRA; method++) {
        const table_question question = question_of_rows(&graph, 1, method);
        table_run run = table_run_for(&graph, &question);
        assert_ok(table_run_go(&run, NULL));
        assert_memory_equal(run.outputs[OUT_DISTANCES].view.data, ((int32_t[]){0, 1, 9, 2, 5}), 20);
        table_run_free(&run);
    }
    graph_free(&graph);
}

/* Each of two sources is a zone, and reaches the other for free. */
static void the_nearest_crosses_no_zone_that_is_a_source(void **state)
{
    (void)state;
    test_graph graph = graph_of(I32, 4, EDGES({0, 1, 0}, {1, 0, 0}, {0, 2, 1}, {1, 3, 1}));
    graph.is_zone[0] = graph.is_zone[1] = true;
    table_oracle oracle = oracle_for(&graph, 4);
    table_question question = question_of_rows(&graph, 2, TROPIC_METHOD_AUTO);
    question.nearest = question.wants[OUT_PREDECESSORS] = question.wants[OUT_ORIGINS] = true;
    assert_answers(&oracle, &question, NULL);
    oracle_free(&oracle);
    graph_free(&graph);
}

/* The path of -8 from a zone back to itself would cross it. */
static void a_round_trip_from_a_zone_is_no_cycle(void **state)
{
    (void)state;
    test_graph graph = graph_of(I32, 3, EDGES({0, 1, 1}, {1, 0, -9}, {0, 2, 5}));
    graph.is_zone[0] = true;
    table_oracle oracle = oracle_for(&graph, 3);
    for (tropic_method method = TROPIC_METHOD_AUTO; method <= TROPIC_METHOD_TREE; method++) {
        table_question question = question_of_rows(&graph, 3, method);
        question.wants[OUT_SUMS] = question.wants[OUT_PER_SOURCE] = method % 2;
        assert_answers(&oracle, &question, NULL);
    }
    oracle_free(&oracle);
    graph_free(&graph);
}

int test_pitfalls(void)
{
    const struct CMUnitTest pitfalls[] = {
        cmocka_unit_test(a_losing_sum_may_saturate),
        cmocka_unit_test(a_best_sum_may_not),
        cmocka_unit_test(saturation_hides_no_cycle),
        cmocka_unit_test(zero_and_tiny_weights_are_edges),
        cmocka_unit_test(infinities_and_nan),
        cmocka_unit_test(the_best_parallel_edge_counts),
        cmocka_unit_test(a_self_loop_leaves_the_diagonal),
        cmocka_unit_test(an_improving_cycle_names_a_vertex),
        cmocka_unit_test(a_zero_cycle_is_fine),
        cmocka_unit_test(predecessors_do_not_loop),
        cmocka_unit_test(a_loop_is_found_anywhere_on_a_long_route),
        cmocka_unit_test(empty_problems_succeed),
        cmocka_unit_test(times_semirings_refuse_negative_weights),
        cmocka_unit_test(buffers_outlive_their_transfers),
        cmocka_unit_test(a_hub_stops_no_elimination),
        cmocka_unit_test(a_few_sources_take_a_search_and_no_ordering),
        cmocka_unit_test(saturation_hides_no_cycle_from_a_table),
        cmocka_unit_test(a_solver_that_meets_a_cycle_is_not_made),
        cmocka_unit_test(paths_cross_no_zone),
        cmocka_unit_test(the_nearest_crosses_no_zone_that_is_a_source),
        cmocka_unit_test(a_round_trip_from_a_zone_is_no_cycle),
    };
    return cmocka_run_group_tests(pitfalls, NULL, NULL);
}
