/* Batch jobs and checkpoints as library calls. */
#include "many_ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const ref_algebra SHORTEST = {TROPIC_MIN_PLUS, TROPIC_I32};
static char folder[] = "tropic-test-XXXXXX", saved[64], result[64];
static tropic_mpi_grid *grid;

static int make_folder(void **state)
{
    (void)state;
    if (world.rank == 0 && !mkdtemp(folder))
        abort();
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(saved, sizeof saved, "%s/saved", folder);
    snprintf(result, sizeof result, "%s/d.npy", folder);
    grid = default_grid();
    return 0;
}

/* This fails if a test has left a file. */
static int remove_folder(void **state)
{
    (void)state;
    tropic_mpi_grid_destroy(grid);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world.rank != 0)
        return 0;
    unlink(result);
    rmdir(saved);
    return rmdir(folder);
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
    assert_ok(tropic_mpi_checkpoint_open(grid, saved, &options.checkpoint));
    for (tropic_status status = TROPIC_STOPPED; status != TROPIC_OK; calls++) {
        assert_ok(tropic_mpi_output_open(grid, result, &options.distances));
        status = tropic_mpi_apsp(grid, fixture.context, TROPIC_MIN_PLUS, &options, &report);
        assert_true(status == TROPIC_OK || (status == TROPIC_STOPPED && report.stop_request == 7));
        assert_int_equal(report.resumed, calls > 0);
        tropic_mpi_output_close(options.distances);
    }
    tropic_mpi_checkpoint_close(options.checkpoint);
    assert_true(calls > 3);
    tropic_npy npy;
    test_matrix written = test_matrix_create(TROPIC_I32, VERTICES, VERTICES, 1, LAYOUT_ROWS);
    assert_ok(tropic_npy_read_header(result, &npy));
    assert_ok(tropic_npy_read_block(result, &npy, 0, 0, TROPIC_MIN_PLUS, &written.view, NULL));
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
    spread_matrix weights = spread_create(grid, layout, SHORTEST, DATA_TIES, 1, LAYOUT_ROWS);
    spread_matrix later = spread_create(grid, layout, SHORTEST, DATA_TIES, 2, LAYOUT_ODD_COLS);
    spread_matrix again =
        spread_create(grid, other_layout, SHORTEST, DATA_TIES, 1, LAYOUT_ODD_COLS);
    tropic_context *context = fixture.context;
    tropic_mpi_checkpoint *store = NULL;
    int64_t first = -1;
    assert_ok(tropic_mpi_checkpoint_open(grid, saved, &store));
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

    assert_ok(tropic_mpi_checkpoint_open(grid, saved, &store));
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

/* The linker's --wrap sends the library's calls here. */
static int solvers_made;
void *real_make(void *comm, tropic_semiring semiring, const void *edges,
                const void *options) __asm__("__real_tropic_make_solver");
void *counted_make(void *comm, tropic_semiring semiring, const void *edges,
                   const void *options) __asm__("__wrap_tropic_make_solver");

void *counted_make(void *comm, tropic_semiring semiring, const void *edges, const void *options)
{
    solvers_made++;
    return real_make(comm, semiring, edges, options);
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
        solvers_made = 0;
        run.options.method = eliminates ? TROPIC_METHOD_ELIMINATION : TROPIC_METHOD_DENSE;
        assert_ok(closure_run_go(&run));
        assert_run_gives(&run, &answer);
        assert_int_equal(solvers_made, eliminates);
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
        tropic_mpi_closure_estimate(grid, fixture.context, TROPIC_MIN_PLUS, &options, NULL,
                                    &report);
        assert_true(report.device_bytes > 0);
        assert_int_equal(report.core_memory, shared ? TROPIC_HOST : TROPIC_DEVICE);
    }
    fake_device.identity = 0;
    fake_device.capacity = capacity;
    graph_free(&graph);
}

int run_job_tests(void)
{
    const struct CMUnitTest jobs[] = {
        cmocka_unit_test(a_job_streams_to_a_file_over_many_calls),
        cmocka_unit_test(a_checkpoint_knows_its_closure),
        cmocka_unit_test(a_matrix_is_closed_by_the_method_asked_for),
        cmocka_unit_test(a_device_is_divided_among_the_ranks_that_share_it),
    };
    return cmocka_run_group_tests(jobs, make_folder, remove_folder);
}
