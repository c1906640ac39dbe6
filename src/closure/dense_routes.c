/* Predecessors for a dense graph. The witnesses of a band of rows are checked as whole rows: on
 * a device that holds them, or else on the host. Only if a walk loops are the distances and the
 * edges fetched to mend it. */
#include "closure/dense.h"

#include "closure/routes.h"
#include "core/view.h"

#include <float.h>

typedef struct route_finder {
    const tropic_dense *dense;
    const tropic_dense_routes *operands;
    tropic_lists out_edges; /* made when first needed */
    /* Room on the host for whole rows. */
    tropic_matrix predecessors, distances, sources, suspects;
} route_finder;

/* How far rounding may leave a distance below the edge that gives it. */
static tropic_status rounding_tolerance(const tropic_dense *dense, const tropic_matrix *closure,
                                        double *tolerance)
{
    enum { SAFETY = 4 };
    const tropic_algebra *algebra = &dense->algebra;
    *tolerance = 0;
    if (!algebra->is_real || !tropic_accumulates(algebra))
        return TROPIC_OK;
    tropic_entry_range range = {.count = 0};
    const tropic_status status = tropic_scan(dense, closure, &range);
    tropic_weight scale = {.real = 1};
    if (algebra->product == TROPIC_OP_PLUS)
        scale.real = range.count ? fmax(fabs(range.low.real), fabs(range.high.real)) : 0;
    /* Floats of one sign order as their bits do. */
    TROPIC_TRY(
        dense->exchange->table->combine(dense->exchange, status, TROPIC_MOST, 1, &scale.whole));
    *tolerance = SAFETY * (double)dense->n * scale.real *
                 (algebra->type == TROPIC_F32 ? FLT_EPSILON : DBL_EPSILON);
    return TROPIC_OK;
}

/* Few edges of a dense graph are as good as their own distance, and only those lie on best paths.
 */
static tropic_status list_useful_edges(route_finder *self)
{
    const tropic_dense *dense = self->dense;
    const tropic_dense_routes *operands = self->operands;
    if (operands->edges)
        return tropic_group_edges(&dense->algebra, operands->edges, TROPIC_OUT_EDGES,
                                  &self->out_edges);
    double tolerance;
    TROPIC_TRY(rounding_tolerance(dense, &operands->distances, &tolerance));
    tropic_edge_array useful = {0};
    tropic_status status = tropic_agree(
        dense->exchange,
        tropic_collect_edges(dense, &operands->weights, &operands->distances, tolerance, &useful));
    if (status == TROPIC_OK)
        status = dense->exchange->table->pool_edges(dense->exchange, dense->algebra.type, &useful);
    const tropic_edges edges = tropic_edges_in(&useful, dense->algebra.type, dense->n);
    if (status == TROPIC_OK)
        status = tropic_group_edges(&dense->algebra, &edges, TROPIC_OUT_EDGES, &self->out_edges);
    tropic_free_edges(&useful);
    return tropic_agree(dense->exchange, status);
}

/* Keeps `room` if it has the rows already. */
static tropic_status make_room(const route_finder *self, tropic_type type, int64_t rows,
                               int64_t cols, tropic_matrix *room)
{
    if (room->data && room->rows >= rows)
        return TROPIC_OK;
    tropic_release_matrix(self->dense->call, room);
    return tropic_allocate_matrix(self->dense->call, type, TROPIC_HOST, rows, cols, room);
}

static tropic_matrix band_of(tropic_matrix share, const tropic_band *band)
{
    return tropic_view_block(share, band->held.first, 0, band->held.count, share.cols);
}

static tropic_status prepare_rows(route_finder *self, const tropic_band *band,
                                  tropic_routes *routes)
{
    const tropic_exchange *exchange = self->dense->exchange;
    const tropic_span mine = exchange->table->whole_rows(exchange, band->held.count);
    const int64_t n = self->dense->n;
    TROPIC_TRY(make_room(self, TROPIC_I32, mine.count, n, &self->predecessors));
    TROPIC_TRY(make_room(self, TROPIC_I32, mine.count, 1, &self->sources));
    TROPIC_TRY(make_room(self, TROPIC_I32, mine.count, 1, &self->suspects));
    int32_t *sources = self->sources.data, *suspect = self->suspects.data;
    for (int64_t i = 0; i < mine.count; i++) {
        const int64_t row =
            exchange->table->global_index(exchange, TROPIC_ROWS, band->held.first + mine.first + i);
        sources[i] = self->operands->sources ? self->operands->sources[row] : (int32_t)row;
        suspect[i] = true;
    }
    *routes =
        (tropic_routes){.predecessors = tropic_view_block(self->predecessors, 0, 0, mine.count, n),
                        .sources = sources,
                        .suspect = suspect};
    return TROPIC_OK;
}

static tropic_status mend_rows(route_finder *self, const tropic_band *band, tropic_routes *routes)
{
    const tropic_dense *dense = self->dense;
    tropic_exchange *exchange = dense->exchange;
    const int64_t rows = routes->predecessors.rows;
    if (!self->out_edges.first)
        TROPIC_TRY(list_useful_edges(self));
    TROPIC_TRY(tropic_agree(
        exchange, make_room(self, dense->algebra.type, rows, dense->n, &self->distances)));
    const tropic_matrix distances = band_of(self->operands->distances, band);
    routes->distances = tropic_view_block(self->distances, 0, 0, rows, dense->n);
    TROPIC_TRY(exchange->table->trade_rows(exchange, dense->call->context, &distances,
                                           &routes->distances, false));
    return tropic_agree(exchange, tropic_mend_routes(&dense->call->host, &dense->algebra,
                                                     &self->out_edges, routes));
}

/* `found` holds the band's witnesses. With chosen sources, the result does not hold them yet. */
static tropic_status check_on_host(route_finder *self, const tropic_band *band,
                                   const tropic_matrix *found)
{
    tropic_exchange *exchange = self->dense->exchange;
    tropic_call *call = self->dense->call;
    tropic_routes routes = {0};
    TROPIC_TRY(tropic_agree(exchange, prepare_rows(self, band, &routes)));
    TROPIC_TRY(
        exchange->table->trade_rows(exchange, call->context, found, &routes.predecessors, false));
    const tropic_status status = tropic_check_routes(&call->host, &routes);
    int64_t loops = 0;
    for (int64_t i = 0; i < routes.predecessors.rows; i++)
        loops += routes.suspect[i];
    TROPIC_TRY(exchange->table->combine(exchange, status, TROPIC_TOTAL, 1, &loops));
    if (loops > 0)
        TROPIC_TRY(mend_rows(self, band, &routes));
    if (loops == 0 && !self->operands->sources)
        return TROPIC_OK;
    const tropic_matrix result = band_of(self->operands->predecessors, band);
    return exchange->table->trade_rows(exchange, call->context, &result, &routes.predecessors,
                                       true);
}

/* Clears `in_doubt` if the device sees every walk reach its source. It uses up the witnesses. */
static tropic_status check_on_device(const tropic_dense *dense, const tropic_band *band,
                                     int64_t *in_doubt)
{
    tropic_context *context = dense->call->context;
    const tropic_closure_kernels *kernels = context->backend->closure;
    if (!kernels->collapse_walks || band->witness.cols < dense->n)
        return TROPIC_OK;
    tropic_entry_range left = {.count = 0};
    if (band->witness.rows > 0) {
        TROPIC_TRY(tropic_fill_diagonal(dense, band->rows, (tropic_scalar){.i32 = TROPIC_AT_SOURCE},
                                        &band->witness));
        TROPIC_TRY(kernels->collapse_walks(context, &band->witness));
        TROPIC_TRY(kernels->scan(context, TROPIC_MIN_PLUS, &band->witness, &left));
    }
    *in_doubt = left.count > 0 && left.high.whole >= 0;
    return TROPIC_OK;
}

static tropic_status take_band(void *consumer, const tropic_band *band)
{
    route_finder *self = consumer;
    const tropic_dense *dense = self->dense;
    if (self->operands->sources)
        return check_on_host(self, band, &band->witness);
    const tropic_matrix result = band_of(self->operands->predecessors, band);
    int64_t in_doubt = true;
    tropic_status status = tropic_move(dense->call->context, band->witness, result);
    if (status == TROPIC_OK)
        status = tropic_fill_diagonal(dense, band->rows, (tropic_scalar){.i32 = -1}, &result);
    if (status == TROPIC_OK)
        status = check_on_device(dense, band, &in_doubt);
    TROPIC_TRY(dense->exchange->table->combine(dense->exchange, status, TROPIC_MOST, 1, &in_doubt));
    return in_doubt ? check_on_host(self, band, &result) : TROPIC_OK;
}

tropic_status tropic_find_dense_routes(const tropic_dense *dense, const tropic_dense_routes *routes)
{
    route_finder self = {.dense = dense, .operands = routes};
    const tropic_banded_product product = {.semiring = dense->algebra.semiring,
                                           .a = routes->distances,
                                           .b = routes->weights,
                                           .rows =
                                               routes->sources ? routes->distances.rows : dense->n,
                                           .witnesses = true,
                                           .consume = take_band,
                                           .consumer = &self};
    const tropic_status status = tropic_multiply_in_bands(dense, &product);
    tropic_free_lists(&self.out_edges);
    tropic_release_matrix(dense->call, &self.predecessors);
    tropic_release_matrix(dense->call, &self.distances);
    tropic_release_matrix(dense->call, &self.sources);
    tropic_release_matrix(dense->call, &self.suspects);
    return status;
}
