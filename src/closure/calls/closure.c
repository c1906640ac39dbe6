/* The public closures of one process. */
#include "closure/batches/batches.h"
#include "closure/calls/options.h"
#include "closure/sparse/matrix.h"
#include "closure/sparse/table/answer.h"
#include "core/check.h"

tropic_status tropic_sparse_closure(tropic_context *context, tropic_semiring semiring,
                                    const tropic_edges *edges, const tropic_matrix *distances,
                                    const tropic_closure_options *options)
{
    tropic_comm comm;
    tropic_comm_begin(&comm, __func__, context);
    const tropic_closure_options known = tropic_start_closure(&comm, options);
    TROPIC_DO(&comm, tropic_check_edges(semiring, edges));
    TROPIC_DO(&comm, tropic_check_zones(edges, &known));
    TROPIC_DO(&comm, tropic_check_table(comm.context, edges, distances, &known));
    tropic_solver *solver = tropic_make_solver(&comm, semiring, edges, &known);
    if (solver)
        tropic_answer_call(&comm, solver, distances, &known);
    tropic_solver_destroy(solver);
    return tropic_comm_end(&comm);
}

tropic_status tropic_closure(tropic_context *context, tropic_semiring semiring,
                             const tropic_matrix *matrix, const tropic_closure_options *options)
{
    tropic_comm comm;
    tropic_comm_begin(&comm, __func__, context);
    const tropic_closure_options known = tropic_start_closure(&comm, options);
    if (matrix && matrix->batch != 1) {
        tropic_close_batch(&comm, semiring, matrix, &known);
        return tropic_comm_end(&comm);
    }
    TROPIC_DO(&comm, tropic_check_closure_matrix(comm.context, "matrix", matrix));
    TROPIC_DO(&comm, tropic_check_square("matrix", matrix));
    TROPIC_DO(&comm, tropic_check_in_place(comm.context, semiring, matrix, &known));
    if (!matrix)
        return tropic_comm_end(&comm);
    TROPIC_DO(&comm, tropic_check_restart("first_pivot", known.first_pivot, matrix->rows));
    if (tropic_works(&comm)) {
        const tropic_dist_matrix whole = tropic_dist_whole(*matrix);
        tropic_close_matrix(&comm, semiring, &whole, &known);
    }
    return tropic_comm_end(&comm);
}
