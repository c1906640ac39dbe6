/* Small operations on a process's share of a dense matrix. */
#include "closure/dense.h"

#include "core/arithmetic.h"
#include "core/view.h"

#include <inttypes.h>

tropic_context *tropic_owner_of(tropic_call *call, const tropic_matrix *view)
{
    return view->memory == call->context->backend->memory ? call->context : &call->host;
}

tropic_status tropic_allocate_matrix(tropic_call *call, tropic_type type, tropic_memory memory,
                                     int64_t rows, int64_t cols, tropic_matrix *matrix)
{
    *matrix = tropic_view(NULL, type, memory, rows, cols);
    ptrdiff_t bytes;
    if (__builtin_mul_overflow(rows, cols, &bytes) ||
        __builtin_mul_overflow(bytes, tropic_type_size(type), &bytes))
        return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY,
                           "out of memory: a matrix of %" PRId64 " x %" PRId64 " is needed", rows,
                           cols);
    tropic_context *owner = tropic_owner_of(call, matrix);
    return owner->backend->allocate(owner, TROPIC_SPACE_OWN, (size_t)bytes, &matrix->data);
}

void tropic_release_matrix(tropic_call *call, tropic_matrix *matrix)
{
    tropic_context *owner = tropic_owner_of(call, matrix);
    if (matrix->data)
        owner->backend->release(owner, TROPIC_SPACE_OWN, matrix->data);
    matrix->data = NULL;
}

tropic_status tropic_memory_for(tropic_call *call, tropic_type type, int64_t rows, int64_t cols,
                                tropic_memory *memory)
{
    static const double LARGEST_SHARE = 0.7;
    const double bytes = (double)rows * (double)cols * (double)tropic_type_size(type);
    const tropic_backend *backend = call->context->backend;
    size_t available;
    TROPIC_TRY(backend->available(call->context, &available));
    *memory = bytes <= LARGEST_SHARE * (double)available ? backend->memory : TROPIC_HOST;
    return TROPIC_OK;
}

tropic_status tropic_fit_panels(const tropic_dense *dense, const tropic_matrix *share, int slots,
                                int64_t *depth)
{
    /* The rest is for a strip of pivot rows, and for the products' own workspace. */
    static const double PANELS_SHARE = 0.3;
    tropic_context *context = dense->call->context;
    size_t available = 0;
    const tropic_status status = context->backend->available(context, &available);
    const double bytes_per_pivot =
        (double)(share->rows + share->cols) * slots * (double)tropic_type_size(share->type);
    while (*depth > 1 && (double)*depth * bytes_per_pivot > PANELS_SHARE * (double)available)
        *depth /= 2;
    return dense->exchange->table->combine(dense->exchange, status, TROPIC_LEAST, 1, depth);
}

tropic_status tropic_fill_diagonal(const tropic_dense *dense, tropic_span rows, tropic_scalar value,
                                   const tropic_matrix *band)
{
    const tropic_exchange *exchange = dense->exchange;
    tropic_context *owner = tropic_owner_of(dense->call, band);
    const int64_t above = exchange->table->held_before(exchange, TROPIC_ROWS, rows.first);
    const int64_t last = rows.first + rows.count;
    for (int64_t first = rows.first, end; first < last; first = end) {
        end = tropic_min(last, exchange->table->run_end(exchange, first));
        const tropic_span row = tropic_held(exchange, TROPIC_ROWS, first, end - first);
        const tropic_span col = tropic_held(exchange, TROPIC_COLS, first, end - first);
        const tropic_matrix diagonal = tropic_view_diagonal(
            tropic_view_block(*band, row.first - above, col.first, row.count, col.count));
        TROPIC_TRY(owner->backend->fill(owner, value, &diagonal));
    }
    return TROPIC_OK;
}

tropic_status tropic_scan(const tropic_dense *dense, const tropic_matrix *share,
                          tropic_entry_range *range)
{
    tropic_context *owner = tropic_owner_of(dense->call, share);
    return owner->backend->closure->scan(owner, dense->algebra.semiring, share, range);
}
