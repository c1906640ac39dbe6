#include "questions.h"

#include <math.h>
#include <stdlib.h>

static long sweep_factor(void)
{
    const char *text = getenv("TROPIC_TEST_SWEEP");
    return text ? strtol(text, NULL, 10) : 1;
}

int sweep_rounds(int full)
{
    return rounds(runner_ranks() > 1 ? (full + 2) / 3 : full) * (int)sweep_factor();
}

test_random sweep_seed(uint64_t seed)
{
    return (test_random){seed + 1000 * (uint64_t)sweep_factor()};
}

void graph_add_zones(test_random *random, const test_graph *graph, int one_in)
{
    for (int64_t v = 0; v < graph->edges.vertices; v++)
        graph->is_zone[v] = random_between(random, 1, one_in) == 1;
}

table_question question_of_rows(const test_graph *graph, int64_t rows, tropic_method method)
{
    table_question question = {.sources = {.count = rows, .is_listed = runner_ranks() > 1},
                               .targets = {.count = graph->edges.vertices},
                               .wants = {[OUT_DISTANCES] = true},
                               .method = method};
    assert_true(rows <= MOST_LISTED || !question.sources.is_listed);
    for (int32_t v = 0; question.sources.is_listed && v < rows; v++)
        question.sources.vertices[v] = v;
    return question;
}

static bool chance(test_random *random, double odds)
{
    return random_fraction(random) < odds;
}

/* The counts lie around the widths of the kernels. */
static vertex_list list_random(test_random *random, int64_t vertices, int64_t fewest)
{
    static const int64_t counts[] = {0, 1, 1, 2, 3, 5, 9, 17, 31, 32, 33, 63, 64, 65, 131};
    vertex_list list = {.count = counts[random_between(random, fewest, COUNT_OF(counts) - 1)],
                        .is_listed = true};
    for (int64_t i = 0; i < list.count; i++)
        list.vertices[i] = (int32_t)random_between(random, 0, vertices - 1);
    return list;
}

/* A distance that occurs, or a number beside one. */
static void draw_cutoff(test_random *random, const table_oracle *oracle, table_question *question)
{
    static const double offsets[] = {0, 0, 0, 0.5, -0.5};
    const tropic_matrix *all = &oracle->answer.distances.view;
    const int64_t row = random_between(random, 0, all->rows - 1);
    question->has_cutoff = true;
    question->cutoff = ref_get(all, 0, row, random_between(random, 0, all->cols - 1)).real;
    question->cutoff += offsets[random_between(random, 0, COUNT_OF(offsets) - 1)];
}

table_question question_random(test_random *random, const table_oracle *oracle,
                               tropic_method method, int asker)
{
    const test_graph *graph = oracle->graph;
    const int64_t known = oracle->answer.distances.view.rows;
    const bool has_paths = !ref_is_bitwise(graph->algebra.type), suits = graph_suits_search(graph);
    table_question question = {
        .method = method == TROPIC_METHOD_DIJKSTRA && !suits ? TROPIC_METHOD_AUTO : method,
        .targets = {.count = graph->edges.vertices}};
    bool *wants = question.wants;
    question.nearest = chance(random, 0.2) && has_paths;
    wants[OUT_PREDECESSORS] = chance(random, 0.2) && (question.nearest ? suits : has_paths);
    test_random own = {random_bits(random) + (uint64_t)asker * 0x51ed27};
    if (!question.nearest && chance(&own, 0.1))
        wants[OUT_PREDECESSORS] = has_paths;
    question.sources = list_random(&own, known, question.nearest);
    if (chance(&own, 0.15) && question.sources.count <= known)
        question.sources.is_listed = runner_ranks() > 1 && !question.nearest;
    if (!wants[OUT_PREDECESSORS] && chance(&own, 0.7))
        question.targets = list_random(&own, graph->edges.vertices, 0);
    if (chance(&own, 0.35) && graph->algebra.semiring != TROPIC_OR_AND && oracle->tolerance == 0 &&
        (suits || !wants[OUT_PREDECESSORS]))
        draw_cutoff(&own, oracle, &question);
    wants[OUT_ORIGINS] = question.nearest && chance(&own, 0.7);
    wants[OUT_PER_SOURCE] = has_paths && chance(&own, 0.5);
    wants[OUT_SUMS] = has_paths && chance(&own, 0.3);
    wants[OUT_DISTANCES] = chance(&own, 0.7) || !(wants[OUT_PREDECESSORS] || wants[OUT_ORIGINS] ||
                                                  wants[OUT_PER_SOURCE] || wants[OUT_SUMS]);
    if (chance(&own, 0.5))
        question.layout = (test_layout)random_between(&own, 0, LAYOUT_OUTPUT_COUNT - 1);
    return question;
}

table_run table_run_for(const test_graph *graph, const table_question *question)
{
    const int64_t count = graph->edges.count;
    const int64_t rows = question->nearest ? 1 : question->sources.count;
    const tropic_type types[OUT_COUNT] = {graph->edges.type, TROPIC_I32, TROPIC_I32, TROPIC_F64,
                                          TROPIC_F64};
    const int64_t skims = question->skims ? question->skims : 1 + count / EDGES_IN_A_SKIM;
    table_run run = {.graph = graph,
                     .question = *question,
                     .skims = question->wants[OUT_SUMS] ? skims : 0,
                     .options = TROPIC_CLOSURE_OPTIONS_INIT};
    for (int i = 0; i < OUT_COUNT; i++)
        if (question->wants[i])
            run.outputs[i] = test_matrix_create(types[i], rows,
                                                i == OUT_PER_SOURCE ? 3 : question->targets.count,
                                                i == OUT_SUMS ? run.skims : 1, question->layout);
    run.along = test_calloc((size_t)(run.skims * count) + 1, sizeof *run.along);
    for (int64_t e = 0; e < count && e / EDGES_IN_A_SKIM < run.skims; e++)
        run.along[e / EDGES_IN_A_SKIM * count + e] = ldexp(1, (int)(e % EDGES_IN_A_SKIM));
    return run;
}

void table_run_free(table_run *run)
{
    for (int i = 0; i < OUT_COUNT; i++)
        test_matrix_free(&run->outputs[i]);
    test_free(run->along);
}

int64_t list_zones(const test_graph *graph, int32_t zones[MOST_LISTED])
{
    int64_t count = 0;
    for (int32_t v = (int32_t)graph->edges.vertices - 1; v >= 0; v--)
        if (graph->is_zone[v]) {
            assert_true(count + 2 <= MOST_LISTED);
            zones[count++] = v;
        }
    if (count == 0)
        return 0;
    zones[count] = zones[0];
    return count + 1;
}

tropic_solver *solver_for(const test_graph *graph, tropic_method method)
{
    int32_t zones[MOST_LISTED];
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    tropic_solver *solver = NULL;
    options.method = method;
    options.no_through = zones;
    options.no_through_count = list_zones(graph, zones);
    assert_ok(tropic_solver_create(fixture.context, graph->algebra.semiring, &graph->edges,
                                   &options, &solver));
    return solver;
}

tropic_status table_run_go(table_run *run, tropic_solver *solver)
{
    const table_question *question = &run->question;
    tropic_closure_options options = run->options;
    tropic_matrix placed[OUT_COUNT];
    const tropic_matrix **fields[OUT_COUNT] = {NULL, &options.predecessors, &options.origins,
                                               &options.per_source, &options.sums};
    for (int i = 0; i < OUT_COUNT; i++) {
        placed[i] = fixture_place(&run->outputs[i]);
        if (fields[i] && question->wants[i])
            *fields[i] = &placed[i];
    }
    if (!question->wants[OUT_DISTANCES])
        placed[OUT_DISTANCES] =
            tropic_view(NULL, run->graph->edges.type, TROPIC_HOST,
                        question->nearest ? 1 : question->sources.count, question->targets.count);
    options.method = question->method;
    options.method_used = &run->method_used;
    options.sources = question->sources.is_listed ? question->sources.vertices : NULL;
    options.targets = question->targets.is_listed ? question->targets.vertices : NULL;
    options.cutoff = question->has_cutoff ? &question->cutoff : NULL;
    options.nearest_of = question->nearest ? question->sources.count : 0;
    options.along = run->skims ? run->along : NULL;
    int32_t zones[MOST_LISTED];
    if (!solver) {
        options.no_through = zones;
        options.no_through_count = list_zones(run->graph, zones);
    }
    const tropic_status status = solver ? tropic_solver_table(solver, placed, &options)
                                        : run_sparse_closure(run->graph, placed, &options);
    for (int i = 0; i < OUT_COUNT; i++)
        fixture_collect(&run->outputs[i], &placed[i]);
    return status;
}

tropic_method assert_answers(const table_oracle *oracle, const table_question *question,
                             tropic_solver *solver)
{
    table_run run = table_run_for(oracle->graph, question);
    assert_table(oracle, &run, table_run_go(&run, solver));
    table_run_free(&run);
    return run.method_used;
}
