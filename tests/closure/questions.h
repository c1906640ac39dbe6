/* Questions for tropic_solver_table and its kin, and the checks of their answers. */
#ifndef TROPIC_TESTS_QUESTIONS_H
#define TROPIC_TESTS_QUESTIONS_H

#include "runner.h"

typedef enum table_output {
    OUT_DISTANCES,
    OUT_PREDECESSORS,
    OUT_ORIGINS,
    OUT_PER_SOURCE,
    OUT_SUMS,
    OUT_COUNT
} table_output;

enum { MOST_LISTED = 320, EDGES_IN_A_SKIM = 50 };

typedef struct vertex_list {
    int64_t count;
    bool is_listed; /* or else they are 0, 1, 2 and so on */
    int32_t vertices[MOST_LISTED];
} vertex_list;

static inline int32_t vertex_at(const vertex_list *list, int64_t place)
{
    return list->is_listed ? list->vertices[place] : (int32_t)place;
}

typedef struct table_question {
    vertex_list sources, targets;
    bool has_cutoff, nearest;
    double cutoff;
    bool wants[OUT_COUNT];
    tropic_method method;
    test_layout layout;
    int64_t skims; /* 0: enough for the oracle */
} table_question;

/* Each edge has a bit of its own in one skim. So a pair's sums spell out the edges of its path, and
 * sums from different paths spell out none. */
typedef struct table_run {
    const test_graph *graph;
    table_question question;
    test_matrix outputs[OUT_COUNT]; /* zeroed when absent */
    int64_t skims;
    double *along;
    tropic_closure_options options; /* table_run_go adds the question and the views */
    tropic_method method_used;
} table_run;

/* ---- oracle.c ---- */

/* Bellman-Ford's distances from the first `rows` vertices, which are the sources that it knows. */
typedef struct table_oracle {
    const test_graph *graph;
    graph_answer answer;
    test_matrix weights;
    double tolerance; /* relative; 0 at first */
} table_oracle;

table_oracle oracle_for(const test_graph *graph, int64_t rows);
void oracle_free(table_oracle *oracle);

/* The status is one that the graph allows. After success every output is right, every path is
 * walked, and the guards are intact. */
void assert_table(const table_oracle *oracle, const table_run *run, tropic_status status);

/* The same for tropic_solver_path. */
void assert_solver_path(const table_oracle *oracle, tropic_solver *solver, int32_t source,
                        int32_t target);

/* ---- questions.c ---- */

/* As rounds(), and fewer on several ranks, which each ask their own questions.
 * TROPIC_TEST_SWEEP=N in the environment takes N times the rounds, from other seeds. */
int sweep_rounds(int full);
test_random sweep_seed(uint64_t seed);

/* Makes about one vertex in `one_in` a zone. */
void graph_add_zones(test_random *random, const test_graph *graph, int one_in);

/* Distances alone, from the first `rows` vertices to all. */
table_question question_of_rows(const test_graph *graph, int64_t rows, tropic_method method);

/* Any that the graph allows, by `method` if that can serve it. Each `asker` gets another, but those
 * of one draw can share a collective call. */
table_question question_random(test_random *random, const table_oracle *oracle,
                               tropic_method method, int asker);

/* table_run_free follows. */
table_run table_run_for(const test_graph *graph, const table_question *question);
void table_run_free(table_run *run);

/* By the solver, or by the runner's one call if that is NULL. */
tropic_status table_run_go(table_run *run, tropic_solver *solver);

/* Runs a question and checks its answer. Returns the method that was used. */
tropic_method assert_answers(const table_oracle *oracle, const table_question *question,
                             tropic_solver *solver);

/* The graph's zones, one of them twice. Returns how many it stored. */
int64_t list_zones(const test_graph *graph, int32_t zones[MOST_LISTED]);

/* With the graph's zones. */
tropic_solver *solver_for(const test_graph *graph, tropic_method method);

#endif
