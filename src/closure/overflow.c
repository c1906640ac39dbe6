/* Losing sums may saturate freely, so overflow is judged from the finished closure. The shortest
 * best path that does not fit joins two that do, and so leaves a mark: an entry at the type's far
 * end, or a gap, which is a zero at (i, j) although (i, k) and (k, j) are not. */
#include "closure/dense.h"

#include "core/memory.h"
#include "core/product.h"
#include "core/view.h"

#include <stdlib.h>

static tropic_status scan_all_shares(const tropic_dense *dense, const tropic_matrix *closure,
                                     tropic_entry_range *range)
{
    tropic_exchange *exchange = dense->exchange;
    *range = (tropic_entry_range){.count = 0};
    const tropic_status status = tropic_scan(dense, closure, range);
    if (range->count == 0)
        range->low = range->high = dense->algebra.one;
    TROPIC_TRY(exchange->table->combine(exchange, status, TROPIC_LEAST, 1, &range->low.whole));
    TROPIC_TRY(exchange->table->combine(exchange, status, TROPIC_MOST, 1, &range->high.whole));
    return exchange->table->combine(exchange, status, TROPIC_TOTAL, 1, &range->count);
}

typedef struct pair_counter {
    const tropic_dense *dense;
    int64_t pairs;
} pair_counter;

static tropic_status count_pairs(void *consumer, const tropic_band *band)
{
    pair_counter *counter = consumer;
    tropic_entry_range range = {.count = 0};
    const tropic_status status = tropic_scan(counter->dense, &band->values, &range);
    counter->pairs += range.count;
    return tropic_agree(counter->dense->exchange, status);
}

/* The bottleneck semiring has the same zero and cannot saturate, so its square fills each gap. */
static tropic_status check_gaps(const tropic_dense *dense, const tropic_matrix *closure,
                                int64_t pairs)
{
    pair_counter counter = {dense, 0};
    const tropic_banded_product square = {
        .semiring = dense->algebra.sum == TROPIC_OP_MIN ? TROPIC_MIN_MAX : TROPIC_MAX_MIN,
        .a = *closure,
        .b = *closure,
        .rows = dense->n,
        .consume = count_pairs,
        .consumer = &counter};
    TROPIC_TRY(tropic_multiply_in_bands(dense, &square));
    TROPIC_TRY(dense->exchange->table->combine(dense->exchange, TROPIC_OK, TROPIC_TOTAL, 1,
                                               &counter.pairs));
    return counter.pairs == pairs ? TROPIC_OK : tropic_report_overflow(&dense->algebra);
}

/* Sums into a vector of n potentials its product with this process's share. */
static tropic_status relax_potentials(const tropic_dense *dense, const tropic_matrix *closure,
                                      const tropic_matrix *by_row, const tropic_matrix *by_col,
                                      int64_t *potentials, bool *changed)
{
    const tropic_algebra *algebra = &dense->algebra;
    const tropic_exchange *exchange = dense->exchange;
    for (int64_t row = 0; row < closure->rows; row++) {
        const int64_t vertex = exchange->table->global_index(exchange, TROPIC_ROWS, row);
        tropic_store_weight(algebra, by_row->data, row,
                            (tropic_weight){.whole = potentials[vertex]});
    }
    TROPIC_TRY(tropic_multiply(tropic_owner_of(dense->call, closure), algebra->semiring, *by_row,
                               *closure, TROPIC_OVERWRITE, *by_col));
    *changed = false;
    for (int64_t col = 0; col < closure->cols; col++) {
        int64_t *potential = &potentials[exchange->table->global_index(exchange, TROPIC_COLS, col)];
        const tropic_weight found = tropic_weight_at(algebra, by_col->data, col);
        if (tropic_beats(algebra, found, (tropic_weight){.whole = *potential})) {
            *potential = found.whole;
            *changed = true;
        }
    }
    return TROPIC_OK;
}

/* Saturation can hide an improving cycle from the pivots. Without one, the best entry of each
 * column is a potential that no entry improves on. */
static tropic_status check_potentials(const tropic_dense *dense, const tropic_matrix *closure)
{
    tropic_exchange *exchange = dense->exchange;
    tropic_matrix by_row = {0}, by_col = {0};
    int64_t *potentials = tropic_host_zeros(dense->n, sizeof *potentials, "potentials");
    tropic_status status = potentials ? TROPIC_OK : TROPIC_OUT_OF_MEMORY;
    if (status == TROPIC_OK)
        status = tropic_allocate_matrix(dense->call, closure->type, TROPIC_HOST, 1, closure->rows,
                                        &by_row);
    if (status == TROPIC_OK)
        status = tropic_allocate_matrix(dense->call, closure->type, TROPIC_HOST, 1, closure->cols,
                                        &by_col);
    bool changed = false;
    if (status == TROPIC_OK)
        status = relax_potentials(dense, closure, &by_row, &by_col, potentials, &changed);
    const tropic_reduction best = dense->algebra.sum == TROPIC_OP_MIN ? TROPIC_LEAST : TROPIC_MOST;
    status = exchange->table->combine(exchange, status, best, dense->n, potentials);
    if (status == TROPIC_OK && by_col.data)
        status = relax_potentials(dense, closure, &by_row, &by_col, potentials, &changed);
    if (status == TROPIC_OK && changed)
        status = tropic_report_overflow(&dense->algebra);
    free(potentials);
    tropic_release_matrix(dense->call, &by_row);
    tropic_release_matrix(dense->call, &by_col);
    return tropic_agree(exchange, status);
}

tropic_status tropic_check_overflow(const tropic_dense *dense, const tropic_matrix *closure)
{
    const tropic_algebra *algebra = &dense->algebra;
    const bool minimises = algebra->sum == TROPIC_OP_MIN;
    tropic_entry_range range;
    TROPIC_TRY(scan_all_shares(dense, closure, &range));
    const tropic_weight best = minimises ? range.low : range.high;
    const tropic_weight worst = minimises ? range.high : range.low;
    if (best.whole == (minimises ? algebra->lowest : algebra->highest))
        return tropic_report_overflow(algebra);
    if (algebra->product == TROPIC_OP_PLUS && tropic_beats(algebra, best, algebra->one))
        TROPIC_TRY(check_potentials(dense, closure));
    if (range.count < dense->n * dense->n &&
        tropic_is_zero(algebra, tropic_times(algebra, worst, worst)))
        return check_gaps(dense, closure, range.count);
    return TROPIC_OK;
}
