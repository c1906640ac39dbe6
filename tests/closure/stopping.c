/* Progress, stopping and restarting. */
#include "runner.h"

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

int test_stopping(void)
{
    const struct CMUnitTest stopping[] = {
        cmocka_unit_test(pivots_restart_with_any_block),
        cmocka_unit_test(sources_stop),
    };
    return cmocka_run_group_tests(stopping, NULL, NULL);
}
