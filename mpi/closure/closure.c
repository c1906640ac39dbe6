/* The public closures across ranks. */
#include "closure/calls/options.h"
#include "closure/sparse/elimination/core.h"
#include "closure/sparse/matrix.h"
#include "closure/sparse/table/answer.h"
#include "core/check.h"
#include "mpi/comm/comm.h"
#include "mpi/comm/matrix.h"
#include "mpi/summa/summa.h"

#include <inttypes.h>

static tropic_comm *begin(tropic_mpi_comm *self, const char *name, tropic_mpi_grid *grid,
                          tropic_context *context, const tropic_closure_options *callers,
                          tropic_closure_options *options)
{
    tropic_comm *comm = tropic_mpi_begin(self, name, grid, context);
    comm->group.summa = tropic_summa_multiply;
    *options = tropic_read_closure_options(comm, callers);
    return comm;
}

static void check_pivots(tropic_comm *comm, const tropic_closure_options *options, int64_t n)
{
    tropic_sign(tropic_signature_of(comm), "options", "first_pivot", options->first_pivot);
    tropic_sign(tropic_signature_of(comm), "options", "block", options->block);
    TROPIC_DO(comm, tropic_check_restart("first_pivot", options->first_pivot, n));
}

tropic_status tropic_mpi_closure(tropic_mpi_grid *grid, tropic_context *context,
                                 tropic_semiring semiring, const tropic_mpi_matrix *matrix,
                                 const tropic_closure_options *options)
{
    tropic_mpi_comm self;
    tropic_closure_options known;
    tropic_comm *comm = begin(&self, __func__, grid, context, options, &known);
    tropic_signature *signature = tropic_signature_of(comm);
    const tropic_dist_matrix square = tropic_mpi_check_square(comm, "matrix", matrix);
    TROPIC_DO(comm, tropic_check_in_place(comm->context, semiring, &square.local, &known));
    tropic_sign(signature, NULL, "semiring", semiring);
    tropic_sign(signature, "options", "predecessors", known.predecessors != NULL);
    check_pivots(comm, &known, square.distribution.rows.size);
    if (tropic_mpi_share_devices(comm))
        tropic_close_matrix(comm, semiring, &square, &known);
    return tropic_comm_end(comm);
}

static void sign_graph(tropic_comm *comm, const tropic_solver *solver)
{
    const tropic_edges *edges = &solver->edges;
    const size_t count = (size_t)edges->count;
    tropic_signature *signature = tropic_signature_of(comm);
    tropic_sign(signature, NULL, "semiring", solver->algebra.semiring);
    tropic_sign(signature, "edges", "type", edges->type);
    tropic_sign(signature, "edges", "vertices", edges->vertices);
    tropic_sign(signature, "edges", "count", edges->count);
    tropic_sign_bytes(signature, "edges.from", edges->from, count * sizeof *edges->from);
    tropic_sign_bytes(signature, "edges.to", edges->to, count * sizeof *edges->to);
    tropic_sign_bytes(signature, "edges.weights", edges->weights,
                      edges->weights ? count * tropic_type_size(edges->type) : 0);
}

static void sign_order(tropic_comm *comm, const int32_t *order, int64_t count)
{
    tropic_sign_bytes(tropic_signature_of(comm), "the order of elimination", order,
                      (size_t)count * sizeof *order);
}

static tropic_dist_matrix check_core(tropic_comm *comm, tropic_solver *solver,
                                     const tropic_mpi_matrix *core)
{
    tropic_mpi_grid *grid = comm->network->grid;
    TROPIC_DO(comm, tropic_check_steps(solver));
    if (tropic_works(comm))
        tropic_provide_core(comm, solver, &(tropic_closure_options){0});
    TROPIC_DO(comm, tropic_mpi_check_output(grid, comm->context, "core", core,
                                            tropic_signature_of(comm)));
    TROPIC_DO(comm, tropic_check_core(solver, core->layout.rows, core->layout.cols, &core->local));
    return tropic_works(comm) ? tropic_mpi_dist_matrix(grid, core, TROPIC_NO_TRANS)
                              : (tropic_dist_matrix){0};
}

tropic_status tropic_mpi_solver_close_core(tropic_mpi_grid *grid, tropic_solver *solver,
                                           const tropic_mpi_matrix *core,
                                           const tropic_closure_options *options)
{
    tropic_mpi_comm self;
    tropic_closure_options known;
    tropic_comm *comm =
        begin(&self, __func__, grid, solver ? solver->context : NULL, options, &known);
    const tropic_dist_matrix square = check_core(comm, solver, core);
    if (tropic_works(comm) && solver) {
        sign_graph(comm, solver);
        sign_order(comm, solver->elimination.vertices, solver->elimination.eliminated);
    }
    check_pivots(comm, &known, square.distribution.rows.size);
    if (tropic_mpi_share_devices(comm))
        tropic_close_core(comm, solver, &square, &known, NULL);
    return tropic_comm_end(comm);
}

/* For a rank that names no sources, lists the vertices that follow the lower ranks' rows. */
static bool number_rows(tropic_comm *comm, int64_t vertices, const tropic_matrix *distances,
                        tropic_closure_options *options)
{
    const int64_t rows = distances->rows;
    int64_t end = 0;
    TROPIC_DO(comm, TROPIC_MPI_CALL(MPI_Scan, &rows, &end, 1, MPI_INT64_T, MPI_SUM,
                                    comm->network->grid->comm));
    if (options->sources || options->nearest_of || rows == 0)
        return tropic_agree(comm);
    if (end > vertices)
        TROPIC_DO(comm,
                  TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                              "distances has %" PRId64 " rows on the ranks up to this one, but the "
                              "graph has %" PRId64 " vertices",
                              end, vertices));
    int32_t *sources = tropic_take_array(comm, rows, sizeof *sources);
    for (int64_t row = 0; sources && row < rows; row++)
        sources[row] = (int32_t)(end - rows + row);
    options->sources = sources;
    return tropic_agree(comm);
}

tropic_status tropic_mpi_solver_rows(tropic_mpi_grid *grid, tropic_solver *solver,
                                     const tropic_mpi_matrix *core, const tropic_matrix *distances,
                                     const tropic_closure_options *options)
{
    tropic_mpi_comm self;
    tropic_closure_options known;
    tropic_comm *comm =
        begin(&self, __func__, grid, solver ? solver->context : NULL, options, &known);
    const tropic_dist_matrix square = check_core(comm, solver, core);
    tropic_sign(tropic_signature_of(comm), "edges", "vertices",
                solver ? solver->edges.vertices : 0);
    TROPIC_DO(comm,
              tropic_check_rows(comm->context, &solver->edges, &square.local, distances, &known));
    if (tropic_mpi_share_devices(comm) && solver &&
        number_rows(comm, solver->edges.vertices, distances, &known))
        tropic_core_rows(comm, solver, &square, distances, &known);
    return tropic_comm_end(comm);
}

tropic_status tropic_mpi_sparse_closure(tropic_mpi_grid *grid, tropic_context *context,
                                        tropic_semiring semiring, const tropic_edges *edges,
                                        const tropic_matrix *distances,
                                        const tropic_closure_options *options)
{
    tropic_mpi_comm self;
    tropic_closure_options known;
    tropic_comm *comm = begin(&self, __func__, grid, context, options, &known);
    TROPIC_DO(comm, tropic_check_edges(semiring, edges));
    TROPIC_DO(comm, tropic_check_zones(edges, &known));
    TROPIC_DO(comm, tropic_check_table(comm->context, edges, distances, &known));
    tropic_solver *solver = tropic_make_solver(comm, semiring, edges, &known);
    tropic_signature *signature = tropic_signature_of(comm);
    if (solver) {
        sign_graph(comm, solver);
        sign_order(comm, known.order, known.order_count);
    }
    tropic_sign(signature, "options", "block", known.block);
    tropic_sign(signature, "options", "method", known.order ? -1 : (int)known.method);
    tropic_sign(signature, NULL, "whether nearest_of is set", known.nearest_of > 0);
    tropic_sign(signature, NULL, "whether predecessors go with nearest_of",
                known.nearest_of > 0 && known.predecessors);
    known.first_pivot = 0;
    if (tropic_mpi_share_devices(comm) && solver &&
        number_rows(comm, edges->vertices, distances, &known))
        tropic_answer_call(comm, solver, distances, &known);
    tropic_agree(comm);
    tropic_solver_destroy(solver);
    return tropic_comm_end(comm);
}
