/* Checks tables entry by entry against Bellman-Ford, and walks their paths. All values here are of
 * the wide type. */
#include "questions.h"

#include <math.h>

table_oracle oracle_for(const test_graph *graph, int64_t rows)
{
    return (table_oracle){graph, graph_solve_wide(graph, rows), graph_matrix(graph, LAYOUT_ROWS),
                          0};
}

void oracle_free(table_oracle *oracle)
{
    test_matrix_free(&oracle->answer.distances);
    test_matrix_free(&oracle->weights);
}

static ref_algebra wide_of(const table_oracle *oracle)
{
    return graph_wide_algebra(oracle->graph->algebra);
}

static ref_value distance_of(const table_oracle *oracle, int32_t source, int32_t target)
{
    return ref_get(&oracle->answer.distances.view, 0, source, target);
}

static bool is_near(double got, double want, double tolerance)
{
    return got == want || (isnan(got) && isnan(want)) ||
           (isfinite(want) && fabs(got - want) <= tolerance * fabs(want));
}

static bool agree(const table_oracle *oracle, ref_value got, ref_value want)
{
    return wide_of(oracle).type == TROPIC_F64 ? is_near(got.real, want.real, oracle->tolerance)
                                              : ref_equal(wide_of(oracle).type, got, want);
}

static bool is_stored(const table_oracle *oracle, ref_value got, ref_value want)
{
    const ref_algebra algebra = oracle->graph->algebra;
    return ref_equal(algebra.type, got, graph_narrow(algebra, want)) ||
           (oracle->tolerance > 0 && agree(oracle, got, want));
}

/* A float that leaves its range is no path. */
static bool is_reached(const table_oracle *oracle, ref_value distance)
{
    const ref_algebra algebra = oracle->graph->algebra;
    return !ref_is_zero(algebra, graph_narrow(algebra, distance));
}

/* ---- Paths ---- */

/* From the target back. */
typedef struct path_walk {
    const table_oracle *oracle;
    int32_t vertex;
    int64_t steps;
    ref_value total;
    const char *fault;
} path_walk;

static path_walk walk_from(const table_oracle *oracle, int32_t target)
{
    return (path_walk){oracle, target, 0, ref_one(wide_of(oracle)), NULL};
}

/* Along the given edge, or the best one if that is -1. */
static void step_back(path_walk *walk, int64_t before, int64_t edge)
{
    const test_graph *graph = walk->oracle->graph;
    if (before < 0 || before >= graph->edges.vertices || ++walk->steps >= graph->edges.vertices) {
        walk->fault = "its path loops or leaves the graph";
        return;
    }
    const ref_value weight = edge < 0
                                 ? ref_get(&walk->oracle->weights.view, 0, before, walk->vertex)
                                 : ref_get(&graph->weights.view, 0, 0, edge);
    if (ref_is_zero(graph->algebra, weight))
        walk->fault = "its path takes no real edge";
    if (walk->steps > 1 && graph->is_zone[walk->vertex])
        walk->fault = "its path crosses a zone";
    walk->total =
        ref_times(wide_of(walk->oracle), graph_widen(graph->algebra, weight), walk->total);
    walk->vertex = (int32_t)before;
}

static const char *end_walk(const path_walk *walk, bool is_at_source, ref_value distance)
{
    if (walk->fault)
        return walk->fault;
    if (!is_at_source)
        return "its path misses the source";
    return agree(walk->oracle, walk->total, distance) ? NULL : "its path is not a best one";
}

/* ---- Tables ---- */

typedef struct table_entry {
    const table_oracle *oracle;
    const table_run *run;
    int64_t row, col;
    int32_t target;
    ref_value distance; /* that is due */
    int32_t *edge_into; /* each vertex: -1, unless the sums name one */
} table_entry;

static ref_value output_at(const table_entry *entry, table_output output, int64_t col)
{
    return ref_get(&entry->run->outputs[output].view, 0, entry->row, col);
}

static ref_value distance_due(const table_entry *entry)
{
    const table_question *question = &entry->run->question;
    const ref_algebra wide = wide_of(entry->oracle);
    ref_value best = ref_zero(wide);
    for (int64_t i = entry->row; i < (question->nearest ? question->sources.count : entry->row + 1);
         i++)
        best =
            ref_plus(wide, best,
                     distance_of(entry->oracle, vertex_at(&question->sources, i), entry->target));
    const ref_value limit = {.real = entry->run->graph->algebra.type == TROPIC_F32
                                         ? (float)question->cutoff
                                         : question->cutoff};
    return question->has_cutoff && ref_better(wide, limit, best) ? ref_zero(wide) : best;
}

static bool may_start_at(const table_entry *entry, int32_t vertex)
{
    const table_question *question = &entry->run->question;
    if (!question->nearest)
        return vertex == vertex_at(&question->sources, entry->row);
    if (question->wants[OUT_ORIGINS])
        return vertex ==
               vertex_at(&question->sources, output_at(entry, OUT_ORIGINS, entry->col).integer);
    for (int64_t i = 0; i < question->sources.count; i++)
        if (vertex == vertex_at(&question->sources, i))
            return true;
    return false;
}

static const char *fault_in_origin(const table_entry *entry)
{
    const vertex_list *sources = &entry->run->question.sources;
    const int64_t origin = output_at(entry, OUT_ORIGINS, entry->col).integer;
    if (!is_reached(entry->oracle, entry->distance))
        return origin == -1 ? NULL : "its origin is not -1";
    if (origin < 0 || origin >= sources->count)
        return "its origin is no source";
    const ref_value own = distance_of(entry->oracle, vertex_at(sources, origin), entry->target);
    return agree(entry->oracle, own, entry->distance) ? NULL : "its origin is not a nearest one";
}

static const char *fault_in_predecessors(const table_entry *entry)
{
    path_walk walk = walk_from(entry->oracle, entry->target);
    int64_t before = output_at(entry, OUT_PREDECESSORS, entry->target).integer;
    if (!is_reached(entry->oracle, entry->distance))
        return before == -1 ? NULL : "its predecessor is not -1";
    for (; before != -1 && !walk.fault;
         before = output_at(entry, OUT_PREDECESSORS, walk.vertex).integer)
        step_back(&walk, before, -1);
    return end_walk(&walk, may_start_at(entry, walk.vertex), entry->distance);
}

/* Notes the edges that the sums spell out. Returns how many, or -1 if they spell out none. */
static int64_t read_edges(const table_entry *entry)
{
    const tropic_edges *edges = &entry->run->graph->edges;
    int64_t count = 0;
    for (int64_t k = 0; k < entry->run->skims; k++) {
        const double sum =
            ref_get(&entry->run->outputs[OUT_SUMS].view, k, entry->row, entry->col).real;
        if (!(sum >= 0 && sum < ldexp(1, EDGES_IN_A_SKIM)) || sum != floor(sum))
            return -1;
        for (uint64_t bits = (uint64_t)sum; bits; bits &= bits - 1, count++) {
            const int64_t e = k * EDGES_IN_A_SKIM + __builtin_ctzll(bits);
            if (e >= edges->count)
                return -1;
            entry->edge_into[edges->to[e]] = (int32_t)e;
        }
    }
    return count;
}

static const char *fault_in_sums(const table_entry *entry)
{
    const table_run *run = entry->run;
    if (!is_reached(entry->oracle, entry->distance)) {
        for (int64_t k = 0; k < run->skims; k++)
            if (!isnan(ref_get(&run->outputs[OUT_SUMS].view, k, entry->row, entry->col).real))
                return "a sum is not NaN";
        return NULL;
    }
    const int64_t count = read_edges(entry);
    path_walk walk = walk_from(entry->oracle, entry->target);
    while (entry->edge_into[walk.vertex] >= 0 && !walk.fault) {
        const int32_t edge = entry->edge_into[walk.vertex], before = run->graph->edges.from[edge];
        if (run->question.wants[OUT_PREDECESSORS] &&
            output_at(entry, OUT_PREDECESSORS, walk.vertex).integer != before)
            return "its sums and its predecessors take different paths";
        entry->edge_into[walk.vertex] = -1;
        step_back(&walk, before, edge);
    }
    if (!walk.fault && walk.steps != count)
        return "its sums are not those of one path";
    return end_walk(&walk, may_start_at(entry, walk.vertex), entry->distance);
}

static const char *fault_in_entry(const table_entry *entry)
{
    const bool *wants = entry->run->question.wants;
    if (!graph_fits(entry->run->graph->algebra, entry->distance))
        return "its overflow was not reported";
    if (wants[OUT_DISTANCES] &&
        !is_stored(entry->oracle, output_at(entry, OUT_DISTANCES, entry->col), entry->distance))
        return "its distance is wrong";
    const char *fault = wants[OUT_ORIGINS] ? fault_in_origin(entry) : NULL;
    fault = !fault && wants[OUT_PREDECESSORS] ? fault_in_predecessors(entry) : fault;
    return !fault && wants[OUT_SUMS] ? fault_in_sums(entry) : fault;
}

typedef struct row_figures {
    double reached, sum, worst;
} row_figures;

static void add_to_figures(const table_entry *entry, row_figures *figures)
{
    const ref_algebra algebra = entry->run->graph->algebra;
    const ref_value stored = graph_narrow(algebra, entry->distance);
    if (ref_is_zero(algebra, stored))
        return;
    figures->reached++;
    if (algebra.type != TROPIC_BOOL && (ref_equal(algebra.type, stored, ref_lowest(algebra.type)) ||
                                        ref_equal(algebra.type, stored, ref_highest(algebra.type))))
        return;
    const double distance = algebra.type == TROPIC_BOOL ? 1 : ref_as_double(algebra.type, stored);
    figures->sum += distance;
    if (isnan(figures->worst) ||
        (algebra.type != TROPIC_BOOL &&
         ref_better(wide_of(entry->oracle), (ref_value){.real = figures->worst},
                    (ref_value){.real = distance})))
        figures->worst = distance;
}

static const char *fault_in_figures(const table_entry *entry, const row_figures *due)
{
    const double tolerance = entry->oracle->tolerance;
    const double rounding = entry->run->graph->algebra.semiring == TROPIC_MAX_TIMES ||
                                    entry->run->graph->algebra.semiring == TROPIC_MIN_TIMES
                                ? 1e-12
                                : 0;
    if (output_at(entry, OUT_PER_SOURCE, 0).real != due->reached)
        return "its row's count of targets reached is wrong";
    if (!is_near(output_at(entry, OUT_PER_SOURCE, 1).real, due->sum, tolerance + rounding))
        return "its row's sum is wrong";
    return is_near(output_at(entry, OUT_PER_SOURCE, 2).real, due->worst, tolerance)
               ? NULL
               : "its row's worst distance is wrong";
}

static const char *fault_in_row(table_entry *entry)
{
    const table_question *question = &entry->run->question;
    row_figures figures = {0, 0, NAN};
    for (entry->col = 0; entry->col < question->targets.count; entry->col++) {
        entry->target = vertex_at(&question->targets, entry->col);
        entry->distance = distance_due(entry);
        const char *fault = fault_in_entry(entry);
        if (fault)
            return fault;
        if (question->wants[OUT_PER_SOURCE])
            add_to_figures(entry, &figures);
    }
    return question->wants[OUT_PER_SOURCE] ? fault_in_figures(entry, &figures) : NULL;
}

/* With a cycle, saturation on the way may be reported first. */
static const char *fault_in_status(const table_oracle *oracle, tropic_status status)
{
    if (oracle->answer.has_cycle)
        return status == TROPIC_IMPROVING_CYCLE || status == TROPIC_OVERFLOW
                   ? NULL
                   : "the cycle was not reported";
    if (status == TROPIC_OK || (status == TROPIC_OVERFLOW && oracle->answer.overflows))
        return NULL;
    return tropic_last_error();
}

static void fail_table(const table_entry *entry, const char *fault)
{
    const table_run *run = entry->run;
    const table_question *question = &run->question;
    const bool *wants = question->wants;
    int32_t zones[MOST_LISTED];
    fail_msg("entry (%d, %d): %s. %s %s, %d vertices, %d zones listed; %s by %s; %d sources, %d "
             "targets (listed %d), nearest %d, cutoff %g, outputs %d%d%d%d%d, %s",
             (int)entry->row, (int)entry->col, fault,
             tropic_semiring_name(run->graph->algebra.semiring),
             tropic_type_name(run->graph->algebra.type), (int)run->graph->edges.vertices,
             (int)list_zones(run->graph, zones), tropic_method_name(question->method),
             tropic_method_name(run->method_used), (int)question->sources.count,
             (int)question->targets.count, question->targets.is_listed, question->nearest,
             question->has_cutoff ? question->cutoff : NAN, wants[0], wants[1], wants[2], wants[3],
             wants[4], test_layout_name(question->layout));
}

void assert_table(const table_oracle *oracle, const table_run *run, tropic_status status)
{
    const table_question *question = &run->question;
    const int64_t n = run->graph->edges.vertices;
    const int64_t rows = question->nearest ? 1 : question->sources.count;
    table_entry entry = {oracle, run, .edge_into = test_calloc((size_t)n + 1, sizeof(int32_t))};
    for (int64_t v = 0; v < n; v++)
        entry.edge_into[v] = -1;
    const char *fault = fault_in_status(oracle, status);
    while (status == TROPIC_OK && entry.row < rows && !fault && !(fault = fault_in_row(&entry)))
        entry.row++;
    test_free(entry.edge_into);
    if (fault)
        fail_table(&entry, fault);
    for (int i = 0; i < OUT_COUNT; i++)
        assert_true(!question->wants[i] ||
                    test_matrix_guards_intact("an output", &run->outputs[i]));
    if (status == TROPIC_OK && question->nearest && question->wants[OUT_PREDECESSORS])
        assert_int_equal(run->method_used, TROPIC_METHOD_DIJKSTRA);
    else if (status == TROPIC_OK && question->method != TROPIC_METHOD_AUTO)
        assert_int_equal(run->method_used, question->method);
    else if (status == TROPIC_OK)
        assert_int_not_equal(run->method_used, TROPIC_METHOD_AUTO);
}

/* ---- Single paths ---- */

static const char *fault_in_path(const table_oracle *oracle, const int32_t *vertices,
                                 int64_t length, int32_t source, int32_t target)
{
    const ref_value distance = distance_of(oracle, source, target);
    if (!is_reached(oracle, distance))
        return length == 0 ? NULL : "there should be none";
    if (length < 1 || vertices[length - 1] != target)
        return "its path misses the target";
    path_walk walk = walk_from(oracle, target);
    for (int64_t i = length - 2; i >= 0 && !walk.fault; i--) {
        step_back(&walk, vertices[i], -1);
        for (int64_t later = i + 1; later < length; later++)
            if (vertices[later] == vertices[i])
                return "its path loops";
    }
    return end_walk(&walk, walk.vertex == source, distance);
}

void assert_solver_path(const table_oracle *oracle, tropic_solver *solver, int32_t source,
                        int32_t target)
{
    const ref_algebra algebra = oracle->graph->algebra;
    const int64_t n = oracle->graph->edges.vertices;
    const ref_value due = distance_of(oracle, source, target);
    int32_t *vertices = test_calloc((size_t)n, sizeof *vertices);
    test_matrix distance = test_matrix_create(algebra.type, 1, 1, 1, LAYOUT_ROWS);
    int64_t length = -1;
    const tropic_status status =
        tropic_solver_path(solver, source, target, distance.view.data, vertices, n, &length);
    const char *fault = fault_in_status(oracle, status);
    if (status == TROPIC_OK && !fault)
        fault = graph_fits(algebra, due) && is_stored(oracle, ref_get(&distance.view, 0, 0, 0), due)
                    ? fault_in_path(oracle, vertices, length, source, target)
                    : "its distance is wrong";
    assert_true(test_matrix_guards_intact("distance", &distance));
    test_matrix_free(&distance);
    test_free(vertices);
    if (fault)
        fail_msg("from %d to %d in %s %s: %s", source, target,
                 tropic_semiring_name(algebra.semiring), tropic_type_name(algebra.type), fault);
}
