/* From edges to a share of a dense matrix, and back. Both go by strips of rows on the host. */
#include "closure/dense.h"

#include "core/arithmetic.h"
#include "core/memory.h"
#include "core/view.h"

#include <stdlib.h>

/* Each strip of a device's share takes a pass over the edges. */
enum { SPREAD_ELEMENTS = 1 << 26, COLLECT_ELEMENTS = 1 << 18 };

static int64_t strip_rows(const tropic_matrix *share, int64_t elements)
{
    return tropic_min(share->rows, tropic_max(1, elements / share->cols));
}

/* places[v] is the local row and column of vertex v, or -1. */
static void find_places(const tropic_dense *dense, const tropic_matrix *share, int32_t (*places)[2])
{
    const int64_t held[] = {[TROPIC_ROWS] = share->rows, [TROPIC_COLS] = share->cols};
    for (tropic_dimension dimension = TROPIC_ROWS; dimension <= TROPIC_COLS; dimension++) {
        for (int64_t v = 0; v < dense->n; v++)
            places[v][dimension] = -1;
        for (int32_t local = 0; local < held[dimension]; local++)
            places[dense->exchange->table->global_index(dense->exchange, dimension, local)]
                  [dimension] = local;
    }
}

static tropic_status spread_strip(const tropic_dense *dense, const tropic_edges *edges,
                                  int32_t (*places)[2], int64_t first_row,
                                  const tropic_matrix *strip)
{
    const tropic_algebra algebra = dense->algebra;
    TROPIC_TRY(tropic_cpu_backend.fill(&dense->call->host,
                                       tropic_zero_of(algebra.semiring, algebra.type), strip));
    for (int64_t e = 0; e < edges->count; e++) {
        const int64_t row = places[edges->from[e]][TROPIC_ROWS] - first_row;
        const int64_t col = places[edges->to[e]][TROPIC_COLS];
        if (row < 0 || row >= strip->rows || col < 0)
            continue;
        const int64_t at = row * strip->row_stride + col * strip->col_stride;
        tropic_store_weight(&algebra, strip->data, at,
                            tropic_plus(&algebra, tropic_edge_weight(&algebra, edges, e),
                                        tropic_weight_at(&algebra, strip->data, at)));
    }
    return TROPIC_OK;
}

static tropic_status spread_to_device(const tropic_dense *dense, const tropic_edges *edges,
                                      int32_t (*places)[2], const tropic_matrix *share)
{
    const int64_t height = strip_rows(share, SPREAD_ELEMENTS);
    tropic_matrix strip;
    tropic_status status =
        tropic_allocate_matrix(dense->call, share->type, TROPIC_HOST, height, share->cols, &strip);
    for (int64_t row = 0; row < share->rows && status == TROPIC_OK; row += height) {
        strip.rows = tropic_min(height, share->rows - row);
        status = spread_strip(dense, edges, places, row, &strip);
        if (status == TROPIC_OK)
            status = tropic_move(dense->call->context, strip,
                                 tropic_view_block(*share, row, 0, strip.rows, strip.cols));
    }
    tropic_release_matrix(dense->call, &strip);
    return status;
}

tropic_status tropic_spread_edges(const tropic_dense *dense, const tropic_edges *edges,
                                  const tropic_matrix *share)
{
    if (tropic_view_is_empty(share))
        return TROPIC_OK;
    int32_t(*places)[2] = tropic_host_array(dense->n, sizeof *places, "the vertices' places");
    if (!places)
        return TROPIC_OUT_OF_MEMORY;
    find_places(dense, share, places);
    const tropic_status status = share->memory == TROPIC_HOST
                                     ? spread_strip(dense, edges, places, 0, share)
                                     : spread_to_device(dense, edges, places, share);
    free(places);
    return status;
}

static bool falls_short(const tropic_algebra *algebra, tropic_weight weight, tropic_weight distance,
                        double tolerance)
{
    return tropic_beats(algebra, distance, weight) &&
           (tolerance == 0 || tropic_slack(algebra, weight, distance) > tolerance);
}

/* `closure` is absent, or contiguous like `weights`. */
static tropic_status collect_strip(const tropic_dense *dense, int64_t first_row,
                                   const tropic_matrix *weights, const tropic_matrix *closure,
                                   double tolerance, tropic_edge_array *edges)
{
    const tropic_algebra algebra = dense->algebra;
    const tropic_exchange *exchange = dense->exchange;
    for (int64_t at = 0; at < weights->rows * weights->cols; at++) {
        const tropic_weight weight = tropic_weight_at(&algebra, weights->data, at);
        if (tropic_is_zero(&algebra, weight) ||
            (closure->data &&
             falls_short(&algebra, weight, tropic_weight_at(&algebra, closure->data, at),
                         tolerance)))
            continue;
        TROPIC_TRY(tropic_append_edge(
            &algebra, edges,
            exchange->table->global_index(exchange, TROPIC_ROWS, first_row + at / weights->cols),
            exchange->table->global_index(exchange, TROPIC_COLS, at % weights->cols), weight));
    }
    return TROPIC_OK;
}

tropic_status tropic_collect_edges(const tropic_dense *dense, const tropic_matrix *weights,
                                   const tropic_matrix *closure, double tolerance,
                                   tropic_edge_array *edges)
{
    if (tropic_view_is_empty(weights))
        return TROPIC_OK;
    const tropic_matrix *const shares[] = {weights, closure};
    const int count = closure ? 2 : 1;
    const int64_t height = strip_rows(weights, COLLECT_ELEMENTS), cols = weights->cols;
    tropic_matrix strips[2] = {{0}};
    tropic_status status = TROPIC_OK;
    for (int i = 0; i < count && status == TROPIC_OK; i++)
        status = tropic_allocate_matrix(dense->call, weights->type, TROPIC_HOST, height, cols,
                                        &strips[i]);
    for (int64_t row = 0; row < weights->rows && status == TROPIC_OK; row += height) {
        for (int i = 0; i < count && status == TROPIC_OK; i++) {
            strips[i].rows = tropic_min(height, weights->rows - row);
            status =
                tropic_move(dense->call->context,
                            tropic_view_block(*shares[i], row, 0, strips[i].rows, cols), strips[i]);
        }
        if (status == TROPIC_OK)
            status = collect_strip(dense, row, &strips[0], &strips[1], tolerance, edges);
    }
    for (int i = 0; i < count; i++)
        tropic_release_matrix(dense->call, &strips[i]);
    return status;
}
