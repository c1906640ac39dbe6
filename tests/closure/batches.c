/* Batches of dense graphs against Bellman-Ford. */
#include "fixture.h"
#include "graphs.h"
#include "testing.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH = 5 };

static tropic_matrix matrix_at(const test_matrix *batch, int64_t p)
{
    tropic_matrix view = batch->view;
    view.data = (char *)view.data + p * view.batch_stride * (int64_t)ref_size(view.type);
    view.batch = 1;
    return view;
}

/* Closes the graphs together and, if that succeeds, checks each. Rounding excuses the distances. */
static tropic_status close_together(const test_graph *graphs, bool routes, test_layout layout,
                                    double tolerance, int64_t *cycle_vertex)
{
    const ref_algebra algebra = graphs->algebra;
    const int64_t n = graphs->edges.vertices;
    test_matrix distances = test_matrix_create(algebra.type, n, n, BATCH, layout);
    test_matrix before = test_matrix_create(TROPIC_I32, n, n, BATCH, layout);
    for (int p = 0; p < BATCH; p++) {
        test_matrix weights = graph_matrix(&graphs[p], LAYOUT_ROWS);
        const tropic_matrix place = matrix_at(&distances, p);
        ref_copy(&weights.view, &place);
        test_matrix_free(&weights);
    }
    const tropic_matrix matrix = fixture_place(&distances), predecessors = fixture_place(&before);
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    options.predecessors = routes ? &predecessors : NULL;
    options.cycle_vertex = cycle_vertex;
    const tropic_status status =
        tropic_closure(fixture.context, algebra.semiring, &matrix, &options);
    fixture_collect(&distances, &matrix);
    fixture_collect(&before, &predecessors);
    for (int p = 0; p < BATCH && status == TROPIC_OK; p++) {
        graph_answer answer = graph_solve(&graphs[p]);
        const tropic_matrix got = matrix_at(&distances, p), steps = matrix_at(&before, p);
        assert_true(tolerance > 0 || (!answer.has_cycle && !answer.overflows &&
                                      ref_same("distances", &got, &answer.distances.view)));
        assert_true(!routes || graph_routes_hold(&graphs[p], NULL, &got, &steps, tolerance));
        test_matrix_free(&answer.distances);
    }
    assert_true(test_matrix_guards_intact("distances", &distances));
    assert_true(test_matrix_guards_intact("predecessors", &before));
    test_matrix_free(&distances);
    test_matrix_free(&before);
    return status;
}

static void free_graphs(test_graph *graphs)
{
    for (int p = 0; p < BATCH; p++)
        graph_free(&graphs[p]);
}

static void every_algebra_size_and_layout(void **state)
{
    (void)state;
    static const int64_t sizes[] = {1, 2, 7, 16, 33, 128, 129};
    test_random random = {17};
    for (int index = 0; index < REF_ALGEBRA_COUNT; index++)
        for (int size = 0; size < COUNT_OF(sizes); size++) {
            const ref_algebra algebra = ref_algebra_at(index);
            const int64_t n = sizes[size];
            if (n > 100 && index % 5 != 0)
                continue;
            test_graph graphs[BATCH];
            for (int p = 0; p < BATCH; p++)
                graphs[p] = graph_random(&random, algebra, (graph_kind)(p % GRAPH_KIND_COUNT), n,
                                         n * random_between(&random, 1, 4));
            for (int routes = 0; routes < (ref_is_bitwise(algebra.type) ? 1 : 2); routes++)
                assert_ok(close_together(
                    graphs, routes,
                    (test_layout)random_between(&random, 0, LAYOUT_OUTPUT_COUNT - 1), 0, NULL));
            free_graphs(graphs);
        }
}

/* Tenths that differ by potentials break even only within rounding, where predecessors may loop. */
static void rounding_leaves_no_loop(void **state)
{
    (void)state;
    enum { N = 9, EDGES = 20 };
    test_random random = {5};
    int closed = 0;
    for (int trial = 0; trial < 300; trial++) {
        test_graph graphs[BATCH];
        for (int p = 0; p < BATCH; p++) {
            test_edge edges[EDGES];
            for (int e = 0; e < EDGES; e++) {
                const int32_t from = (int32_t)random_between(&random, 0, N - 1);
                const int32_t to = (int32_t)random_between(&random, 0, N - 1);
                const bool is_level = from / 3 == to / 3;
                edges[e] = (test_edge){
                    from, to, is_level ? (from - to) / 4.0 : 1e7 * (1 + random_fraction(&random))};
            }
            graphs[p] = graph_of((ref_algebra){TROPIC_MIN_PLUS, TROPIC_F32}, N, EDGES, edges);
        }
        closed += close_together(graphs, true, LAYOUT_ROWS, 64, NULL) == TROPIC_OK;
        free_graphs(graphs);
    }
    assert_int_equal(closed, 300);
}

/* Matrices 2 and 4 are the chain 0 -> 1 -> 2 -> 1, and the others have no edge. */
static tropic_status close_chain(ref_algebra algebra, double first, double second, double back,
                                 int64_t *cycle_vertex)
{
    const test_edge edges[] = {{0, 1, first}, {1, 2, second}, {2, 1, back}};
    test_graph graphs[BATCH];
    for (int p = 0; p < BATCH; p++)
        graphs[p] = graph_of(algebra, 3, p == 2 || p == 4 ? 3 : 0, edges);
    const tropic_status status = close_together(graphs, true, LAYOUT_ROWS, 0, cycle_vertex);
    free_graphs(graphs);
    return status;
}

static void failures_name_the_first_matrix(void **state)
{
    (void)state;
    const ref_algebra narrow = {TROPIC_MIN_PLUS, TROPIC_I16}, real = {TROPIC_MIN_PLUS, TROPIC_F64};
    int64_t vertex = -1;
    assert_refused(close_chain(real, 1, 1, -2, &vertex), TROPIC_IMPROVING_CYCLE, "in matrix 2,");
    assert_in_range(vertex, 1, 2);
    assert_refused(close_chain(narrow, 1, 1, -2, NULL), TROPIC_IMPROVING_CYCLE, "in matrix 2,");
    assert_refused(close_chain(narrow, 20000, 12767, 1, NULL), TROPIC_OVERFLOW, "in matrix 2,");
    assert_refused(close_chain(narrow, -20000, -12768, 13000, NULL), TROPIC_OVERFLOW, "matrix 2,");
    assert_ok(close_chain(narrow, 20000, 12766, 1, NULL));
    assert_ok(close_chain(narrow, -20000, -12767, 13000, NULL));
    assert_ok(close_chain(real, NAN, 1, NAN, NULL));
    assert_refused(close_chain((ref_algebra){TROPIC_MIN_TIMES, TROPIC_F32}, -1, 1, 1, NULL),
                   TROPIC_INVALID_ARGUMENT, "in matrix 2,");
}

static int stop_at_once(tropic_phase phase, int64_t done, int64_t total, void *seen)
{
    assert_true(phase == TROPIC_PHASE_SOURCES && done <= total);
    *(int64_t *)seen = done;
    return 1;
}

static void stops_restarts_and_refuses(void **state)
{
    (void)state;
    enum { MANY = 300000 };
    int16_t(*weights)[4] = malloc(MANY * sizeof *weights);
    tropic_context *one_thread;
    assert_non_null(weights);
    assert_ok(tropic_context_create(1, &one_thread));
    for (int p = 0; p < MANY * 4; p++)
        weights[p / 4][p % 4] = 7;
    tropic_matrix matrix =
        tropic_view_batched(tropic_view(weights, TROPIC_I16, TROPIC_HOST, 2, 2), MANY, 4);
    int64_t done = 0;
    tropic_closure_options options = {
        .size = sizeof options, .progress = stop_at_once, .user_data = &done};
    assert_refused(tropic_closure(one_thread, TROPIC_MIN_PLUS, &matrix, &options), TROPIC_STOPPED,
                   "of 300000 matrices");
    assert_true(weights[done - 1][0] == 0 && weights[done][0] == 7);
    weights[0][0] = -1; /* a cycle, which a restart does not look at */
    options = (tropic_closure_options){.size = sizeof options, .first_source = done};
    assert_ok(tropic_closure(one_thread, TROPIC_MIN_PLUS, &matrix, &options));
    assert_true(weights[done][0] == 0 && weights[MANY - 1][3] == 0 && weights[MANY - 1][1] == 7);

    options.first_source = MANY + 1;
    assert_refused(tropic_closure(NULL, TROPIC_MIN_PLUS, &matrix, &options),
                   TROPIC_INVALID_ARGUMENT, "first_source");
    options = (tropic_closure_options){.size = sizeof options, .predecessors = &matrix};
    assert_refused(tropic_closure(NULL, TROPIC_MIN_PLUS, &matrix, &options),
                   TROPIC_INVALID_ARGUMENT, "predecessors has type i16");
    options = (tropic_closure_options){.size = sizeof options, .sources = (int32_t[]){0, 1}};
    assert_refused(tropic_closure(NULL, TROPIC_MIN_PLUS, &matrix, &options),
                   TROPIC_INVALID_ARGUMENT, "sources");
    matrix.batch = 0;
    assert_ok(tropic_closure(NULL, TROPIC_MIN_PLUS, &matrix, NULL));
    tropic_context_destroy(one_thread);
    free(weights);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_algebra_size_and_layout),
                                       cmocka_unit_test(rounding_leaves_no_loop),
                                       cmocka_unit_test(failures_name_the_first_matrix),
                                       cmocka_unit_test(stops_restarts_and_refuses)};
    fixture_open(argc, argv);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fixture_close();
    return failed;
}
