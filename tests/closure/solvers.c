/* Solvers that are kept. They are local, so under MPI these run on a single rank only. */
#include "questions.h"
#include "watch.h"

static const ref_algebra SHORTEST = {TROPIC_MIN_PLUS, TROPIC_I32};

static void skip_on_many_ranks(void)
{
    if (runner_ranks() > 1)
        skip();
}

static void ask_solver(test_random *random, const table_oracle *oracle, tropic_solver *solver)
{
    const int64_t known = oracle->answer.distances.view.rows, n = oracle->graph->edges.vertices;
    const bool overrides = random_fraction(random) < 0.4;
    const tropic_method method =
        overrides ? (tropic_method)random_between(random, 1, TROPIC_METHOD_DIJKSTRA)
                  : TROPIC_METHOD_AUTO;
    const table_question question = question_random(random, oracle, method, 0);
    if (random_fraction(random) < 0.7)
        assert_answers(oracle, &question, solver);
    for (int i = 0; i < 6 && !ref_is_bitwise(oracle->graph->algebra.type); i++) {
        const int32_t source = (int32_t)random_between(random, 0, known - 1);
        assert_solver_path(oracle, solver, source, (int32_t)random_between(random, 0, n - 1));
    }
}

/* Tables by any method, paths and new weights, in turn. Every other change is made in place. */
static void solvers_serve_any_sequence_of_calls(void **state)
{
    (void)state;
    skip_on_many_ranks();
    test_random random = sweep_seed(11);
    for (int round = 0; round < sweep_rounds(2 * REF_ALGEBRA_COUNT); round++) {
        const ref_algebra algebra = ref_algebra_at(4 * round % REF_ALGEBRA_COUNT);
        const tropic_method method =
            (tropic_method)(round % (ref_is_bitwise(algebra.type) ? 4 : 5));
        const int64_t kinds = method == TROPIC_METHOD_DIJKSTRA ? GRAPH_IMPROVING : GRAPH_KIND_COUNT;
        const int64_t n = random_between(&random, 1, 36);
        test_graph first = graph_shaped(&random, algebra, (graph_kind)(round % kinds),
                                        round % SHAPE_COUNT, n, 3 * n);
        if (round % 7 > 4)
            graph_sort(&random, &first);
        if (round % 7 < 3)
            graph_add_zones(&random, &first, 5);
        tropic_solver *solver = solver_for(&first, method);
        test_graph later = {0};
        for (int turn = 0; turn < 3; turn++) {
            table_oracle oracle = oracle_for(turn ? &later : &first, n);
            ask_solver(&random, &oracle, solver);
            ask_solver(&random, &oracle, solver);
            oracle_free(&oracle);
            test_graph next = graph_reweighted(&random, &first,
                                               (graph_kind)random_between(&random, 0, kinds - 1));
            if (turn % 2)
                ref_copy(&next.weights.view, &later.weights.view);
            const tropic_status status =
                tropic_solver_reweight(solver, (turn % 2 ? later : next).edges.weights, NULL);
            graph_free(turn % 2 ? &next : &later);
            later = turn % 2 ? later : next;
            assert_ok(status);
        }
        tropic_solver_destroy(solver);
        graph_free(&first);
        graph_free(&later);
    }
}

/* Their arcs come from products, and so do the middles that they unfold at. */
static void solvers_unfold_paths_through_wide_fronts(void **state)
{
    (void)state;
    skip_on_many_ranks();
    enum { VERTICES = 280, KNOWN = 6 };
    static const ref_algebra algebras[] = {{TROPIC_MIN_PLUS, TROPIC_I32},
                                           {TROPIC_MAX_PLUS, TROPIC_F32},
                                           {TROPIC_MIN_MAX, TROPIC_I16},
                                           {TROPIC_OR_AND, TROPIC_BOOL}};
    test_random random = sweep_seed(12);
    for (int round = 0; round < sweep_rounds(6); round++) {
        test_graph graph = graph_random(&random, algebras[round % COUNT_OF(algebras)],
                                        (round + 1) % GRAPH_COMPONENTS, VERTICES, 6L * VERTICES);
        table_oracle oracle = oracle_for(&graph, KNOWN);
        tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_TREE);
        for (int32_t target = 0; target < VERTICES; target++)
            assert_solver_path(&oracle, solver, target % KNOWN, target);
        tropic_solver_destroy(solver);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

static void solvers_keep_their_ordering_for_new_weights(void **state)
{
    (void)state;
    skip_on_many_ranks();
    enum { VERTICES = 64 };
    test_random random = {13};
    test_graph graph = graph_shaped(&random, SHORTEST, GRAPH_PLAIN, SHAPE_GRID, VERTICES, 250);
    tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_TREE);
    const table_question question = question_of_rows(&graph, VERTICES, TROPIC_METHOD_AUTO);
    watched.orders_taken = 0;
    for (int turn = 0; turn < 2; turn++) {
        table_oracle oracle = oracle_for(&graph, VERTICES);
        assert_int_equal(assert_answers(&oracle, &question, solver), TROPIC_METHOD_TREE);
        assert_solver_path(&oracle, solver, 0, VERTICES / 2);
        oracle_free(&oracle);
        /* Also the edges that weighed the zero now weigh 1. */
        assert_ok(tropic_solver_reweight(solver, NULL, NULL));
        ref_fill(&graph.weights.view, (ref_value){.integer = 1});
    }
    assert_int_equal(watched.orders_taken, 1);
    tropic_solver_destroy(solver);
    graph_free(&graph);
}

static void solvers_search_until_a_preparation_would_have_paid(void **state)
{
    (void)state;
    skip_on_many_ranks();
    enum { VERTICES = 900, MOST_CALLS = 400 };
    test_random random = {16};
    test_graph graph =
        graph_shaped(&random, SHORTEST, GRAPH_PLAIN, SHAPE_GRID, VERTICES, 3L * VERTICES);
    table_oracle oracle = {&graph, .answer = graph_solve_wide(&graph, 1)};
    table_question question = question_of_rows(&graph, 1, TROPIC_METHOD_AUTO);
    question.targets = (vertex_list){2, true, {465, 31}};
    tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_AUTO);
    int searches = 0;
    while (searches < MOST_CALLS &&
           assert_answers(&oracle, &question, solver) == TROPIC_METHOD_DIJKSTRA)
        searches++;
    assert_in_range(searches, 1, MOST_CALLS - 1);
    assert_int_not_equal(assert_answers(&oracle, &question, solver), TROPIC_METHOD_DIJKSTRA);
    tropic_solver_destroy(solver);
    oracle_free(&oracle);
    graph_free(&graph);
}

static tropic_status ask_one_row(tropic_solver *solver, int16_t row[4], int64_t *cycle_vertex)
{
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    const tropic_matrix distances = tropic_view(row, TROPIC_I16, TROPIC_HOST, 1, 4);
    options.cycle_vertex = cycle_vertex;
    return tropic_solver_table(solver, &distances, &options);
}

static void solvers_recover_from_bad_weights(void **state)
{
    (void)state;
    skip_on_many_ranks();
    static const struct {
        int16_t weights[5];
        tropic_status status;
        int64_t first, last; /* of the vertices that may be named */
    } turns[] = {{{1, 2, 3, 4, 0}, TROPIC_OK, -1, -1},
                 {{1, 2, -3, 4, 0}, TROPIC_IMPROVING_CYCLE, 1, 2},
                 {{5, -2, 2, 4, 0}, TROPIC_OK, -1, -1},
                 {{1, 2, 3, 4, -1}, TROPIC_IMPROVING_CYCLE, 3, 3},
                 {{20000, 20000, 3, 4, 0}, TROPIC_OVERFLOW, -1, -1},
                 {{20000, 2, 20000, 4, 0}, TROPIC_OK, -1, -1}};
    test_graph graph = graph_of((ref_algebra){TROPIC_MIN_PLUS, TROPIC_I16}, 4,
                                EDGES({0, 1, 1}, {1, 2, 1}, {2, 1, 1}, {2, 3, 1}, {3, 3, 1}));
    for (tropic_method method = TROPIC_METHOD_AUTO; method <= TROPIC_METHOD_DIJKSTRA; method++) {
        tropic_solver *solver = solver_for(&graph, method);
        for (int i = 0; i < COUNT_OF(turns); i++) {
            const int16_t *weights = turns[i].weights;
            if (method == TROPIC_METHOD_DIJKSTRA && (weights[1] < 0 || weights[2] < 0))
                continue;
            const tropic_status status = tropic_solver_reweight(solver, weights, NULL);
            assert_true(status == TROPIC_OK || status == turns[i].status);
            int16_t row[4] = {0};
            int32_t path[4];
            int64_t vertex, length;
            for (int again = 0; again < 2; again++) {
                assert_int_equal(ask_one_row(solver, row, &vertex), turns[i].status);
                assert_true(vertex >= turns[i].first && vertex <= turns[i].last);
            }
            assert_int_equal(tropic_solver_path(solver, 0, 3, NULL, path, 4, &length),
                             turns[i].status);
            if (turns[i].status == TROPIC_OK)
                assert_true(length == 4 && row[3] == weights[0] + weights[1] + weights[3]);
        }
        tropic_solver_destroy(solver);
    }
    graph_free(&graph);
}

static void solvers_keep_their_weights_if_new_ones_are_refused(void **state)
{
    (void)state;
    skip_on_many_ranks();
    test_graph graph =
        graph_of((ref_algebra){TROPIC_MIN_TIMES, TROPIC_I16}, 4, EDGES({0, 1, 2}, {1, 3, 3}));
    tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_TREE);
    int16_t row[4] = {0};
    assert_refused(tropic_solver_reweight(solver, (int16_t[]){4, -5}, NULL),
                   TROPIC_INVALID_ARGUMENT, "the weight -5");
    assert_ok(ask_one_row(solver, row, NULL));
    assert_int_equal(row[3], 6);
    tropic_solver_destroy(solver);
    graph_free(&graph);
}

/* The steps of the first release, between tables by the later methods. */
static void solvers_still_close_a_core_in_steps(void **state)
{
    (void)state;
    skip_on_many_ranks();
    enum { VERTICES = 70 };
    test_random random = {14};
    test_graph graph = graph_random(&random, SHORTEST, GRAPH_LEVEL, VERTICES, 4L * VERTICES);
    table_oracle oracle = oracle_for(&graph, VERTICES);
    graph_answer answer = graph_solve(&graph);
    for (tropic_method method = TROPIC_METHOD_AUTO; method <= TROPIC_METHOD_DIJKSTRA; method++) {
        tropic_solver *solver = solver_for(&graph, method);
        table_question question = question_of_rows(&graph, 3, TROPIC_METHOD_TREE);
        assert_answers(&oracle, &question, solver);
        tropic_solver_info info = TROPIC_SOLVER_INFO_INIT;
        assert_ok(tropic_solver_describe(solver, &info));
        test_matrix core =
            test_matrix_create(TROPIC_I32, info.core_count, info.core_count, 1, LAYOUT_ROWS);
        const tropic_matrix placed = fixture_place(&core);
        assert_ok(tropic_solver_close_core(solver, &placed, NULL));
        question.method = TROPIC_METHOD_AUTO;
        assert_answers(&oracle, &question, solver);
        closure_run run = closure_run_for(&graph, WAY_AUTO, VERTICES, true, LAYOUT_ROWS);
        run.options.predecessors = &run.predecessors.view;
        assert_ok(tropic_solver_rows(solver, &placed, &run.distances.view, &run.options));
        assert_run_gives(&run, &answer);
        closure_run_free(&run);
        fixture_release(&core, &placed);
        test_matrix_free(&core);
        tropic_solver_destroy(solver);
    }
    test_matrix_free(&answer.distances);
    oracle_free(&oracle);
    graph_free(&graph);
}

/* Each allocation in turn fails, and then the same solver is asked again. */
static void solvers_outlast_a_lack_of_memory(void **state)
{
    (void)state;
    skip_on_many_ranks();
    enum { VERTICES = 14 };
    if (tropic_context_memory(fixture.context) == TROPIC_DEVICE)
        skip();
    test_random random = sweep_seed(15);
    for (int round = 0; round < sweep_rounds(10); round++) {
        test_graph graph = graph_random(&random, SHORTEST, round % GRAPH_COMPONENTS, VERTICES, 40);
        graph.is_zone[0] = round % 2;
        table_oracle oracle = oracle_for(&graph, VERTICES);
        const table_question question = question_random(&random, &oracle, (round + 3) % 5, 0);
        int failures = 0;
        for (bool failed = true; failed; failures++) {
            tropic_solver *solver = solver_for(&graph, TROPIC_METHOD_AUTO);
            table_run run = table_run_for(&graph, &question);
            watched.allocation_fails_in = 1 + failures;
            const tropic_status status = table_run_go(&run, solver);
            failed = watched.allocation_fails_in <= 0;
            watched.allocation_fails_in = 0;
            if (status != TROPIC_OK)
                assert_refused(status, TROPIC_OUT_OF_MEMORY, "memory");
            assert_table(&oracle, &run, status == TROPIC_OK ? status : table_run_go(&run, solver));
            table_run_free(&run);
            tropic_solver_destroy(solver);
        }
        assert_true(failures > 5);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* One thread needs only 256 sources to search them in clusters. */
static void solvers_search_neighbouring_sources_together(void **state)
{
    (void)state;
    test_random random = sweep_seed(9);
    const bool on_host = tropic_context_memory(fixture.context) == TROPIC_HOST;
    tropic_context *one_thread;
    assert_ok(tropic_context_create(1, &one_thread));
    for (int round = 0; round < sweep_rounds(2 * SHAPE_COUNT); round++) {
        const int64_t n = random_between(&random, 100, 300);
        test_graph graph =
            graph_shaped(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_I32}, GRAPH_PLAIN,
                         round / 2 % SHAPE_COUNT, n, (1 + round % 3) * n);
        graph_make_uniform(&graph);
        table_oracle oracle = oracle_for(&graph, n);
        table_question question = question_of_rows(&graph, MOST_LISTED, TROPIC_METHOD_DIJKSTRA);
        question.sources.is_listed = question.wants[OUT_PER_SOURCE] = true;
        for (int i = 0; i < MOST_LISTED; i++)
            question.sources.vertices[i] = (int32_t)random_between(&random, 0, n - 1);
        tropic_solver *solver;
        assert_ok(tropic_solver_create(on_host ? one_thread : fixture.context, TROPIC_MIN_PLUS,
                                       &graph.edges, NULL, &solver));
        assert_answers(&oracle, &question, solver);
        tropic_solver_destroy(solver);
        oracle_free(&oracle);
        graph_free(&graph);
    }
    tropic_context_destroy(one_thread);
}

int test_solvers(void)
{
    const struct CMUnitTest solvers[] = {
        cmocka_unit_test(solvers_serve_any_sequence_of_calls),
        cmocka_unit_test(solvers_unfold_paths_through_wide_fronts),
        cmocka_unit_test(solvers_keep_their_ordering_for_new_weights),
        cmocka_unit_test(solvers_search_until_a_preparation_would_have_paid),
        cmocka_unit_test(solvers_search_neighbouring_sources_together),
        cmocka_unit_test(solvers_recover_from_bad_weights),
        cmocka_unit_test(solvers_keep_their_weights_if_new_ones_are_refused),
        cmocka_unit_test(solvers_still_close_a_core_in_steps),
        cmocka_unit_test(solvers_outlast_a_lack_of_memory),
    };
    return cmocka_run_group_tests(solvers, NULL, NULL);
}
