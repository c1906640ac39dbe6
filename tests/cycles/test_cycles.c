/* Cycle means against an enumeration of cycles and against Karp's formula. */
#include "data.h"
#include "testing.h"

#include <math.h>

enum { MOST_VERTICES = 60, MOST_EDGES = 240, ENUMERABLE = 8 };

typedef struct graph {
    int32_t n, m, from[MOST_EDGES], to[MOST_EDGES], tokens[MOST_EDGES];
    int64_t whole[MOST_EDGES];
    double real[MOST_EDGES];
} graph;

typedef struct answer {
    tropic_status status;
    tropic_cycle_report report;
    int32_t cycle[MOST_VERTICES];
    double vector[MOST_VERTICES], times[MOST_VERTICES];
} answer;

/* Small weights tie often. Tenths do so only within rounding. */
static graph random_graph(test_random *random, int most_vertices, bool has_tokens)
{
    graph made = {.n = (int32_t)random_between(random, 1, most_vertices)};
    const int64_t spread = random_between(random, 0, 1) ? 2 : 1000;
    made.m = (int32_t)random_between(random, 0, made.n * random_between(random, 1, 4));
    for (int e = 0; e < made.m; e++) {
        made.from[e] = (int32_t)random_between(random, 0, made.n - 1);
        made.to[e] = (int32_t)random_between(random, 0, made.n - 1);
        made.tokens[e] = has_tokens ? (int32_t)random_between(random, 0, 5) : 1;
        made.whole[e] = random_between(random, -spread, spread);
        made.real[e] = (double)made.whole[e] / 10;
    }
    return made;
}

/* Min-plus gets the negated graph, and its results are negated back. */
static answer solve(graph given, tropic_semiring semiring, tropic_type type)
{
    const int sign = semiring == TROPIC_MIN_PLUS ? -1 : 1;
    const double unit = sign * (type == TROPIC_F64 ? 10 : 1);
    for (int e = 0; e < given.m; e++) {
        given.whole[e] *= sign;
        given.real[e] *= sign;
    }
    answer got = {.report = TROPIC_CYCLE_REPORT_INIT};
    const tropic_edges edges = {given.n,
                                given.m,
                                given.from,
                                given.to,
                                type == TROPIC_F64 ? (void *)given.real : given.whole,
                                type};
    const tropic_cycle_options options = {sizeof options, given.tokens, got.cycle, got.vector,
                                          got.times,      NULL,         NULL};
    got.status = tropic_cycle_mean(NULL, semiring, &edges, &options, &got.report);
    got.report.value *= unit;
    got.report.numerator *= sign;
    for (int v = 0; v < given.n; v++) {
        got.vector[v] *= unit;
        got.times[v] *= unit;
    }
    return got;
}

static void assert_near(double got, double want)
{
    assert_true(got == want || fabs(got - want) < 1e-8);
}

/* The eigenvector's equation, and a cycle of edges that attain it. */
static void assert_certificate(const graph *given, const answer *got)
{
    const double value = got->report.value;
    bool has_entry = false;
    for (int v = 0; v < given->n; v++) {
        double best = -INFINITY;
        for (int e = 0; e < given->m; e++)
            if (given->from[e] == v && isfinite(got->vector[given->to[e]]))
                best = fmax(best, (double)given->whole[e] - value * given->tokens[e] +
                                      got->vector[given->to[e]]);
        assert_near(best, got->report.length ? got->vector[v] : -INFINITY);
        has_entry |= isfinite(got->vector[v]);
    }
    assert_true(has_entry);
    uint64_t seen = 0;
    for (int64_t i = 0; i < got->report.length; i++) {
        const int32_t v = got->cycle[i], next = got->cycle[(i + 1) % got->report.length];
        double best = -INFINITY;
        for (int e = 0; e < given->m; e++)
            if (given->from[e] == v && given->to[e] == next)
                best = fmax(best,
                            (double)given->whole[e] - value * given->tokens[e] + got->vector[next]);
        assert_true(isfinite(best) && !(seen >> v & 1));
        assert_near(best, got->vector[v]);
        seen |= UINT64_C(1) << v;
    }
}

typedef struct census {
    double best[ENUMERABLE]; /* of the cycles through each vertex */
    bool is_deadlocked[ENUMERABLE];
} census;

static void enumerate(const graph *given, int start, int v, unsigned seen, int64_t weight,
                      int64_t tokens, census *found)
{
    for (int e = 0; e < given->m; e++) {
        const int64_t sum = weight + given->whole[e], count = tokens + given->tokens[e];
        if (given->from[e] != v)
            continue;
        if (given->to[e] == start && count == 0)
            found->is_deadlocked[start] = true;
        else if (given->to[e] == start)
            found->best[start] = fmax(found->best[start], (double)sum / (double)count);
        else if (!(seen >> given->to[e] & 1))
            enumerate(given, start, given->to[e], seen | 1u << given->to[e], sum, count, found);
    }
}

static void ratios_equal_an_enumeration_of_cycles(void **state)
{
    (void)state;
    test_random random = {1};
    int deadlocks = 0, acyclic = 0;
    for (int trial = 0; trial < 20000; trial++) {
        const graph given = random_graph(&random, ENUMERABLE, true);
        census want = {{0}, {0}};
        bool is_deadlocked = false;
        double best = -INFINITY;
        for (int v = 0; v < given.n; v++) {
            want.best[v] = -INFINITY;
            enumerate(&given, v, v, 1u << v, 0, 0, &want);
            is_deadlocked |= want.is_deadlocked[v];
            best = fmax(best, want.best[v]);
        }
        for (int step = 0; step < given.n * given.m; step++)
            want.best[given.from[step % given.m]] =
                fmax(want.best[given.from[step % given.m]], want.best[given.to[step % given.m]]);
        const tropic_type type = trial & 2 ? TROPIC_F64 : TROPIC_I64;
        const answer got = solve(given, trial & 1 ? TROPIC_MIN_PLUS : TROPIC_MAX_PLUS, type);
        assert_int_equal(got.status, is_deadlocked ? TROPIC_DEADLOCK : TROPIC_OK);
        deadlocks += is_deadlocked;
        if (is_deadlocked) {
            assert_true(want.is_deadlocked[got.report.deadlock_vertex]);
            continue;
        }
        assert_near(got.report.value, best);
        assert_int_equal(got.report.length == 0, isinf(best) != 0);
        acyclic += got.report.length == 0;
        if (type == TROPIC_I64 && got.report.length)
            assert_true((double)got.report.numerator / (double)got.report.denominator == best);
        for (int v = 0; v < given.n; v++)
            assert_near(got.times[v], want.best[v]);
        assert_certificate(&given, &got);
    }
    assert_true(deadlocks > 100 && acyclic > 100);
}

static double karps_mean(const graph *given)
{
    static double walks[MOST_VERTICES + 1][MOST_VERTICES];
    for (int k = 0; k <= given->n; k++) {
        for (int v = 0; v < given->n; v++)
            walks[k][v] = k ? -INFINITY : 0;
        for (int e = 0; k && e < given->m; e++)
            walks[k][given->to[e]] = fmax(walks[k][given->to[e]],
                                          walks[k - 1][given->from[e]] + (double)given->whole[e]);
    }
    double best = -INFINITY;
    for (int v = 0; v < given->n; v++) {
        double least = isinf(walks[given->n][v]) ? -INFINITY : INFINITY;
        for (int k = 0; k < given->n && isfinite(walks[given->n][v]); k++)
            least = fmin(least, (walks[given->n][v] - walks[k][v]) / (given->n - k));
        best = fmax(best, least);
    }
    return best;
}

/* In every third graph all cycles tie, since each weight is a difference of potentials. */
static void means_equal_karps_formula(void **state)
{
    (void)state;
    test_random random = {2};
    for (int trial = 0; trial < 12000; trial++) {
        graph given = random_graph(&random, MOST_VERTICES, false);
        for (int e = 0; trial % 3 == 0 && e < given.m; e++) {
            given.whole[e] = 3 + given.from[e] * 37 % 101 - given.to[e] * 37 % 101;
            given.real[e] = (double)given.whole[e] / 10;
        }
        const answer got = solve(given, trial & 1 ? TROPIC_MIN_PLUS : TROPIC_MAX_PLUS,
                                 trial & 2 ? TROPIC_F64 : TROPIC_I64);
        assert_ok(got.status);
        assert_near(got.report.value, karps_mean(&given));
        assert_certificate(&given, &got);
    }
}

static tropic_status mean_of_ring(tropic_semiring semiring, tropic_type type, const void *weights,
                                  const int32_t *tokens, tropic_cycle_report *report)
{
    static const int32_t from[] = {0, 1, 1}, to[] = {1, 0, 1};
    const tropic_cycle_options options = {.size = sizeof options, .tokens = tokens};
    *report = (tropic_cycle_report)TROPIC_CYCLE_REPORT_INIT;
    return tropic_cycle_mean(NULL, semiring, &(tropic_edges){2, 3, from, to, weights, type},
                             &options, report);
}

static void extreme_weights(void **state)
{
    (void)state;
    const int64_t big = INT64_C(1) << 61;
    tropic_cycle_report report;
    assert_ok(
        mean_of_ring(TROPIC_MAX_PLUS, TROPIC_I64, (int64_t[]){big + 1, big, big}, NULL, &report));
    assert_true(report.numerator == 2 * big + 1 && report.denominator == 2 && report.length == 2);
    assert_ok(mean_of_ring(TROPIC_MIN_PLUS, TROPIC_I16, (int16_t[]){-9, -15, INT16_MAX},
                           (int32_t[]){4, 5, 0}, &report));
    assert_true(report.numerator == -8 && report.denominator == 3);
    assert_ok(mean_of_ring(TROPIC_MAX_PLUS, TROPIC_F64, (double[]){1.5e308, 1.5e308, NAN}, NULL,
                           &report));
    assert_true(report.value == 1.5e308 && report.denominator == 0);
    assert_ok(
        mean_of_ring(TROPIC_MAX_PLUS, TROPIC_F32, (float[]){1, -1e30f, 0.25f}, NULL, &report));
    assert_true(report.value == 0.25 && report.length == 1);
    assert_refused(mean_of_ring(TROPIC_MAX_PLUS, TROPIC_I64, (int64_t[]){3 * big + 1, 3 * big, 0},
                                NULL, &report),
                   TROPIC_OVERFLOW, "f64");
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    const double weights[] = {1, 2, 3};
    tropic_cycle_report report;
    assert_refused(mean_of_ring(TROPIC_MAX_MIN, TROPIC_F64, weights, NULL, &report),
                   TROPIC_UNSUPPORTED, "max-min");
    assert_refused(
        mean_of_ring(TROPIC_MAX_PLUS, TROPIC_F64, weights, (int32_t[]){1, -2, 1}, &report),
        TROPIC_INVALID_ARGUMENT, "tokens[1] is -2");
    assert_refused(
        mean_of_ring(TROPIC_MAX_PLUS, TROPIC_F64, (double[]){1, INFINITY, 1}, NULL, &report),
        TROPIC_INVALID_ARGUMENT, "from 1 to 0");
    assert_refused(tropic_cycle_mean(NULL, TROPIC_MAX_PLUS, NULL, NULL, &report),
                   TROPIC_INVALID_ARGUMENT, "edges");
    assert_refused(tropic_cycle_mean(NULL, TROPIC_MAX_PLUS, NULL, NULL, NULL),
                   TROPIC_INVALID_ARGUMENT, "report");
    assert_ok(tropic_cycle_mean(NULL, TROPIC_MIN_PLUS, &(tropic_edges){.type = TROPIC_F32}, NULL,
                                &report));
    assert_true(report.value == INFINITY && report.length == 0);
}

/* The matrix lies by columns, and its tokens by rows. */
static void a_matrix_equals_its_edges(void **state)
{
    (void)state;
    enum { N = 12 };
    test_random random = {5};
    tropic_cycle_report report = TROPIC_CYCLE_REPORT_INIT;
    int64_t columns[N * N];
    int32_t tokens[N * N];
    for (int trial = 0; trial < 500; trial++) {
        graph given = {.n = (int32_t)random_between(&random, 0, N)};
        for (int at = 0; at < given.n * given.n; at++) {
            const int32_t e = given.m, i = given.from[e] = at / given.n,
                          j = given.to[e] = at % given.n;
            const bool is_edge = random_between(&random, 0, 3) == 0;
            given.whole[e] = random_between(&random, -9, 9);
            tokens[at] = given.tokens[e] = (int32_t)random_between(&random, 0, 9);
            columns[j * given.n + i] = is_edge ? given.whole[e] : INT64_MIN;
            given.m += is_edge;
        }
        const answer want = solve(given, TROPIC_MAX_PLUS, TROPIC_I64);
        double vector[N];
        const tropic_matrix a =
            tropic_view_transposed(tropic_view(columns, TROPIC_I64, TROPIC_HOST, given.n, given.n));
        const tropic_cycle_options options = {sizeof options, tokens, .eigenvector = vector};
        assert_int_equal(tropic_dense_cycle_mean(NULL, TROPIC_MAX_PLUS, &a, &options, &report),
                         want.status);
        assert_memory_equal(&report, &want.report, sizeof report);
        for (int v = 0; v < given.n && want.status == TROPIC_OK; v++)
            assert_true(vector[v] == want.vector[v]);
    }
    const tropic_matrix wide = tropic_view(columns, TROPIC_I64, TROPIC_HOST, 1, 2);
    const tropic_matrix two = tropic_view_batched(tropic_view_block(wide, 0, 0, 1, 1), 2, 1);
    assert_refused(tropic_dense_cycle_mean(NULL, TROPIC_MAX_PLUS, &wide, NULL, &report),
                   TROPIC_INVALID_ARGUMENT, "square");
    assert_refused(tropic_dense_cycle_mean(NULL, TROPIC_MAX_PLUS, &two, NULL, &report),
                   TROPIC_INVALID_ARGUMENT, "batch is 2");
    assert_refused(tropic_dense_cycle_mean(NULL, TROPIC_MAX_PLUS, NULL, NULL, &report),
                   TROPIC_INVALID_ARGUMENT, "a is NULL");
}

static int stop_at_zero(void *left)
{
    return --*(int *)left == 0;
}

/* A large ring with a slower one that leads to it, so that the eigenvector takes iterations too. */
static void a_callback_stops_any_iteration(void **state)
{
    (void)state;
    enum { RING = 70000, N = 2 * RING };
    static int32_t from[N + 1], to[N + 1], weights[N + 1];
    static double vector[N];
    for (int32_t v = 0; v < N; v++) {
        from[v] = v;
        to[v] = v / RING * RING + (v + 1) % RING;
        weights[v] = v / RING;
    }
    to[N] = RING;
    const tropic_edges edges = {N, N + 1, from, to, weights, TROPIC_I32};
    int left = 0;
    const tropic_cycle_options options = {
        .size = sizeof options, .eigenvector = vector, .stop = stop_at_zero, .user_data = &left};
    tropic_cycle_report report = TROPIC_CYCLE_REPORT_INIT;
    assert_ok(tropic_cycle_mean(NULL, TROPIC_MAX_PLUS, &edges, &options, &report));
    assert_true(report.value == 1 && left <= -3);
    for (int calls = -left; calls > 0; calls--) {
        left = calls;
        assert_refused(tropic_cycle_mean(NULL, TROPIC_MAX_PLUS, &edges, &options, &report),
                       TROPIC_STOPPED, "callback");
        assert_int_equal(left, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ratios_equal_an_enumeration_of_cycles),
                                       cmocka_unit_test(means_equal_karps_formula),
                                       cmocka_unit_test(extreme_weights),
                                       cmocka_unit_test(a_matrix_equals_its_edges),
                                       cmocka_unit_test(a_callback_stops_any_iteration),
                                       cmocka_unit_test(bad_arguments_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
