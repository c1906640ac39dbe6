/* Tables and paths by the tree method. Both are local, and need a current factor. */
#ifndef TROPIC_CLOSURE_TREE_ROWS_H
#define TROPIC_CLOSURE_TREE_ROWS_H

#include "closure/sparse/table/question.h"

/* Whether the sweeps can answer it themselves. They always can whole rows. */
bool tropic_tree_answers(const tropic_solver *solver, const tropic_question *question);

tropic_table *tropic_open_tree_table(tropic_comm *comm, tropic_solver *solver,
                                     const tropic_question *question);

/* It needs middles, and returns the vertices, which last until the solver's next call. */
const int32_t *tropic_tree_path(tropic_comm *comm, tropic_solver *solver, int32_t source,
                                int32_t target, tropic_weight *distance, int64_t *length);

#endif
