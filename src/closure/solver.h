/* A graph after elimination, and what it keeps from one request for rows to the next. */
#ifndef TROPIC_CLOSURE_SOLVER_H
#define TROPIC_CLOSURE_SOLVER_H

#include "closure/dense.h"
#include "closure/sweeps.h"

/* The arrays that the kernels read. */
typedef struct tropic_sweep_tables {
    tropic_sweep up, down;
    tropic_lists in_edges; /* made when first needed */
} tropic_sweep_tables;

enum { TROPIC_SWEEP_TABLE_ARRAYS = 13 };

/* One worker's room for a batch of sources. */
typedef struct tropic_sweeper tropic_sweeper;

struct tropic_solver {
    tropic_context *context;
    tropic_algebra algebra;
    tropic_edges edges; /* the caller's */
    tropic_elimination elimination;
    int64_t core_count;
    bool may_overflow;
    tropic_sweep_tables tables;

    /* The rest is made when first needed. */
    tropic_matrix uploads[TROPIC_SWEEP_TABLE_ARRAYS]; /* the tables' arrays, on a device */
    tropic_lists out_edges;
    tropic_matrix dense_weights;
    tropic_matrix whole_core; /* under MPI, a copy of a small core */
    tropic_sweeper *sweepers;
    int sweeper_count;
};

/* Takes checked edges and options. */
tropic_status tropic_make_solver(tropic_context *context, tropic_semiring semiring,
                                 const tropic_edges *edges, const tropic_closure_options *options,
                                 tropic_solver **solver);

/* The solver's tables in the context's memory, with in_edges if the caller `inspects`. */
tropic_status tropic_place_tables(tropic_call *call, tropic_solver *solver, bool inspects,
                                  tropic_sweep_tables *placed);

/* Room for a core or a share of it: on the device if it fits there, and else on the host. */
tropic_status tropic_allocate_core(tropic_call *call, const tropic_solver *solver, int64_t rows,
                                   int64_t cols, tropic_matrix *share);

/* Checks the type and size of a core, whose share has passed tropic_check_closure_matrix. */
tropic_status tropic_check_core(const tropic_solver *solver, int64_t rows, int64_t cols,
                                const tropic_matrix *share);

/* Together, as in dense.h. */
tropic_status tropic_close_core(tropic_call *call, tropic_exchange *exchange, tropic_solver *solver,
                                const tropic_matrix *share, const tropic_closure_options *options);

/* ---- rows.c ---- */

/* Rows for checked operands. `exchange` is NULL if `core` is the whole core. Otherwise `core` is a
 * share, and the call is made together. */
tropic_status tropic_solve_rows(tropic_call *call, tropic_exchange *exchange, tropic_solver *solver,
                                const tropic_matrix *core, const tropic_matrix *distances,
                                const tropic_closure_options *options);

/* Whether the graph is so dense that a product finds predecessors sooner than its lists do. */
bool tropic_has_dense_routes(const tropic_solver *solver);

/* Predecessors for such a graph. `sources` is NULL for the whole closure. */
tropic_status tropic_solve_dense_routes(tropic_call *call, tropic_solver *solver,
                                        const int32_t *sources, const tropic_matrix *distances,
                                        const tropic_matrix *predecessors);

#endif
