/* The exchange of a process that holds the whole matrix. */
#include "closure/exchange.h"

#include "core/error.h"
#include "core/view.h"

tropic_status tropic_move(tropic_context *context, tropic_matrix from, tropic_matrix to)
{
    if (tropic_view_is_empty(&to))
        return TROPIC_OK;
    if (from.memory == TROPIC_HOST && to.memory == TROPIC_HOST) {
        tropic_context host = tropic_cpu_context(context->threads);
        const tropic_status status = tropic_cpu_backend.copy(&host, &from, &to);
        tropic_cpu_backend.destroy(&host);
        return status;
    }
    TROPIC_TRY(context->backend->copy(context, &from, &to));
    return from.memory == to.memory ? TROPIC_OK : context->backend->finish(context);
}

static int64_t same_index(const tropic_exchange *self, tropic_dimension dimension, int64_t index)
{
    (void)self, (void)dimension;
    return index;
}

static int64_t run_end(const tropic_exchange *self, int64_t index)
{
    (void)self, (void)index;
    return INT64_MAX;
}

static tropic_status combine(tropic_exchange *self, tropic_status status,
                             tropic_reduction reduction, int64_t count, int64_t *values)
{
    (void)self, (void)reduction, (void)count, (void)values;
    return status;
}

static void open_panels(tropic_exchange *self, tropic_context *context, tropic_type type, int slots,
                        const int64_t capacity[2])
{
    tropic_solo *solo = (tropic_solo *)self;
    solo->context = context;
    for (int slot = 0; slot < slots; slot++)
        for (int dimension = TROPIC_ROWS; dimension <= TROPIC_COLS; dimension++) {
            tropic_matrix *panel = &solo->panels[slot][dimension];
            const size_t bytes = (size_t)capacity[dimension] * tropic_type_size(type);
            *panel = tropic_view(NULL, type, context->backend->memory, 0, 0);
            TROPIC_UNLESS_FAILED(
                self, context->backend->allocate(context, TROPIC_SPACE_OWN, bytes, &panel->data));
        }
}

static tropic_status close_panels(tropic_exchange *self)
{
    tropic_solo *solo = (tropic_solo *)self;
    const tropic_backend *backend = solo->context->backend;
    TROPIC_UNLESS_FAILED(self, backend->finish(solo->context));
    for (int slot = 0; slot < TROPIC_SLOTS; slot++)
        for (int dimension = TROPIC_ROWS; dimension <= TROPIC_COLS; dimension++)
            backend->release(solo->context, TROPIC_SPACE_OWN, solo->panels[slot][dimension].data);
    const tropic_status status = self->status;
    *solo = tropic_solo_exchange();
    return status;
}

static void send_panel(tropic_exchange *self, tropic_context *queue, int slot,
                       tropic_dimension dimension, int64_t first, const tropic_matrix *source)
{
    (void)first;
    tropic_matrix *panel = &((tropic_solo *)self)->panels[slot][dimension];
    *panel = tropic_view(panel->data, panel->type, panel->memory, source->rows, source->cols);
    TROPIC_UNLESS_FAILED(self, tropic_move(queue, *source, *panel));
}

static tropic_matrix receive_panel(tropic_exchange *self, tropic_context *queue, int slot,
                                   tropic_dimension dimension)
{
    (void)queue;
    return ((tropic_solo *)self)->panels[slot][dimension];
}

static void multiply(tropic_exchange *self, tropic_context *queue, const tropic_product *product)
{
    if (!tropic_view_is_empty(&product->c))
        TROPIC_UNLESS_FAILED(self, queue->backend->multiply(queue, 1, product));
}

static bool vote(tropic_exchange *self, bool wishes_to_halt)
{
    (void)self;
    return wishes_to_halt;
}

static tropic_span whole_rows(const tropic_exchange *self, int64_t rows)
{
    (void)self;
    return (tropic_span){0, rows};
}

static tropic_status trade_rows(tropic_exchange *self, tropic_context *context,
                                const tropic_matrix *parts, const tropic_matrix *whole, bool back)
{
    (void)self;
    return back ? tropic_move(context, *whole, *parts) : tropic_move(context, *parts, *whole);
}

static tropic_status pool_edges(tropic_exchange *self, tropic_type type, tropic_edge_array *edges)
{
    (void)self, (void)type, (void)edges;
    return TROPIC_OK;
}

static tropic_status multiply_sparse(tropic_exchange *self, tropic_context *context,
                                     tropic_semiring semiring, const tropic_matrix *a,
                                     const tropic_matrix *share, const tropic_matrix *c)
{
    (void)self;
    if (tropic_view_is_empty(c))
        return TROPIC_OK;
    return context->backend->closure->multiply_sparse(context, semiring, a, share, c);
}

tropic_solo tropic_solo_exchange(void)
{
    static const tropic_exchange_table table = {.held_before = same_index,
                                                .global_index = same_index,
                                                .run_end = run_end,
                                                .combine = combine,
                                                .open = open_panels,
                                                .close = close_panels,
                                                .send = send_panel,
                                                .receive = receive_panel,
                                                .multiply = multiply,
                                                .vote = vote,
                                                .whole_rows = whole_rows,
                                                .trade_rows = trade_rows,
                                                .pool_edges = pool_edges,
                                                .multiply_sparse = multiply_sparse};
    return (tropic_solo){.exchange = {&table, TROPIC_OK}};
}
