/* Checks that the closure calls share. */
#ifndef TROPIC_CLOSURE_OPTIONS_H
#define TROPIC_CLOSURE_OPTIONS_H

#include "core/call.h"

/* Copies and checks the options' numbers, clears *cycle_vertex, and waits for the context. */
tropic_status tropic_start_closure(tropic_call *call, const tropic_closure_options *callers,
                                   tropic_closure_options *options);

/* Refuses a first_pivot or first_source past the end. */
tropic_status tropic_check_restart(const char *name, int64_t first, int64_t total);

/* An output with a batch of 1. */
tropic_status tropic_check_closure_matrix(tropic_context *context, const char *name,
                                          const tropic_matrix *matrix);

/* The views of a closure in place, once `matrix` has passed; they may be shares. */
tropic_status tropic_check_in_place(tropic_context *context, tropic_semiring semiring,
                                    const tropic_matrix *matrix,
                                    const tropic_closure_options *options);

/* The views and sources of a call that gives rows. `core` may be NULL. */
tropic_status tropic_check_rows(tropic_context *context, const tropic_edges *edges,
                                const tropic_matrix *core, const tropic_matrix *distances,
                                const tropic_closure_options *options);

#endif
