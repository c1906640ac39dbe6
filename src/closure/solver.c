/* A solver's life, and its core. */
#include "closure/options.h"
#include "closure/sweeper.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Whether a path of n - 1 edges can reach an end of the type. */
static bool may_overflow(const tropic_algebra *algebra, const tropic_edges *edges)
{
    if (!tropic_can_overflow(algebra))
        return false;
    const int64_t safe = algebra->product == TROPIC_OP_TIMES
                             ? 1
                             : (algebra->highest - 1) / tropic_max(edges->vertices - 1, 1);
    for (int64_t e = 0; e < edges->count; e++) {
        const tropic_weight weight = tropic_edge_weight(algebra, edges, e);
        if (!tropic_is_zero(algebra, weight) && (weight.whole > safe || weight.whole < -safe))
            return true;
    }
    return false;
}

tropic_status tropic_make_solver(tropic_context *context, tropic_semiring semiring,
                                 const tropic_edges *edges, const tropic_closure_options *options,
                                 tropic_solver **solver)
{
    tropic_solver *made = tropic_host_zeros(1, sizeof *made, "a solver");
    if (!made)
        return TROPIC_OUT_OF_MEMORY;
    made->context = context;
    made->algebra = tropic_algebra_of(semiring, edges->type);
    made->edges = *edges;
    made->may_overflow = may_overflow(&made->algebra, edges);
    tropic_elimination *elimination = &made->elimination;
    tropic_status status = tropic_eliminate(&made->algebra, edges, options, elimination);
    made->core_count = edges->vertices - elimination->eliminated;
    if (status == TROPIC_OK)
        status = tropic_plan_sweeps(&made->algebra, edges->vertices, elimination,
                                    tropic_context_memory(context) == TROPIC_DEVICE,
                                    &made->tables.up, &made->tables.down);
    tropic_free_edges(&elimination->upward);
    tropic_free_edges(&elimination->downward);
    if (status == TROPIC_OK)
        *solver = made;
    else
        tropic_solver_destroy(made);
    return status;
}

tropic_status tropic_solver_create(tropic_context *context, tropic_semiring semiring,
                                   const tropic_edges *edges, const tropic_closure_options *options,
                                   tropic_solver **solver)
{
    tropic_closure_options known;
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = tropic_check_present("solver", solver);
    if (status == TROPIC_OK)
        status = tropic_start_closure(&call, options, &known);
    if (status == TROPIC_OK)
        status = tropic_check_edges(semiring, edges);
    if (status == TROPIC_OK)
        status = tropic_make_solver(context, semiring, edges, &known, solver);
    return tropic_call_end(&call, status);
}

void tropic_solver_destroy(tropic_solver *solver)
{
    if (!solver)
        return;
    tropic_call call;
    const tropic_status status = tropic_call_begin(&call, __func__, solver->context);
    tropic_free_sweepers(&call, solver);
    for (int i = 0; i < TROPIC_SWEEP_TABLE_ARRAYS; i++)
        tropic_release_matrix(&call, &solver->uploads[i]);
    tropic_release_matrix(&call, &solver->dense_weights);
    tropic_release_matrix(&call, &solver->whole_core);
    tropic_call_end(&call, status);
    tropic_free_elimination(&solver->elimination);
    tropic_free_sweep(&solver->tables.up);
    tropic_free_sweep(&solver->tables.down);
    tropic_free_lists(&solver->tables.in_edges);
    tropic_free_lists(&solver->out_edges);
    free(solver);
}

static int64_t edges_in(const tropic_lists *lists)
{
    return lists->first ? lists->first[lists->count] : 0;
}

static tropic_status describe(tropic_call *call, const tropic_solver *solver,
                              tropic_solver_info *callers)
{
    enum { TYPICAL_ENTRIES = 16 }; /* core vertices that one source's climb reaches */
    tropic_solver_info info;
    TROPIC_TRY(tropic_check_present("info", callers));
    TROPIC_TRY(tropic_read_options("info", callers, &info, sizeof info));
    const tropic_elimination *elimination = &solver->elimination;
    const int64_t swept = edges_in(&solver->tables.up.steps) + edges_in(&solver->tables.down.steps);
    const int64_t edge_bytes = (int64_t)(sizeof(int32_t) + tropic_type_size(solver->edges.type));
    info.order = elimination->vertices;
    info.order_count = elimination->eliminated;
    info.core = elimination->vertices + elimination->eliminated;
    info.core_count = solver->core_count;
    info.row_updates = swept + (info.order_count ? TYPICAL_ENTRIES : 1) * info.core_count;
    TROPIC_TRY(tropic_sweeper_capacity(call->context, solver, &info.row_block));
    info.table_bytes = edge_bytes * (swept + 2 * (solver->edges.count + elimination->core.count));
    info.row_workspace_bytes = tropic_sweeper_bytes(solver);
    memcpy(callers, &info, (size_t)tropic_min((int64_t)info.size, sizeof info));
    return TROPIC_OK;
}

tropic_status tropic_solver_describe(const tropic_solver *solver, tropic_solver_info *info)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, solver ? solver->context : NULL);
    if (status == TROPIC_OK)
        status = tropic_check_present("solver", solver);
    if (status == TROPIC_OK)
        status = describe(&call, solver, info);
    return tropic_call_end(&call, status);
}

typedef struct uploader {
    tropic_call *call;
    tropic_matrix *next;
    tropic_status status;
} uploader;

/* The device's copy of the next array, which is made once. */
static void *upload(uploader *self, void *array, int64_t count, tropic_type type)
{
    tropic_matrix *copy = self->next++;
    if (!array || copy->data || self->status != TROPIC_OK)
        return copy->data;
    self->status = tropic_allocate_matrix(self->call, type, TROPIC_DEVICE, 1, count, copy);
    if (self->status == TROPIC_OK)
        self->status = tropic_move(self->call->context,
                                   tropic_view(array, type, TROPIC_HOST, 1, count), *copy);
    if (self->status != TROPIC_OK)
        tropic_release_matrix(self->call, copy);
    return copy->data;
}

static void upload_lists(uploader *self, tropic_type type, tropic_lists *lists)
{
    const int64_t edges = edges_in(lists);
    lists->first = upload(self, lists->first, lists->count + 1, TROPIC_I64);
    lists->other = upload(self, lists->other, edges, TROPIC_I32);
    lists->weights = upload(self, lists->weights, edges, type);
}

static void upload_sweep(uploader *self, tropic_type type, tropic_sweep *sweep)
{
    upload_lists(self, type, &sweep->steps);
    sweep->target = upload(self, sweep->target, sweep->steps.count, TROPIC_I32);
    sweep->level_first_on_host = sweep->level_first;
    sweep->level_first = upload(self, sweep->level_first, sweep->levels + 1, TROPIC_I64);
}

tropic_status tropic_place_tables(tropic_call *call, tropic_solver *solver, bool inspects,
                                  tropic_sweep_tables *placed)
{
    if (inspects && !solver->tables.in_edges.first)
        TROPIC_TRY(tropic_group_edges(&solver->algebra, &solver->edges, TROPIC_IN_EDGES,
                                      &solver->tables.in_edges));
    *placed = solver->tables;
    if (call->context->backend->memory == TROPIC_HOST)
        return TROPIC_OK;
    uploader self = {call, solver->uploads, TROPIC_OK};
    upload_sweep(&self, solver->edges.type, &placed->up);
    upload_sweep(&self, solver->edges.type, &placed->down);
    upload_lists(&self, solver->edges.type, &placed->in_edges);
    return self.status;
}

tropic_status tropic_allocate_core(tropic_call *call, const tropic_solver *solver, int64_t rows,
                                   int64_t cols, tropic_matrix *share)
{
    tropic_memory memory;
    TROPIC_TRY(tropic_memory_for(call, solver->edges.type, rows, cols, &memory));
    return tropic_allocate_matrix(call, solver->edges.type, memory, rows, cols, share);
}

tropic_status tropic_check_core(const tropic_solver *solver, int64_t rows, int64_t cols,
                                const tropic_matrix *share)
{
    if (share->type != solver->edges.type || rows != solver->core_count || cols != rows)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "core is %" PRId64 " x %" PRId64 " of %s, but the solver's has %" PRId64
                           " vertices and type %s",
                           rows, cols, tropic_type_name(share->type), solver->core_count,
                           tropic_type_name(solver->edges.type));
    if (share->col_stride != 1 && share->cols > 1 && share->rows > 0)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "core has col_stride %" PRId64 ", but its rows must be contiguous",
                           share->col_stride);
    return TROPIC_OK;
}

tropic_status tropic_close_core(tropic_call *call, tropic_exchange *exchange, tropic_solver *solver,
                                const tropic_matrix *share, const tropic_closure_options *options)
{
    const tropic_elimination *elimination = &solver->elimination;
    const tropic_dense dense = {call, exchange, solver->algebra, solver->core_count};
    const tropic_edges edges = elimination->eliminated
                                   ? tropic_edges_in(&elimination->core, share->type, dense.n)
                                   : solver->edges;
    tropic_release_matrix(call, &solver->whole_core);
    if (options->first_pivot == 0)
        TROPIC_TRY(tropic_agree(exchange, tropic_spread_edges(&dense, &edges, share)));
    tropic_closure_options distances_only = *options;
    distances_only.predecessors = NULL;
    return tropic_close_dense(&dense, share, &distances_only,
                              elimination->vertices + elimination->eliminated);
}
