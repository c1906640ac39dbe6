/* Solvers that are kept. They are local, so under MPI these run on a single rank only. */
#include "questions.h"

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

int test_solvers(void)
{
    const struct CMUnitTest solvers[] = {
        cmocka_unit_test(solvers_serve_any_sequence_of_calls),
        cmocka_unit_test(solvers_unfold_paths_through_wide_fronts),
    };
    return cmocka_run_group_tests(solvers, NULL, NULL);
}
