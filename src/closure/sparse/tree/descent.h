/* Plans the descent to a list of targets. */
#ifndef TROPIC_CLOSURE_TREE_DESCENT_H
#define TROPIC_CLOSURE_TREE_DESCENT_H

#include "closure/sparse/table/question.h"

/* In the arena, with its arrays in `memory`. *slots is how many the steps use. */
tropic_descent tropic_take_descent(tropic_comm *comm, const tropic_solver *solver,
                                   const tropic_question *question, tropic_memory memory,
                                   int64_t *slots);

#endif
