/* Graphs of which each rank holds its own edges, against the calls of one process on all of them.
 */
#include "harness.h"
#include "probes.h"

#include <math.h>
#include <string.h>

enum { N = 30, EDGES = 80, SOURCES = 4, TARGETS = 7 };

typedef struct network {
    tropic_mpi_grid *grid;
    int32_t from[EDGES], to[EDGES], tokens[EDGES];
    int64_t weights[EDGES];
    tropic_edges whole, own;
    int64_t first;
} network;

static network net;

/* Odd ranks own nothing. */
static int make_network(void **state)
{
    (void)state;
    test_random random = {14};
    for (int e = 0; e < EDGES; e++) {
        net.from[e] = (int32_t)random_between(&random, 0, N - 1);
        net.to[e] = (int32_t)random_between(&random, 0, N - 1);
        net.tokens[e] = (int32_t)random_between(&random, 1, 3);
        net.weights[e] = random_between(&random, 0, 3);
    }
    const int owners = (world.ranks + 1) / 2, place = world.rank / 2;
    net.first = EDGES * place / owners;
    net.whole = (tropic_edges){N, EDGES, net.from, net.to, net.weights, TROPIC_I64};
    net.own = (tropic_edges){.vertices = N, .type = TROPIC_I64};
    if (world.rank % 2 == 0)
        net.own = (tropic_edges){N,
                                 EDGES * (place + 1) / owners - net.first,
                                 net.from + net.first,
                                 net.to + net.first,
                                 net.weights + net.first,
                                 TROPIC_I64};
    net.grid = default_grid();
    return 0;
}

static int free_network(void **state)
{
    (void)state;
    tropic_mpi_grid_destroy(net.grid);
    return 0;
}

static void bellman_ford(int32_t source, int64_t *row)
{
    for (int v = 0; v < N; v++)
        row[v] = v == source ? 0 : INT64_MAX;
    for (int step = 0; step < N * EDGES; step++) {
        const int e = step % EDGES;
        if (row[net.from[e]] != INT64_MAX && row[net.from[e]] + net.weights[e] < row[net.to[e]])
            row[net.to[e]] = row[net.from[e]] + net.weights[e];
    }
}

/* Rank 2 asks for nothing. The sums are of the weights, and of their negatives. */
static void check_own_table(tropic_solver *solver)
{
    int32_t sources[SOURCES], targets[TARGETS];
    int64_t got[SOURCES][TARGETS], want[N];
    double along[2 * EDGES], sums[2][SOURCES][TARGETS];
    const int rows = world.rank == 2 ? 0 : SOURCES;
    test_random random = {(uint64_t)world.rank};
    for (int i = 0; i < SOURCES + TARGETS; i++)
        *(i < SOURCES ? &sources[i] : &targets[i - SOURCES]) = (int32_t)(random_bits(&random) % N);
    for (int64_t e = 0; e < net.own.count; e++) {
        along[e] = (double)net.weights[net.first + e];
        along[net.own.count + e] = -along[e];
    }
    const tropic_matrix distances = tropic_view(got, TROPIC_I64, TROPIC_HOST, rows, TARGETS);
    const tropic_matrix skims = tropic_view_batched(
        tropic_view(sums, TROPIC_F64, TROPIC_HOST, rows, TARGETS), 2, (int64_t)SOURCES * TARGETS);
    const tropic_closure_options options = {.size = sizeof options,
                                            .sources = sources,
                                            .targets = targets,
                                            .along = net.own.count ? along : NULL,
                                            .sums = &skims};
    assert_ok(tropic_mpi_solver_table(net.grid, solver, &distances, &options));
    for (int i = 0; i < rows; i++) {
        bellman_ford(sources[i], want);
        for (int j = 0; j < TARGETS; j++) {
            assert_int_equal(got[i][j], want[targets[j]]);
            assert_true(got[i][j] == INT64_MAX ? isnan(sums[0][i][j])
                                               : sums[0][i][j] == (double)got[i][j] &&
                                                     sums[1][i][j] == -sums[0][i][j]);
        }
    }
}

static void each_rank_gets_its_own_table(void **state)
{
    (void)state;
    tropic_solver *solver = NULL;
    assert_ok(tropic_mpi_solver_create(net.grid, NULL, TROPIC_MIN_PLUS, &net.own, NULL, &solver));
    check_own_table(solver);
    for (int e = 0; e < EDGES; e++)
        net.weights[e] = e * e % 11;
    assert_ok(tropic_mpi_solver_reweight(net.grid, solver, net.own.weights, NULL));
    check_own_table(solver);
    tropic_solver_destroy(solver);
}

static void every_rank_gets_the_cycle_mean(void **state)
{
    (void)state;
    double vectors[2][N];
    tropic_cycle_report want = TROPIC_CYCLE_REPORT_INIT, got = TROPIC_CYCLE_REPORT_INIT;
    tropic_cycle_options options = {
        .size = sizeof options, .tokens = net.tokens, .eigenvector = vectors[0]};
    assert_ok(tropic_cycle_mean(NULL, TROPIC_MAX_PLUS, &net.whole, &options, &want));
    options.tokens = net.own.count ? net.tokens + net.first : NULL;
    options.eigenvector = vectors[1];
    assert_ok(tropic_mpi_cycle_mean(net.grid, NULL, TROPIC_MAX_PLUS, &net.own, &options, &got));
    assert_true(want.length > 0);
    assert_memory_equal(&got, &want, sizeof got);
    assert_memory_equal(vectors[0], vectors[1], sizeof vectors[0]);
    memset(net.tokens, 0, sizeof net.tokens);
    assert_all_refuse(
        tropic_mpi_cycle_mean(net.grid, NULL, TROPIC_MAX_PLUS, &net.own, &options, &got),
        TROPIC_DEADLOCK, "no token");
    assert_in_range(got.deadlock_vertex, 0, N - 1);
}

static tropic_status create(tropic_semiring semiring, tropic_edges edges, tropic_solver **solver)
{
    return tropic_mpi_solver_create(net.grid, NULL, semiring, &edges, NULL, solver);
}

static void one_ranks_fault_is_everyones(void **state)
{
    (void)state;
    const tropic_status invalid = TROPIC_INVALID_ARGUMENT;
    const bool is_victim = world.rank == 0;
    tropic_solver *solver = NULL, *local = NULL;
    tropic_edges spoiled = net.own;
    spoiled.vertices = is_victim ? 2 : N;
    assert_all_refuse(create(TROPIC_MIN_PLUS, spoiled, &solver), invalid, "edges->vertices is 2");
    spoiled.vertices = N + is_victim;
    if (world.ranks > 1)
        assert_all_refuse(create(TROPIC_MIN_PLUS, spoiled, &solver), invalid, "edges.vertices");
    tropic_status status = TROPIC_OUT_OF_MEMORY;
    for (int turn = 1; status == TROPIC_OUT_OF_MEMORY; turn++) {
        assert_null(solver);
        probes.allocations.fails_in = is_victim ? turn : 0;
        status = create(TROPIC_MIN_PLUS, net.own, &solver);
    }
    probes = (probe_set){0};
    assert_ok(status);

    int64_t entry;
    const tropic_matrix distances = tropic_view(&entry, TROPIC_I64, TROPIC_HOST, 1, 1);
    const tropic_closure_options options = {.size = sizeof options,
                                            .targets = (int32_t[]){is_victim ? N : 0}};
    assert_all_refuse(tropic_mpi_solver_table(net.grid, solver, &distances, &options), invalid,
                      "targets[0]");
    assert_ok(tropic_solver_create(NULL, TROPIC_MIN_PLUS, &net.whole, NULL, &local));
    assert_all_refuse(tropic_mpi_solver_reweight(net.grid, is_victim ? local : solver, NULL, NULL),
                      invalid, "not from tropic_mpi_solver_create");
    assert_all_refuse(
        tropic_mpi_solver_table(net.grid, is_victim ? NULL : solver, &distances, NULL), invalid,
        "solver is NULL");
    check_own_table(solver);
    tropic_solver_destroy(solver);
    tropic_solver_destroy(local);
}

int run_graph_tests(void)
{
#define GRAPH_TEST(name) cmocka_unit_test_setup_teardown(name, make_network, free_network)
    const struct CMUnitTest tests[] = {GRAPH_TEST(each_rank_gets_its_own_table),
                                       GRAPH_TEST(every_rank_gets_the_cycle_mean),
                                       GRAPH_TEST(one_ranks_fault_is_everyones)};
    return cmocka_run_group_tests_name("graphs", tests, NULL, NULL);
}
