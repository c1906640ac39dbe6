/* Scatter, gather and redistribution. */
#include "core/check.h"
#include "mpi/exchange.h"
#include "mpi/matrix.h"

typedef struct move {
    /* The caller's arguments. */
    int root;
    tropic_transpose trans;
    const tropic_matrix *whole;
    const tropic_mpi_matrix *from, *to;
    const tropic_mpi_grid *to_grid;
    /* What the checks make of them. */
    tropic_share source, target;
} move;

static void run_move(tropic_mpi_job *job, void *arguments)
{
    const move *call = arguments;
    int64_t by_columns = tropic_view_is_by_columns(&call->source.local);
    tropic_mpi_note(job, tropic_mpi_maximum(job->grid, 1, &by_columns));
    const tropic_share from = by_columns ? tropic_share_transposed(&call->source) : call->source;
    const tropic_share to = by_columns ? tropic_share_transposed(&call->target) : call->target;

    const tropic_type type = from.local.type;
    int64_t rows = from.placement.rows.size, cols = from.placement.cols.size;
    tropic_placement_fit(&from.placement, tropic_exchange_slab(job->grid, type), &rows, &cols);
    tropic_placement_fit(&to.placement, tropic_exchange_slab(job->grid, type), &rows, &cols);
    tropic_exchange exchange;
    tropic_exchange_init(job, &exchange, &from.placement, &to.placement, rows, cols, type,
                         from.local.memory == TROPIC_DEVICE || to.local.memory == TROPIC_DEVICE);
    if (tropic_mpi_job_agree(job, NULL) != TROPIC_OK)
        return;
    for (tropic_window window = {0}; tropic_next_window(&from.placement, rows, cols, &window);) {
        const tropic_share source = tropic_share_window(&from, job->grid->info.rank, window);
        const tropic_share target = tropic_share_window(&to, job->grid->info.rank, window);
        tropic_exchange_start(job, &exchange, &source, &target);
        tropic_exchange_finish(job, &exchange);
    }
}

static tropic_status check_ends_apart(const move *call, const char *from_name, const char *to_name)
{
    const char *const names[] = {to_name, from_name};
    const tropic_matrix *const views[] = {&call->target.local, &call->source.local};
    return tropic_check_apart(2, 1, names, views);
}

/* Checks the root's matrix against the distributed one, and makes a share of it. */
static tropic_status describe_whole(tropic_mpi_job *job, const move *call,
                                    const tropic_mpi_matrix *spread, tropic_mpi_terms *terms,
                                    tropic_share *share)
{
    const tropic_mpi_grid_info *info = &job->grid->info;
    if (call->root < 0 || call->root >= info->ranks)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "root is %d, but the grid has %d ranks",
                           call->root, info->ranks);
    tropic_mpi_term(terms, NULL, "root", call->root);
    const tropic_placement placement =
        tropic_placement_on(call->root, spread->layout.rows, spread->layout.cols);
    *share = tropic_share_at(&placement, info->rank, NULL, spread->local.type, TROPIC_HOST, false);
    if (info->rank != call->root)
        return TROPIC_OK;
    TROPIC_TRY(tropic_check_input(job->context, "whole", call->whole));
    TROPIC_TRY(tropic_check_like("whole", call->whole, spread->local.type, "the distributed matrix",
                                 &share->local));
    share->local = *call->whole;
    return TROPIC_OK;
}

static tropic_status check_scatter(tropic_mpi_job *job, void *arguments, tropic_mpi_terms *terms)
{
    move *call = arguments;
    TROPIC_TRY(tropic_mpi_check_output(job->grid, job->context, "to", call->to, terms));
    TROPIC_TRY(describe_whole(job, call, call->to, terms, &call->source));
    call->target = tropic_mpi_share(job->grid, call->to, TROPIC_NO_TRANS);
    return check_ends_apart(call, "whole", "to");
}

static tropic_status check_gather(tropic_mpi_job *job, void *arguments, tropic_mpi_terms *terms)
{
    move *call = arguments;
    TROPIC_TRY(tropic_mpi_check_input(job->grid, job->context, "from", call->from, terms));
    TROPIC_TRY(describe_whole(job, call, call->from, terms, &call->target));
    TROPIC_TRY(tropic_check_output(job->context, "whole", &call->target.local));
    call->source = tropic_mpi_share(job->grid, call->from, TROPIC_NO_TRANS);
    return check_ends_apart(call, "from", "whole");
}

static tropic_status check_same_ranks(const tropic_mpi_grid *grid, const tropic_mpi_grid *to_grid,
                                      tropic_mpi_terms *terms)
{
    int likeness;
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Comm_compare, grid->comm, to_grid->comm, &likeness));
    if (likeness != MPI_IDENT && likeness != MPI_CONGRUENT)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "to_grid does not have grid's ranks in the same order");
    tropic_mpi_term(terms, "to_grid", "rows", to_grid->info.rows);
    tropic_mpi_term(terms, NULL, "the order of to_grid", to_grid->row_step);
    return TROPIC_OK;
}

static tropic_status check_redistribute(tropic_mpi_job *job, void *arguments,
                                        tropic_mpi_terms *terms)
{
    move *call = arguments;
    const tropic_mpi_grid *to_grid = call->to_grid ? call->to_grid : job->grid;
    TROPIC_TRY(check_same_ranks(job->grid, to_grid, terms));
    TROPIC_TRY(tropic_mpi_check_transpose("trans", call->trans));
    tropic_mpi_term(terms, NULL, "trans", call->trans);
    TROPIC_TRY(tropic_mpi_check_input(job->grid, job->context, "from", call->from, terms));
    TROPIC_TRY(tropic_mpi_check_output(to_grid, job->context, "to", call->to, terms));
    call->source = tropic_mpi_share(job->grid, call->from, call->trans);
    call->target = tropic_mpi_share(to_grid, call->to, TROPIC_NO_TRANS);
    const tropic_matrix from = tropic_share_outline(&call->source);
    const tropic_matrix to = tropic_share_outline(&call->target);
    TROPIC_TRY(tropic_check_like("to", &to, from.type, "op(from)", &from));
    return check_ends_apart(call, "from", "to");
}

tropic_status tropic_mpi_scatter(tropic_mpi_grid *grid, tropic_context *context, int root,
                                 const tropic_matrix *whole, const tropic_mpi_matrix *to)
{
    const tropic_mpi_routine routine = {__func__, check_scatter, run_move};
    move call = {.root = root, .whole = whole, .to = to};
    return tropic_mpi_perform(&routine, grid, context, &call);
}

tropic_status tropic_mpi_gather(tropic_mpi_grid *grid, tropic_context *context, int root,
                                const tropic_mpi_matrix *from, const tropic_matrix *whole)
{
    const tropic_mpi_routine routine = {__func__, check_gather, run_move};
    move call = {.root = root, .whole = whole, .from = from};
    return tropic_mpi_perform(&routine, grid, context, &call);
}

tropic_status tropic_mpi_redistribute(tropic_mpi_grid *grid, tropic_context *context,
                                      tropic_transpose trans, const tropic_mpi_matrix *from,
                                      const tropic_mpi_grid *to_grid, const tropic_mpi_matrix *to)
{
    const tropic_mpi_routine routine = {__func__, check_redistribute, run_move};
    move call = {.trans = trans, .from = from, .to = to, .to_grid = to_grid};
    return tropic_mpi_perform(&routine, grid, context, &call);
}
