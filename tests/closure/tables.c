/* Tables from one call, on seeded graphs. Under MPI each rank asks a question of its own. */
#include "questions.h"

#include <math.h>

static const ref_algebra I16 = {TROPIC_MIN_PLUS, TROPIC_I16}, I32 = {TROPIC_MIN_PLUS, TROPIC_I32};
static const ref_algebra F32 = {TROPIC_MIN_PLUS, TROPIC_F32}, F64 = {TROPIC_MIN_PLUS, TROPIC_F64};

/* One random question for each method from `first` on. */
static void ask_each_method(test_random *random, const table_oracle *oracle, tropic_method first)
{
    for (tropic_method method = first; method <= TROPIC_METHOD_DIJKSTRA; method++) {
        const table_question question = question_random(random, oracle, method, runner_rank());
        assert_answers(oracle, &question, NULL);
    }
}

static test_graph small_graph(test_random *random, ref_algebra algebra, int round)
{
    const int64_t n = random_between(random, 1, 48), count = n * random_between(random, 0, 4);
    const graph_kind kind = (graph_kind)random_between(random, 0, GRAPH_KIND_COUNT - 1);
    const graph_shape shape = (graph_shape)random_between(random, 0, SHAPE_COUNT - 1);
    const test_graph graph = graph_shaped(random, algebra, kind, shape, n, count);
    if (random_fraction(random) < 0.5)
        graph_sort(random, &graph);
    if (kind <= GRAPH_LEVEL && random_fraction(random) < 0.3)
        graph_make_uniform(&graph);
    if (round % 5 < 2)
        graph_add_zones(random, &graph, 1 + round % 7);
    return graph;
}

static void tables_in_every_semiring_and_type(void **state)
{
    (void)state;
    test_random random = sweep_seed(1);
    for (int round = 0; round < sweep_rounds(2 * REF_ALGEBRA_COUNT); round++) {
        /* The stride is prime to the count, so that a reduced run sees all semirings too. */
        test_graph graph =
            small_graph(&random, ref_algebra_at(4 * round % REF_ALGEBRA_COUNT), round);
        table_oracle oracle = oracle_for(&graph, graph.edges.vertices);
        ask_each_method(&random, &oracle, TROPIC_METHOD_AUTO);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* Each pair of semiring and type is a kernel of its own on a GPU. */
static void tables_by_the_tree_with_figures_and_a_cutoff(void **state)
{
    (void)state;
    test_random random = sweep_seed(2);
    for (int a = 0; a < REF_ALGEBRA_COUNT; a += fixture.is_cuda || !fixture.reduced ? 1 : 4) {
        const ref_algebra algebra = ref_algebra_at(a);
        test_graph graph = graph_random(&random, algebra, a % GRAPH_KIND_COUNT, 40, 100);
        table_oracle oracle = oracle_for(&graph, 40);
        table_question question = question_of_rows(&graph, 35, TROPIC_METHOD_TREE);
        question.wants[OUT_PER_SOURCE] = !ref_is_bitwise(algebra.type);
        assert_answers(&oracle, &question, NULL);
        question.has_cutoff = algebra.semiring != TROPIC_OR_AND;
        for (int64_t v = 39; v >= 0 && question.has_cutoff && question.cutoff == 0; v--) {
            const ref_value distance = ref_get(&oracle.answer.distances.view, 0, 0, v);
            question.cutoff = isfinite(distance.real) ? distance.real : 0;
        }
        question.targets = (vertex_list){5, true, {39, 7, 0, 7, 21}};
        assert_answers(&oracle, &question, NULL);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* Min-plus without negative weights has ways of its own, for sums and for integers. */
static void tables_of_shortest_paths(void **state)
{
    (void)state;
    const ref_algebra algebras[] = {I32, F32, I16, F64, {TROPIC_MIN_PLUS, TROPIC_I64}};
    test_random random = sweep_seed(3);
    for (int round = 0; round < sweep_rounds(30); round++) {
        const int64_t n = random_between(&random, 2, 90);
        test_graph graph =
            graph_shaped(&random, algebras[round % COUNT_OF(algebras)],
                         round % 7 % 2 ? GRAPH_LEVEL : GRAPH_PLAIN, round % SHAPE_COUNT, n, 3 * n);
        if (round % 4 == 1)
            graph_add_zones(&random, &graph, 6);
        if (round % 4 == 2)
            graph_make_uniform(&graph);
        table_oracle oracle = oracle_for(&graph, n);
        ask_each_method(&random, &oracle, TROPIC_METHOD_TREE);
        table_question question =
            question_random(&random, &oracle, TROPIC_METHOD_TREE, runner_rank());
        question.wants[OUT_SUMS] = true;
        assert_answers(&oracle, &question, NULL);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* Large enough for hubs, for fronts that take products, and for wide levels on a device. */
static void tables_of_large_graphs(void **state)
{
    (void)state;
    enum { KNOWN = 24 };
    static const struct {
        ref_algebra algebra;
        graph_kind kind;
        graph_shape shape;
        int64_t vertices, degree;
    } cases[] = {{{TROPIC_MIN_PLUS, TROPIC_I32}, GRAPH_PLAIN, SHAPE_SCATTERED, 400, 5},
                 {{TROPIC_MAX_PLUS, TROPIC_F32}, GRAPH_IMPROVING, SHAPE_HUBS, 420, 7},
                 {{TROPIC_MIN_PLUS, TROPIC_F64}, GRAPH_PLAIN, SHAPE_GRID, 625, 4},
                 {{TROPIC_MIN_PLUS, TROPIC_I16}, GRAPH_LEVEL, SHAPE_SCATTERED, 330, 6},
                 {{TROPIC_MAX_MIN, TROPIC_I64}, GRAPH_PLAIN, SHAPE_SCATTERED, 300, 6},
                 {{TROPIC_MIN_PLUS, TROPIC_I64}, GRAPH_COMPONENTS, SHAPE_SCATTERED, 500, 2},
                 {{TROPIC_OR_AND, TROPIC_BOOL}, GRAPH_PLAIN, SHAPE_HUBS, 300, 9},
                 {{TROPIC_MAX_TIMES, TROPIC_F64}, GRAPH_IMPROVING, SHAPE_SCATTERED, 150, 30},
                 {{TROPIC_OR_AND, TROPIC_U64}, GRAPH_PLAIN, SHAPE_SCATTERED, 260, 7}};
    test_random random = sweep_seed(4);
    for (int round = 0; round < sweep_rounds(COUNT_OF(cases)); round++) {
        const int i = round % COUNT_OF(cases);
        const int64_t n =
            cases[i].vertices * (round < COUNT_OF(cases) ? 1 : random_between(&random, 1, 4));
        test_graph graph = graph_shaped(&random, cases[i].algebra, cases[i].kind, cases[i].shape, n,
                                        n * cases[i].degree);
        if (round % 2)
            graph_add_zones(&random, &graph, 20);
        table_oracle oracle = oracle_for(&graph, KNOWN);
        table_question question = question_of_rows(&graph, KNOWN, TROPIC_METHOD_TREE);
        question.wants[OUT_PER_SOURCE] = !ref_is_bitwise(graph.algebra.type);
        assert_answers(&oracle, &question, NULL);
        /* More groups of lanes than a GPU's block has warps. */
        question.sources = (vertex_list){.count = MOST_LISTED - 7, .is_listed = true};
        question.targets = (vertex_list){.count = 20, .is_listed = true};
        for (int64_t at = 0; at < MOST_LISTED; at++) {
            question.sources.vertices[at] = (int32_t)random_between(&random, 0, KNOWN - 1);
            question.targets.vertices[at] = (int32_t)random_between(&random, 0, n - 1);
        }
        if (fixture.is_cuda || !fixture.reduced)
            assert_answers(&oracle, &question, NULL);
        /* The nearest of those, in more than one band of rows. */
        table_question nearest = question;
        nearest.targets.count = MOST_LISTED;
        nearest.nearest = nearest.wants[OUT_ORIGINS] = nearest.wants[OUT_SUMS] = true;
        if (round == 0 && runner_ranks() == 1 && (fixture.is_cuda || !fixture.reduced))
            assert_answers(&oracle, &nearest, NULL);
        question.sources.count = 9;
        question.wants[OUT_SUMS] = question.wants[OUT_PER_SOURCE];
        assert_answers(&oracle, &question, NULL);
        ask_each_method(&random, &oracle, TROPIC_METHOD_TREE);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* Enough rows to pay for each kind of trial: a probe of searches on the uniform graph, an
 * elimination on the next two, of which one has no cycle, and an ordering that gives up on the
 * densest. */
static void tables_by_the_method_that_trials_choose(void **state)
{
    (void)state;
    enum { VERTICES = 4000, COUNT = 3 * VERTICES, KNOWN = 4 };
    if (fixture.reduced)
        skip();
    test_random random = {9};
    for (int round = 0; round < 4; round++) {
        test_graph graph = graph_random(&random, I32, round == 2 ? GRAPH_IMPROVING : GRAPH_PLAIN,
                                        VERTICES, round == 3 ? 4 * COUNT : COUNT);
        int32_t *from = (int32_t *)graph.edges.from, *to = (int32_t *)graph.edges.to;
        if (round == 0)
            graph_make_uniform(&graph);
        for (int64_t e = 0; round == 2 && e < COUNT; e++) {
            from[e] %= VERTICES - 1;
            to[e] = from[e] + 1 + to[e] % (VERTICES - 1 - from[e]);
        }
        table_oracle oracle = {&graph, .answer = graph_solve_wide(&graph, KNOWN)};
        table_question question =
            question_of_rows(&graph, round == 3 ? 100 : MOST_LISTED, TROPIC_METHOD_AUTO);
        question.sources.is_listed = true;
        question.targets = (vertex_list){.count = 30, .is_listed = true};
        for (int32_t i = 0; i < MOST_LISTED; i++) {
            question.sources.vertices[i] = i % KNOWN;
            question.targets.vertices[i] = VERTICES - 1 - 11 * i;
        }
        assert_answers(&oracle, &question, NULL);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* Weights near the type's ends: some graphs fit, some overflow, some have cycles. */
static void tables_of_extreme_integers(void **state)
{
    (void)state;
    static const tropic_type types[] = {TROPIC_I16, TROPIC_I32, TROPIC_I64};
    static const int lightest[] = {1, 0, -8, -31};
    enum { MOST_EDGES = 14 };
    test_random random = sweep_seed(5);
    int fitting = 0, overflowing = 0, cyclic = 0;
    for (int round = 0; round < sweep_rounds(88) + 8; round++) {
        const bool minimises = random_fraction(&random) < 0.7;
        const ref_algebra algebra = {minimises ? TROPIC_MIN_PLUS : TROPIC_MAX_PLUS,
                                     types[round % 3]};
        const double unit = ldexp(minimises ? 1 : -1, 8 * (int)ref_size(algebra.type) - 6);
        const int64_t n = random_between(&random, 3, 7);
        const int64_t count = random_between(&random, 2, MOST_EDGES);
        test_edge edges[MOST_EDGES];
        for (int64_t e = 0; e < count; e++) {
            edges[e].from = (int32_t)random_between(&random, 0, n - 1);
            edges[e].to = (int32_t)((edges[e].from + random_between(&random, 1, n - 1)) % n);
            edges[e].weight = unit * (double)random_between(&random, lightest[round % 4], 31);
        }
        test_graph graph = graph_of(algebra, n, count, edges);
        if (round % 4 == 0 && random_fraction(&random) < 0.5)
            graph_make_uniform(&graph);
        table_oracle oracle = oracle_for(&graph, n);
        *(oracle.answer.has_cycle   ? &cyclic
          : oracle.answer.overflows ? &overflowing
                                    : &fitting) += 1;
        ask_each_method(&random, &oracle, round % 5 ? TROPIC_METHOD_TREE : TROPIC_METHOD_AUTO);
        oracle_free(&oracle);
        graph_free(&graph);
    }
    assert_true(fitting > 0 && overflowing > 0 && cyclic > 0);
}

/* In odd rounds the heavy weights absorb the light ones, so that some loops come for free. */
static void tables_of_floats_that_round(void **state)
{
    (void)state;
    enum { VERTICES = 40, COUNT = 130 };
    test_random random = sweep_seed(6);
    for (int round = 0; round < sweep_rounds(12); round++) {
        test_graph graph =
            graph_shaped(&random, F32, GRAPH_PLAIN, round % SHAPE_COUNT, VERTICES, COUNT);
        for (int e = 0; e < COUNT; e++)
            ((float *)graph.weights.view.data)[e] =
                (float)((0.01 + random_fraction(&random)) * (round % 2 && e % 2 ? 1e7 : 1));
        table_oracle oracle = oracle_for(&graph, VERTICES);
        oracle.tolerance = VERTICES * 0x1p-23;
        ask_each_method(&random, &oracle, TROPIC_METHOD_AUTO);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* The ring is the only cycle that improves. In the larger graph it closes in a wide front. */
static void tables_report_a_cycle_that_no_source_reaches(void **state)
{
    (void)state;
    enum { RING = 5, MOST_EDGES = 1800 };
    static const int64_t sizes[] = {300, 30};
    test_random random = sweep_seed(7);
    for (int round = 0; round < sweep_rounds(9); round++) {
        const int64_t n = sizes[round % 2], count = 6 * n;
        static test_edge edges[MOST_EDGES];
        for (int32_t e = 0; e < count; e++) {
            edges[e] = (test_edge){1 + e, 1 + (e + 1) % RING, e ? 0 : -1};
            if (e < RING)
                continue;
            edges[e].from = (int32_t)random_between(&random, 1, n - 1);
            edges[e].to = (int32_t)random_between(&random, 0, n - 1);
            edges[e].weight = (double)random_between(&random, 1, 9);
        }
        test_graph graph = graph_of(round % 3 ? I32 : F32, n, count, edges);
        for (tropic_method method = TROPIC_METHOD_AUTO; method <= TROPIC_METHOD_TREE; method++) {
            table_question question = question_of_rows(&graph, 1, method);
            question.targets = (vertex_list){1, true, {0}};
            table_run run = table_run_for(&graph, &question);
            int64_t vertex = -1;
            run.options.cycle_vertex = &vertex;
            assert_refused(table_run_go(&run, NULL), TROPIC_IMPROVING_CYCLE, "negative cycle");
            assert_in_range(vertex, 1, RING);
            table_run_free(&run);
        }
        graph_free(&graph);
    }
}

/* Each weight is exact. The graph has no cycle, which Bellman-Ford could miss among infinities. */
static void tables_of_floats_at_the_ends_of_their_range(void **state)
{
    (void)state;
    static const double specials[] = {0x1p127, -INFINITY, NAN, 0};
    test_random random = sweep_seed(8);
    for (int round = 0; round < sweep_rounds(8); round++) {
        const double special = specials[round % COUNT_OF(specials)];
        const double usual = isfinite(special) ? 0x1p126 : 1;
        test_graph graph =
            graph_of(F32, 7,
                     EDGES({0, 1, usual}, {1, 2, special}, {2, 3, usual}, {0, 3, 3 * usual},
                           {3, 4, 2 * usual}, {4, 5, 0}, {5, 6, usual}));
        table_oracle oracle = oracle_for(&graph, 7);
        table_question question = question_of_rows(&graph, 7, TROPIC_METHOD_TREE);
        question.wants[OUT_SUMS] = question.wants[OUT_PER_SOURCE] = true;
        assert_answers(&oracle, &question, NULL);
        ask_each_method(&random, &oracle, TROPIC_METHOD_ELIMINATION);
        oracle_free(&oracle);
        graph_free(&graph);
    }
}

/* The sums pass the range of the type, and that of the kernels' partial sums. */
static void tables_sum_many_long_distances(void **state)
{
    (void)state;
    static const tropic_type types[] = {TROPIC_I16, TROPIC_I32, TROPIC_I64, TROPIC_F32};
    static const double weights[] = {32000, 0x7ff0ffff, 0x1p62 + 0x1p31, 0x1p127};
    const int64_t count = fixture.reduced ? 2100 : 1100000;
    int32_t *targets = test_calloc((size_t)count, sizeof *targets);
    for (int i = 0; i < 2 * COUNT_OF(types); i++) {
        const double weight = weights[i / 2];
        test_graph graph =
            graph_of((ref_algebra){TROPIC_MIN_PLUS, types[i / 2]}, 2, EDGES({1, 0, weight}));
        double figures[3] = {0};
        const tropic_matrix per_source = tropic_view(figures, TROPIC_F64, TROPIC_HOST, 1, 3);
        const tropic_matrix shape = tropic_view(NULL, graph.edges.type, TROPIC_HOST, 1, count);
        const tropic_closure_options options = {
            sizeof options, .method = i % 2 ? TROPIC_METHOD_TREE : TROPIC_METHOD_DIJKSTRA,
            .sources = (int32_t[]){1}, .targets = targets, .per_source = &per_source};
        assert_ok(run_sparse_closure(&graph, &shape, &options));
        assert_true(figures[0] == (double)count && figures[2] == weight);
        assert_true(figures[1] == (double)count * weight);
        graph_free(&graph);
    }
    test_free(targets);
}

static void tables_of_a_graph_with_no_vertices(void **state)
{
    (void)state;
    test_graph graph = graph_of(I32, 0, 0, NULL);
    table_oracle oracle = oracle_for(&graph, 0);
    for (tropic_method method = TROPIC_METHOD_AUTO; method <= TROPIC_METHOD_DIJKSTRA; method++) {
        table_question question = question_of_rows(&graph, 0, method);
        question.has_cutoff = question.wants[OUT_SUMS] = question.wants[OUT_PER_SOURCE] = true;
        assert_answers(&oracle, &question, NULL);
    }
    oracle_free(&oracle);
    graph_free(&graph);
}

int test_tables(void)
{
    const struct CMUnitTest tables[] = {
        cmocka_unit_test(tables_in_every_semiring_and_type),
        cmocka_unit_test(tables_by_the_tree_with_figures_and_a_cutoff),
        cmocka_unit_test(tables_of_shortest_paths),
        cmocka_unit_test(tables_of_large_graphs),
        cmocka_unit_test(tables_by_the_method_that_trials_choose),
        cmocka_unit_test(tables_of_extreme_integers),
        cmocka_unit_test(tables_of_floats_that_round),
        cmocka_unit_test(tables_report_a_cycle_that_no_source_reaches),
        cmocka_unit_test(tables_of_floats_at_the_ends_of_their_range),
        cmocka_unit_test(tables_sum_many_long_distances),
        cmocka_unit_test(tables_of_a_graph_with_no_vertices),
    };
    return cmocka_run_group_tests(tables, NULL, NULL);
}
