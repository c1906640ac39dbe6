/* A product of shared matrices that is looked at a band of rows at a time and then dropped. */
#include "closure/dense.h"

#include "core/arithmetic.h"
#include "core/view.h"

/* Each band sends and packs all of B again, so bands are not made smaller than memory asks. */
enum { HOST_BANDS = 16, DEVICE_BANDS = 2, LEAST_ROWS = 512 };
enum { LEAST_DEPTH = 256, MOST_DEPTH = 4096 };

static tropic_status choose_height(const tropic_dense *dense, const tropic_banded_product *product,
                                   int64_t *height)
{
    tropic_context *context = dense->call->context;
    const tropic_matrix *a = &product->a;
    size_t available = 1;
    const tropic_status status = context->backend->available(context, &available);
    const double bytes = (double)a->rows * (double)product->b.cols *
                         (double)(tropic_type_size(a->type) + sizeof(int32_t));
    const int64_t wanted = context->backend->memory == TROPIC_HOST ? HOST_BANDS : DEVICE_BANDS;
    int64_t bands = tropic_max(tropic_min(wanted, a->rows / LEAST_ROWS),
                               1 + (int64_t)(4 * bytes / ((double)available + 1)));
    TROPIC_TRY(dense->exchange->table->combine(dense->exchange, status, TROPIC_MOST, 1, &bands));
    *height = tropic_ceil_div(product->rows, bands);
    return TROPIC_OK;
}

static tropic_span band_at(const tropic_banded_product *product, int64_t first, int64_t height)
{
    return (tropic_span){first, tropic_min(height, product->rows - first)};
}

static int64_t most_held(const tropic_dense *dense, const tropic_banded_product *product,
                         int64_t height)
{
    int64_t most = 0;
    for (int64_t first = 0; first < product->rows; first += height) {
        const tropic_span rows = band_at(product, first, height);
        most = tropic_max(most, tropic_held(dense->exchange, TROPIC_ROWS, first, rows.count).count);
    }
    return most;
}

static void add_terms(const tropic_dense *dense, const tropic_banded_product *product,
                      const tropic_band *band, int64_t first, int64_t depth)
{
    tropic_exchange *exchange = dense->exchange;
    tropic_context *context = dense->call->context;
    const tropic_span rows = tropic_held(exchange, TROPIC_ROWS, first, depth);
    const tropic_span cols = tropic_held(exchange, TROPIC_COLS, first, depth);
    tropic_matrix a =
        tropic_view_block(product->a, band->held.first, cols.first, band->held.count, cols.count);
    tropic_matrix b = tropic_view_block(product->b, rows.first, 0, rows.count, product->b.cols);
    a.cols = b.rows = depth;
    exchange->table->send(exchange, context, 0, TROPIC_COLS, first, &a);
    exchange->table->send(exchange, context, 0, TROPIC_ROWS, first, &b);
    const tropic_product terms = {.semiring = product->semiring,
                                  .accumulate = first > 0,
                                  .merge_witness = first > 0 && product->witnesses,
                                  .witness_offset = product->witnesses ? (int32_t)first : 0,
                                  .a = exchange->table->receive(exchange, context, 0, TROPIC_COLS),
                                  .b = exchange->table->receive(exchange, context, 0, TROPIC_ROWS),
                                  .c = band->values,
                                  .witness = band->witness};
    if (product->witnesses) {
        const tropic_matrix loops =
            tropic_view_diagonal(tropic_view_block(terms.b, 0, cols.first, depth, cols.count));
        const tropic_scalar zero = tropic_zero_of(product->semiring, b.type);
        TROPIC_UNLESS_FAILED(exchange, context->backend->fill(context, zero, &loops));
    }
    exchange->table->multiply(exchange, context, &terms);
}

static void run(const tropic_dense *dense, const tropic_banded_product *product, int64_t height,
                int64_t depth, tropic_band band)
{
    tropic_exchange *exchange = dense->exchange;
    exchange->status = tropic_agree(exchange, exchange->status);
    for (int64_t row = 0; row < product->rows && exchange->status == TROPIC_OK; row += height) {
        band.rows = band_at(product, row, height);
        band.held = tropic_held(exchange, TROPIC_ROWS, row, band.rows.count);
        band.values.rows = band.witness.rows = band.held.count;
        for (int64_t first = 0, end; first < dense->n; first = end) {
            end = tropic_min(tropic_min(dense->n, first + depth),
                             exchange->table->run_end(exchange, first));
            add_terms(dense, product, &band, first, end - first);
        }
        exchange->status = tropic_agree(exchange, exchange->status);
        TROPIC_UNLESS_FAILED(exchange, product->consume(product->consumer, &band));
    }
}

tropic_status tropic_multiply_in_bands(const tropic_dense *dense,
                                       const tropic_banded_product *product)
{
    tropic_call *call = dense->call;
    tropic_exchange *exchange = dense->exchange;
    const tropic_type type = product->a.type;
    const tropic_memory memory = call->context->backend->memory;
    const int64_t cols = product->b.cols;
    int64_t height, depth = tropic_min(tropic_max(cols / 8, LEAST_DEPTH), MOST_DEPTH);
    TROPIC_TRY(choose_height(dense, product, &height));
    TROPIC_TRY(tropic_fit_panels(dense, &product->b, 1, &depth));
    depth = tropic_min(depth, dense->n);

    const int64_t rows = most_held(dense, product, height);
    const int64_t capacity[] = {[TROPIC_ROWS] = depth * cols, [TROPIC_COLS] = rows * depth};
    tropic_band band = {0};
    exchange->table->open(exchange, call->context, type, 1, capacity);
    TROPIC_UNLESS_FAILED(exchange,
                         tropic_allocate_matrix(call, type, memory, rows, cols, &band.values));
    if (product->witnesses)
        TROPIC_UNLESS_FAILED(
            exchange, tropic_allocate_matrix(call, TROPIC_I32, memory, rows, cols, &band.witness));
    run(dense, product, height, depth, band);
    const tropic_status status = exchange->table->close(exchange);
    tropic_release_matrix(call, &band.values);
    tropic_release_matrix(call, &band.witness);
    return status;
}
