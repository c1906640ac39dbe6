/* Batch jobs that answer questions, read back from their files. */
#include "many_ranks.h"
#include "questions.h"
#include "watch.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const ref_algebra SHORTEST = {TROPIC_MIN_PLUS, TROPIC_I32};

enum { FILES = OUT_SUMS + TROPIC_MPI_MAX_SKIMS };

/* The job's options point into it, so it may not be moved. */
typedef struct job_run {
    table_run table;
    tropic_mpi_apsp_options options;
    tropic_mpi_apsp_report report;
    int32_t zones[MOST_LISTED];
    char paths[FILES][64];
} job_run;

static bool writes(const job_run *job, int file)
{
    return file < OUT_SUMS ? job->table.question.wants[file] : file - OUT_SUMS < job->table.skims;
}

/* Only rank 0 is told the question. */
static void job_start(job_run *job, const test_graph *graph, const table_question *question)
{
    *job =
        (job_run){.table = table_run_for(graph, question), .options = TROPIC_MPI_APSP_OPTIONS_INIT};
    for (int file = 0; file < FILES; file++)
        snprintf(job->paths[file], sizeof job->paths[file], "%s/%d.npy", job_place.folder, file);
    tropic_mpi_apsp_options *options = &job->options;
    question = &job->table.question;
    options->skims = job->table.skims;
    if (world.rank != 0)
        return;
    options->edges = &graph->edges;
    options->method = question->method;
    options->sources = question->sources.is_listed ? question->sources.vertices : NULL;
    options->source_count = question->sources.count;
    options->targets = question->targets.is_listed ? question->targets.vertices : NULL;
    options->target_count = question->targets.count;
    options->no_through = job->zones;
    options->no_through_count = list_zones(graph, job->zones);
    options->cutoff = question->has_cutoff ? &question->cutoff : NULL;
    options->nearest = question->nearest;
    options->along = job->table.skims ? job->table.along : NULL;
}

static void read_back(const char *path, tropic_matrix into)
{
    tropic_npy npy;
    assert_ok(tropic_npy_read_header(path, &npy));
    assert_true(npy.rows == into.rows && npy.cols == into.cols);
    assert_int_equal(npy.kind == 'f', ref_is_float(into.type));
    assert_int_equal(npy.item_bytes, ref_size(into.type));
    const size_t count = (size_t)(into.rows * into.cols);
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    assert_int_equal(fseek(stream, npy.data_offset, SEEK_SET), 0);
    assert_int_equal(fread(into.data, ref_size(into.type), count, stream), count);
    assert_int_equal(fgetc(stream), EOF);
    fclose(stream);
}

static tropic_matrix matrix_for(const job_run *job, int file)
{
    if (file < OUT_SUMS)
        return job->table.outputs[file].view;
    tropic_matrix sums = job->table.outputs[OUT_SUMS].view;
    sums.data = (double *)sums.data + (file - OUT_SUMS) * sums.batch_stride;
    return sums;
}

/* A failure must leave no file. */
static tropic_status job_go(job_run *job)
{
    tropic_mpi_output *outputs[FILES] = {NULL};
    for (int file = 0; file < FILES; file++)
        if (writes(job, file))
            assert_ok(tropic_mpi_output_open(job_place.grid, job->paths[file], &outputs[file]));
    tropic_mpi_apsp_options options = job->options;
    options.distances = outputs[OUT_DISTANCES];
    options.predecessors = outputs[OUT_PREDECESSORS];
    options.origins = outputs[OUT_ORIGINS];
    options.per_source = outputs[OUT_PER_SOURCE];
    options.sums = outputs + OUT_SUMS;
    job->report = (tropic_mpi_apsp_report)TROPIC_MPI_APSP_REPORT_INIT;
    const tropic_status status =
        tropic_mpi_apsp(job_place.grid, fixture.context, job->table.graph->algebra.semiring,
                        &options, &job->report);
    if (status != TROPIC_OK)
        assert_one_message();
    job->table.method_used = job->report.method;
    for (int file = 0; file < FILES; file++) {
        tropic_mpi_output_close(outputs[file]);
        if (writes(job, file) && status == TROPIC_OK)
            read_back(job->paths[file], matrix_for(job, file));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int file = 0; file < FILES && world.rank == 0; file++)
        assert_int_equal(unlink(job->paths[file]) == 0, writes(job, file) && status == TROPIC_OK);
    return status;
}

/* The summary is that of the figures for each source. */
static void assert_summary(const job_run *job)
{
    const tropic_matrix *figures = &job->table.outputs[OUT_PER_SOURCE].view;
    const tropic_mpi_apsp_report *report = &job->report;
    double reached = 0, sum = 0;
    for (int64_t row = 0; row < figures->rows; row++) {
        reached += ref_get(figures, 0, row, 0).real;
        sum += ref_get(figures, 0, row, 1).real;
    }
    const double stated =
        ref_is_float(report->type) ? (double)report->real_sum : (double)(int64_t)report->sum_low;
    assert_true((double)report->reachable_pairs == reached);
    assert_true(fabs(stated - sum) <= 1e-12 * fabs(sum));
}

static int stop_after_a_step(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    (void)done, (void)total, (void)user_data;
    return phase != TROPIC_PHASE_SETUP;
}

static void open_checkpoint(job_run *job, int64_t block)
{
    assert_ok(
        tropic_mpi_checkpoint_open(job_place.grid, job_place.saved, &job->options.checkpoint));
    job->options.block = block;
    job->options.progress = stop_after_a_step;
}

/* Runs it to the end, checks it and frees it. Returns how often it stopped. */
static int assert_job_answers(job_run *job, const table_oracle *oracle)
{
    int stops = 0;
    tropic_status status;
    while ((status = job_go(job)) == TROPIC_STOPPED)
        stops++;
    assert_table(oracle, &job->table, status);
    if (status == TROPIC_OK && job->table.question.wants[OUT_PER_SOURCE])
        assert_summary(job);
    tropic_mpi_checkpoint_close(job->options.checkpoint);
    table_run_free(&job->table);
    return stops;
}

static table_question question_for_job(test_random *random, const table_oracle *oracle,
                                       tropic_method method)
{
    table_question question = question_random(random, oracle, method, 0);
    question.layout = LAYOUT_ROWS;
    question.wants[OUT_PREDECESSORS] &= !question.nearest;
    if (!question.sources.is_listed || random_fraction(random) < 0.15)
        question.sources = (vertex_list){.count = oracle->graph->edges.vertices};
    return question;
}

static void jobs_answer_questions_and_resume_them(void **state)
{
    (void)state;
    test_random random = sweep_seed(21);
    int stops = 0;
    for (int round = 0; round < sweep_rounds(32) + 4; round++) {
        /* The last two are of words of bits. */
        const ref_algebra algebra =
            round % 2 ? SHORTEST
                      : ref_algebra_at((int)random_between(&random, 0, REF_ALGEBRA_COUNT - 3));
        const int64_t n = random_between(&random, 1, 60);
        test_graph graph = graph_shaped(
            &random, algebra, (graph_kind)random_between(&random, 0, GRAPH_KIND_COUNT - 1),
            round % SHAPE_COUNT, n, 3 * n);
        if (random_fraction(&random) < 0.4)
            graph_add_zones(&random, &graph, 5);
        table_oracle oracle = oracle_for(&graph, n);
        const table_question question = question_for_job(&random, &oracle, round % 5);
        job_run job;
        job_start(&job, &graph, &question);
        if (round % 4 == 1)
            open_checkpoint(&job, 32 / world.ranks);
        stops += assert_job_answers(&job, &oracle);
        oracle_free(&oracle);
        graph_free(&graph);
    }
    assert_true(stops > 0);
}

static void write_matrix(const char *path, const table_oracle *oracle)
{
    const tropic_matrix *whole = &oracle->weights.view;
    const int64_t n = whole->rows;
    const tropic_mpi_layout layout = {n, n, n, n, 0, 0};
    const tropic_mpi_matrix matrix = {
        layout, tropic_view_block(*whole, 0, 0, tropic_mpi_local_rows(job_place.grid, &layout),
                                  tropic_mpi_local_cols(job_place.grid, &layout))};
    tropic_mpi_output *output;
    assert_ok(tropic_mpi_output_open(job_place.grid, path, &output));
    assert_ok(tropic_mpi_output_write_npy(output, NULL, &matrix));
    assert_ok(tropic_mpi_output_publish(1, &output));
    tropic_mpi_output_close(output);
}

static void jobs_answer_questions_of_a_dense_matrix(void **state)
{
    (void)state;
    enum { VERTICES = 24 };
    test_random random = sweep_seed(22);
    for (int round = 0; round < sweep_rounds(8) + 2; round++) {
        test_graph graph = graph_random(&random, SHORTEST, round % GRAPH_COMPONENTS, VERTICES, 90);
        if (round % 4 == 3)
            graph_add_zones(&random, &graph, 5);
        table_oracle oracle = oracle_for(&graph, VERTICES);
        write_matrix(job_place.result, &oracle);
        table_question question = question_for_job(&random, &oracle, round % 2 ? round % 5 : 0);
        question.wants[OUT_SUMS] = false;
        job_run job;
        job_start(&job, &graph, &question);
        job.options.npy_path = job_place.result;
        assert_job_answers(&job, &oracle);
        if (round == GRAPH_IMPROVING) {
            question = question_of_rows(&graph, VERTICES, TROPIC_METHOD_DENSE);
            question.has_cutoff = question.wants[OUT_PREDECESSORS] = true;
            job_start(&job, &graph, &question);
            job.options.npy_path = job_place.result;
            assert_refused(job_go(&job), TROPIC_UNSUPPORTED, "cannot go with a cutoff");
            table_run_free(&job.table);
        }
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

static void jobs_resume_no_other_question(void **state)
{
    (void)state;
    enum { VERTICES = 40 };
    static const char *const names[] = {"targets", "cutoff", "no-through", "along", "sources"};
    test_random random = {23};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_PLAIN, VERTICES, 45);
    graph.is_zone[3] = true;
    table_oracle oracle = oracle_for(&graph, VERTICES);
    table_question question = question_of_rows(&graph, VERTICES, TROPIC_METHOD_TREE);
    question.targets = (vertex_list){4, true, {9, 3, 30, 9}};
    question.has_cutoff = question.wants[OUT_SUMS] = question.wants[OUT_PER_SOURCE] = true;
    question.cutoff = 7;
    job_run job, other;
    job_start(&job, &graph, &question);
    open_checkpoint(&job, 20 / world.ranks);
    assert_refused(job_go(&job), TROPIC_STOPPED, "rows");
    for (int i = 0; i < COUNT_OF(names); i++) {
        job_start(&other, &graph, &question);
        other.options.checkpoint = job.options.checkpoint;
        other.table.question.targets.vertices[0] += i == 0;
        other.table.question.cutoff += i == 1;
        other.zones[0] += i == 2;
        other.table.along[0] += i == 3;
        other.options.sources =
            i == 4 ? other.table.question.sources.vertices : other.options.sources;
        other.table.question.sources.vertices[0] += i == 4;
        assert_refused(job_go(&other), TROPIC_BAD_FILE, names[i]);
        table_run_free(&other.table);
    }
    job.options.method = TROPIC_METHOD_DIJKSTRA; /* which gives way to the checkpoint's */
    assert_job_answers(&job, &oracle);
    assert_true(job.report.resumed);
    oracle_free(&oracle);
    graph_free(&graph);
}

static void jobs_refuse_by_name(void **state)
{
    (void)state;
    test_graph graph = graph_of(SHORTEST, 3, EDGES({0, 1, 2}, {1, 2, -1}));
    const vertex_list all = {.count = 3}, bad = {2, true, {0, 3}}, none = {0, true, {0}};
    const struct {
        const char *text;
        table_question question;
    } cases[] = {{"targets[1] is 3", {all, bad, .wants = {[OUT_DISTANCES] = true}}},
                 {"cannot go with targets", {all, none, .wants = {[OUT_PREDECESSORS] = true}}},
                 {"cannot go with nearest",
                  {all, all, .nearest = true, .wants = {[OUT_PREDECESSORS] = true}}},
                 {"origins need nearest", {all, all, .wants = {[OUT_ORIGINS] = true}}},
                 {"nearest needs a source", {none, all, .nearest = true}},
                 {"cutoff is NaN", {all, all, .has_cutoff = true, .cutoff = NAN}},
                 {"a weight is negative", {all, all, .method = TROPIC_METHOD_DIJKSTRA}}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        job_run job;
        job_start(&job, &graph, &cases[i].question);
        assert_refused(job_go(&job),
                       job.table.question.method ? TROPIC_UNSUPPORTED : TROPIC_INVALID_ARGUMENT,
                       cases[i].text);
        table_run_free(&job.table);
    }
    graph_free(&graph);
}

/* The product along 400 edges of 0.1 is below every float. */
static void jobs_warn_of_a_float_that_leaves_its_range(void **state)
{
    (void)state;
    enum { COUNT = 400 };
    if (world.ranks > 1 && fixture.reduced)
        skip();
    test_edge chain[COUNT];
    for (int round = 0; round < 6; round++) {
        const bool underflows = round < 4;
        for (int32_t v = 0; v < COUNT; v++)
            chain[v] = (test_edge){v, v + 1, underflows ? 0.1 : 0.5};
        test_graph graph =
            graph_of((ref_algebra){TROPIC_MAX_TIMES, TROPIC_F64}, COUNT + 2, COUNT, chain);
        table_question question = {.sources = {1, true, {0}},
                                   .targets = {.count = COUNT + 2},
                                   .method =
                                       round % 3 ? TROPIC_METHOD_TREE : TROPIC_METHOD_DIJKSTRA};
        if (round % 2)
            question.targets = (vertex_list){2, true, {COUNT, COUNT + 1}};
        job_run job;
        job_start(&job, &graph, &question);
        assert_ok(job_go(&job));
        assert_int_equal(job.report.leaves_range, underflows);
        table_run_free(&job.table);
        graph_free(&graph);
    }
}

static void jobs_state_at_least_what_they_take_of_a_device(void **state)
{
    (void)state;
    enum { VERTICES = 120 };
    if (!world.is_fake)
        skip();
    test_random random = sweep_seed(24);
    for (int round = 0; round < sweep_rounds(32) + 1; round++) {
        test_graph graph = graph_shaped(&random, SHORTEST, round % GRAPH_KIND_COUNT,
                                        round % SHAPE_COUNT, VERTICES, 3L * VERTICES);
        table_oracle oracle = oracle_for(&graph, VERTICES);
        table_question question =
            question_for_job(&random, &oracle, round % 3 ? TROPIC_METHOD_TREE : 1 + round / 3 % 4);
        if (round == 1) /* one target many times, so that its ancestors come on top */
            question = (table_question){.sources = {.count = VERTICES},
                                        .targets = {VERTICES, true, {1, 2, 3, 4, 5, 6, 7, 8, 9}},
                                        .method = TROPIC_METHOD_TREE};
        job_run job;
        job_start(&job, &graph, &question);
        const size_t before = fake_device.peak = fake_device.used;
        assert_job_answers(&job, &oracle);
        const double taken = (double)(fake_device.peak - before);
        if (taken > job.report.device_bytes)
            fail_msg("round %d took %g bytes by %s, and stated %g", round, taken,
                     tropic_method_name(job.report.method), job.report.device_bytes);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* The graph is large enough that a buffer left out would pass the plan's allowance for slack. */
static void jobs_state_at_least_what_they_take_of_the_heap(void **state)
{
    (void)state;
    enum { SIDE = 200, VERTICES = SIDE * SIDE };
    if (fixture.reduced || world.ranks > 2 ||
        tropic_context_memory(fixture.context) != TROPIC_HOST || weigh_heap() == 0)
        skip();
    test_random random = sweep_seed(25);
    for (int round = 0; round < sweep_rounds(12); round++) {
        static const graph_kind kinds[] = {GRAPH_LEVEL, GRAPH_PLAIN, GRAPH_IMPROVING};
        test_graph graph = graph_shaped(&random, SHORTEST, kinds[round % COUNT_OF(kinds)],
                                        SHAPE_GRID, VERTICES, 3L * VERTICES);
        table_question question = question_of_rows(
            &graph, 130, round % 6 == 4 ? TROPIC_METHOD_DIJKSTRA : TROPIC_METHOD_TREE);
        question.wants[OUT_SUMS] = round % 5 != 3;
        question.sources.is_listed = true;
        question.nearest = round % 7 == 6;
        question.skims = TROPIC_MPI_MAX_SKIMS;
        question.wants[OUT_PREDECESSORS] = round % 5 == 3 && !question.nearest;
        if (!question.wants[OUT_PREDECESSORS])
            question.targets = (vertex_list){.count = MOST_LISTED, .is_listed = true};
        for (int32_t i = 0; i < MOST_LISTED; i++)
            question.sources.vertices[i] = question.targets.vertices[i] = 101 * i;
        graph.is_zone[0] = round % 2;
        job_run job;
        job_start(&job, &graph, &question);
        watched = (library_watch){.weighs_heap = true};
        assert_ok(job_go(&job));
        watched.weighs_heap = false;
        table_run_free(&job.table);
        graph_free(&graph);
        assert_true(watched.heap_peak > 0 && watched.heap_peak <= job.report.host_bytes);
    }
}

int run_question_tests(void)
{
    const struct CMUnitTest questions[] = {
        cmocka_unit_test(jobs_answer_questions_and_resume_them),
        cmocka_unit_test(jobs_answer_questions_of_a_dense_matrix),
        cmocka_unit_test(jobs_resume_no_other_question),
        cmocka_unit_test(jobs_refuse_by_name),
        cmocka_unit_test(jobs_warn_of_a_float_that_leaves_its_range),
        cmocka_unit_test(jobs_state_at_least_what_they_take_of_a_device),
        cmocka_unit_test(jobs_state_at_least_what_they_take_of_the_heap),
    };
    return cmocka_run_group_tests(questions, make_job_place, remove_job_place);
}
