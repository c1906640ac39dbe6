/* Checks that the closure calls share. */
#ifndef TROPIC_CLOSURE_OPTIONS_H
#define TROPIC_CLOSURE_OPTIONS_H

#include "core/comm.h"

/* Copies and checks the options' numbers, and clears *cycle_vertex. */
tropic_closure_options tropic_read_closure_options(tropic_comm *comm,
                                                   const tropic_closure_options *callers);

/* The same for one process, which then waits for the context and measures its device. */
tropic_closure_options tropic_start_closure(tropic_comm *comm,
                                            const tropic_closure_options *callers);

/* The name of an option that is set and is only for tables, or NULL. */
const char *tropic_table_option_in(const tropic_closure_options *options);

/* An output with a batch of 1. */
tropic_status tropic_check_closure_matrix(tropic_context *context, const char *name,
                                          const tropic_matrix *matrix);

/* The views of a closure in place, once `matrix` has passed; they may be shares. */
tropic_status tropic_check_in_place(tropic_context *context, tropic_semiring semiring,
                                    const tropic_matrix *matrix,
                                    const tropic_closure_options *options);

/* The type and size of a solver's core, whose share has passed tropic_check_closure_matrix. */
tropic_status tropic_check_core(const tropic_solver *solver, int64_t rows, int64_t cols,
                                const tropic_matrix *share);

/* A solver on which the public steps can work. */
tropic_status tropic_check_steps(const tropic_solver *solver);

tropic_status tropic_check_zones(const tropic_edges *edges, const tropic_closure_options *options);

/* The views, sources and targets of a table. */
tropic_status tropic_check_table(tropic_context *context, const tropic_edges *edges,
                                 const tropic_matrix *distances,
                                 const tropic_closure_options *options);

/* The views and sources of a step that gives rows. */
tropic_status tropic_check_rows(tropic_context *context, const tropic_edges *edges,
                                const tropic_matrix *core, const tropic_matrix *distances,
                                const tropic_closure_options *options);

#endif
