/* Graphs of which each rank passes its own edges. All ranks gather them, and compute alone. */
#include "closure/calls/options.h"
#include "closure/edges.h"
#include "closure/sparse/solver.h"
#include "core/check.h"
#include "mpi/comm/comm.h"

#include <inttypes.h>

/* Where each rank's edges lie among all, which are in rank order. */
typedef struct shares {
    int *counts, *starts;
    int64_t total;
} shares;

/* Collective, and an agreement. */
static shares take_shares(tropic_comm *comm, int64_t own)
{
    const int ranks = comm->group.ranks;
    int64_t *counts = tropic_take_array(comm, ranks, sizeof *counts);
    shares made = {tropic_take_array(comm, ranks, sizeof(int)),
                   tropic_take_array(comm, ranks, sizeof(int)), 0};
    if (counts)
        counts[comm->group.rank] = own;
    if (!tropic_allreduce(comm, TROPIC_REDUCE_SUM, ranks, counts) || !counts)
        return made;
    for (int rank = 0; rank < ranks; made.total += counts[rank++]) {
        made.counts[rank] = (int)counts[rank];
        made.starts[rank] = (int)made.total;
    }
    if (made.total > INT32_MAX)
        tropic_note(comm, TROPIC_FAIL(TROPIC_UNSUPPORTED,
                                      "the ranks have %" PRId64 " edges, but may have %d in all",
                                      made.total, INT32_MAX));
    return made;
}

/* Collective, and starts with an agreement. `own` may be MPI_IN_PLACE. */
static void gather(tropic_comm *comm, const shares *edges, const void *own, size_t size, void *all)
{
    MPI_Datatype type = size == 8   ? MPI_UINT64_T
                        : size == 4 ? MPI_UINT32_T
                        : size == 2 ? MPI_UINT16_T
                                    : MPI_UINT8_T;
    if (tropic_agree(comm) && edges->total > 0)
        tropic_note(comm,
                    TROPIC_MPI_CALL(MPI_Allgatherv, own, edges->counts[comm->group.rank], type, all,
                                    edges->counts, edges->starts, type, comm->network->grid->comm));
}

/* Of `own`, only the weights and their type are read. They may be absent on any rank. */
static void gather_weights(tropic_comm *comm, const shares *edges, tropic_semiring semiring,
                           const tropic_edges *own, void *all)
{
    const int me = comm->group.rank;
    if (tropic_works(comm)) {
        const tropic_algebra algebra = tropic_algebra_of(semiring, own->type);
        for (int64_t e = 0; e < edges->counts[me]; e++)
            tropic_store_weight(&algebra, all, edges->starts[me] + e,
                                tropic_edge_weight(&algebra, own, e));
    }
    gather(comm, edges, MPI_IN_PLACE, tropic_type_size(own->type), all);
}

/* Collective. The arrays are in the arena. It ends with an agreement. */
static tropic_edges take_all_edges(tropic_comm *comm, tropic_semiring semiring,
                                   const tropic_edges *given, shares *edges)
{
    TROPIC_DO(comm, tropic_check_edges(semiring, given));
    const tropic_edges own = tropic_works(comm) ? *given : (tropic_edges){0};
    tropic_sign(tropic_signature_of(comm), NULL, "semiring", semiring);
    tropic_sign(tropic_signature_of(comm), "edges", "type", own.type);
    tropic_sign(tropic_signature_of(comm), "edges", "vertices", own.vertices);
    *edges = take_shares(comm, own.count);
    int32_t *from = tropic_take_array(comm, edges->total, sizeof *from);
    int32_t *to = tropic_take_array(comm, edges->total, sizeof *to);
    void *weights = tropic_take_array(comm, edges->total, tropic_type_size(own.type));
    gather(comm, edges, own.from, sizeof *from, from);
    gather(comm, edges, own.to, sizeof *to, to);
    gather_weights(comm, edges, semiring, &own, weights);
    tropic_agree(comm);
    return (tropic_edges){own.vertices, edges->total, from, to, weights, own.type};
}

tropic_status tropic_mpi_solver_create(tropic_mpi_grid *grid, tropic_context *context,
                                       tropic_semiring semiring, const tropic_edges *edges,
                                       const tropic_closure_options *options,
                                       tropic_solver **solver)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, context);
    tropic_solver *made = NULL;
    shares all_shares;
    TROPIC_DO(comm, tropic_check_present("solver", solver));
    const tropic_mark mark = comm->held;
    const tropic_edges all = take_all_edges(comm, semiring, edges, &all_shares);
    TROPIC_DO(comm, tropic_solver_create(context, semiring, &all, options, &made));
    if (tropic_agree(comm) && made) {
        made->gathered = tropic_detach(comm, mark);
        made->own_edges = edges->count;
        *solver = made;
    } else {
        tropic_solver_destroy(made);
    }
    return tropic_comm_end(comm);
}

static tropic_status check_gathered(const tropic_solver *solver)
{
    TROPIC_TRY(tropic_check_present("solver", solver));
    if (!solver->gathered)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "solver is not from tropic_mpi_solver_create");
    return TROPIC_OK;
}

/* Collective. True if all ranks have such a solver, of one graph. */
static bool begin_on_solver(tropic_comm *comm, const tropic_solver *solver, shares *edges)
{
    TROPIC_DO(comm, check_gathered(solver));
    if (tropic_works(comm) && solver) {
        tropic_sign(tropic_signature_of(comm), "edges", "type", solver->zones.given.type);
        tropic_sign(tropic_signature_of(comm), "edges", "count", solver->zones.given.count);
    }
    *edges = take_shares(comm, solver ? solver->own_edges : 0);
    if (tropic_works(comm) && solver && edges->total != solver->zones.given.count)
        tropic_note(comm, TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                                      "the ranks' solvers were not made together on this grid"));
    return tropic_works(comm);
}

tropic_status tropic_mpi_solver_table(tropic_mpi_grid *grid, tropic_solver *solver,
                                      const tropic_matrix *distances,
                                      const tropic_closure_options *options)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, solver ? solver->context : NULL);
    tropic_closure_options known = tropic_read_closure_options(comm, options);
    const int64_t columns = known.sums ? known.sums->batch : 0;
    shares edges;
    known.size = sizeof known;
    tropic_sign(tropic_signature_of(comm), "sums", "batch", columns);
    TROPIC_DO(comm, tropic_check_size("sums->batch", columns));
    if (columns > 0 && solver && solver->own_edges > 0)
        TROPIC_DO(comm, tropic_check_present("along", known.along));
    if (!begin_on_solver(comm, solver, &edges) || !solver)
        return tropic_comm_end(comm);
    if (columns > 0) {
        double *along =
            tropic_take_matrix(comm, TROPIC_F64, TROPIC_HOST, columns, edges.total).data;
        for (int64_t k = 0; k < columns && tropic_agree(comm); k++)
            gather(comm, &edges, solver->own_edges ? known.along + k * solver->own_edges : NULL,
                   sizeof *along, along + k * edges.total);
        known.along = along;
    }
    TROPIC_DO(comm, tropic_solver_table(solver, distances, &known));
    return tropic_comm_end(comm);
}

tropic_status tropic_mpi_solver_reweight(tropic_mpi_grid *grid, tropic_solver *solver,
                                         const void *weights, const tropic_closure_options *options)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, solver ? solver->context : NULL);
    shares edges;
    tropic_read_closure_options(comm, options);
    if (!begin_on_solver(comm, solver, &edges) || !solver)
        return tropic_comm_end(comm);
    /* A refusal on any rank leaves the old weights on all. */
    tropic_edges own = solver->zones.given;
    own.from += edges.starts[comm->group.rank];
    own.to += edges.starts[comm->group.rank];
    own.count = solver->own_edges;
    own.weights = weights;
    TROPIC_DO(comm, tropic_check_edges(solver->algebra.semiring, &own));
    if (tropic_agree(comm)) {
        void *all = (void *)solver->zones.given.weights;
        gather_weights(comm, &edges, solver->algebra.semiring, &own, all);
        TROPIC_DO(comm, tropic_solver_reweight(solver, all, options));
    }
    return tropic_comm_end(comm);
}

tropic_status tropic_mpi_cycle_mean(tropic_mpi_grid *grid, tropic_context *context,
                                    tropic_semiring semiring, const tropic_edges *edges,
                                    const tropic_cycle_options *options,
                                    tropic_cycle_report *report)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, context);
    tropic_cycle_options known = TROPIC_CYCLE_OPTIONS_INIT;
    shares all_shares;
    TROPIC_DO(comm, tropic_read_options("options", options, &known, sizeof known));
    const tropic_edges all = take_all_edges(comm, semiring, edges, &all_shares);
    const tropic_edges tokens = {.weights = known.tokens, .type = TROPIC_I32};
    int32_t *all_tokens = tropic_take_array(comm, all.count, sizeof *all_tokens);
    gather_weights(comm, &all_shares, TROPIC_MAX_PLUS, &tokens, all_tokens);
    known.size = sizeof known;
    known.tokens = all_tokens;
    TROPIC_DO(comm, tropic_cycle_mean(context, semiring, &all, &known, report));
    return tropic_comm_end(comm);
}
