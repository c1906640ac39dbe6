/* Work that needs whole rows of a block-cyclic matrix. It goes round a ring: in step s each rank
 * deals with the ranks s places ahead and behind, so it needs room for one peer only. */
#include "mpi/closure/grid_exchange.h"

#include "core/arithmetic.h"
#include "core/view.h"
#include "cpu/team.h"

/* The highest tag that every MPI allows; a job's tags count up from 0. */
enum { RING_TAG = 32767 };

static int64_t bytes_of(const tropic_matrix *view)
{
    return view->rows * view->cols * (int64_t)tropic_type_size(view->type);
}

/* Sends one contiguous host matrix while it receives another. */
static tropic_status swap(const tropic_mpi_grid *grid, int to, const tropic_matrix *out, int from,
                          const tropic_matrix *in)
{
    const int64_t out_bytes = bytes_of(out), in_bytes = bytes_of(in);
    for (int64_t done = 0; done < tropic_max(out_bytes, in_bytes); done += grid->message_bytes) {
        const int64_t sent = tropic_min(done, out_bytes), received = tropic_min(done, in_bytes);
        const int sends = (int)tropic_min(grid->message_bytes, out_bytes - sent);
        const int receives = (int)tropic_min(grid->message_bytes, in_bytes - received);
        TROPIC_TRY(TROPIC_MPI_CALL(
            MPI_Sendrecv, (char *)out->data + sent, sends, MPI_BYTE, sends ? to : MPI_PROC_NULL,
            RING_TAG, (char *)in->data + received, receives, MPI_BYTE,
            receives ? from : MPI_PROC_NULL, RING_TAG, grid->comm, MPI_STATUS_IGNORE));
    }
    return TROPIC_OK;
}

/* A contiguous matrix at the start of a buffer. */
static tropic_matrix shaped(const tropic_matrix *buffer, int64_t rows, int64_t cols)
{
    return tropic_view(buffer->data, buffer->type, buffer->memory, rows, cols);
}

typedef enum packing { PACK, UNPACK, UNPACK_AND_ADD } packing;

/* Between whole rows and the columns of them that `part` owns along `axis`, all on the host. */
static tropic_status repack(tropic_context *host, packing way, tropic_semiring semiring,
                            const tropic_axis *axis, int part, const tropic_matrix *whole,
                            const tropic_matrix *packed)
{
    for (int64_t local = 0, count; local < packed->cols; local += count) {
        const int64_t global = tropic_axis_global(axis, part, local);
        count = tropic_min(tropic_axis_run_end(axis, global) - global, packed->cols - local);
        const tropic_matrix in_whole = tropic_view_block(*whole, 0, global, whole->rows, count);
        const tropic_matrix in_packed = tropic_view_block(*packed, 0, local, whole->rows, count);
        if (way == UNPACK_AND_ADD)
            TROPIC_TRY(host->backend->add(host, semiring, &in_packed, NULL, &in_whole, NULL));
        else
            TROPIC_TRY(way == PACK ? host->backend->copy(host, &in_whole, &in_packed)
                                   : host->backend->copy(host, &in_packed, &in_whole));
    }
    return TROPIC_OK;
}

static tropic_span rows_for(const tropic_mpi_grid *grid, int64_t rows, int col)
{
    const int64_t first = tropic_part_start(rows, 1, grid->info.cols, col);
    return (tropic_span){first, tropic_part_start(rows, 1, grid->info.cols, col + 1) - first};
}

tropic_span tropic_grid_whole_rows(const tropic_exchange *exchange, int64_t rows)
{
    const tropic_mpi_grid *grid = ((const tropic_grid_exchange *)exchange)->grid;
    return rows_for(grid, rows, grid->info.col);
}

/* One step along the grid row: our part of the rows that `ahead` takes, against the part of our
 * rows that `behind` holds. */
static tropic_status trade_step(tropic_grid_exchange *self, tropic_context *context, int step,
                                const tropic_matrix *parts, const tropic_matrix *whole, bool back,
                                const tropic_matrix buffers[2])
{
    const tropic_mpi_grid_info *info = &self->grid->info;
    const tropic_axis *cols = &self->placement.cols;
    tropic_exchange *exchange = &self->exchange;
    tropic_context *host = &self->call->host;
    const int ahead = (info->col + step) % info->cols;
    const int behind = (info->col + info->cols - step) % info->cols;
    const int ahead_rank = tropic_placement_rank(&self->placement, info->row, ahead);
    const int behind_rank = tropic_placement_rank(&self->placement, info->row, behind);
    const tropic_span theirs = rows_for(self->grid, parts->rows, ahead);
    const tropic_matrix ours =
        tropic_view_block(*parts, theirs.first, 0, theirs.count, parts->cols);
    const tropic_matrix our_copy = shaped(&buffers[0], ours.rows, ours.cols);
    const tropic_matrix other = shaped(&buffers[1], whole->rows, tropic_axis_count(cols, behind));
    if (back) {
        TROPIC_UNLESS_FAILED(exchange, repack(host, PACK, 0, cols, behind, whole, &other));
        TROPIC_TRY(swap(self->grid, behind_rank, &other, ahead_rank, &our_copy));
        TROPIC_UNLESS_FAILED(exchange, tropic_move(context, our_copy, ours));
    } else {
        TROPIC_UNLESS_FAILED(exchange, tropic_move(context, ours, our_copy));
        TROPIC_TRY(swap(self->grid, ahead_rank, &our_copy, behind_rank, &other));
        TROPIC_UNLESS_FAILED(exchange, repack(host, UNPACK, 0, cols, behind, whole, &other));
    }
    return TROPIC_OK;
}

static int64_t widest_share(const tropic_axis *axis)
{
    return tropic_axis_largest_share(axis, axis->size);
}

tropic_status tropic_grid_trade_rows(tropic_exchange *exchange, tropic_context *context,
                                     const tropic_matrix *parts, const tropic_matrix *whole,
                                     bool back)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    const int peers = self->grid->info.cols;
    tropic_matrix buffers[2] = {{0}};
    for (int i = 0; i < 2; i++)
        TROPIC_UNLESS_FAILED(exchange, tropic_allocate_matrix(self->call, parts->type, TROPIC_HOST,
                                                              tropic_ceil_div(parts->rows, peers),
                                                              widest_share(&self->placement.cols),
                                                              &buffers[i]));
    tropic_status status = tropic_agree(exchange, exchange->status);
    for (int step = 0; step < peers && status == TROPIC_OK; step++)
        status = trade_step(self, context, step, parts, whole, back, buffers);
    for (int i = 0; i < 2; i++)
        tropic_release_matrix(self->call, &buffers[i]);
    return status == TROPIC_OK ? tropic_agree(exchange, exchange->status) : status;
}

enum {
    /* On the host: our A and C, a question to a peer and its answer, and the same from a peer. */
    OUR_A,
    OUR_C,
    OUR_QUESTION,
    OUR_ANSWER,
    THEIR_QUESTION,
    THEIR_ANSWER,
    /* The last two again, beside the share. */
    PLACED_QUESTION,
    PLACED_ANSWER,
    PRODUCT_BUFFERS
};

typedef struct ring_product {
    tropic_grid_exchange *self;
    tropic_context *context;
    tropic_semiring semiring;
    const tropic_matrix *share;
    tropic_matrix buffers[PRODUCT_BUFFERS];
} ring_product;

static tropic_status answer(const ring_product *product, const tropic_matrix *question,
                            const tropic_matrix *reply)
{
    tropic_context *context = product->context;
    const tropic_closure_kernels *kernels = context->backend->closure;
    if (tropic_view_is_empty(reply))
        return TROPIC_OK;
    if (product->share->memory == TROPIC_HOST)
        return kernels->multiply_sparse(context, product->semiring, question, product->share,
                                        reply);
    const tropic_matrix a = shaped(&product->buffers[PLACED_QUESTION], reply->rows, question->cols);
    const tropic_matrix c = shaped(&product->buffers[PLACED_ANSWER], reply->rows, reply->cols);
    TROPIC_TRY(tropic_move(context, *question, a));
    TROPIC_TRY(kernels->multiply_sparse(context, product->semiring, &a, product->share, &c));
    return tropic_move(context, c, *reply);
}

/* The rank ahead multiplies its share by the columns of our A that meet it, as we do for the rank
 * behind. */
static tropic_status product_step(const ring_product *product, int step)
{
    tropic_grid_exchange *self = product->self;
    const tropic_mpi_grid *grid = self->grid;
    const tropic_axis *rows = &self->placement.rows, *cols = &self->placement.cols;
    const tropic_matrix *buffers = product->buffers, *share = product->share;
    tropic_context *host = &self->call->host;
    const int ahead = (grid->info.rank + step) % grid->info.ranks;
    const int behind = (grid->info.rank + grid->info.ranks - step) % grid->info.ranks;
    const tropic_part part = tropic_placement_part(&self->placement, ahead);
    int64_t ours = buffers[OUR_A].rows, theirs = 0;
    const tropic_matrix our_count = tropic_view(&ours, TROPIC_I64, TROPIC_HOST, 1, 1);
    const tropic_matrix their_count = tropic_view(&theirs, TROPIC_I64, TROPIC_HOST, 1, 1);
    TROPIC_TRY(swap(grid, ahead, &our_count, behind, &their_count));

    const tropic_matrix asked =
        shaped(&buffers[OUR_QUESTION], ours, tropic_axis_count(rows, part.row));
    const tropic_matrix told =
        shaped(&buffers[OUR_ANSWER], ours, tropic_axis_count(cols, part.col));
    const tropic_matrix question = shaped(&buffers[THEIR_QUESTION], theirs, share->rows);
    const tropic_matrix reply = shaped(&buffers[THEIR_ANSWER], theirs, share->cols);
    TROPIC_UNLESS_FAILED(&self->exchange, repack(host, PACK, product->semiring, rows, part.row,
                                                 &buffers[OUR_A], &asked));
    TROPIC_TRY(swap(grid, ahead, &asked, behind, &question));
    TROPIC_UNLESS_FAILED(&self->exchange, answer(product, &question, &reply));
    TROPIC_TRY(swap(grid, behind, &reply, ahead, &told));
    TROPIC_UNLESS_FAILED(&self->exchange, repack(host, UNPACK_AND_ADD, product->semiring, cols,
                                                 part.col, &buffers[OUR_C], &told));
    return TROPIC_OK;
}

static tropic_status prepare_product(ring_product *product, const tropic_matrix *a,
                                     int64_t most_rows)
{
    tropic_call *call = product->self->call;
    const tropic_placement *placement = &product->self->placement;
    const tropic_matrix *share = product->share;
    const int64_t placed_rows = share->memory == TROPIC_HOST ? 0 : most_rows;
    const int64_t shapes[PRODUCT_BUFFERS][2] = {
        [OUR_A] = {a->rows, a->cols},
        [OUR_C] = {a->rows, a->cols},
        [OUR_QUESTION] = {a->rows, widest_share(&placement->rows)},
        [OUR_ANSWER] = {a->rows, widest_share(&placement->cols)},
        [THEIR_QUESTION] = {most_rows, share->rows},
        [THEIR_ANSWER] = {most_rows, share->cols},
        [PLACED_QUESTION] = {placed_rows, share->rows},
        [PLACED_ANSWER] = {placed_rows, share->cols}};
    for (int i = 0; i < PRODUCT_BUFFERS; i++)
        TROPIC_TRY(tropic_allocate_matrix(call, a->type,
                                          i < PLACED_QUESTION ? TROPIC_HOST : share->memory,
                                          shapes[i][0], shapes[i][1], &product->buffers[i]));
    TROPIC_TRY(tropic_move(product->context, *a, product->buffers[OUR_A]));
    return tropic_cpu_backend.fill(&call->host, tropic_zero_of(product->semiring, a->type),
                                   &product->buffers[OUR_C]);
}

tropic_status tropic_grid_multiply_sparse(tropic_exchange *exchange, tropic_context *context,
                                          tropic_semiring semiring, const tropic_matrix *a,
                                          const tropic_matrix *share, const tropic_matrix *c)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    ring_product product = {.self = self, .context = context, .semiring = semiring, .share = share};
    int64_t most_rows = a->rows;
    TROPIC_TRY(exchange->table->combine(exchange, TROPIC_OK, TROPIC_MOST, 1, &most_rows));
    tropic_status status = tropic_agree(exchange, prepare_product(&product, a, most_rows));
    for (int step = 0; step < self->grid->info.ranks && status == TROPIC_OK; step++)
        status = product_step(&product, step);
    if (status == TROPIC_OK) {
        TROPIC_UNLESS_FAILED(exchange, tropic_move(context, product.buffers[OUR_C], *c));
        status = tropic_agree(exchange, exchange->status);
    }
    for (int i = 0; i < PRODUCT_BUFFERS; i++)
        tropic_release_matrix(self->call, &product.buffers[i]);
    return status;
}
