/* Deals a request for rows out in batches. With the whole core at hand, each CPU thread takes
 * batches of one group from start to end, so that its lanes stay in its cache. A GPU, or a process
 * with a share of the core, takes one wide batch at a time. */
#include "closure/sweeper.h"

#include "core/arithmetic.h"
#include "core/view.h"
#include "cpu/team.h"

#include <inttypes.h>
#include <stdio.h>

enum { REPORTS = 64, BATCHES_PER_REPORT = 4, DENSE_ROUTE_ROWS = 1024 };

typedef struct dealer {
    tropic_call *call;
    tropic_solver *solver;
    tropic_row_request request;
    tropic_matrix dense_predecessors; /* absent unless a product is to find them */
    int workers;
    int64_t capacity; /* of a batch */
    tropic_span round;
} dealer;

bool tropic_has_dense_routes(const tropic_solver *solver)
{
    return solver->edges.count >= solver->edges.vertices * solver->edges.vertices / 4;
}

static tropic_status make_dense_weights(const tropic_dense *dense, tropic_solver *solver)
{
    tropic_matrix *weights = &solver->dense_weights;
    TROPIC_TRY(tropic_allocate_core(dense->call, solver, dense->n, dense->n, weights));
    const tropic_status status = tropic_spread_edges(dense, &solver->edges, weights);
    if (status != TROPIC_OK)
        tropic_release_matrix(dense->call, weights);
    return status;
}

tropic_status tropic_solve_dense_routes(tropic_call *call, tropic_solver *solver,
                                        const int32_t *sources, const tropic_matrix *distances,
                                        const tropic_matrix *predecessors)
{
    if (tropic_view_is_empty(distances))
        return TROPIC_OK;
    tropic_solo solo = tropic_solo_exchange();
    const tropic_dense dense = {call, &solo.exchange, solver->algebra, solver->edges.vertices};
    if (!solver->dense_weights.data)
        TROPIC_TRY(make_dense_weights(&dense, solver));
    const tropic_dense_routes routes = {*distances, solver->dense_weights, *predecessors, sources,
                                        sources ? &solver->edges : NULL};
    return tropic_find_dense_routes(&dense, &routes);
}

static tropic_status route_round_by_product(const dealer *self)
{
    const tropic_row_request *request = &self->request;
    const int64_t first = self->round.first, count = self->round.count;
    const int64_t n = request->distances.cols;
    tropic_matrix list;
    TROPIC_TRY(tropic_allocate_matrix(self->call, TROPIC_I32, TROPIC_HOST, count, 1, &list));
    int32_t *sources = list.data;
    for (int64_t i = 0; i < count; i++)
        sources[i] = tropic_source_of(request, first + i);
    const tropic_matrix distances = tropic_view_block(request->distances, first, 0, count, n);
    const tropic_matrix routes = tropic_view_block(self->dense_predecessors, first, 0, count, n);
    const tropic_status status =
        tropic_solve_dense_routes(self->call, self->solver, sources, &distances, &routes);
    tropic_release_matrix(self->call, &list);
    return status;
}

static tropic_span batch_of(const dealer *self, int64_t index)
{
    const int64_t before = tropic_min(index * self->capacity, self->round.count);
    return (tropic_span){self->round.first + before,
                         tropic_min(self->capacity, self->round.count - before)};
}

static void sweep_on_thread(const void *argument, int64_t index, int thread)
{
    const dealer *self = argument;
    tropic_sweeper *sweeper = &self->solver->sweepers[thread];
    if (sweeper->status != TROPIC_OK)
        return;
    tropic_context alone = tropic_cpu_context(1);
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, NULL, &alone);
    if (status == TROPIC_OK)
        status = tropic_sweep_rows(&call, &self->request, sweeper, batch_of(self, index));
    sweeper->status = tropic_call_end(&call, status);
    tropic_cpu_backend.destroy(&alone);
    if (status != TROPIC_OK)
        snprintf(sweeper->message, sizeof sweeper->message, "%s", tropic_last_error());
}

static tropic_status sweep_on_threads(const dealer *self)
{
    tropic_sweeper *sweepers = self->solver->sweepers;
    for (int i = 0; i < self->workers; i++)
        sweepers[i].status = TROPIC_OK;
    tropic_team_run(self->workers, tropic_ceil_div(self->round.count, self->capacity),
                    sweep_on_thread, self);
    for (int i = 0; i < self->workers; i++)
        if (sweepers[i].status != TROPIC_OK)
            return TROPIC_FAIL(sweepers[i].status, "%s", sweepers[i].message);
    return TROPIC_OK;
}

static tropic_status sweep_in_turn(const dealer *self)
{
    tropic_exchange *exchange = self->request.exchange;
    int64_t batches = tropic_ceil_div(self->round.count, self->capacity);
    TROPIC_TRY(exchange->table->combine(exchange, TROPIC_OK, TROPIC_MOST, 1, &batches));
    for (int64_t index = 0; index < batches; index++)
        TROPIC_TRY(tropic_agree(exchange,
                                tropic_sweep_rows(self->call, &self->request,
                                                  self->solver->sweepers, batch_of(self, index))));
    return TROPIC_OK;
}

static tropic_status prepare(dealer *self, bool core_is_shared, int64_t rows)
{
    tropic_context *context = self->call->context;
    tropic_solver *solver = self->solver;
    tropic_row_request *request = &self->request;
    const bool routes = request->predecessors.data != NULL;
    if (routes && !solver->out_edges.first)
        TROPIC_TRY(tropic_group_edges(&solver->algebra, &solver->edges, TROPIC_OUT_EDGES,
                                      &solver->out_edges));
    TROPIC_TRY(
        tropic_place_tables(self->call, solver, routes || solver->may_overflow, &request->tables));
    TROPIC_TRY(tropic_sweeper_capacity(context, solver, &self->capacity));
    self->capacity = tropic_min(self->capacity, tropic_round_up(tropic_max(rows, 1), TROPIC_LANES));
    if (context->backend->memory == TROPIC_HOST && !core_is_shared) {
        self->workers = (int)(self->capacity / TROPIC_LANES);
        self->capacity = TROPIC_LANES;
    }
    return tropic_provide_sweepers(self->call, solver, request, self->workers, self->capacity);
}

static int64_t rows_per_round(const dealer *self, const tropic_closure_options *options)
{
    const int64_t total = self->request.distances.rows, wave = self->workers * self->capacity;
    if (!options->progress)
        return total;
    const int64_t least = self->dense_predecessors.data ? DENSE_ROUTE_ROWS
                          : self->workers > 1           ? BATCHES_PER_REPORT * wave
                                                        : wave;
    return tropic_round_up(tropic_max(total / REPORTS, least), wave);
}

static tropic_status run_round(const dealer *self, const tropic_closure_options *options)
{
    tropic_context *context = self->call->context;
    const int64_t done = self->round.first + self->round.count;
    const int64_t total = self->request.distances.rows;
    TROPIC_TRY(self->workers > 1 ? sweep_on_threads(self) : sweep_in_turn(self));
    if (self->dense_predecessors.data)
        TROPIC_TRY(route_round_by_product(self));
    TROPIC_TRY(context->backend->finish(context));
    if (self->round.count > 0 && options->progress &&
        options->progress(TROPIC_PHASE_SOURCES, done, total, options->user_data) && done < total)
        return TROPIC_FAIL(TROPIC_STOPPED,
                           "the callback stopped it after %" PRId64 " of %" PRId64 " rows", done,
                           total);
    return TROPIC_OK;
}

tropic_status tropic_solve_rows(tropic_call *call, tropic_exchange *exchange, tropic_solver *solver,
                                const tropic_matrix *core, const tropic_matrix *distances,
                                const tropic_closure_options *options)
{
    tropic_solo solo = tropic_solo_exchange();
    dealer self = {.call = call,
                   .solver = solver,
                   .request = {.solver = solver,
                               .exchange = exchange ? exchange : &solo.exchange,
                               .core = *core,
                               .distances = *distances,
                               .sources = options->sources},
                   .workers = 1,
                   .round = {options->first_source, 0}};
    if (options->predecessors)
        *(tropic_has_dense_routes(solver) ? &self.dense_predecessors : &self.request.predecessors) =
            *options->predecessors;
    tropic_status status = prepare(&self, exchange != NULL, distances->rows - self.round.first);
    for (;;) {
        self.round.first += self.round.count;
        const int64_t left = distances->rows - self.round.first;
        int64_t most_left = left;
        TROPIC_TRY(self.request.exchange->table->combine(self.request.exchange, status, TROPIC_MOST,
                                                         1, &most_left));
        if (most_left == 0)
            return TROPIC_OK;
        self.round.count = tropic_min(left, rows_per_round(&self, options));
        status = run_round(&self, options);
    }
}
