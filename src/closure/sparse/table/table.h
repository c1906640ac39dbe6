/* Answers a question by one of the methods. A new method is a folder, and a row in table.c. */
#ifndef TROPIC_CLOSURE_TABLE_TABLE_H
#define TROPIC_CLOSURE_TABLE_TABLE_H

#include "closure/sparse/choice.h"

/* Local, for the method that was chosen. It does all that sizes the rest: it eliminates, or builds
 * the tree. `options` may give an order. It never returns TROPIC_METHOD_AUTO. */
tropic_method tropic_prepare_method(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                                    const tropic_resources *resources,
                                    const tropic_closure_options *options);

/* Whether the prepared method leaves a dense core to be closed. */
bool tropic_uses_core(const tropic_solver *solver, tropic_method method);

/* Local. Finishes the preparation, unless that is to close a core. */
void tropic_ready_method(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                         const tropic_question *question, int64_t *cycle_vertex);

/* Collective. NULL after a failure. A core is solver->core, and is closed. */
tropic_table *tropic_open_table(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                                const tropic_question *question);

/* The three figures that users get for each source. */
void tropic_figures_of(const tropic_algebra *algebra, const tropic_tally *tally, double figures[3]);

/* The cutoff for a number that may be NULL, and is no NaN. */
tropic_cutoff tropic_cutoff_at(const tropic_algebra *algebra, const double *limit);

/* Refuses outputs that the type or the weights cannot give. `improves`: some weight beats the one.
 */
tropic_status tropic_check_question(const tropic_algebra *algebra, bool improves,
                                    const tropic_question *question);

#endif
