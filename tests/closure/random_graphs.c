/* Seeded graphs against Bellman-Ford, entry by entry and path by path. */
#include "runner.h"

#include <math.h>

static void every_semiring_and_type(void **state)
{
    (void)state;
    test_random random = {1};
    for (int a = 0; a < REF_ALGEBRA_COUNT; a++)
        for (int round = 0; round < rounds(GRAPH_KIND_COUNT); round++) {
            const int64_t n = random_between(&random, 2, fixture.reduced ? 36 : 70);
            test_graph graph =
                graph_random(&random, ref_algebra_at(a), (a + round) % GRAPH_KIND_COUNT, n,
                             n * random_between(&random, 1, 4));
            assert_all_ways_agree(&graph, random_between(&random, 0, 20),
                                  (test_layout)random_between(&random, 0, LAYOUT_OUTPUT_COUNT - 1));
            graph_free(&graph);
        }
}

/* Large enough for tiles within tiles, several groups of lanes and several bands. */
static void large_blocks(void **state)
{
    (void)state;
    static const struct {
        ref_algebra algebra;
        graph_kind kind;
        int64_t vertices, block;
    } cases[] = {{{TROPIC_MIN_PLUS, TROPIC_I32}, GRAPH_IMPROVING, 301, 290},
                 {{TROPIC_MAX_PLUS, TROPIC_F32}, GRAPH_COMPONENTS, 420, 200},
                 {{TROPIC_MAX_MIN, TROPIC_I64}, GRAPH_PLAIN, 257, 0},
                 {{TROPIC_OR_AND, TROPIC_BOOL}, GRAPH_PLAIN, 270, 129}};
    test_random random = {2};
    for (int i = 0; i < rounds(COUNT_OF(cases)); i++) {
        test_graph graph = graph_random(&random, cases[i].algebra, cases[i].kind, cases[i].vertices,
                                        2 * cases[i].vertices);
        assert_all_ways_agree(&graph, cases[i].block, LAYOUT_ODD_ROWS);
        graph_free(&graph);
    }
}

static void dense_graphs(void **state)
{
    (void)state;
    test_random random = {3};
    for (int round = 0; round < rounds(REF_ALGEBRA_COUNT); round++) {
        const int64_t n = random_between(&random, 20, 40);
        test_graph graph =
            graph_random(&random, ref_algebra_at(round), round % GRAPH_COMPONENTS, n, n * n / 3);
        assert_all_ways_agree(&graph, 8, LAYOUT_ROWS);
        graph_free(&graph);
    }
}

static void a_matrix_in_place_by_the_tree_or_a_search(void **state)
{
    (void)state;
    test_random random = {7};
    for (tropic_method method = TROPIC_METHOD_TREE; method <= TROPIC_METHOD_DIJKSTRA; method++) {
        test_graph graph =
            graph_random(&random, (ref_algebra){TROPIC_MIN_PLUS, TROPIC_I32}, GRAPH_LEVEL, 70, 200);
        graph_answer answer = graph_solve(&graph);
        closure_run run = closure_run_for(&graph, WAY_IN_PLACE, 70, true, LAYOUT_ODD_COLS);
        tropic_method used = TROPIC_METHOD_AUTO;
        run.options.method = method;
        run.options.method_used = &used;
        assert_ok(closure_run_go(&run));
        assert_int_equal(used, method);
        assert_run_gives(&run, &answer);
        closure_run_free(&run);
        test_matrix_free(&answer.distances);
        graph_free(&graph);
    }
}

static void chosen_sources(void **state)
{
    (void)state;
    enum { VERTICES = 50, MOST_ROWS = 100 };
    test_random random = {4};
    int32_t sources[MOST_ROWS];
    for (int round = 0; round < rounds(12); round++) {
        const int64_t rows = round == 1 ? 0 : random_between(&random, 1, MOST_ROWS);
        for (int64_t row = 0; row < rows; row++)
            sources[row] = (int32_t)random_between(&random, 0, VERTICES - 1);
        test_graph graph = graph_random(&random, ref_algebra_at(round), GRAPH_IMPROVING, VERTICES,
                                        round % 3 ? 120 : 700);
        graph_answer answer = graph_solve(&graph);
        for (closure_way way = WAY_DENSE; way < WAY_COUNT; way++) {
            closure_run run = closure_run_for(&graph, way, rows, round % 4 != 3, LAYOUT_ROWS);
            run.options.sources = sources;
            assert_ok(closure_run_go(&run));
            assert_run_gives(&run, &answer);
            closure_run_free(&run);
        }
        test_matrix_free(&answer.distances);
        graph_free(&graph);
    }
}

/* Weights near the type's ends, of both signs: some graphs fit, some overflow, some have cycles. */
static void extreme_integers(void **state)
{
    (void)state;
    static const tropic_type types[] = {TROPIC_I16, TROPIC_I32, TROPIC_I64};
    enum { MOST_EDGES = 16 };
    test_random random = {5};
    int fitting = 0, overflowing = 0, cyclic = 0;
    for (int round = 0; round < rounds(400); round++) {
        const ref_algebra algebra = {round % 2 ? TROPIC_MIN_PLUS : TROPIC_MAX_PLUS,
                                     types[round % 3]};
        const double unit = ldexp(round % 2 ? 1 : -1, 8 * (int)ref_size(algebra.type) - 6);
        const int64_t n = random_between(&random, 3, 7),
                      count = random_between(&random, 2, MOST_EDGES);
        test_edge edges[MOST_EDGES];
        for (int64_t e = 0; e < count; e++) {
            const int64_t from = random_between(&random, 0, n - 1);
            edges[e] = (test_edge){
                (int32_t)from, (int32_t)((from + random_between(&random, 1, n - 1)) % n),
                unit * (double)random_between(&random, round % 4 < 2 ? -8 : -31, 31)};
        }
        test_graph graph = graph_of(algebra, n, count, edges);
        graph_answer answer = graph_solve(&graph);
        *(answer.has_cycle ? &cyclic : answer.overflows ? &overflowing : &fitting) += 1;
        assert_all_ways_agree(&graph, 1 + round % 4, LAYOUT_ROWS);
        test_matrix_free(&answer.distances);
        graph_free(&graph);
    }
    assert_true(fitting > 0 && overflowing > 0 && cyclic > 0);
}

/* Weights of very different sizes leave few edges tight, and absorb the small ones. */
static void rounding(void **state)
{
    (void)state;
    enum { VERTICES = 40, EDGES = 130 };
    const ref_algebra algebra = {TROPIC_MIN_PLUS, TROPIC_F32};
    const double largest = 1e6, tolerance = VERTICES * 0x1p-23 * 4 * largest;
    test_random random = {6};
    for (int round = 0; round < rounds(16); round++) {
        test_edge edges[EDGES];
        for (int e = 0; e < EDGES; e++)
            edges[e] = (test_edge){(int32_t)random_between(&random, 0, VERTICES - 1),
                                   (int32_t)random_between(&random, 0, VERTICES - 1),
                                   random_fraction(&random) * (e % 2 ? largest : 1e-2)};
        test_graph graph = graph_of(algebra, VERTICES, EDGES, edges);
        graph_answer answer = graph_solve(&graph);
        for (closure_way way = 0; way < WAY_COUNT; way++) {
            closure_run run = closure_run_for(&graph, way, VERTICES, true, LAYOUT_ROWS);
            run.options.block = 8;
            assert_ok(closure_run_go(&run));
            for (int at = 0; at < VERTICES * VERTICES; at++) {
                const float got = ((float *)run.distances.view.data)[at];
                const float want = ((float *)answer.distances.view.data)[at];
                assert_true(got == want || fabsf(got - want) <= VERTICES * 0x1p-23 * want);
            }
            assert_true(graph_routes_hold(&graph, NULL, &run.distances.view, &run.predecessors.view,
                                          tolerance));
            closure_run_free(&run);
        }
        test_matrix_free(&answer.distances);
        graph_free(&graph);
    }
}

int test_random_graphs(void)
{
    const struct CMUnitTest random_graphs[] = {
        cmocka_unit_test(every_semiring_and_type),
        cmocka_unit_test(large_blocks),
        cmocka_unit_test(dense_graphs),
        cmocka_unit_test(a_matrix_in_place_by_the_tree_or_a_search),
        cmocka_unit_test(chosen_sources),
        cmocka_unit_test(extreme_integers),
        cmocka_unit_test(rounding),
    };
    return cmocka_run_group_tests(random_graphs, NULL, NULL);
}
