/* The public scatter, gather and redistribution. */
#include "core/check.h"
#include "mpi/comm/comm.h"
#include "mpi/comm/matrix.h"
#include "mpi/comm/transport.h"

typedef struct move {
    /* The caller's arguments. */
    int root;
    tropic_transpose trans;
    const tropic_matrix *whole;
    const tropic_mpi_matrix *from, *to;
    const tropic_mpi_grid *to_grid;
    /* What the checks make of them. */
    tropic_dist_matrix source, target;
} move;

static tropic_status check_ends_apart(const move *call, const char *from_name, const char *to_name)
{
    const char *const names[] = {to_name, from_name};
    const tropic_matrix *const views[] = {&call->target.local, &call->source.local};
    return tropic_check_apart(2, 1, names, views);
}

/* Checks the root's matrix against the distributed one, and makes a share of it. */
static tropic_status describe_whole(tropic_comm *comm, const move *call,
                                    const tropic_mpi_matrix *dist, tropic_signature *signature,
                                    tropic_dist_matrix *share)
{
    const tropic_mpi_grid_info *info = &comm->network->grid->info;
    if (call->root < 0 || call->root >= info->ranks)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "root is %d, but the grid has %d ranks",
                           call->root, info->ranks);
    tropic_sign(signature, NULL, "root", call->root);
    const tropic_distribution distribution =
        tropic_distribution_on(call->root, dist->layout.rows, dist->layout.cols);
    *share = tropic_dist_at(&distribution, info->rank, NULL, dist->local.type, TROPIC_HOST, false);
    if (info->rank != call->root)
        return TROPIC_OK;
    TROPIC_TRY(tropic_check_input(comm->context, "whole", call->whole));
    TROPIC_TRY(tropic_check_like("whole", call->whole, dist->local.type, "the distributed matrix",
                                 &share->local));
    share->local = *call->whole;
    return TROPIC_OK;
}

static tropic_status check_scatter(tropic_comm *comm, move *call, tropic_signature *signature)
{
    TROPIC_TRY(
        tropic_mpi_check_output(comm->network->grid, comm->context, "to", call->to, signature));
    TROPIC_TRY(describe_whole(comm, call, call->to, signature, &call->source));
    call->target = tropic_mpi_dist_matrix(comm->network->grid, call->to, TROPIC_NO_TRANS);
    return check_ends_apart(call, "whole", "to");
}

static tropic_status check_gather(tropic_comm *comm, move *call, tropic_signature *signature)
{
    TROPIC_TRY(
        tropic_mpi_check_input(comm->network->grid, comm->context, "from", call->from, signature));
    TROPIC_TRY(describe_whole(comm, call, call->from, signature, &call->target));
    TROPIC_TRY(tropic_check_output(comm->context, "whole", &call->target.local));
    call->source = tropic_mpi_dist_matrix(comm->network->grid, call->from, TROPIC_NO_TRANS);
    return check_ends_apart(call, "from", "whole");
}

static tropic_status check_same_ranks(const tropic_mpi_grid *grid, const tropic_mpi_grid *to_grid,
                                      tropic_signature *signature)
{
    int likeness;
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_compare, grid->comm, to_grid->comm, &likeness));
    if (likeness != MPI_IDENT && likeness != MPI_CONGRUENT)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "to_grid does not have grid's ranks in the same order");
    tropic_sign(signature, "to_grid", "rows", to_grid->info.rows);
    tropic_sign(signature, NULL, "the order of to_grid", to_grid->row_step);
    return TROPIC_OK;
}

static tropic_status check_redistribute(tropic_comm *comm, move *call, tropic_signature *signature)
{
    const tropic_mpi_grid *to_grid = call->to_grid ? call->to_grid : comm->network->grid;
    TROPIC_TRY(check_same_ranks(comm->network->grid, to_grid, signature));
    TROPIC_TRY(tropic_mpi_check_transpose("trans", call->trans));
    tropic_sign(signature, NULL, "trans", call->trans);
    TROPIC_TRY(
        tropic_mpi_check_input(comm->network->grid, comm->context, "from", call->from, signature));
    TROPIC_TRY(tropic_mpi_check_output(to_grid, comm->context, "to", call->to, signature));
    call->source = tropic_mpi_dist_matrix(comm->network->grid, call->from, call->trans);
    call->target = tropic_mpi_dist_matrix(to_grid, call->to, TROPIC_NO_TRANS);
    const tropic_matrix from = tropic_dist_outline(&call->source);
    const tropic_matrix to = tropic_dist_outline(&call->target);
    TROPIC_TRY(tropic_check_like("to", &to, from.type, "op(from)", &from));
    return check_ends_apart(call, "from", "to");
}

static tropic_status perform(const char *name,
                             tropic_status (*check)(tropic_comm *, move *, tropic_signature *),
                             tropic_mpi_grid *grid, tropic_context *context, move *call)
{
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, name, grid, context);
    TROPIC_DO(comm, check(comm, call, tropic_signature_of(comm)));
    if (tropic_choose_transport(comm, false))
        tropic_redistribute(comm, &call->source, NULL, &call->target);
    return tropic_comm_end(comm);
}

tropic_status tropic_mpi_scatter(tropic_mpi_grid *grid, tropic_context *context, int root,
                                 const tropic_matrix *whole, const tropic_mpi_matrix *to)
{
    move call = {.root = root, .whole = whole, .to = to};
    return perform(__func__, check_scatter, grid, context, &call);
}

tropic_status tropic_mpi_gather(tropic_mpi_grid *grid, tropic_context *context, int root,
                                const tropic_mpi_matrix *from, const tropic_matrix *whole)
{
    move call = {.root = root, .whole = whole, .from = from};
    return perform(__func__, check_gather, grid, context, &call);
}

tropic_status tropic_mpi_redistribute(tropic_mpi_grid *grid, tropic_context *context,
                                      tropic_transpose trans, const tropic_mpi_matrix *from,
                                      const tropic_mpi_grid *to_grid, const tropic_mpi_matrix *to)
{
    move call = {.trans = trans, .from = from, .to = to, .to_grid = to_grid};
    return perform(__func__, check_redistribute, grid, context, &call);
}
