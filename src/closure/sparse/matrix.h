/* Whole closures, by whichever method the policy picks. Both are collective, for checked operands.
 */
#ifndef TROPIC_CLOSURE_SPARSE_MATRIX_H
#define TROPIC_CLOSURE_SPARSE_MATRIX_H

#include "closure/sparse/solver.h"

/* In place. A matrix that is mostly the zero is taken as edges. */
void tropic_close_matrix(tropic_comm *comm, tropic_semiring semiring,
                         const tropic_dist_matrix *matrix, const tropic_closure_options *options);

/* Each rank's own whole rows, through the core that the solver has prepared. */
void tropic_close_graph(tropic_comm *comm, tropic_solver *solver, const tropic_matrix *distances,
                        const tropic_closure_options *options);

#endif
