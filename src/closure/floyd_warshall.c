/* Blocked Floyd-Warshall, for one process or many, on either back end.
 *
 * A step closes its block's diagonal tile T, replaces the pivot rows R by T R, and adds C R to all
 * other rows, where C is the pivot columns as they were. R holds T, so that updates C's place too.
 * The next step's rows and columns are updated first, so that its tile and its broadcasts hide
 * behind the bulk of this step. A tile is closed by the same schedule with smaller blocks. */
#include "closure/dense.h"

#include "core/arithmetic.h"
#include "core/view.h"

#include <inttypes.h>

typedef struct step {
    int slot;
    int64_t first, depth;
    tropic_span rows, cols; /* this process's part of the pivots': all or none */
    tropic_matrix row_panel, col_panel;
} step;

typedef struct schedule {
    tropic_semiring semiring;
    tropic_exchange *exchange;
    tropic_matrix share;
    int64_t n, block;
    int64_t offset; /* of a tile's pivots in the whole matrix */
    /* On a GPU the look-ahead has a queue of its own, and runs beside the bulk. */
    tropic_context *bulk_queue, *ahead_queue;
    tropic_event *bulk_queued;
    tropic_matrix tile, strip;
    int64_t *cycle;         /* in the context's memory */
    struct schedule *inner; /* for tiles too large for the kernel */
} schedule;

static step step_at(const schedule *self, int64_t first, int slot)
{
    const tropic_exchange *exchange = self->exchange;
    const int64_t run = first < self->n
                            ? tropic_min(self->n, exchange->table->run_end(exchange, first)) - first
                            : 0;
    /* Two even blocks are quicker than a full one and a sliver. */
    const bool halves = run > self->block && run < 2 * self->block;
    const int64_t depth = halves ? run / 2 : tropic_min(run, self->block);
    return (step){.slot = slot,
                  .first = first,
                  .depth = depth,
                  .rows = tropic_held(exchange, TROPIC_ROWS, first, depth),
                  .cols = tropic_held(exchange, TROPIC_COLS, first, depth)};
}

static tropic_matrix part(tropic_matrix view, tropic_span rows, tropic_span cols)
{
    return tropic_view_block(view, rows.first, cols.first, rows.count, cols.count);
}

static tropic_span all(int64_t count)
{
    return (tropic_span){0, count};
}

/* What lies before `gap` (side 0) or after it (side 1). */
static tropic_span beside(tropic_span gap, int64_t extent, int side)
{
    const int64_t end = gap.first + gap.count;
    return side ? (tropic_span){end, extent - end} : all(gap.first);
}

static void update(const schedule *self, tropic_context *queue, const step *now, tropic_span rows,
                   tropic_span cols)
{
    const tropic_product product = {.semiring = self->semiring,
                                    .accumulate = true,
                                    .a = part(now->col_panel, rows, all(now->depth)),
                                    .b = part(now->row_panel, all(now->depth), cols),
                                    .c = part(self->share, rows, cols)};
    self->exchange->table->multiply(self->exchange, queue, &product);
}

static void update_next_cols(const schedule *self, const step *now, const step *next)
{
    for (int side = 0; side < 2; side++)
        update(self, self->ahead_queue, now, beside(now->rows, self->share.rows, side), next->cols);
}

static void update_next_rows(const schedule *self, const step *now, const step *next)
{
    for (int side = 0; side < 2; side++)
        update(self, self->ahead_queue, now, next->rows,
               beside(next->cols, self->share.cols, side));
}

static void update_bulk(const schedule *self, const step *now, const step *next)
{
    const tropic_span done = {now->rows.first, now->rows.count + next->rows.count};
    for (int corner = 0; corner < 4; corner++)
        update(self, self->bulk_queue, now, beside(done, self->share.rows, corner / 2),
               beside(next->cols, self->share.cols, corner % 2));
}

static step begin(const schedule *self, int64_t first);
static step advance(const schedule *self, const step *now);

static tropic_status close_tile(const schedule *self, const tropic_matrix *tile, int64_t first)
{
    tropic_context *queue = self->ahead_queue;
    if (tile->rows <= TROPIC_TILE)
        return queue->backend->closure->close_tile(queue, self->semiring, tile,
                                                   self->offset + first, self->cycle);
    schedule *inner = self->inner;
    inner->share = *tile;
    inner->n = tile->rows;
    inner->offset = first;
    for (step now = begin(inner, 0); now.depth > 0;)
        now = advance(inner, &now);
    return inner->exchange->status;
}

/* A product cannot work in place, so the rows pass through the strip. */
static void close_pivot_rows(const schedule *self, const step *next, const tropic_matrix *tile,
                             tropic_span cols)
{
    tropic_exchange *exchange = self->exchange;
    for (int64_t done = 0; done < cols.count; done += self->strip.cols) {
        const tropic_span some = {cols.first + done,
                                  tropic_min(self->strip.cols, cols.count - done)};
        const tropic_product product = {.semiring = self->semiring,
                                        .a = *tile,
                                        .b = part(self->strip, all(next->depth), all(some.count)),
                                        .c = part(self->share, next->rows, some)};
        TROPIC_UNLESS_FAILED(exchange, tropic_move(self->ahead_queue, product.c, product.b));
        exchange->table->multiply(exchange, self->ahead_queue, &product);
    }
}

/* The column panel brings the tile to all who hold pivot rows. Each closes it for itself, which
 * takes no longer than waiting for one of them to do it. */
static void close_pivots(const schedule *self, const step *next)
{
    tropic_exchange *exchange = self->exchange;
    tropic_context *queue = self->ahead_queue;
    const tropic_matrix col_panel =
        exchange->table->receive(exchange, queue, next->slot, TROPIC_COLS);
    const tropic_matrix tile = part(self->tile, all(next->depth), all(next->depth));
    TROPIC_UNLESS_FAILED(exchange,
                         tropic_move(queue, part(col_panel, next->rows, all(next->depth)), tile));
    TROPIC_UNLESS_FAILED(exchange, close_tile(self, &tile, next->first));
    for (int side = 0; side < 2; side++)
        close_pivot_rows(self, next, &tile, beside(next->cols, self->share.cols, side));
    if (next->cols.count > 0)
        TROPIC_UNLESS_FAILED(exchange,
                             tropic_move(queue, tile, part(self->share, next->rows, next->cols)));
}

/* Brings the next step's panels up to date with `now`, unless that is NULL, and sends them. */
static void look_ahead(const schedule *self, const step *now, const step *next)
{
    tropic_exchange *exchange = self->exchange;
    tropic_matrix cols = part(self->share, all(self->share.rows), next->cols);
    tropic_matrix rows = part(self->share, next->rows, all(self->share.cols));
    cols.cols = rows.rows = next->depth;
    if (now)
        update_next_cols(self, now, next);
    exchange->table->send(exchange, self->ahead_queue, next->slot, TROPIC_COLS, next->first, &cols);
    if (now)
        update_next_rows(self, now, next);
    if (next->rows.count > 0)
        close_pivots(self, next);
    exchange->table->send(exchange, self->ahead_queue, next->slot, TROPIC_ROWS, next->first, &rows);
}

static void receive_panels(const schedule *self, step *next)
{
    tropic_exchange *exchange = self->exchange;
    next->col_panel =
        exchange->table->receive(exchange, self->ahead_queue, next->slot, TROPIC_COLS);
    next->row_panel =
        exchange->table->receive(exchange, self->ahead_queue, next->slot, TROPIC_ROWS);
}

static step begin(const schedule *self, int64_t first)
{
    step next = step_at(self, first, 0);
    if (next.depth > 0) {
        look_ahead(self, NULL, &next);
        receive_panels(self, &next);
    }
    return next;
}

/* Finishes a step, and returns the next. With two queues, the caller waits for the look-ahead's
 * before each call. */
static step advance(const schedule *self, const step *now)
{
    tropic_exchange *exchange = self->exchange;
    const tropic_backend *backend = self->bulk_queue->backend;
    const bool side_by_side = self->ahead_queue != self->bulk_queue;
    step next = step_at(self, now->first + now->depth, 1 - now->slot);
    if (side_by_side) {
        TROPIC_UNLESS_FAILED(exchange, backend->record_event(self->bulk_queue, self->bulk_queued));
        TROPIC_UNLESS_FAILED(exchange, backend->queue_after(self->ahead_queue, self->bulk_queued));
        update_bulk(self, now, &next);
    }
    if (next.depth > 0)
        look_ahead(self, now, &next);
    if (!side_by_side)
        update_bulk(self, now, &next);
    if (next.depth > 0)
        receive_panels(self, &next);
    return next;
}

static tropic_matrix cycle_view(int64_t *cycle, tropic_memory memory)
{
    return tropic_view(cycle, TROPIC_I64, memory, 1, 1);
}

/* This waits for the look-ahead's queue. */
static void read_cycle(const schedule *self, int64_t *cycle)
{
    TROPIC_UNLESS_FAILED(self->exchange,
                         tropic_move(self->ahead_queue, cycle_view(self->cycle, self->tile.memory),
                                     cycle_view(cycle, TROPIC_HOST)));
}

/* Returns how many pivots are done. */
static int64_t run(const schedule *self, const tropic_closure_options *options, int64_t *cycle)
{
    tropic_exchange *exchange = self->exchange;
    step now = begin(self, options->first_pivot);
    read_cycle(self, cycle);
    for (bool halts = false; now.depth > 0 && !halts;) {
        now = advance(self, &now);
        read_cycle(self, cycle);
        const bool failed = exchange->status != TROPIC_OK || *cycle >= 0;
        const bool stops =
            !failed && options->progress &&
            options->progress(TROPIC_PHASE_PIVOTS, now.first, self->n, options->user_data);
        halts = exchange->table->vote(exchange, failed || stops);
    }
    return now.first;
}

/* Deep blocks make products quick, but the panels must stay small beside the share. */
static int64_t preferred_block(const tropic_context *context, const tropic_matrix *share)
{
    const int64_t side = tropic_max(share->rows, share->cols);
    const bool on_device = context->backend->memory == TROPIC_DEVICE;
    const bool streams = on_device && share->memory == TROPIC_HOST;
    const int64_t deepest = streams ? 4096 : on_device ? 1024 : 256;
    int64_t block = TROPIC_TILE;
    while (block < deepest && 2 * block <= side / (streams ? 4 : on_device ? 8 : 24))
        block *= 2;
    return block;
}

static int64_t strip_width(const tropic_context *context, const tropic_matrix *share)
{
    enum { COLS_PER_THREAD = 1024 };
    if (context->backend->memory == TROPIC_DEVICE)
        return share->cols;
    return tropic_min(share->cols, (int64_t)COLS_PER_THREAD * tropic_context_threads(context));
}

static void open_schedule(tropic_call *call, schedule *self)
{
    tropic_exchange *exchange = self->exchange;
    const tropic_matrix *share = &self->share;
    const tropic_memory memory = call->context->backend->memory;
    const int64_t capacity[] = {
        [TROPIC_ROWS] = self->block * share->cols, [TROPIC_COLS] = share->rows * self->block};
    exchange->table->open(exchange, call->context, share->type, TROPIC_SLOTS, capacity);
    TROPIC_UNLESS_FAILED(exchange, tropic_allocate_matrix(call, share->type, memory, self->block,
                                                          self->block, &self->tile));
    TROPIC_UNLESS_FAILED(exchange,
                         tropic_allocate_matrix(call, share->type, memory, self->block,
                                                strip_width(call->context, share), &self->strip));
}

static tropic_status close_schedule(tropic_call *call, schedule *self)
{
    const tropic_status status = self->exchange->table->close(self->exchange);
    tropic_release_matrix(call, &self->tile);
    tropic_release_matrix(call, &self->strip);
    return status;
}

static tropic_status open_second_queue(schedule *self)
{
    tropic_context *context = self->bulk_queue, *second;
    TROPIC_TRY(context->backend->finish(context));
    TROPIC_TRY(context->backend->create_queue(context, &second));
    self->ahead_queue = second;
    return context->backend->create_event(context, &self->bulk_queued);
}

static void close_second_queue(schedule *self)
{
    if (self->ahead_queue == self->bulk_queue)
        return;
    self->bulk_queue->backend->destroy_event(self->bulk_queue, self->bulk_queued);
    tropic_context_destroy(self->ahead_queue);
}

/* Stores how many pivots are done, and this process's first cycle. */
static tropic_status run_with_inner(tropic_call *call, schedule *outer,
                                    const tropic_closure_options *options, int64_t *done,
                                    int64_t *cycle)
{
    tropic_exchange *exchange = outer->exchange;
    tropic_solo solo = tropic_solo_exchange();
    schedule inner = {.semiring = outer->semiring,
                      .exchange = &solo.exchange,
                      .share = outer->tile,
                      .block = TROPIC_TILE,
                      .bulk_queue = outer->ahead_queue,
                      .ahead_queue = outer->ahead_queue,
                      .cycle = outer->cycle};
    const bool nests = exchange->status == TROPIC_OK && outer->block > TROPIC_TILE;
    if (nests) {
        open_schedule(call, &inner);
        exchange->status = solo.exchange.status;
    }
    outer->inner = &inner;
    exchange->status = tropic_agree(exchange, exchange->status);
    if (exchange->status == TROPIC_OK)
        *done = run(outer, options, cycle);
    outer->inner = NULL;
    /* After a failure, queued work may still use what is about to be freed. */
    if (exchange->status != TROPIC_OK)
        outer->ahead_queue->backend->finish(outer->ahead_queue);
    return nests ? close_schedule(call, &inner) : TROPIC_OK;
}

tropic_status tropic_floyd_warshall(const tropic_dense *dense, const tropic_matrix *share,
                                    const tropic_closure_options *options, int64_t *cycle)
{
    tropic_call *call = dense->call;
    tropic_context *context = call->context;
    tropic_exchange *exchange = dense->exchange;
    schedule self = {.semiring = dense->algebra.semiring,
                     .exchange = exchange,
                     .share = *share,
                     .n = dense->n,
                     .bulk_queue = context,
                     .ahead_queue = context};
    self.block = tropic_min(options->block ? options->block : preferred_block(context, share),
                            tropic_max(dense->n, 1));
    TROPIC_TRY(tropic_fit_panels(dense, share, TROPIC_SLOTS, &self.block));

    open_schedule(call, &self);
    tropic_matrix flag = {0};
    TROPIC_UNLESS_FAILED(
        exchange, tropic_allocate_matrix(call, TROPIC_I64, context->backend->memory, 1, 1, &flag));
    TROPIC_UNLESS_FAILED(exchange,
                         context->backend->fill(context, (tropic_scalar){.i64 = -1}, &flag));
    self.cycle = flag.data;
    if (share->memory == TROPIC_DEVICE)
        TROPIC_UNLESS_FAILED(exchange, open_second_queue(&self));
    int64_t done = 0, first_cycle = -1;
    const tropic_status inner_status = run_with_inner(call, &self, options, &done, &first_cycle);
    TROPIC_UNLESS_FAILED(exchange, inner_status);
    const tropic_status status = close_schedule(call, &self);
    close_second_queue(&self);
    tropic_release_matrix(call, &flag);

    first_cycle = first_cycle < 0 ? INT64_MAX : first_cycle;
    TROPIC_TRY(exchange->table->combine(exchange, status, TROPIC_LEAST, 1, &first_cycle));
    *cycle = first_cycle == INT64_MAX ? -1 : first_cycle;
    if (*cycle < 0 && done < dense->n)
        return TROPIC_FAIL(TROPIC_STOPPED,
                           "the callback stopped it after %" PRId64 " of %" PRId64 " pivots", done,
                           dense->n);
    return TROPIC_OK;
}
