/* What a solver refuses, by name and with its outputs untouched. These calls are local. */
#include "questions.h"

#include <math.h>
#include <string.h>

static const ref_algebra SHORTEST = {TROPIC_MIN_PLUS, TROPIC_I32};
static const tropic_status INVALID = TROPIC_INVALID_ARGUMENT;

/* Room for two rows of each output, on a graph of three vertices. */
static struct {
    int32_t distances[6], integers[6];
    double figures[6], sums[6];
    tropic_method method;
} room, untouched;

static tropic_matrix view_of(void *data, tropic_type type, int64_t rows, int64_t cols)
{
    return tropic_view(data, type, TROPIC_HOST, rows, cols);
}

/* Both calls refuse it. The arguments after `text` set options. */
#define REFUSES(graph, distances, status, text, ...) \
    refuses(graph, distances, status, text, (tropic_closure_options){__VA_ARGS__})

static void refuses(const test_graph *graph, tropic_matrix distances, tropic_status status,
                    const char *text, tropic_closure_options options)
{
    options.size = sizeof options;
    options.method_used = &room.method;
    memset(&room, 0x55, sizeof room);
    memset(&untouched, 0x55, sizeof untouched);
    assert_refused(tropic_sparse_closure(fixture.context, graph->algebra.semiring, &graph->edges,
                                         &distances, &options),
                   status, text);
    tropic_solver *solver = solver_for(graph, TROPIC_METHOD_AUTO);
    if (!options.no_through_count)
        assert_refused(tropic_solver_table(solver, &distances, &options), status, text);
    tropic_solver_destroy(solver);
    assert_memory_equal(&room, &untouched, sizeof room);
}

static void refusals_of_malformed_questions(void **state)
{
    (void)state;
    test_graph graph = graph_of(SHORTEST, 3, EDGES({0, 1, 2}, {1, 2, 3}));
    const test_graph *g = &graph;
    const tropic_matrix two = view_of(room.distances, TROPIC_I32, 2, 3);
    const tropic_matrix one = view_of(room.distances, TROPIC_I32, 1, 3);
    const tropic_matrix integers = view_of(room.integers, TROPIC_I32, 2, 3);
    const tropic_matrix sums = view_of(room.sums, TROPIC_F64, 2, 3);
    const tropic_matrix narrow = view_of(room.figures, TROPIC_F64, 2, 2);
    const int32_t good[] = {2, 0, 1}, bad[] = {0, 3, -1};
    const double along[] = {1, 1}, not_a_number = NAN;
    REFUSES(g, two, INVALID, "targets[1] is 3", .targets = bad);
    REFUSES(g, one, INVALID, "sources[1] is 3", .sources = bad, .nearest_of = 2);
    REFUSES(g, two, INVALID, "no_through[1] is 3", .no_through = bad, .no_through_count = 2);
    REFUSES(g, two, INVALID, "no_through is NULL", .no_through_count = 2);
    REFUSES(g, two, INVALID, "no_through_count is -1", .no_through_count = -1);
    REFUSES(g, two, INVALID, "no_through and order", .no_through = good, .no_through_count = 1,
            .order = good);
    REFUSES(g, two, INVALID, "cutoff is NaN", .cutoff = &not_a_number);
    REFUSES(g, two, INVALID, "method is 5", .method = (tropic_method)5);
    REFUSES(g, two, INVALID, "nearest_of is 2", .nearest_of = 2);
    REFUSES(g, one, INVALID, "nearest_of is 4", .nearest_of = 4);
    REFUSES(g, one, INVALID, "nearest_of is -1", .nearest_of = -1);
    REFUSES(g, two, INVALID, "first_source is 3", .first_source = 3);
    REFUSES(g, two, INVALID, "origins is set", .origins = &integers);
    REFUSES(g, one, INVALID, "origins", .origins = &integers, .nearest_of = 2);
    REFUSES(g, two, INVALID, "predecessors and targets", .predecessors = &integers,
            .targets = good);
    REFUSES(g, two, INVALID, "per_source", .per_source = &narrow);
    REFUSES(g, two, INVALID, "per_source", .per_source = &integers);
    REFUSES(g, two, INVALID, "along is NULL", .sums = &sums);
    REFUSES(g, two, INVALID, "sums is NULL", .along = along);
    REFUSES(g, two, INVALID, "sums", .along = along, .sums = &narrow);
    REFUSES(g, two, INVALID, "overlaps", .along = along, .sums = &sums, .per_source = &sums);
    REFUSES(g, view_of(NULL, TROPIC_I32, 2, 3), INVALID, "distances", .targets = good);
    REFUSES(g, view_of(NULL, TROPIC_I32, -2, 3), INVALID, "rows is -2", .per_source = &sums);
    REFUSES(g, view_of(NULL, TROPIC_F64, 2, 3), INVALID, "type f64", .per_source = &sums);
    graph_free(&graph);
}

static void refusals_of_what_a_graph_cannot_give(void **state)
{
    (void)state;
    const tropic_status no = TROPIC_UNSUPPORTED;
    const tropic_matrix integers = view_of(room.integers, TROPIC_I32, 1, 3);
    const tropic_matrix doubles = view_of(room.sums, TROPIC_F64, 1, 3);
    const double along[] = {1, 1}, limits[] = {-1, 0, 2};
    test_graph graph = graph_of(SHORTEST, 3, EDGES({0, 1, 9}, {1, 2, -8}));
    tropic_matrix row = view_of(room.distances, TROPIC_I32, 1, 3);
    REFUSES(&graph, row, no, "predecessors cannot go with a cutoff", .predecessors = &integers,
            .cutoff = &limits[2]);
    REFUSES(&graph, row, no, "predecessors cannot go with nearest_of", .predecessors = &integers,
            .nearest_of = 2);
    graph_free(&graph);

    graph = graph_of((ref_algebra){TROPIC_OR_AND, TROPIC_U32}, 3, EDGES({0, 1, 5}, {1, 2, 6}));
    row.type = TROPIC_U32;
    REFUSES(&graph, row, no, "not for u32", .per_source = &doubles);
    REFUSES(&graph, row, no, "not for u32", .sums = &doubles, .along = along);
    REFUSES(&graph, row, no, "not for u32", .nearest_of = 2);
    REFUSES(&graph, row, no, "type u32 has none", .predecessors = &integers);
    graph_free(&graph);

    graph = graph_of((ref_algebra){TROPIC_OR_AND, TROPIC_BOOL}, 3, EDGES({0, 1, 1}));
    row.type = TROPIC_BOOL;
    for (int i = 0; i < COUNT_OF(limits); i++)
        REFUSES(&graph, row, no, "cutoff is not for or-and", .cutoff = &limits[i]);
    graph_free(&graph);
}

static void refusals_by_dijkstra_say_why(void **state)
{
    (void)state;
    static const struct {
        ref_algebra algebra;
        double weights[2];
        const char *why;
    } cases[] = {{{TROPIC_MIN_PLUS, TROPIC_I32}, {4, -1}, "min-plus: a weight is negative"},
                 {{TROPIC_MAX_PLUS, TROPIC_F32}, {-4, 1}, "max-plus: a weight is positive"},
                 {{TROPIC_MIN_TIMES, TROPIC_F32}, {4, 0.5}, "min-times: a weight is below 1"},
                 {{TROPIC_MAX_TIMES, TROPIC_I16}, {1, 2}, "max-times: a weight is above 1"},
                 {{TROPIC_OR_AND, TROPIC_U32}, {5, 6}, "or-and: words of bits have no order"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        test_graph graph = graph_of(
            cases[i].algebra, 3, EDGES({0, 1, cases[i].weights[0]}, {1, 2, cases[i].weights[1]}));
        REFUSES(&graph, view_of(room.distances, graph.edges.type, 2, 3), TROPIC_UNSUPPORTED,
                cases[i].why, .method = TROPIC_METHOD_DIJKSTRA);
        tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_DIJKSTRA);
        int64_t length = -1;
        assert_refused(tropic_solver_path(solver, 0, 2, NULL, room.integers, 3, &length),
                       TROPIC_UNSUPPORTED,
                       ref_is_bitwise(graph.edges.type) ? "u32 has no paths" : cases[i].why);
        assert_int_equal(length, -1);
        tropic_solver_destroy(solver);
        graph_free(&graph);
    }
}

static void refusals_of_paths(void **state)
{
    (void)state;
    test_graph graph = graph_of(SHORTEST, 3, EDGES({0, 1, 2}, {1, 2, 3}));
    for (tropic_method method = 0; method <= TROPIC_METHOD_DIJKSTRA; method++) {
        tropic_solver *solver = solver_for(&graph, method);
        int32_t path[3] = {7, 7, 7}, distance = 7;
        int64_t length = -1;
        assert_refused(tropic_solver_path(solver, -1, 2, &distance, path, 3, &length), INVALID,
                       "source is -1");
        assert_refused(tropic_solver_path(solver, 0, 3, &distance, path, 3, &length), INVALID,
                       "target is 3");
        assert_refused(tropic_solver_path(solver, 0, 2, &distance, NULL, 3, &length), INVALID,
                       "vertices is NULL");
        assert_refused(tropic_solver_path(solver, 0, 2, &distance, path, 3, NULL), INVALID,
                       "length is NULL");
        assert_int_equal(length, -1);
        assert_refused(tropic_solver_path(solver, 0, 2, &distance, path, 2, &length), INVALID,
                       "capacity is 2");
        assert_true(length == 3 && distance == 7 && path[0] == 7 && path[1] == 7);
        assert_ok(tropic_solver_path(solver, 2, 0, NULL, NULL, 0, &length));
        assert_int_equal(length, 0);
        tropic_solver_destroy(solver);
    }
    graph_free(&graph);
}

static void refusals_of_options_for_another_call(void **state)
{
    (void)state;
    test_graph graph = graph_of(SHORTEST, 2, EDGES({0, 1, 2}));
    const tropic_matrix square = view_of(room.distances, TROPIC_I32, 2, 2);
    const tropic_matrix core = view_of(room.integers, TROPIC_I32, 2, 2);
    const size_t size = sizeof(tropic_closure_options);
    const int32_t list[] = {1, 0};
    const double number = 1;
    const struct {
        const char *text;
        tropic_closure_options options;
    } cases[] = {{"no_through is", {size, .no_through = list, .no_through_count = 1}},
                 {"targets is set", {size, .targets = list}},
                 {"cutoff is set", {size, .cutoff = &number}},
                 {"nearest_of is set", {size, .nearest_of = 1}},
                 {"origins is set", {size, .origins = &core}},
                 {"per_source is set", {size, .per_source = &core}},
                 {"sums is set", {size, .sums = &core}},
                 {"along is set", {size, .along = &number}}};
    tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_DENSE);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const tropic_closure_options *options = &cases[i].options;
        assert_refused(tropic_closure(fixture.context, TROPIC_MIN_PLUS, &square, options), INVALID,
                       cases[i].text);
        assert_refused(tropic_solver_rows(solver, &core, &square, options), INVALID, cases[i].text);
    }
    assert_refused(tropic_solver_table(solver, &square, &cases[0].options), INVALID,
                   "no_through is for tropic_solver_create");
    assert_refused(tropic_solver_table(solver, NULL, NULL), INVALID, "distances is NULL");
    tropic_solver_destroy(solver);

    graph.is_zone[0] = true;
    solver = solver_for(&graph, TROPIC_METHOD_DENSE);
    tropic_solver_info info = TROPIC_SOLVER_INFO_INIT;
    assert_refused(tropic_solver_describe(solver, &info), TROPIC_UNSUPPORTED, "has zones");
    assert_refused(tropic_solver_close_core(solver, &core, NULL), TROPIC_UNSUPPORTED, "has zones");
    assert_refused(tropic_solver_rows(solver, &core, &square, NULL), TROPIC_UNSUPPORTED,
                   "has zones");
    tropic_solver_destroy(solver);

    int64_t length;
    assert_refused(tropic_solver_table(NULL, &square, NULL), INVALID, "solver is NULL");
    assert_refused(tropic_solver_reweight(NULL, NULL, NULL), INVALID, "solver is NULL");
    assert_refused(tropic_solver_path(NULL, 0, 0, NULL, NULL, 0, &length), INVALID,
                   "solver is NULL");
    graph_free(&graph);
}

int test_refusals(void)
{
    const struct CMUnitTest refusals[] = {
        cmocka_unit_test(refusals_of_malformed_questions),
        cmocka_unit_test(refusals_of_what_a_graph_cannot_give),
        cmocka_unit_test(refusals_by_dijkstra_say_why),
        cmocka_unit_test(refusals_of_paths),
        cmocka_unit_test(refusals_of_options_for_another_call),
    };
    return cmocka_run_group_tests(refusals, NULL, NULL);
}
