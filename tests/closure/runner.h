/* One way to call a closure. The same tests link with one_process.c or with many_ranks.c. */
#ifndef TROPIC_TESTS_RUNNER_H
#define TROPIC_TESTS_RUNNER_H

#include "fixture.h"
#include "graphs.h"
#include "testing.h"

/* Whole matrices on the host. Under MPI every rank has the same, before the call and after it. */
typedef struct closure_run {
    const test_graph *graph;
    tropic_closure_options options; /* the runner adds the views */
    test_matrix distances;
    test_matrix predecessors, weights; /* zeroed when absent */
} closure_run;

void runner_open(int argc, char **argv);
void runner_close(void);

/* Closes `distances` in place. */
tropic_status run_in_place(closure_run *run);

/* Fills `distances` from the graph's edges. */
tropic_status run_from_edges(closure_run *run);

/* tropic_sparse_closure, or its collective twin for this rank's own table. */
tropic_status run_sparse_closure(const test_graph *graph, const tropic_matrix *distances,
                                 const tropic_closure_options *options);

int runner_rank(void);
int runner_ranks(void);

/* ---- ways.c ---- */

/* Fewer in a reduced run. */
int rounds(int full);

typedef enum closure_way {
    WAY_IN_PLACE,
    WAY_DENSE,       /* the rest start from edges */
    WAY_ELIMINATION, /* small graphs keep no core */
    WAY_SMALL_CORE,  /* a given order, which leaves a third of the vertices */
    WAY_LARGE_CORE,  /* or two thirds, which stay distributed under MPI */
    WAY_TREE,
    WAY_DIJKSTRA, /* where it can serve, and else as WAY_AUTO */
    WAY_AUTO,
    WAY_COUNT
} closure_way;

/* For `rows` rows, or all of them in place. closure_run_free follows. */
closure_run closure_run_for(const test_graph *graph, closure_way way, int64_t rows, bool routes,
                            test_layout layout);
tropic_status closure_run_go(closure_run *run);
void closure_run_free(closure_run *run);

/* Compares the distances with the whole answer, walks the routes and checks the guards. */
void assert_run_gives(const closure_run *run, const graph_answer *answer);

/* Every way gives Bellman-Ford's distances and valid routes, or the status that is due. */
void assert_all_ways_agree(const test_graph *graph, int64_t block, test_layout layout);

/* The groups of tests. Each returns its failures. */
int test_pitfalls(void);
int test_random_graphs(void);
int test_stopping(void);
int test_tables(void);
int test_solvers(void);
int test_refusals(void);
int test_runner_itself(void); /* what only this runner's calls do */

#endif
