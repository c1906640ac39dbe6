/* The solver's steps, paths, refusals, and being a good guest. */
#include "questions.h"

#include <fenv.h>
#include <omp.h>
#ifdef HAS_CUDA
#include <tropic/cuda.h>
#endif

static const ref_algebra SHORTEST = {TROPIC_MIN_PLUS, TROPIC_I32};

static tropic_solver_info described(const tropic_solver *solver)
{
    tropic_solver_info info = TROPIC_SOLVER_INFO_INIT;
    assert_ok(tropic_solver_describe(solver, &info));
    return info;
}

/* A second solver, made from the first one's order, takes over its closed core. */
static void a_saved_core_serves_another_solver(void **state)
{
    (void)state;
    enum { VERTICES = 400, FIRST = 37 };
    test_random random = {9};
    test_graph graph =
        graph_random(&random, SHORTEST, GRAPH_LEVEL, VERTICES, INT64_C(3) * VERTICES);
    graph_answer answer = graph_solve(&graph);
    tropic_solver *first, *second;
    assert_ok(tropic_solver_create(fixture.context, TROPIC_MIN_PLUS, &graph.edges, NULL, &first));
    const tropic_solver_info info = described(first);
    assert_in_range(info.core_count, 1, VERTICES - 1);
    assert_int_equal(info.core_count + info.order_count, VERTICES);
    test_matrix core =
        test_matrix_create(TROPIC_I32, info.core_count, info.core_count, 1, LAYOUT_ODD_ROWS);
    const tropic_matrix placed = fixture_place(&core);
    assert_ok(tropic_solver_close_core(first, &placed, NULL));

    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    options.order = info.order;
    options.order_count = info.order_count;
    assert_ok(
        tropic_solver_create(fixture.context, TROPIC_MIN_PLUS, &graph.edges, &options, &second));
    assert_memory_equal(described(second).core, info.core,
                        (size_t)info.core_count * sizeof(int32_t));
    tropic_solver_destroy(first);

    closure_run run = closure_run_for(&graph, WAY_AUTO, VERTICES, true, LAYOUT_ROWS);
    const tropic_matrix distances = tropic_view_block(run.distances.view, 0, 0, FIRST, VERTICES);
    const tropic_matrix routes = tropic_view_block(run.predecessors.view, 0, 0, FIRST, VERTICES);
    run.options.predecessors = &routes;
    assert_ok(tropic_solver_rows(second, &placed, &distances, &run.options));
    run.options.predecessors = &run.predecessors.view;
    run.options.first_source = FIRST;
    assert_ok(tropic_solver_rows(second, &placed, &run.distances.view, &run.options));
    assert_run_gives(&run, &answer);

    const tropic_matrix by_columns = tropic_view_transposed(placed);
    assert_refused(tropic_solver_rows(second, &by_columns, &distances, NULL),
                   TROPIC_INVALID_ARGUMENT, "rows must be contiguous");
    assert_refused(tropic_solver_close_core(second, &distances, NULL), TROPIC_INVALID_ARGUMENT,
                   "core is 37 x 400");
    fixture_collect(&core, &placed);
    for (int64_t i = 0; i < info.core_count; i++)
        assert_int_equal(
            ref_get(&core.view, 0, 0, i).integer,
            ref_get(&answer.distances.view, 0, described(second).core[0], described(second).core[i])
                .integer);
    tropic_solver_destroy(second);
    closure_run_free(&run);
    test_matrix_free(&core);
    test_matrix_free(&answer.distances);
    graph_free(&graph);
}

/* Such a matrix is solved as edges where it is in host memory; its routes take several bands. */
static void a_matrix_that_is_mostly_the_zero(void **state)
{
    (void)state;
    const int64_t n = fixture.reduced ? 260 : 1100;
    test_random random = {10};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_COMPONENTS, n, 2 * n);
    graph_answer answer = graph_solve(&graph);
    for (tropic_method method = 0; method <= TROPIC_METHOD_ELIMINATION; method++) {
        closure_run run = closure_run_for(&graph, WAY_IN_PLACE, n, true, LAYOUT_COLS);
        run.options.method = method;
        assert_ok(closure_run_go(&run));
        assert_run_gives(&run, &answer);
        closure_run_free(&run);
    }
    test_matrix_free(&answer.distances);
    graph_free(&graph);
}

static void a_matrix_larger_than_the_gpu_streams(void **state)
{
    (void)state;
#ifdef HAS_CUDA
    enum { VERTICES = 1500 };
    if (!fixture.is_cuda || fixture.memory != TROPIC_HOST || fixture.reduced)
        skip();
    tropic_context *const roomy = fixture.context;
    tropic_cuda_options capped = TROPIC_CUDA_OPTIONS_INIT;
    capped.memory_limit = (size_t)VERTICES * VERTICES * sizeof(int32_t);
    test_random random = {11};
    test_graph graph =
        graph_random(&random, SHORTEST, GRAPH_COMPONENTS, VERTICES, INT64_C(2) * VERTICES);
    graph_answer answer = graph_solve(&graph);
    assert_ok(tropic_cuda_context_create(&capped, &fixture.context));
    for (closure_way way = WAY_IN_PLACE; way <= WAY_ELIMINATION; way++) {
        closure_run run = closure_run_for(&graph, way, VERTICES, true, LAYOUT_ROWS);
        assert_ok(closure_run_go(&run));
        assert_run_gives(&run, &answer);
        closure_run_free(&run);
    }
    tropic_context_destroy(fixture.context);
    fixture.context = roomy;
    test_matrix_free(&answer.distances);
    graph_free(&graph);
#else
    skip();
#endif
}

static void edges_without_weights_weigh_one(void **state)
{
    (void)state;
    const tropic_edges chain = {3, 2, (int32_t[]){0, 1}, (int32_t[]){1, 2}, NULL, TROPIC_F64};
    double row[3] = {-1, -1, -1};
    const tropic_matrix distances = tropic_view(row, TROPIC_F64, TROPIC_HOST, 1, 3);
    assert_ok(tropic_sparse_closure(fixture.context, TROPIC_MIN_PLUS, &chain, &distances, NULL));
    assert_true(row[0] == 0 && row[1] == 1 && row[2] == 2);
}

static void threads_and_the_callers_mode_change_no_bit(void **state)
{
    (void)state;
    enum { VERTICES = 300, CALLERS = 3 };
    test_random random = {12};
    test_graph graph = graph_random(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_F32},
                                    GRAPH_PLAIN, VERTICES, INT64_C(4) * VERTICES);
    data_fill(&random, TROPIC_MIN_PLUS, DATA_POSITIVE, &graph.weights.view);
    test_matrix results[CALLERS + 1];
    for (int i = 0; i <= CALLERS; i++)
        results[i] = test_matrix_create(TROPIC_F32, VERTICES, VERTICES, 1, LAYOUT_ROWS);
    tropic_context *many;
    assert_ok(tropic_context_create(5, &many));
    assert_ok(
        tropic_sparse_closure(many, TROPIC_MIN_PLUS, &graph.edges, &results[CALLERS].view, NULL));
    tropic_context_destroy(many);
    int faults = 0;
#pragma omp parallel for num_threads(CALLERS) reduction(+ : faults)
    for (int i = 0; i < CALLERS; i++) {
        fesetround(FE_UPWARD);
        feclearexcept(FE_ALL_EXCEPT);
        faults += tropic_sparse_closure(NULL, TROPIC_MIN_PLUS, &graph.edges, &results[i].view,
                                        NULL) != TROPIC_OK;
        faults += fegetround() != FE_UPWARD || fetestexcept(FE_ALL_EXCEPT);
        fesetround(FE_TONEAREST);
    }
    assert_int_equal(faults, 0);
    for (int i = 0; i < CALLERS; i++)
        assert_true(ref_same("distances", &results[i].view, &results[CALLERS].view));
    for (int i = 0; i <= CALLERS; i++)
        test_matrix_free(&results[i]);
    graph_free(&graph);
}

/* Floats round, and integers tie, so each output shows which method and path gave it. */
static void threads_change_no_bit_of_a_table(void **state)
{
    (void)state;
    enum { VERTICES = 400 };
    if (fixture.is_cuda)
        skip();
    tropic_context *const usual = fixture.context;
    test_random random = sweep_seed(13);
    for (int round = 0; round < sweep_rounds(10); round++) {
        const ref_algebra algebra = {round % 4 == 3 ? TROPIC_MAX_MIN : TROPIC_MIN_PLUS,
                                     round % 2 ? TROPIC_F32 : TROPIC_I32};
        test_graph graph =
            graph_shaped(&random, algebra, GRAPH_PLAIN, round % 3 ? SHAPE_GRID : SHAPE_SCATTERED,
                         VERTICES, 4L * VERTICES);
        if (round % 2)
            data_fill(&random, algebra.semiring, DATA_POSITIVE, &graph.weights.view);
        table_question question = question_of_rows(&graph, 24L << round % 5, TROPIC_METHOD_AUTO);
        question.method = round % 3 ? TROPIC_METHOD_AUTO : TROPIC_METHOD_TREE;
        question.targets = (vertex_list){5, true, {399, 7, 210, 7, 100}};
        question.wants[OUT_PER_SOURCE] = true;
        question.wants[OUT_SUMS] = round % 4 != 3;
        table_run runs[2];
        for (int i = 0; i < 2; i++) {
            runs[i] = table_run_for(&graph, &question);
            assert_ok(tropic_context_create(i ? 12 : 1, &fixture.context));
            const tropic_status status = table_run_go(&runs[i], NULL);
            tropic_context_destroy(fixture.context);
            fixture.context = usual;
            assert_ok(status);
        }
        for (int i = 0; i < OUT_COUNT; i++)
            assert_true(!question.wants[i] ||
                        ref_same("an output", &runs[0].outputs[i].view, &runs[1].outputs[i].view));
        table_run_free(&runs[0]);
        table_run_free(&runs[1]);
        graph_free(&graph);
    }
}

static void paths(void **state)
{
    (void)state;
    const int32_t before[] = {2, -1, 1, -1, 5, 4};
    const tropic_matrix row = tropic_view(before, TROPIC_I32, TROPIC_HOST, 1, COUNT_OF(before));
    int32_t path[3];
    int64_t length;
    assert_ok(tropic_path(&row, 1, 0, path, 3, &length));
    assert_true(length == 3 && path[0] == 1 && path[1] == 2 && path[2] == 0);
    assert_ok(tropic_path(&row, 1, 1, path, 3, &length));
    assert_true(length == 1 && path[0] == 1);
    assert_ok(tropic_path(&row, 1, 3, path, 3, &length));
    assert_int_equal(length, 0);
    assert_refused(tropic_path(&row, 1, 0, path, 2, &length), TROPIC_INVALID_ARGUMENT,
                   "capacity is 2");
    assert_int_equal(length, 3);
    assert_refused(tropic_path(&row, 1, 4, path, 3, &length), TROPIC_INVALID_ARGUMENT, "misses");
    assert_refused(tropic_path(&row, 3, 0, path, 3, &length), TROPIC_INVALID_ARGUMENT, "misses");
    assert_refused(tropic_path(&row, 1, 6, path, 3, &length), TROPIC_INVALID_ARGUMENT,
                   "target is 6");
}

static void refusals_name_the_cause(void **state)
{
    (void)state;
    int32_t values[4] = {7, 7, 7, 7}, routes[4];
    const tropic_matrix square = tropic_view(values, TROPIC_I32, TROPIC_HOST, 2, 2);
    const tropic_matrix wide = tropic_view(values, TROPIC_I32, TROPIC_HOST, 1, 4);
    const tropic_matrix predecessors = tropic_view(routes, TROPIC_I32, TROPIC_HOST, 2, 2);
    tropic_edges edges = {2, 1, (int32_t[]){0}, (int32_t[]){2}, NULL, TROPIC_I32};
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    tropic_context *context = fixture.context;
    const tropic_semiring s = TROPIC_MIN_PLUS;
    const tropic_status invalid = TROPIC_INVALID_ARGUMENT;
    assert_refused(tropic_closure(context, s, &wide, NULL), invalid,
                   "tropic_closure: matrix is 1 x 4");
    assert_refused(tropic_closure(context, TROPIC_OR_AND, &square, NULL), TROPIC_UNSUPPORTED,
                   "i32");
    assert_refused(tropic_sparse_closure(context, s, &edges, &square, NULL), invalid,
                   "from 0 to 2");
    edges.to = (int32_t[]){1};
    assert_refused(tropic_sparse_closure(context, s, &edges, &wide, NULL), invalid,
                   "has 2 vertices");
    options.sources = (int32_t[]){0, -1};
    assert_refused(tropic_sparse_closure(context, s, &edges, &square, &options), invalid,
                   "sources[1] is -1");
    options.sources = NULL;
    options.order = (int32_t[]){1, 1};
    options.order_count = 2;
    assert_refused(tropic_sparse_closure(context, s, &edges, &square, &options), invalid,
                   "order[1] is 1");
    options.predecessors = &predecessors;
    assert_refused(tropic_closure(context, s, &square, &options), invalid, "weights is NULL");
    options.weights = &square;
    assert_refused(tropic_closure(context, s, &square, &options), invalid, "overlaps weights");
    assert_memory_equal(values, ((int32_t[]){7, 7, 7, 7}), sizeof values);
}

int test_runner_itself(void)
{
    const struct CMUnitTest calls[] = {
        cmocka_unit_test(a_saved_core_serves_another_solver),
        cmocka_unit_test(a_matrix_that_is_mostly_the_zero),
        cmocka_unit_test(a_matrix_larger_than_the_gpu_streams),
        cmocka_unit_test(edges_without_weights_weigh_one),
        cmocka_unit_test(threads_and_the_callers_mode_change_no_bit),
        cmocka_unit_test(threads_change_no_bit_of_a_table),
        cmocka_unit_test(paths),
        cmocka_unit_test(refusals_name_the_cause),
    };
    return cmocka_run_group_tests(calls, NULL, NULL);
}
