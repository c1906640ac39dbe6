/* A dense closure from start to end. */
#include "closure/dense.h"

#include "core/view.h"

static tropic_status check_weights(const tropic_dense *dense, const tropic_matrix *share)
{
    if (dense->algebra.product != TROPIC_OP_TIMES)
        return TROPIC_OK;
    tropic_entry_range range;
    TROPIC_TRY(tropic_scan(dense, share, &range));
    return range.count ? tropic_check_weight(&dense->algebra, "matrix", range.low) : TROPIC_OK;
}

/* Stores a copy on the device of a share in host memory, if it fits; else the share streams. */
static tropic_status upload(tropic_call *call, const tropic_matrix *share, tropic_matrix *copy)
{
    tropic_memory memory;
    TROPIC_TRY(tropic_memory_for(call, share->type, share->rows, share->cols, &memory));
    if (share->memory == TROPIC_DEVICE || memory == TROPIC_HOST || tropic_view_is_empty(share))
        return TROPIC_OK;
    const tropic_status status =
        tropic_allocate_matrix(call, share->type, memory, share->rows, share->cols, copy);
    /* Processes that share the GPU may have taken the room meanwhile. */
    if (status == TROPIC_OUT_OF_MEMORY)
        return TROPIC_OK;
    return status == TROPIC_OK ? tropic_move(call->context, *share, *copy) : status;
}

static tropic_status close_share(const tropic_dense *dense, const tropic_matrix *share,
                                 const tropic_closure_options *options, const int32_t *names)
{
    const tropic_algebra *algebra = &dense->algebra;
    int64_t cycle;
    TROPIC_TRY(tropic_floyd_warshall(dense, share, options, &cycle));
    if (cycle >= 0)
        return tropic_report_cycle(algebra, names ? names[cycle] : cycle, options->cycle_vertex);
    if (tropic_can_overflow(algebra))
        TROPIC_TRY(tropic_check_overflow(dense, share));
    /* Rounding on a cycle that breaks even can leave the diagonal slightly off. */
    if (algebra->is_real)
        TROPIC_TRY(tropic_agree(
            dense->exchange,
            tropic_fill_diagonal(dense, (tropic_span){0, dense->n},
                                 tropic_one_of(algebra->semiring, algebra->type), share)));
    if (!options->predecessors)
        return TROPIC_OK;
    const tropic_dense_routes routes = {
        .distances = *share, .weights = *options->weights, .predecessors = *options->predecessors};
    return tropic_find_dense_routes(dense, &routes);
}

tropic_status tropic_close_dense(const tropic_dense *dense, const tropic_matrix *share,
                                 const tropic_closure_options *options, const int32_t *names)
{
    if (dense->n == 0)
        return TROPIC_OK;
    tropic_context *context = dense->call->context;
    tropic_matrix copy = {0};
    tropic_status status = check_weights(dense, share);
    if (status == TROPIC_OK)
        status = upload(dense->call, share, &copy);
    status = tropic_agree(dense->exchange, status);
    if (status == TROPIC_OK)
        status = close_share(dense, copy.data ? &copy : share, options, names);
    if (status == TROPIC_OK || status == TROPIC_STOPPED) {
        const tropic_status ending =
            tropic_agree(dense->exchange, copy.data ? tropic_move(context, copy, *share)
                                                    : context->backend->finish(context));
        status = ending == TROPIC_OK ? status : ending;
    }
    tropic_release_matrix(dense->call, &copy);
    return status;
}
