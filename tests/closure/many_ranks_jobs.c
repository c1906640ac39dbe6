/* Batch jobs and checkpoints as library calls. */
#include "many_ranks.h"
#include "watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const ref_algebra SHORTEST = {TROPIC_MIN_PLUS, TROPIC_I32};

test_place job_place;

int make_job_place(void **state)
{
    (void)state;
    job_place = (test_place){"tropic-test-XXXXXX", .grid = default_grid()};
    if (world.rank == 0 && !mkdtemp(job_place.folder))
        abort();
    MPI_Bcast(job_place.folder, sizeof job_place.folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(job_place.saved, sizeof job_place.saved, "%s/saved", job_place.folder);
    snprintf(job_place.result, sizeof job_place.result, "%s/d.npy", job_place.folder);
    return 0;
}

int remove_job_place(void **state)
{
    (void)state;
    tropic_mpi_grid_destroy(job_place.grid);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank != 0)
        return 0;
    unlink(job_place.result);
    rmdir(job_place.saved);
    return rmdir(job_place.folder);
}

static int stop_after_a_step(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    (void)total;
    *(int64_t *)user_data = done;
    return phase != TROPIC_PHASE_SETUP && world.rank == world.ranks - 1 ? 7 : 0;
}

static void a_job_streams_to_a_file_over_many_calls(void **state)
{
    (void)state;
    enum { VERTICES = 90 };
    test_random random = {4};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_IMPROVING, VERTICES, 500);
    graph_answer answer = graph_solve(&graph);
    int64_t done, calls = 0;
    tropic_mpi_apsp_options options = TROPIC_MPI_APSP_OPTIONS_INIT;
    tropic_mpi_apsp_report report = TROPIC_MPI_APSP_REPORT_INIT;
    options.edges = world.rank == 0 ? &graph.edges : NULL;
    options.block = 6;
    options.progress = stop_after_a_step;
    options.user_data = &done;
    assert_ok(tropic_mpi_checkpoint_open(job_place.grid, job_place.saved, &options.checkpoint));
    for (tropic_status status = TROPIC_STOPPED; status != TROPIC_OK; calls++) {
        assert_ok(tropic_mpi_output_open(job_place.grid, job_place.result, &options.distances));
        status =
            tropic_mpi_apsp(job_place.grid, fixture.context, TROPIC_MIN_PLUS, &options, &report);
        assert_true(status == TROPIC_OK || (status == TROPIC_STOPPED && report.stop_request == 7));
        assert_int_equal(report.resumed, calls > 0);
        tropic_mpi_output_close(options.distances);
    }
    tropic_mpi_checkpoint_close(options.checkpoint);
    assert_true(calls > 3);
    tropic_npy npy;
    test_matrix written = test_matrix_create(TROPIC_I32, VERTICES, VERTICES, 1, LAYOUT_ROWS);
    assert_ok(tropic_npy_read_header(job_place.result, &npy));
    assert_ok(
        tropic_npy_read_block(job_place.result, &npy, 0, 0, TROPIC_MIN_PLUS, &written.view, NULL));
    for (int64_t at = 0; at < (int64_t)VERTICES * VERTICES; at++)
        assert_int_equal(ref_get(&written.view, 0, at / VERTICES, at % VERTICES).integer,
                         ref_get(&answer.distances.view, 0, at / VERTICES, at % VERTICES).integer);
    test_matrix_free(&written);
    test_matrix_free(&answer.distances);
    graph_free(&graph);
}

static void a_checkpoint_knows_its_closure(void **state)
{
    (void)state;
    const tropic_mpi_layout layout = {40, 40, 4, 4, 0, 0}, other_layout = {40, 40, 7, 3, 0, 0};
    spread_matrix weights =
        spread_create(job_place.grid, layout, SHORTEST, DATA_TIES, 1, LAYOUT_ROWS);
    spread_matrix later =
        spread_create(job_place.grid, layout, SHORTEST, DATA_TIES, 2, LAYOUT_ODD_COLS);
    spread_matrix again =
        spread_create(job_place.grid, other_layout, SHORTEST, DATA_TIES, 1, LAYOUT_ODD_COLS);
    tropic_context *context = fixture.context;
    tropic_mpi_checkpoint *store = NULL;
    int64_t first = -1;
    assert_ok(tropic_mpi_checkpoint_open(job_place.grid, job_place.saved, &store));
    assert_all_refuse(tropic_mpi_checkpoint_save(store, context, &later.matrix, 8),
                      TROPIC_INVALID_ARGUMENT, "tropic_mpi_checkpoint_load");
    assert_ok(tropic_mpi_checkpoint_load(store, context, TROPIC_MIN_PLUS, &weights.matrix, &first));
    assert_int_equal(first, 0);
    assert_all_refuse(tropic_mpi_checkpoint_save(store, context, &later.matrix, 41),
                      TROPIC_INVALID_ARGUMENT, "pivots_done");
    assert_all_refuse(tropic_mpi_checkpoint_save(store, context, &again.matrix, 8),
                      TROPIC_UNSUPPORTED, "square");
    assert_ok(tropic_mpi_checkpoint_save(store, context, &later.matrix, 8));
    tropic_mpi_checkpoint_close(store);

    assert_ok(tropic_mpi_checkpoint_open(job_place.grid, job_place.saved, &store));
    assert_all_refuse(
        tropic_mpi_checkpoint_load(store, context, TROPIC_MIN_PLUS, &later.matrix, &first),
        TROPIC_BAD_FILE, "another graph");
    assert_all_refuse(
        tropic_mpi_checkpoint_load(store, context, TROPIC_MAX_MIN, &again.matrix, &first),
        TROPIC_BAD_FILE, "semiring");
    assert_ok(tropic_mpi_checkpoint_load(store, context, TROPIC_MIN_PLUS, &again.matrix, &first));
    assert_int_equal(first, 8);
    spread_check(&again, &later.whole.view);
    assert_ok(tropic_mpi_checkpoint_discard(store));
    tropic_mpi_checkpoint_close(store);
    spread_free(&weights);
    spread_free(&later);
    spread_free(&again);
}

static void a_matrix_is_closed_by_the_method_asked_for(void **state)
{
    (void)state;
    enum { VERTICES = 120 };
    test_random random = {5};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_PLAIN, VERTICES, 300);
    graph_answer answer = graph_solve(&graph);
    for (int eliminates = 0; eliminates < 2; eliminates++) {
        closure_run run = closure_run_for(&graph, WAY_IN_PLACE, VERTICES, true, LAYOUT_ROWS);
        watched.solvers_made = 0;
        run.options.method = eliminates ? TROPIC_METHOD_ELIMINATION : TROPIC_METHOD_DENSE;
        assert_ok(closure_run_go(&run));
        assert_run_gives(&run, &answer);
        assert_int_equal(watched.solvers_made, eliminates);
        closure_run_free(&run);
    }
    test_matrix_free(&answer.distances);
    graph_free(&graph);
}

static void a_device_is_divided_among_the_ranks_that_share_it(void **state)
{
    (void)state;
    enum { VERTICES = 2048, DEGREE = 300 };
    if (!world.is_fake || world.ranks == 1 || world.has_nccl)
        skip();
    test_random random = {6};
    test_graph graph =
        graph_random(&random, SHORTEST, GRAPH_PLAIN, VERTICES, (int64_t)VERTICES * DEGREE);
    tropic_mpi_apsp_options options = TROPIC_MPI_APSP_OPTIONS_INIT;
    options.edges = &graph.edges;
    const size_t capacity = fake_device.capacity;
    fake_device.capacity =
        fake_device.used + 3 * sizeof(int32_t) * VERTICES * VERTICES / (size_t)world.ranks;
    for (int shared = 0; shared < 2; shared++) {
        tropic_mpi_apsp_report report = TROPIC_MPI_APSP_REPORT_INIT;
        fake_device.identity = (uint64_t)shared;
        tropic_mpi_closure_estimate(job_place.grid, fixture.context, TROPIC_MIN_PLUS, &options,
                                    NULL, &report);
        assert_true(report.device_bytes > 0);
        assert_int_equal(report.core_memory, shared ? TROPIC_HOST : TROPIC_DEVICE);
    }
    fake_device.identity = 0;
    fake_device.capacity = capacity;
    graph_free(&graph);
}

static int dawdle_on_the_last_rank(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    (void)user_data;
    if (phase == TROPIC_PHASE_SOURCES && done == total && world.rank == world.ranks - 1)
        usleep(400000);
    return 0;
}

static void solving_includes_the_wait_for_a_slower_rank(void **state)
{
    (void)state;
    if (world.ranks == 1)
        skip();
    test_random random = {6};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_PLAIN, 40, 150);
    tropic_mpi_apsp_options options = TROPIC_MPI_APSP_OPTIONS_INIT;
    tropic_mpi_apsp_report report = TROPIC_MPI_APSP_REPORT_INIT;
    options.edges = world.rank == 0 ? &graph.edges : NULL;
    options.method = TROPIC_METHOD_DIJKSTRA;
    options.progress = dawdle_on_the_last_rank;
    const double start = MPI_Wtime();
    assert_ok(tropic_mpi_apsp(job_place.grid, fixture.context, TROPIC_MIN_PLUS, &options, &report));
    const double whole = MPI_Wtime() - start;
    assert_true(report.solve_seconds > 0.2 && report.solve_seconds <= whole);
    graph_free(&graph);
}

int run_job_tests(void)
{
    const struct CMUnitTest jobs[] = {
        cmocka_unit_test(a_job_streams_to_a_file_over_many_calls),
        cmocka_unit_test(a_checkpoint_knows_its_closure),
        cmocka_unit_test(a_matrix_is_closed_by_the_method_asked_for),
        cmocka_unit_test(a_device_is_divided_among_the_ranks_that_share_it),
        cmocka_unit_test(solving_includes_the_wait_for_a_slower_rank),
    };
    return cmocka_run_group_tests(jobs, make_job_place, remove_job_place);
}
