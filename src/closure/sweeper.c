#include "closure/sweeper.h"

#include "closure/routes.h"
#include "core/arithmetic.h"
#include "core/memory.h"
#include "core/view.h"

#include <stdlib.h>

int64_t tropic_sweeper_bytes(const tropic_solver *solver)
{
    const int64_t n = solver->edges.vertices;
    return (n + 3 * solver->core_count) * (int64_t)tropic_type_size(solver->edges.type) +
           n * (int64_t)sizeof(int32_t);
}

tropic_status tropic_sweeper_capacity(tropic_context *context, const tropic_solver *solver,
                                      int64_t *capacity)
{
    /* A GPU sweeps a group's narrow levels with one block of threads, so it wants many groups. */
    enum { MOST_GROUPS = 1024, MOST_GIB = 8, SHARE_OF_FREE = 5 };
    int64_t groups = tropic_context_threads(context);
    if (context->backend->memory == TROPIC_DEVICE) {
        size_t available;
        TROPIC_TRY(context->backend->available(context, &available));
        const int64_t bytes =
            tropic_min((int64_t)(available / SHARE_OF_FREE), (int64_t)MOST_GIB << 30);
        groups = bytes / (TROPIC_LANES * tropic_sweeper_bytes(solver) + 1);
    }
    *capacity = TROPIC_LANES * tropic_max(1, tropic_min(groups, MOST_GROUPS));
    return TROPIC_OK;
}

static tropic_status equip(tropic_call *call, const tropic_row_request *request, int64_t capacity,
                           int threads, tropic_sweeper *sweeper)
{
    const int64_t n = request->solver->edges.vertices, core = request->solver->core_count;
    const int64_t routed = request->predecessors.data ? capacity : 0;
    const int64_t mended = tropic_min(routed, (int64_t)TROPIC_LANES * threads);
    const tropic_type type = request->distances.type;
    const tropic_memory own = call->context->backend->memory;
    const struct {
        tropic_type type;
        tropic_memory memory;
        int64_t rows, cols;
    } shapes[SWEEPER_BUFFERS] = {
        [SWEEPER_LANES] = {type, own, capacity, n + core},
        [SWEEPER_PREDECESSOR_LANES] = {TROPIC_I32, own, routed, n},
        [SWEEPER_SOURCES] = {TROPIC_I32, own, capacity, 1},
        [SWEEPER_FINDINGS] = {TROPIC_I32, own, capacity, 1},
        [SWEEPER_ENTRIES] = {type, request->core.memory, capacity, core},
        [SWEEPER_EXITS] = {type, request->core.memory, capacity, core},
        [SWEEPER_HOST_SOURCES] = {TROPIC_I32, TROPIC_HOST, capacity, 1},
        [SWEEPER_HOST_FINDINGS] = {TROPIC_I32, TROPIC_HOST, capacity, 1},
        [SWEEPER_HOST_DISTANCES] = {type, TROPIC_HOST, mended, n},
        [SWEEPER_HOST_PREDECESSORS] = {TROPIC_I32, TROPIC_HOST, mended, n},
    };
    for (int i = 0; i < SWEEPER_BUFFERS; i++)
        TROPIC_TRY(tropic_allocate_matrix(call, shapes[i].type, shapes[i].memory, shapes[i].rows,
                                          shapes[i].cols, &sweeper->buffers[i]));
    sweeper->capacity = capacity;
    return TROPIC_OK;
}

static bool will_do(const tropic_sweeper *sweeper, const tropic_row_request *request,
                    int64_t capacity)
{
    return sweeper->capacity >= capacity &&
           sweeper->buffers[SWEEPER_ENTRIES].memory == request->core.memory &&
           (sweeper->buffers[SWEEPER_PREDECESSOR_LANES].rows > 0 || !request->predecessors.data);
}

tropic_status tropic_provide_sweepers(tropic_call *call, tropic_solver *solver,
                                      const tropic_row_request *request, int count,
                                      int64_t capacity)
{
    if (solver->sweeper_count >= count && will_do(&solver->sweepers[count - 1], request, capacity))
        return TROPIC_OK;
    tropic_free_sweepers(call, solver);
    solver->sweepers = tropic_host_zeros(count, sizeof *solver->sweepers, "the sweepers");
    if (!solver->sweepers)
        return TROPIC_OUT_OF_MEMORY;
    solver->sweeper_count = count;
    const int threads = count > 1 ? 1 : tropic_context_threads(call->context);
    for (int i = 0; i < count; i++)
        TROPIC_TRY(equip(call, request, capacity, threads, &solver->sweepers[i]));
    return TROPIC_OK;
}

void tropic_free_sweepers(tropic_call *call, tropic_solver *solver)
{
    for (int i = 0; i < solver->sweeper_count; i++)
        for (int buffer = 0; buffer < SWEEPER_BUFFERS; buffer++)
            tropic_release_matrix(call, &solver->sweepers[i].buffers[buffer]);
    free(solver->sweepers);
    solver->sweepers = NULL;
    solver->sweeper_count = 0;
}

typedef struct batch {
    tropic_call *call;
    const tropic_row_request *request;
    const tropic_matrix *buffers;
    tropic_span rows;
    tropic_lanes lanes;
} batch;

static tropic_matrix rows_of(tropic_matrix view, int64_t first, int64_t count)
{
    return tropic_view_block(view, first, 0, count, view.cols);
}

/* A buffer's rows for the batch. */
static tropic_matrix used(const batch *self, int buffer)
{
    return rows_of(self->buffers[buffer], 0, self->rows.count);
}

/* Copies between `rows` and as many slots of each source's lane, from `first_slot`. */
static tropic_status trade_lanes(const batch *self, int buffer, int64_t first_slot,
                                 tropic_matrix rows, bool into_lanes)
{
    const tropic_matrix *lanes = &self->buffers[buffer];
    const int64_t group_size = lanes->cols * TROPIC_LANES;
    const int64_t full = rows.rows / TROPIC_LANES, rest = rows.rows % TROPIC_LANES;
    const tropic_matrix groups = tropic_view_batched(
        tropic_view_transposed(
            tropic_view(lanes->data, lanes->type, lanes->memory, lanes->cols, TROPIC_LANES)),
        full + 1, group_size);
    for (int is_rest = 0; is_rest < 2; is_rest++) {
        const int64_t first = is_rest ? full : 0, count = is_rest ? rest > 0 : full;
        const int64_t height = is_rest ? rest : TROPIC_LANES;
        if (count == 0)
            continue;
        const tropic_matrix in_lanes = tropic_view_block(tropic_view_matrices(groups, first, count),
                                                         0, first_slot, height, rows.cols);
        const tropic_matrix in_rows = tropic_view_batched(
            rows_of(rows, first * TROPIC_LANES, height), count, TROPIC_LANES * rows.row_stride);
        TROPIC_TRY(into_lanes ? tropic_move(self->call->context, in_rows, in_lanes)
                              : tropic_move(self->call->context, in_lanes, in_rows));
    }
    return TROPIC_OK;
}

static tropic_status climb(const batch *self)
{
    const tropic_row_request *request = self->request;
    tropic_context *context = self->call->context;
    int32_t *sources = self->buffers[SWEEPER_HOST_SOURCES].data;
    for (int64_t i = 0; i < self->rows.count; i++)
        sources[i] = tropic_source_of(request, self->rows.first + i);
    TROPIC_TRY(tropic_move(context, used(self, SWEEPER_HOST_SOURCES), used(self, SWEEPER_SOURCES)));
    TROPIC_TRY(context->backend->closure->sweep(context, request->solver->algebra.semiring,
                                                &request->tables.up, &self->lanes, true));
    return trade_lanes(self, SWEEPER_LANES, request->distances.cols, used(self, SWEEPER_ENTRIES),
                       false);
}

static tropic_status cross_core(const batch *self)
{
    const tropic_row_request *request = self->request;
    const tropic_matrix entries = used(self, SWEEPER_ENTRIES), exits = used(self, SWEEPER_EXITS);
    return request->exchange->table->multiply_sparse(
        request->exchange, tropic_owner_of(self->call, &request->core),
        request->solver->algebra.semiring, &entries, &request->core, &exits);
}

static tropic_status descend(const batch *self)
{
    const tropic_row_request *request = self->request;
    tropic_context *context = self->call->context;
    TROPIC_TRY(
        trade_lanes(self, SWEEPER_LANES, request->distances.cols, used(self, SWEEPER_EXITS), true));
    TROPIC_TRY(context->backend->closure->sweep(context, request->solver->algebra.semiring,
                                                &request->tables.down, &self->lanes, false));
    return trade_lanes(self, SWEEPER_LANES, 0,
                       rows_of(request->distances, self->rows.first, self->rows.count), false);
}

static bool any(const int32_t *flags, int64_t count, int32_t mask)
{
    for (int64_t i = 0; i < count; i++)
        if (flags[i] & mask)
            return true;
    return false;
}

/* `some` is counted within the batch. */
static tropic_status mend(const batch *self, tropic_span some)
{
    const tropic_row_request *request = self->request;
    tropic_context *context = self->call->context;
    const int64_t first = self->rows.first + some.first;
    const tropic_matrix predecessors = rows_of(request->predecessors, first, some.count);
    const tropic_routes routes = {
        .distances = rows_of(self->buffers[SWEEPER_HOST_DISTANCES], 0, some.count),
        .predecessors = rows_of(self->buffers[SWEEPER_HOST_PREDECESSORS], 0, some.count),
        .sources = tropic_view_at(&self->buffers[SWEEPER_HOST_SOURCES], some.first, 0),
        .suspect = tropic_view_at(&self->buffers[SWEEPER_HOST_FINDINGS], some.first, 0)};
    if (!any(routes.suspect, some.count, TROPIC_FOUND_LEVEL_STEP))
        return TROPIC_OK;
    TROPIC_TRY(tropic_move(context, predecessors, routes.predecessors));
    TROPIC_TRY(
        tropic_move(context, rows_of(request->distances, first, some.count), routes.distances));
    TROPIC_TRY(tropic_mend_routes(&self->call->host, &request->solver->algebra,
                                  &request->solver->out_edges, &routes));
    if (!any(routes.suspect, some.count, ~0))
        return TROPIC_OK;
    return tropic_move(context, routes.predecessors, predecessors);
}

static tropic_status inspect(const batch *self)
{
    const tropic_row_request *request = self->request;
    const tropic_algebra *algebra = &request->solver->algebra;
    tropic_context *context = self->call->context;
    const bool routes = request->predecessors.data != NULL;
    TROPIC_TRY(context->backend->closure->inspect(
        context, algebra->semiring, &request->tables.in_edges, &self->lanes,
        routes ? self->buffers[SWEEPER_PREDECESSOR_LANES].data : NULL,
        self->buffers[SWEEPER_FINDINGS].data));
    const tropic_matrix findings = used(self, SWEEPER_HOST_FINDINGS);
    TROPIC_TRY(tropic_move(context, used(self, SWEEPER_FINDINGS), findings));
    if (any(findings.data, findings.rows, TROPIC_FOUND_OVERFLOW))
        return tropic_report_overflow(algebra);
    if (!routes)
        return TROPIC_OK;
    TROPIC_TRY(trade_lanes(self, SWEEPER_PREDECESSOR_LANES, 0,
                           rows_of(request->predecessors, self->rows.first, self->rows.count),
                           false));
    const int64_t room = self->buffers[SWEEPER_HOST_PREDECESSORS].rows;
    for (int64_t first = 0; first < self->rows.count; first += room)
        TROPIC_TRY(mend(self, (tropic_span){first, tropic_min(room, self->rows.count - first)}));
    return TROPIC_OK;
}

tropic_status tropic_sweep_rows(tropic_call *call, const tropic_row_request *request,
                                tropic_sweeper *sweeper, tropic_span rows)
{
    const tropic_matrix *buffers = sweeper->buffers;
    const batch self = {call,
                        request,
                        buffers,
                        rows,
                        {.values = buffers[SWEEPER_LANES].data,
                         .type = request->distances.type,
                         .slots = buffers[SWEEPER_LANES].cols,
                         .count = rows.count,
                         .sources = buffers[SWEEPER_SOURCES].data}};
    TROPIC_TRY(tropic_agree(request->exchange, rows.count > 0 ? climb(&self) : TROPIC_OK));
    TROPIC_TRY(cross_core(&self));
    if (rows.count == 0)
        return TROPIC_OK;
    TROPIC_TRY(descend(&self));
    return request->predecessors.data || request->solver->may_overflow ? inspect(&self) : TROPIC_OK;
}
