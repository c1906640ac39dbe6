/* The public steps of a closure through a core, in one process. */
#include "closure/calls/options.h"
#include "closure/sparse/elimination/core.h"
#include "core/arithmetic.h"
#include "core/check.h"

#include <string.h>

tropic_status tropic_solver_describe(const tropic_solver *solver, tropic_solver_info *info)
{
    tropic_solver *prepared = (tropic_solver *)solver; /* the elimination may still be to come */
    tropic_comm comm;
    tropic_solver_info ours;
    tropic_comm_begin(&comm, __func__, solver ? solver->context : NULL);
    TROPIC_DO(&comm, tropic_check_steps(solver));
    TROPIC_DO(&comm, tropic_check_present("info", info));
    TROPIC_DO(&comm, tropic_read_options("info", info, &ours, sizeof ours));
    tropic_measure_device(&comm);
    if (tropic_works(&comm) && solver)
        tropic_provide_core(&comm, prepared, &(tropic_closure_options){0});
    if (tropic_works(&comm) && solver && info) {
        ours.order = solver->elimination.vertices;
        ours.order_count = solver->elimination.eliminated;
        ours.core = ours.order + ours.order_count;
        ours.core_count = solver->core_count;
        tropic_describe_sweeps(&comm, solver, &ours);
        memcpy(info, &ours, (size_t)tropic_min((int64_t)info->size, sizeof ours));
    }
    return tropic_comm_end(&comm);
}

static tropic_closure_options begin_step(tropic_comm *comm, const char *name, tropic_solver *solver,
                                         const tropic_matrix *core,
                                         const tropic_closure_options *options)
{
    tropic_comm_begin(comm, name, solver ? solver->context : NULL);
    TROPIC_DO(comm, tropic_check_steps(solver));
    const tropic_closure_options known = tropic_start_closure(comm, options);
    TROPIC_DO(comm, tropic_check_closure_matrix(comm->context, "core", core));
    if (tropic_works(comm) && solver)
        tropic_provide_core(comm, solver,
                            &(tropic_closure_options){.cycle_vertex = known.cycle_vertex});
    TROPIC_DO(comm, tropic_check_core(solver, core->rows, core->cols, core));
    return known;
}

tropic_status tropic_solver_close_core(tropic_solver *solver, const tropic_matrix *core,
                                       const tropic_closure_options *options)
{
    tropic_comm comm;
    const tropic_closure_options known = begin_step(&comm, __func__, solver, core, options);
    TROPIC_DO(&comm, tropic_check_restart("first_pivot", known.first_pivot, core->rows));
    if (tropic_works(&comm)) {
        const tropic_dist_matrix whole = tropic_dist_whole(*core);
        tropic_close_core(&comm, solver, &whole, &known, NULL);
    }
    return tropic_comm_end(&comm);
}

tropic_status tropic_solver_rows(tropic_solver *solver, const tropic_matrix *core,
                                 const tropic_matrix *distances,
                                 const tropic_closure_options *options)
{
    tropic_comm comm;
    const tropic_closure_options known = begin_step(&comm, __func__, solver, core, options);
    TROPIC_DO(&comm, tropic_check_rows(comm.context, &solver->edges, core, distances, &known));
    if (tropic_works(&comm) && solver) {
        const tropic_dist_matrix whole = tropic_dist_whole(*core);
        tropic_core_rows(&comm, solver, &whole, distances, &known);
    }
    return tropic_comm_end(&comm);
}
