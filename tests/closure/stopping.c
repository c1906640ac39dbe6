/* Progress, stopping and restarting. */
#include "questions.h"
#include "watch.h"

typedef struct watcher {
    int stop_phase;
    int64_t done[2], total[2];
    bool went_back;
} watcher;

static int watch(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    watcher *self = user_data;
    self->went_back |= done <= self->done[phase];
    self->done[phase] = done;
    self->total[phase] = total;
    return (int)phase == self->stop_phase;
}

static void pivots_restart_with_any_block(void **state)
{
    (void)state;
    enum { VERTICES = 61 };
    test_random random = {7};
    test_graph graph = graph_random(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_I16},
                                    GRAPH_IMPROVING, VERTICES, 200);
    graph_answer answer = graph_solve(&graph);
    closure_run run = closure_run_for(&graph, WAY_IN_PLACE, VERTICES, true, LAYOUT_ODD_ROWS);
    watcher seen = {.stop_phase = TROPIC_PHASE_PIVOTS};
    run.options.progress = watch;
    run.options.user_data = &seen;
    int stops = 0;
    for (tropic_status status = TROPIC_STOPPED; status == TROPIC_STOPPED; stops++) {
        run.options.block = 1 + stops % 7;
        run.options.first_pivot = seen.done[TROPIC_PHASE_PIVOTS];
        status = closure_run_go(&run);
        assert_true(status == TROPIC_OK || status == TROPIC_STOPPED);
        assert_false(seen.went_back);
    }
    assert_true(stops > 4);
    assert_int_equal(seen.done[TROPIC_PHASE_PIVOTS], VERTICES);
    assert_int_equal(seen.total[TROPIC_PHASE_PIVOTS], VERTICES);
    assert_run_gives(&run, &answer);

    run.options.first_pivot = VERTICES;
    ref_fill(&run.predecessors.view, (ref_value){.integer = 5});
    assert_ok(closure_run_go(&run));
    assert_run_gives(&run, &answer);
    run.options.first_pivot++;
    assert_refused(closure_run_go(&run), TROPIC_INVALID_ARGUMENT, "first_pivot is 62");
    closure_run_free(&run);
    test_matrix_free(&answer.distances);
    graph_free(&graph);
}

/* More rows than any back end takes in one batch, so that there is something left to stop. */
static void sources_stop(void **state)
{
    (void)state;
    enum { VERTICES = 9, ROWS = 300000 };
    if (fixture.reduced)
        skip();
    test_random random = {8};
    test_graph graph = graph_random(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_I32},
                                    GRAPH_PLAIN, VERTICES, 18);
    int32_t *sources = test_calloc(ROWS, sizeof *sources);
    for (closure_way way = WAY_SMALL_CORE; way <= WAY_LARGE_CORE; way++) {
        closure_run run = closure_run_for(&graph, way, ROWS, false, LAYOUT_ROWS);
        watcher seen = {.stop_phase = TROPIC_PHASE_SOURCES};
        run.options.sources = sources;
        run.options.progress = watch;
        run.options.user_data = &seen;
        assert_refused(closure_run_go(&run), TROPIC_STOPPED, "rows");
        const int64_t own_rows = seen.total[TROPIC_PHASE_SOURCES]; /* a rank may have none */
        if (own_rows > 0)
            assert_in_range(seen.done[TROPIC_PHASE_SOURCES], 1, own_rows - 1);
        assert_int_equal(ref_get(&run.distances.view, 0, 0, 0).integer, 0);
        assert_true(ref_equal(TROPIC_I32, ref_get(&run.distances.view, 0, ROWS - 1, 0),
                              run.distances.guard));
        closure_run_free(&run);
    }
    test_free(sources);
    graph_free(&graph);
}

/* The rows that are done stay as they are, and the rest are not touched. */
static void tables_stop_and_restart(void **state)
{
    (void)state;
    enum { VERTICES = 30 };
    if (runner_ranks() > 1 || tropic_context_memory(fixture.context) == TROPIC_DEVICE)
        skip();
    tropic_context *const usual = fixture.context;
    assert_ok(tropic_context_create(1, &fixture.context));
    test_random random = {9};
    test_graph graph = graph_random(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_I32},
                                    GRAPH_PLAIN, VERTICES, 90);
    graph_add_zones(&random, &graph, 6);
    table_oracle oracle = oracle_for(&graph, VERTICES);
    table_question question = question_of_rows(&graph, 140, TROPIC_METHOD_AUTO);
    question.sources.is_listed = question.wants[OUT_PER_SOURCE] = question.wants[OUT_SUMS] = true;
    for (int32_t i = 0; i < question.sources.count; i++)
        question.sources.vertices[i] = i % VERTICES;
    question.targets = (vertex_list){3, true, {4, 29, 4}};
    for (question.method = TROPIC_METHOD_TREE; question.method <= TROPIC_METHOD_DIJKSTRA;
         question.method++) {
        table_run run = table_run_for(&graph, &question);
        watcher seen = {.stop_phase = TROPIC_PHASE_SOURCES};
        run.options.progress = watch;
        run.options.user_data = &seen;
        int stops = 0;
        tropic_status status;
        for (; (status = table_run_go(&run, NULL)) == TROPIC_STOPPED; stops++) {
            const test_matrix *distances = &run.outputs[OUT_DISTANCES];
            run.options.first_source = seen.done[TROPIC_PHASE_SOURCES];
            assert_true(ref_equal(TROPIC_I32, distances->guard,
                                  ref_get(&distances->view, 0, run.options.first_source, 0)));
        }
        assert_true(stops > 1 && !seen.went_back);
        assert_int_equal(seen.done[TROPIC_PHASE_SOURCES], question.sources.count);
        assert_table(&oracle, &run, status);
        table_run_free(&run);
    }
    tropic_context_destroy(fixture.context);
    fixture.context = usual;
    oracle_free(&oracle);
    graph_free(&graph);
}

static int stop_in_setup(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    (void)done, (void)total;
    return phase == TROPIC_PHASE_SETUP && --*(int *)user_data == 0;
}

/* The set-up stops at each of its polls in turn, and the solver then answers as if it had not. */
static void a_solver_stops_in_its_setup(void **state)
{
    (void)state;
    enum { VERTICES = 100 };
    if (runner_ranks() > 1)
        skip();
    test_random random = {10};
    test_graph graph = graph_random(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_I32},
                                    GRAPH_IMPROVING, VERTICES, 400);
    table_oracle oracle = oracle_for(&graph, 5);
    const table_question question = question_of_rows(&graph, 5, TROPIC_METHOD_TREE);
    int stops = 0;
    for (tropic_status status = TROPIC_STOPPED; status != TROPIC_OK; stops++) {
        tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_TREE);
        table_run run = table_run_for(&graph, &question);
        int polls = 1 + stops;
        run.options.progress = stop_in_setup;
        run.options.user_data = &polls;
        if ((status = table_run_go(&run, solver)) != TROPIC_OK)
            assert_refused(status, TROPIC_STOPPED, "before its first row");
        watched.cores_closed = 0;
        run.options.progress = NULL;
        assert_table(&oracle, &run, table_run_go(&run, solver));
        assert_int_equal(watched.cores_closed, 0);
        table_run_free(&run);
        tropic_solver_destroy(solver);
    }
    assert_true(stops > 1);
    oracle_free(&oracle);
    graph_free(&graph);
}

int test_stopping(void)
{
    const struct CMUnitTest stopping[] = {
        cmocka_unit_test(pivots_restart_with_any_block),
        cmocka_unit_test(sources_stop),
        cmocka_unit_test(tables_stop_and_restart),
        cmocka_unit_test(a_solver_stops_in_its_setup),
    };
    return cmocka_run_group_tests(stopping, NULL, NULL);
}
