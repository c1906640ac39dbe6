/* The public closures of one process. */
#include "closure/options.h"
#include "closure/solver.h"
#include "core/check.h"

/* A dense graph's core is the result itself. */
static bool closes_in_place(const tropic_solver *solver, const tropic_matrix *distances,
                            const tropic_closure_options *options)
{
    return solver->elimination.eliminated == 0 && !options->sources &&
           distances->rows == distances->cols &&
           (!options->predecessors || tropic_has_dense_routes(solver));
}

static tropic_status close_in_place(tropic_call *call, tropic_solver *solver,
                                    const tropic_matrix *distances,
                                    const tropic_closure_options *options)
{
    tropic_solo solo = tropic_solo_exchange();
    TROPIC_TRY(tropic_check_restart("first_pivot", options->first_pivot, solver->core_count));
    TROPIC_TRY(tropic_close_core(call, &solo.exchange, solver, distances, options));
    if (!options->predecessors)
        return TROPIC_OK;
    return tropic_solve_dense_routes(call, solver, NULL, distances, options->predecessors);
}

static tropic_status close_through_core(tropic_call *call, tropic_solver *solver,
                                        const tropic_matrix *distances,
                                        tropic_closure_options options)
{
    tropic_solo solo = tropic_solo_exchange();
    tropic_matrix core;
    options.first_pivot = 0;
    TROPIC_TRY(tropic_allocate_core(call, solver, solver->core_count, solver->core_count, &core));
    tropic_status status = tropic_close_core(call, &solo.exchange, solver, &core, &options);
    if (status == TROPIC_OK)
        status = tropic_solve_rows(call, NULL, solver, &core, distances, &options);
    tropic_release_matrix(call, &core);
    return status;
}

static tropic_status close_edges(tropic_call *call, tropic_semiring semiring,
                                 const tropic_edges *edges, const tropic_matrix *distances,
                                 const tropic_closure_options *options)
{
    tropic_solver *solver;
    TROPIC_TRY(tropic_make_solver(call->context, semiring, edges, options, &solver));
    const tropic_status status = closes_in_place(solver, distances, options)
                                     ? close_in_place(call, solver, distances, options)
                                     : close_through_core(call, solver, distances, *options);
    tropic_solver_destroy(solver);
    return status;
}

static tropic_status sparse_closure(tropic_call *call, tropic_semiring semiring,
                                    const tropic_edges *edges, const tropic_matrix *distances,
                                    const tropic_closure_options *callers)
{
    tropic_closure_options options;
    TROPIC_TRY(tropic_start_closure(call, callers, &options));
    TROPIC_TRY(tropic_check_edges(semiring, edges));
    TROPIC_TRY(tropic_check_rows(call->context, edges, NULL, distances, &options));
    return close_edges(call, semiring, edges, distances, &options);
}

tropic_status tropic_sparse_closure(tropic_context *context, tropic_semiring semiring,
                                    const tropic_edges *edges, const tropic_matrix *distances,
                                    const tropic_closure_options *options)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = sparse_closure(&call, semiring, edges, distances, options);
    return tropic_call_end(&call, status);
}

/* A callback may stop the closure, and only the dense method can go on from the matrix alone. */
static tropic_status is_sparse(const tropic_dense *dense, const tropic_matrix *matrix,
                               const tropic_closure_options *options, bool *sparse)
{
    enum { LEAST_VERTICES = 256, MOST_DEGREE = 32 };
    const bool asked = options->method == TROPIC_METHOD_ELIMINATION;
    *sparse = false;
    if (matrix->memory != TROPIC_HOST || options->progress || options->first_pivot ||
        options->method == TROPIC_METHOD_DENSE || (dense->n < LEAST_VERTICES && !asked))
        return TROPIC_OK;
    tropic_entry_range range;
    TROPIC_TRY(tropic_scan(dense, matrix, &range));
    *sparse = asked || range.count <= MOST_DEGREE * dense->n;
    return TROPIC_OK;
}

static tropic_status close_as_edges(const tropic_dense *dense, const tropic_matrix *matrix,
                                    const tropic_closure_options *options)
{
    const tropic_closure_options chosen = {.block = options->block,
                                           .cycle_vertex = options->cycle_vertex,
                                           .method = options->method,
                                           .predecessors = options->predecessors};
    tropic_edge_array array = {0};
    tropic_status status = tropic_collect_edges(dense, matrix, NULL, 0, &array);
    const tropic_edges edges = tropic_edges_in(&array, matrix->type, dense->n);
    if (status == TROPIC_OK)
        status = tropic_check_edges(dense->algebra.semiring, &edges);
    if (status == TROPIC_OK)
        status = close_edges(dense->call, dense->algebra.semiring, &edges, matrix, &chosen);
    tropic_free_edges(&array);
    return status;
}

static tropic_status closure(tropic_call *call, tropic_semiring semiring,
                             const tropic_matrix *matrix, const tropic_closure_options *callers)
{
    tropic_closure_options options;
    TROPIC_TRY(tropic_start_closure(call, callers, &options));
    TROPIC_TRY(tropic_check_closure_matrix(call->context, "matrix", matrix));
    TROPIC_TRY(tropic_check_square("matrix", matrix));
    TROPIC_TRY(tropic_check_in_place(call->context, semiring, matrix, &options));
    TROPIC_TRY(tropic_check_restart("first_pivot", options.first_pivot, matrix->rows));
    tropic_solo solo = tropic_solo_exchange();
    const tropic_dense dense = {call, &solo.exchange, tropic_algebra_of(semiring, matrix->type),
                                matrix->rows};
    bool sparse;
    TROPIC_TRY(is_sparse(&dense, matrix, &options, &sparse));
    return sparse ? close_as_edges(&dense, matrix, &options)
                  : tropic_close_dense(&dense, matrix, &options, NULL);
}

tropic_status tropic_closure(tropic_context *context, tropic_semiring semiring,
                             const tropic_matrix *matrix, const tropic_closure_options *options)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = closure(&call, semiring, matrix, options);
    return tropic_call_end(&call, status);
}

static tropic_status start_step(tropic_call *call, const char *name, const tropic_solver *solver,
                                const tropic_matrix *core, const tropic_closure_options *callers,
                                tropic_closure_options *options)
{
    TROPIC_TRY(tropic_call_begin(call, name, solver ? solver->context : NULL));
    TROPIC_TRY(tropic_check_present("solver", solver));
    TROPIC_TRY(tropic_start_closure(call, callers, options));
    TROPIC_TRY(tropic_check_closure_matrix(call->context, "core", core));
    return tropic_check_core(solver, core->rows, core->cols, core);
}

tropic_status tropic_solver_close_core(tropic_solver *solver, const tropic_matrix *core,
                                       const tropic_closure_options *options)
{
    tropic_solo solo = tropic_solo_exchange();
    tropic_closure_options known;
    tropic_call call;
    tropic_status status = start_step(&call, __func__, solver, core, options, &known);
    if (status == TROPIC_OK)
        status = tropic_check_restart("first_pivot", known.first_pivot, solver->core_count);
    if (status == TROPIC_OK)
        status = tropic_close_core(&call, &solo.exchange, solver, core, &known);
    return tropic_call_end(&call, status);
}

tropic_status tropic_solver_rows(tropic_solver *solver, const tropic_matrix *core,
                                 const tropic_matrix *distances,
                                 const tropic_closure_options *options)
{
    tropic_closure_options known;
    tropic_call call;
    tropic_status status = start_step(&call, __func__, solver, core, options, &known);
    if (status == TROPIC_OK)
        status = tropic_check_rows(call.context, &solver->edges, core, distances, &known);
    if (status == TROPIC_OK)
        status = tropic_solve_rows(&call, NULL, solver, core, distances, &known);
    return tropic_call_end(&call, status);
}
