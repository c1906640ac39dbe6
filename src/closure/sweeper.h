/* Computes the rows of one batch of sources. */
#ifndef TROPIC_CLOSURE_SWEEPER_H
#define TROPIC_CLOSURE_SWEEPER_H

#include "closure/solver.h"

/* What all batches of a request share. */
typedef struct tropic_row_request {
    const tropic_solver *solver;
    tropic_sweep_tables tables; /* in the context's memory */
    tropic_exchange *exchange;
    tropic_matrix core, distances;
    tropic_matrix predecessors; /* absent unless the sweeps are to find them */
    const int32_t *sources;     /* NULL: the rows' own numbers */
} tropic_row_request;

static inline int32_t tropic_source_of(const tropic_row_request *request, int64_t row)
{
    return request->sources ? request->sources[row] : (int32_t)row;
}

enum {
    /* In the context's memory. */
    SWEEPER_LANES,
    SWEEPER_PREDECESSOR_LANES,
    SWEEPER_SOURCES,
    SWEEPER_FINDINGS,
    /* In the core's memory: a row for each source, before and after crossing the core. */
    SWEEPER_ENTRIES,
    SWEEPER_EXITS,
    /* On the host. */
    SWEEPER_HOST_SOURCES,
    SWEEPER_HOST_FINDINGS,
    SWEEPER_HOST_DISTANCES,
    SWEEPER_HOST_PREDECESSORS,
    SWEEPER_BUFFERS
};

struct tropic_sweeper {
    int64_t capacity; /* sources */
    tropic_matrix buffers[SWEEPER_BUFFERS];
    /* A failure on another thread. */
    tropic_status status;
    char message[TROPIC_MESSAGE_BYTES];
};

/* About what a sweeper takes for each source, with predecessors. */
int64_t tropic_sweeper_bytes(const tropic_solver *solver);

/* How many sources a sweeper should take at once on this context. */
tropic_status tropic_sweeper_capacity(tropic_context *context, const tropic_solver *solver,
                                      int64_t *capacity);

/* Gives the solver `count` sweepers for the request, keeping those it has if they will do. */
tropic_status tropic_provide_sweepers(tropic_call *call, tropic_solver *solver,
                                      const tropic_row_request *request, int count,
                                      int64_t capacity);
void tropic_free_sweepers(tropic_call *call, tropic_solver *solver);

/* With a shared core all processes call this equally often, some perhaps with no rows. */
tropic_status tropic_sweep_rows(tropic_call *call, const tropic_row_request *request,
                                tropic_sweeper *sweeper, tropic_span rows);

#endif
