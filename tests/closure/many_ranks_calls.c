/* What goes wrong on one rank alone. */
#include "many_ranks.h"
#include "questions.h"
#include "watch.h"

static const ref_algebra SHORTEST = {TROPIC_MIN_PLUS, TROPIC_I16};

static bool is_last_rank(void)
{
    return world.rank == world.ranks - 1;
}

static void one_rank_has_other_arguments(void **state)
{
    (void)state;
    if (world.ranks == 1)
        skip();
    test_graph graph = graph_of(SHORTEST, 9, 1, &(test_edge){0, 1, is_last_rank() ? 5 : 4});
    closure_run from_edges = closure_run_for(&graph, WAY_AUTO, 9, false, LAYOUT_ROWS);
    assert_refused(closure_run_go(&from_edges), TROPIC_INVALID_ARGUMENT, "edges.weights");
    closure_run in_place = closure_run_for(&graph, WAY_IN_PLACE, 9, false, LAYOUT_ROWS);
    in_place.options.first_pivot = is_last_rank() ? 3 : 0;
    assert_refused(closure_run_go(&in_place), TROPIC_INVALID_ARGUMENT, "first_pivot");
    in_place.options.first_pivot = 0;
    in_place.options.block = is_last_rank() ? -1 : 0;
    assert_refused(closure_run_go(&in_place), TROPIC_INVALID_ARGUMENT, "block is -1");
    closure_run_free(&from_edges);
    closure_run_free(&in_place);
    graph_free(&graph);
}

static int stop_at_once(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    (void)phase, (void)total;
    *(int64_t *)user_data = done;
    return is_last_rank();
}

static void one_rank_asks_to_stop(void **state)
{
    (void)state;
    test_random random = {1};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_PLAIN, 30, 90);
    closure_run run = closure_run_for(&graph, WAY_IN_PLACE, 30, false, LAYOUT_ROWS);
    int64_t done = 0;
    run.options.block = 1;
    run.options.progress = stop_at_once;
    run.options.user_data = &done;
    assert_refused(closure_run_go(&run), TROPIC_STOPPED, "pivots");
    assert_int_equal(done, world.ranks > 1 ? 2 : 1);
    closure_run_free(&run);
    graph_free(&graph);
}

/* Fails operations all along a call, until one comes too late to matter. */
static void a_device_fails_on_one_rank(void **state)
{
    (void)state;
    if (!world.is_fake)
        skip();
    test_random random = {2};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_IMPROVING, 12, 30);
    graph_answer answer = graph_solve(&graph);
    const int holdings = fake_device.holdings;
    for (closure_way way = 0; way < WAY_AUTO; way++) {
        int faults = 0;
        for (tropic_status status = TROPIC_CUDA_ERROR; status != TROPIC_OK; faults++) {
            closure_run run = closure_run_for(&graph, way, 12, true, LAYOUT_ROWS);
            fault_in_next_call = is_last_rank() ? 1 + faults + faults * faults / 8 : 0;
            status = closure_run_go(&run);
            if (status == TROPIC_OK)
                assert_run_gives(&run, &answer);
            else
                assert_refused(status, TROPIC_CUDA_ERROR, "an injected fault");
            assert_int_equal(fake_device.holdings, holdings);
            closure_run_free(&run);
        }
        assert_true(faults > 5);
    }
    fault_in_next_call = 0;
    test_matrix_free(&answer.distances);
    graph_free(&graph);
}

static void a_device_fails_during_a_table(void **state)
{
    (void)state;
    if (!world.is_fake)
        skip();
    test_random random = {7};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_LEVEL, 12, 30);
    table_oracle oracle = oracle_for(&graph, 12);
    const int holdings = fake_device.holdings;
    for (int nearest = 0; nearest < 2; nearest++) {
        table_question question = question_of_rows(&graph, 5, TROPIC_METHOD_TREE);
        question.nearest = question.wants[OUT_ORIGINS] = nearest;
        question.wants[OUT_PER_SOURCE] = true;
        int faults = 0;
        for (tropic_status status = TROPIC_CUDA_ERROR; status != TROPIC_OK; faults++) {
            table_run run = table_run_for(&graph, &question);
            fault_in_next_call = is_last_rank() ? 1 + faults + faults * faults / 8 : 0;
            status = table_run_go(&run, NULL);
            if (status == TROPIC_OK)
                assert_table(&oracle, &run, status);
            else
                assert_refused(status, TROPIC_CUDA_ERROR, "an injected fault");
            assert_int_equal(fake_device.holdings, holdings);
            table_run_free(&run);
        }
        assert_true(faults > 5);
    }
    fault_in_next_call = 0;
    oracle_free(&oracle);
    graph_free(&graph);
}

/* The tree method then eliminates only what is narrow, and the ranks share the top as a core. */
static void a_top_front_too_large_for_a_rank_is_distributed(void **state)
{
    (void)state;
    enum { VERTICES = 330, KNOWN = 20 };
    if (world.ranks == 1)
        skip();
    test_random random = sweep_seed(8);
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_IMPROVING, VERTICES, 8L * VERTICES);
    graph.is_zone[1] = true;
    table_oracle oracle = oracle_for(&graph, KNOWN);
    watched.memory_left = is_last_rank() ? 160e3 : 0;
    for (int round = 0; round < sweep_rounds(4); round++) {
        const table_question question =
            question_random(&random, &oracle, TROPIC_METHOD_TREE, world.rank);
        watched.cores_closed = 0;
        assert_answers(&oracle, &question, NULL);
        assert_int_equal(watched.cores_closed, 1);
        assert_in_range(watched.core.distribution.rows.size, 100, VERTICES - 50);
        assert_true(watched.core.local.rows * watched.core.local.cols <
                    watched.core.distribution.rows.size * watched.core.distribution.cols.size);
    }
    watched.memory_left = is_last_rank() ? 20e3 : 0;
    const table_question question = question_of_rows(&graph, 1, TROPIC_METHOD_TREE);
    table_run run = table_run_for(&graph, &question);
    assert_refused(table_run_go(&run, NULL), TROPIC_OUT_OF_MEMORY, "to order this graph");
    watched.memory_left = 0;
    table_run_free(&run);
    oracle_free(&oracle);
    graph_free(&graph);
}

static void shares_larger_than_the_device_stream(void **state)
{
    (void)state;
    enum { VERTICES = 560 };
    if (!world.is_fake || fixture.memory != TROPIC_HOST)
        skip();
    test_random random = {3};
    test_graph graph =
        graph_random(&random, SHORTEST, GRAPH_COMPONENTS, VERTICES, INT64_C(2) * VERTICES);
    const size_t capacity = fake_device.capacity;
    graph_answer answer = graph_solve(&graph);
    /* In one column of ranks, a band of predecessors can lie on one of them. */
    assert_ok(tropic_mpi_grid_create(MPI_COMM_WORLD, world.ranks, 1, TROPIC_ROW_MAJOR,
                                     &grid_for_next_call));
    for (closure_way way = WAY_IN_PLACE; way <= WAY_DENSE; way++) {
        /* One group of lanes has to fit, and at this size it is as large as a share. */
        const int parts = way == WAY_IN_PLACE ? world.ranks : 1;
        fake_device.capacity = sizeof(int16_t) * VERTICES * VERTICES / (size_t)parts;
        closure_run run = closure_run_for(&graph, way, VERTICES, true, LAYOUT_ROWS);
        assert_ok(closure_run_go(&run));
        assert_run_gives(&run, &answer);
        closure_run_free(&run);
    }
    fake_device.capacity = capacity;
    tropic_mpi_grid_destroy(grid_for_next_call);
    grid_for_next_call = NULL;
    test_matrix_free(&answer.distances);
    graph_free(&graph);
}

/* What remains is a few words for each step: whether a cycle has been found. */
static void nccl_keeps_a_dense_closure_on_the_devices(void **state)
{
    (void)state;
    enum { VERTICES = 240 };
    if (!world.is_fake || !world.has_nccl || fixture.memory != TROPIC_DEVICE)
        skip();
    tropic_mpi_grid *grid = default_grid();
    const tropic_mpi_layout layout = {VERTICES, VERTICES, 40, 40, 0, 0};
    spread_matrix matrices[3];
    for (int i = 0; i < COUNT_OF(matrices); i++) {
        matrices[i] = spread_create(grid, layout, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_I32},
                                    DATA_TIES, 1, LAYOUT_ROWS);
        for (int64_t from = 0; from < VERTICES; from++)
            for (int64_t to = 0; to < VERTICES; to++)
                ref_set(&matrices[i].whole.view, 0, from, to,
                        (ref_value){.integer = (to - from) * (to - from)});
        spread_refresh(&matrices[i]);
    }
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    options.weights = &matrices[1].matrix.local;
    options.predecessors = &matrices[2].matrix.local;
    const int64_t before = fake_device.host_bytes;
    assert_ok(
        tropic_mpi_closure(grid, fixture.context, TROPIC_MIN_PLUS, &matrices[0].matrix, &options));
    assert_true(fake_device.host_bytes - before < VERTICES);
    for (int64_t from = 0; from < VERTICES; from++)
        for (int64_t to = 0; to < VERTICES; to++) {
            const int64_t step = (to > from) - (to < from);
            ref_set(&matrices[0].whole.view, 0, from, to,
                    (ref_value){.integer = (to - from) * step});
            ref_set(&matrices[2].whole.view, 0, from, to,
                    (ref_value){.integer = step ? to - step : -1});
        }
    for (int i = 0; i < COUNT_OF(matrices); i++) {
        spread_check(&matrices[i], &matrices[i].whole.view);
        spread_free(&matrices[i]);
    }
    tropic_mpi_grid_destroy(grid);
}

int test_runner_itself(void)
{
    const struct CMUnitTest calls[] = {
        cmocka_unit_test(one_rank_has_other_arguments),
        cmocka_unit_test(one_rank_asks_to_stop),
        cmocka_unit_test(a_device_fails_on_one_rank),
        cmocka_unit_test(nccl_keeps_a_dense_closure_on_the_devices),
        cmocka_unit_test(a_device_fails_during_a_table),
        cmocka_unit_test(a_top_front_too_large_for_a_rank_is_distributed),
        cmocka_unit_test(shares_larger_than_the_device_stream),
    };
    return cmocka_run_group_tests(calls, NULL, NULL) + run_job_tests() + run_question_tests();
}
