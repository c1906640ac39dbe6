#include "closure/sparse/elimination/core.h"

#include "closure/dense/convert.h"
#include "closure/dense/dense.h"
#include "closure/policy.h"

void tropic_forget_core(tropic_solver *solver)
{
    tropic_free_holdings(solver->cache);
    tropic_free_holdings(solver->closed_core);
    tropic_free_sweeps(solver->sweeps);
    tropic_free_elimination(&solver->elimination);
    solver->cache = solver->closed_core = NULL;
    solver->sweeps = NULL;
    solver->elimination = (tropic_elimination){0};
    solver->core_count = 0;
}

void tropic_eliminate_to_core(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                              int64_t core_limit, const tropic_closure_options *options)
{
    tropic_elimination *elimination = &solver->elimination;
    const bool differs =
        options->order || (method != TROPIC_METHOD_AUTO && method != elimination->method);
    if (comm->status != TROPIC_OK || (solver->sweeps && !differs))
        return;
    tropic_forget_core(solver);
    tropic_closure_options how = *options;
    how.method = elimination->method = method;
    elimination->core_limit = core_limit;
    if (options->order ? options->order_count > 0
                       : tropic_eliminates_any(comm, &solver->edges, method))
        tropic_eliminate(comm, &solver->algebra, &solver->edges, &how, elimination);
    else
        TROPIC_DO(comm, tropic_eliminate_none(solver->edges.vertices, elimination));
    tropic_start_sweeps(comm, solver);
    solver->core_count = comm->dry ? 0 : solver->edges.vertices - elimination->eliminated;
    if (comm->status != TROPIC_OK)
        tropic_forget_core(solver);
}

void tropic_provide_core(tropic_comm *comm, tropic_solver *solver,
                         const tropic_closure_options *options)
{
    const bool names_one =
        solver->method == TROPIC_METHOD_DENSE || solver->method == TROPIC_METHOD_ELIMINATION;
    if (solver->sweeps)
        return;
    tropic_learn_range(comm, solver, options->cycle_vertex);
    tropic_eliminate_to_core(comm, solver, names_one ? solver->method : TROPIC_METHOD_AUTO, 0,
                             options);
}

void tropic_close_core(tropic_comm *comm, tropic_solver *solver, const tropic_dist_matrix *core,
                       const tropic_closure_options *options, bool *may_have_gaps)
{
    const tropic_elimination *elimination = &solver->elimination;
    if (solver->core_count == 0)
        return;
    const tropic_edges edges =
        elimination->eliminated
            ? tropic_edges_in(&elimination->core, solver->edges.type, solver->core_count)
            : solver->edges;
    tropic_free_holdings(solver->cache);
    solver->cache = NULL;
    if (options->first_pivot == 0)
        tropic_edges_to_matrix(comm, &solver->algebra, &edges, core);
    tropic_closure_options distances_only = *options;
    distances_only.predecessors = NULL;
    const tropic_dense dense = {solver->algebra, *core,
                                elimination->vertices + elimination->eliminated, may_have_gaps};
    tropic_close_dense(comm, &dense, &distances_only);
}

void tropic_keep_closed_core(tropic_comm *comm, tropic_solver *solver,
                             const tropic_closure_options *options)
{
    if (solver->closed_core)
        return;
    const tropic_mark mark = comm->held;
    tropic_closure_options afresh = *options;
    int64_t block = 0;
    afresh.first_pivot = 0;
    solver->core = tropic_take_square(comm, solver->edges.type, solver->core_count, &block);
    const tropic_mark above = comm->held;
    tropic_close_core(comm, solver, &solver->core, &afresh, NULL);
    if (!tropic_agree(comm))
        return;
    tropic_release(comm, above);
    solver->closed_core = tropic_detach(comm, mark);
}
