/* One call for a table, from the caller's options to the caller's outputs. */
#ifndef TROPIC_CLOSURE_TABLE_ANSWER_H
#define TROPIC_CLOSURE_TABLE_ANSWER_H

#include "closure/sparse/solver.h"

/* Collective, for checked arguments. Each rank gives its own rows, sources and targets. */
void tropic_answer_call(tropic_comm *comm, tropic_solver *solver, const tropic_matrix *distances,
                        const tropic_closure_options *options);

#endif
