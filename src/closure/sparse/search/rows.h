/* Tables and paths by searching the graph, on the host. All are local. */
#ifndef TROPIC_CLOSURE_SEARCH_ROWS_H
#define TROPIC_CLOSURE_SEARCH_ROWS_H

#include "closure/sparse/table/question.h"

/* Why a search cannot serve this graph, or NULL. */
const char *tropic_obstacle_to_search(const tropic_solver *solver);

bool tropic_searches_breadth_first(const tropic_solver *solver, const tropic_question *question);

tropic_table *tropic_open_search_table(tropic_comm *comm, tropic_solver *solver,
                                       const tropic_question *question);

/* Searches from a few vertices that depend on the graph alone. Returns the mean share of the
 * vertices that Dijkstra's algorithm settles, or the most levels of a breadth-first search. */
double tropic_probe_search(tropic_comm *comm, tropic_solver *solver,
                           const tropic_question *question);

/* Returns the vertices' predecessors, in the arena: valid on a best path to the target. */
const int32_t *tropic_search_path(tropic_comm *comm, tropic_solver *solver, int32_t source,
                                  int32_t target, tropic_weight *distance);

#endif
