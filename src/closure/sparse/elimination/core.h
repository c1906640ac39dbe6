/* The dense and elimination methods: eliminate some vertices, close the dense core that is left,
 * and sweep whole rows through it. */
#ifndef TROPIC_CLOSURE_ELIMINATION_CORE_H
#define TROPIC_CLOSURE_ELIMINATION_CORE_H

#include "closure/sparse/table/question.h"

/* Local. Does nothing if the solver has such a core already. With TROPIC_METHOD_AUTO the policy
 * says how far to go. It reads order and cycle_vertex. It gives up as soon as the core is sure to
 * pass `core_limit`, unless that is 0. A dry communicator only counts, and leaves no core. */
void tropic_eliminate_to_core(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                              int64_t core_limit, const tropic_closure_options *options);

/* The same by the solver's own method, for the public steps. */
void tropic_provide_core(tropic_comm *comm, tropic_solver *solver,
                         const tropic_closure_options *options);

/* Frees all that these methods hold, inside a call on the solver's context. */
void tropic_forget_core(tropic_solver *solver);

/* Collective. `may_have_gaps` is as in tropic_dense. */
void tropic_close_core(tropic_comm *comm, tropic_solver *solver, const tropic_dist_matrix *core,
                       const tropic_closure_options *options, bool *may_have_gaps);

/* Collective. Makes solver->core a closed one that the solver holds, unless it is. */
void tropic_keep_closed_core(tropic_comm *comm, tropic_solver *solver,
                             const tropic_closure_options *options);

/* ---- rows.c ---- */

/* Local. Plans the sweeps for the solver's elimination. */
void tropic_start_sweeps(tropic_comm *comm, tropic_solver *solver);
void tropic_free_sweeps(struct tropic_sweeps *sweeps);

/* Local. Fills the figures from row_updates on. */
void tropic_describe_sweeps(const tropic_comm *comm, const tropic_solver *solver,
                            tropic_solver_info *info);

/* Collective. Each rank gives its own checked rows, perhaps none, and its own sources. */
void tropic_core_rows(tropic_comm *comm, tropic_solver *solver, const tropic_dist_matrix *core,
                      const tropic_matrix *distances, const tropic_closure_options *options);

/* Whole rows through solver->core. */
tropic_table *tropic_open_core_table(tropic_comm *comm, tropic_solver *solver,
                                     const tropic_question *question);

#endif
