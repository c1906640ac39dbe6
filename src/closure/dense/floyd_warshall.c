/* A step closes its block's diagonal tile T, replaces the pivot rows R by T R, and adds C R to all
 * other rows, where C is the pivot columns as they were. R holds T, so that updates C's place too.
 * The next step's rows and columns are updated first, so that its tile and its broadcasts hide
 * behind the bulk of this step. A tile is closed by the same schedule with smaller blocks. */
#include "closure/dense/floyd_warshall.h"

#include "closure/dense/share.h"
#include "closure/policy.h"
#include "core/arithmetic.h"
#include "core/view.h"

/* Looking ahead keeps two panels of rows and two of columns under way. */
enum { SLOTS = 2, DIAGONAL = TROPIC_COLS + 1, PANEL_KINDS };

typedef struct step {
    int slot;
    int64_t first, depth;
    tropic_range rows, cols; /* this rank's part of the pivots': all or none */
    tropic_matrix row_panel, col_panel;
} step;

typedef struct schedule {
    tropic_semiring semiring;
    tropic_comm *comm;
    tropic_distribution distribution;
    tropic_part place;
    tropic_matrix share;
    tropic_panel (*panels)[SLOTS]; /* for each dimension, then for the tile; and for each slot */
    int64_t block;
    int64_t offset; /* of a tile's pivots in the whole matrix */
    /* On a GPU the look-ahead has a queue of its own, and runs beside the bulk. */
    tropic_context *bulk_queue, *ahead_queue;
    tropic_event *bulk_queued;
    bool takes_turns; /* at the bulk, with the ranks that share the GPU */
    tropic_matrix strip;
    int64_t *cycle;         /* in the context's memory */
    struct schedule *inner; /* for tiles too large for the kernel */
} schedule;

static step step_at(const schedule *self, int64_t first, int slot)
{
    const tropic_axis *rows = &self->distribution.rows, *cols = &self->distribution.cols;
    const int64_t run =
        tropic_min(tropic_axis_run_end(rows, first), tropic_axis_run_end(cols, first)) - first;
    /* Two even blocks are quicker than a full one and a sliver. */
    const bool halves = run > self->block && run < 2 * self->block;
    const int64_t depth = halves ? run / 2 : tropic_min(run, self->block);
    return (step){.slot = slot,
                  .first = first,
                  .depth = depth,
                  .rows = tropic_axis_local(rows, self->place.row, first, depth),
                  .cols = tropic_axis_local(cols, self->place.col, first, depth)};
}

static tropic_matrix part(tropic_matrix view, tropic_range rows, tropic_range cols)
{
    return tropic_view_block(view, rows.first, cols.first, rows.count, cols.count);
}

static tropic_range all(int64_t count)
{
    return (tropic_range){0, count};
}

/* What lies before `gap` (side 0) or after it (side 1). */
static tropic_range beside(tropic_range gap, int64_t extent, int side)
{
    const int64_t end = gap.first + gap.count;
    return side ? (tropic_range){end, extent - end} : all(gap.first);
}

static void update(const schedule *self, tropic_context *queue, const step *now, tropic_range rows,
                   tropic_range cols)
{
    const tropic_product product = {.semiring = self->semiring,
                                    .accumulate = true,
                                    .a = part(now->col_panel, rows, all(now->depth)),
                                    .b = part(now->row_panel, all(now->depth), cols),
                                    .c = part(self->share, rows, cols)};
    tropic_multiply_locally(self->comm, queue, &product);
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
    const tropic_range done = {now->rows.first, now->rows.count + next->rows.count};
    if (self->takes_turns)
        self->comm->group.table->begin_turn(self->comm);
    for (int corner = 0; corner < 4; corner++)
        update(self, self->bulk_queue, now, beside(done, self->share.rows, corner / 2),
               beside(next->cols, self->share.cols, corner % 2));
    if (self->takes_turns)
        self->comm->group.table->end_turn(self->comm);
}

static step begin(const schedule *self, int64_t first);
static step advance(const schedule *self, const step *now);

static void close_tile(const schedule *self, const tropic_matrix *tile, int64_t first)
{
    tropic_context *queue = self->ahead_queue;
    if (tile->rows <= TROPIC_TILE) {
        TROPIC_DO(self->comm, queue->backend->closure->close_tile(
                                  queue, self->semiring, tile, self->offset + first, self->cycle));
        return;
    }
    schedule *inner = self->inner;
    inner->share = *tile;
    inner->distribution = tropic_distribution_on(0, tile->rows, tile->cols);
    inner->offset = first;
    for (step now = begin(inner, 0); now.depth > 0;)
        now = advance(inner, &now);
}

/* A product cannot work in place, so the rows pass through the strip. */
static void close_pivot_rows(const schedule *self, const step *next, const tropic_matrix *tile,
                             tropic_range cols)
{
    for (int64_t done = 0; done < cols.count; done += self->strip.cols) {
        const tropic_range some = {cols.first + done,
                                   tropic_min(self->strip.cols, cols.count - done)};
        const tropic_product product = {.semiring = self->semiring,
                                        .a = *tile,
                                        .b = part(self->strip, all(next->depth), all(some.count)),
                                        .c = part(self->share, next->rows, some)};
        tropic_move(self->comm, self->ahead_queue, product.c, product.b);
        tropic_multiply_locally(self->comm, self->ahead_queue, &product);
    }
}

/* All who hold pivot rows close the tile for themselves, while the column panel still travels. */
static void close_pivots(const schedule *self, const step *next)
{
    tropic_context *queue = self->ahead_queue;
    const tropic_matrix tile = tropic_receive_panel(self->comm, self->panels[DIAGONAL], queue);
    close_tile(self, &tile, next->first);
    for (int side = 0; side < 2; side++)
        close_pivot_rows(self, next, &tile, beside(next->cols, self->share.cols, side));
    /* The column panel may still be read from here, but nobody uses its pivot rows. */
    if (next->cols.count > 0)
        tropic_move(self->comm, queue, tile, part(self->share, next->rows, next->cols));
}

/* Brings the next step's panels up to date with `now`, unless that is NULL, and sends them. */
static void look_ahead(const schedule *self, const step *now, const step *next)
{
    tropic_matrix cols = part(self->share, all(self->share.rows), next->cols);
    tropic_matrix rows = part(self->share, next->rows, all(self->share.cols));
    const int root = tropic_axis_owner(&self->distribution.cols, next->first);
    cols.cols = rows.rows = next->depth;
    if (now)
        update_next_cols(self, now, next);
    if (next->rows.count > 0) {
        tropic_matrix tile = part(self->share, next->rows, next->cols);
        tile.cols = next->depth;
        tropic_send_panel(self->comm, self->panels[DIAGONAL], self->ahead_queue, root, &tile);
    }
    tropic_send_panel(self->comm, &self->panels[TROPIC_COLS][next->slot], self->ahead_queue, root,
                      &cols);
    if (now)
        update_next_rows(self, now, next);
    if (next->rows.count > 0)
        close_pivots(self, next);
    tropic_send_panel(self->comm, &self->panels[TROPIC_ROWS][next->slot], self->ahead_queue,
                      tropic_axis_owner(&self->distribution.rows, next->first), &rows);
}

static void receive_panels(const schedule *self, step *next)
{
    next->col_panel =
        tropic_receive_panel(self->comm, &self->panels[TROPIC_COLS][next->slot], self->ahead_queue);
    next->row_panel =
        tropic_receive_panel(self->comm, &self->panels[TROPIC_ROWS][next->slot], self->ahead_queue);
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
    const tropic_backend *backend = self->bulk_queue->backend;
    const bool side_by_side = self->ahead_queue != self->bulk_queue;
    step next = step_at(self, now->first + now->depth, 1 - now->slot);
    if (side_by_side) {
        TROPIC_DO(self->comm, backend->record_event(self->bulk_queue, self->bulk_queued));
        TROPIC_DO(self->comm, backend->queue_after(self->ahead_queue, self->bulk_queued));
    }
    const bool bulk_first = side_by_side && !self->takes_turns;
    if (bulk_first)
        update_bulk(self, now, &next);
    if (next.depth > 0)
        look_ahead(self, now, &next);
    if (!bulk_first)
        update_bulk(self, now, &next);
    if (next.depth > 0)
        receive_panels(self, &next);
    return next;
}

/* This waits for the look-ahead's queue. */
static void read_cycle(const schedule *self, int64_t *cycle)
{
    tropic_move(self->comm, self->ahead_queue,
                tropic_view(self->cycle, TROPIC_I64, self->strip.memory, 1, 1),
                tropic_view(cycle, TROPIC_I64, TROPIC_HOST, 1, 1));
}

/* Returns how many pivots are done. */
static int64_t run(const schedule *self, const tropic_closure_options *options, int64_t *cycle)
{
    step now = begin(self, options->first_pivot);
    read_cycle(self, cycle);
    for (bool halts = false; now.depth > 0 && !halts;) {
        now = advance(self, &now);
        read_cycle(self, cycle);
        halts = tropic_poll_stop(
            self->comm, self->comm->status != TROPIC_OK || *cycle >= 0 ||
                            (options->progress &&
                             options->progress(TROPIC_PHASE_PIVOTS, now.first,
                                               self->distribution.rows.size, options->user_data)));
    }
    return now.first;
}

static void take_buffers(schedule *self, bool is_inner)
{
    enum { COLS_PER_THREAD = 1024 };
    tropic_comm *comm = self->comm;
    const tropic_matrix *share = &self->share;
    const int64_t capacity[] = {[TROPIC_ROWS] = self->block * share->cols,
                                [TROPIC_COLS] = share->rows * self->block,
                                [DIAGONAL] = self->block * self->block};
    for (int kind = 0; kind < PANEL_KINDS; kind++) {
        const int slots = kind == DIAGONAL ? 1 : SLOTS;
        if (is_inner)
            tropic_take_local_panels(comm, share->type, capacity[kind], slots, self->panels[kind]);
        else
            tropic_take_panels(comm, kind == TROPIC_ROWS ? TROPIC_ROWS : TROPIC_COLS, share->type,
                               capacity[kind], slots, self->panels[kind]);
    }
    const int64_t widest = tropic_on_device(comm)
                               ? share->cols
                               : (int64_t)COLS_PER_THREAD * tropic_context_threads(comm->context);
    self->strip = tropic_take_matrix(comm, share->type, tropic_own_memory(comm), self->block,
                                     tropic_min(share->cols, widest));
}

int64_t tropic_floyd_warshall(tropic_comm *comm, tropic_semiring semiring,
                              const tropic_dist_matrix *matrix,
                              const tropic_closure_options *options, int64_t *cycle)
{
    const tropic_mark mark = comm->held;
    tropic_panel panels[PANEL_KINDS][SLOTS], inner_panels[PANEL_KINDS][SLOTS];
    schedule self = {.semiring = semiring,
                     .comm = comm,
                     .distribution = matrix->distribution,
                     .place = tropic_my_part(comm, matrix),
                     .share = matrix->local,
                     .panels = panels,
                     .block = tropic_pivot_block(comm, matrix, options->block),
                     .bulk_queue = comm->context,
                     .ahead_queue = comm->context};
    take_buffers(&self, false);
    const tropic_matrix flag = tropic_take_matrix(comm, TROPIC_I64, tropic_own_memory(comm), 1, 1);
    tropic_fill(comm, (tropic_scalar){.i64 = -1}, flag);
    self.cycle = flag.data;
    if (self.share.memory == TROPIC_DEVICE) {
        self.ahead_queue = tropic_take_queue(comm);
        self.bulk_queued = tropic_take_event(comm);
    }
    const double area =
        (double)tropic_distribution_largest_share(&self.distribution, INT64_MAX, INT64_MAX);
    self.takes_turns =
        comm->group.ranks > 1 && comm->group.table->takes_turns(comm, area * (double)self.block);
    schedule inner = {.semiring = semiring,
                      .comm = comm,
                      .share = tropic_view_reshaped(panels[DIAGONAL]->view, self.block, self.block),
                      .panels = inner_panels,
                      .block = TROPIC_TILE,
                      .bulk_queue = self.ahead_queue,
                      .ahead_queue = self.ahead_queue,
                      .cycle = self.cycle};
    self.inner = &inner;
    if (self.block > TROPIC_TILE)
        take_buffers(&inner, true);
    int64_t done = self.distribution.rows.size, first_cycle = -1;
    if (tropic_agree(comm) && !comm->dry)
        done = run(&self, options, &first_cycle);
    first_cycle = first_cycle < 0 ? INT64_MAX : first_cycle;
    const bool agreed = tropic_allreduce(comm, TROPIC_REDUCE_MIN, 1, &first_cycle);
    *cycle = agreed && first_cycle < INT64_MAX ? first_cycle : -1;
    tropic_release(comm, mark);
    return done;
}
