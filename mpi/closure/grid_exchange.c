#include "mpi/closure/grid_exchange.h"

#include "core/arithmetic.h"
#include "core/memory.h"
#include "mpi/matrix.h"

#include <stdlib.h>
#include <string.h>

static const tropic_axis *axis_of(const tropic_grid_exchange *self, tropic_dimension dimension)
{
    return dimension == TROPIC_ROWS ? &self->placement.rows : &self->placement.cols;
}

static int part_of(const tropic_grid_exchange *self, tropic_dimension dimension)
{
    return dimension == TROPIC_ROWS ? self->grid->info.row : self->grid->info.col;
}

static int64_t held_before(const tropic_exchange *exchange, tropic_dimension dimension,
                           int64_t index)
{
    const tropic_grid_exchange *self = (const tropic_grid_exchange *)exchange;
    return tropic_axis_before(axis_of(self, dimension), part_of(self, dimension), index);
}

static int64_t global_index(const tropic_exchange *exchange, tropic_dimension dimension,
                            int64_t local)
{
    const tropic_grid_exchange *self = (const tropic_grid_exchange *)exchange;
    return tropic_axis_global(axis_of(self, dimension), part_of(self, dimension), local);
}

static int64_t run_end(const tropic_exchange *exchange, int64_t index)
{
    const tropic_placement *placement = &((const tropic_grid_exchange *)exchange)->placement;
    return tropic_min(tropic_axis_run_end(&placement->rows, index),
                      tropic_axis_run_end(&placement->cols, index));
}

static tropic_status combine(tropic_exchange *exchange, tropic_status status,
                             tropic_reduction reduction, int64_t count, int64_t *values)
{
    tropic_mpi_grid *grid = ((tropic_grid_exchange *)exchange)->grid;
    TROPIC_TRY(tropic_mpi_agree_on(grid, status, NULL));
    if (count == 0)
        return TROPIC_OK;
    MPI_Op operation = reduction == TROPIC_LEAST  ? MPI_MIN
                       : reduction == TROPIC_MOST ? MPI_MAX
                                                  : MPI_SUM;
    /* No count exceeds the vertices or the ranks, so it fits an int. */
    return TROPIC_MPI_CALL(MPI_Allreduce, MPI_IN_PLACE, values, (int)count, MPI_INT64_T, operation,
                           grid->comm);
}

/* The exchange and its job each note failures. This gives both the first. */
static tropic_mpi_job *synced_job(tropic_grid_exchange *self)
{
    tropic_mpi_note(&self->job, self->exchange.status);
    self->exchange.status = self->job.status;
    if (self->job.status != TROPIC_OK)
        tropic_adopt_error(self->job.message);
    return &self->job;
}

static void open_panels(tropic_exchange *exchange, tropic_context *context, tropic_type type,
                        int slots, const int64_t capacity[2])
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    tropic_mpi_job_open(&self->job, self->grid, context, exchange->status);
    for (int slot = 0; slot < slots; slot++) {
        tropic_broadcast_init(&self->job, &self->panels[slot][TROPIC_ROWS],
                              tropic_mpi_grid_col(self->grid), type, capacity[TROPIC_ROWS]);
        tropic_broadcast_init(&self->job, &self->panels[slot][TROPIC_COLS],
                              tropic_mpi_grid_row(self->grid), type, capacity[TROPIC_COLS]);
    }
    self->ballot = MPI_REQUEST_NULL;
    self->halts = false;
    synced_job(self);
}

static void count_votes(tropic_grid_exchange *self)
{
    if (!self->grid->broken)
        tropic_mpi_note(&self->job, TROPIC_MPI_CALL(MPI_Wait, &self->ballot, MPI_STATUS_IGNORE));
}

static bool vote(tropic_exchange *exchange, bool wishes_to_halt)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    count_votes(self);
    if (self->halts || self->grid->broken)
        return true;
    self->halts = wishes_to_halt;
    const tropic_status status = TROPIC_MPI_CALL(MPI_Iallreduce, MPI_IN_PLACE, &self->halts, 1,
                                                 MPI_INT, MPI_MAX, self->grid->comm, &self->ballot);
    self->grid->broken = status != TROPIC_OK;
    tropic_mpi_note(&self->job, status);
    synced_job(self);
    return self->grid->broken;
}

static tropic_status close_panels(tropic_exchange *exchange)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    count_votes(self);
    const tropic_status status = tropic_mpi_job_agree(synced_job(self), NULL);
    tropic_mpi_job_close(&self->job);
    exchange->status = TROPIC_OK;
    return status;
}

static void send_panel(tropic_exchange *exchange, tropic_context *queue, int slot,
                       tropic_dimension dimension, int64_t first, const tropic_matrix *source)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    tropic_broadcast *panel = &self->panels[slot][dimension];
    const int root = tropic_axis_owner(axis_of(self, dimension), first);
    tropic_broadcast_start(synced_job(self), panel, queue, root, source->rows, source->cols);
    if (root == part_of(self, dimension))
        tropic_broadcast_supply(&self->job, panel, source);
    tropic_mpi_poll(&self->job);
    synced_job(self);
}

static tropic_matrix receive_panel(tropic_exchange *exchange, tropic_context *queue, int slot,
                                   tropic_dimension dimension)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    const tropic_matrix panel =
        tropic_broadcast_finish(synced_job(self), &self->panels[slot][dimension], queue);
    synced_job(self);
    return panel;
}

static void multiply(tropic_exchange *exchange, tropic_context *queue,
                     const tropic_product *product)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    tropic_mpi_multiply(synced_job(self), queue, product);
    synced_job(self);
}

tropic_status tropic_mpi_tell_all(tropic_mpi_grid *grid, int root, void *data, int64_t bytes)
{
    for (int64_t done = 0; done < bytes; done += grid->message_bytes)
        TROPIC_TRY(tropic_mpi_tell(grid, root, (char *)data + done,
                                   (int)tropic_min(grid->message_bytes, bytes - done)));
    return TROPIC_OK;
}

/* `array` starts with this rank's items, and has room for counts[] of each rank's. */
static tropic_status pool_array(tropic_mpi_grid *grid, const int64_t *counts, char *array,
                                int64_t item_bytes)
{
    int64_t before_mine = 0;
    for (int rank = 0; rank < grid->info.rank; rank++)
        before_mine += counts[rank];
    memmove(array + before_mine * item_bytes, array,
            (size_t)(counts[grid->info.rank] * item_bytes));
    for (int rank = 0; rank < grid->info.ranks; array += counts[rank++] * item_bytes)
        TROPIC_TRY(tropic_mpi_tell_all(grid, rank, array, counts[rank] * item_bytes));
    return TROPIC_OK;
}

static tropic_status pool_counted_edges(tropic_grid_exchange *self, tropic_type type,
                                        int64_t *counts, tropic_edge_array *edges)
{
    tropic_mpi_grid *grid = self->grid;
    counts[grid->info.rank] = edges->count;
    TROPIC_TRY(combine(&self->exchange, TROPIC_OK, TROPIC_TOTAL, grid->info.ranks, counts));
    int64_t total = 0;
    for (int rank = 0; rank < grid->info.ranks; rank++)
        total += counts[rank];
    TROPIC_TRY(tropic_agree(&self->exchange, tropic_reserve_edges(edges, type, total + 1)));
    edges->count = total;
    TROPIC_TRY(pool_array(grid, counts, (char *)edges->from, sizeof *edges->from));
    TROPIC_TRY(pool_array(grid, counts, (char *)edges->to, sizeof *edges->to));
    return pool_array(grid, counts, edges->weights, (int64_t)tropic_type_size(type));
}

static tropic_status pool_edges(tropic_exchange *exchange, tropic_type type,
                                tropic_edge_array *edges)
{
    tropic_grid_exchange *self = (tropic_grid_exchange *)exchange;
    int64_t *counts = tropic_host_zeros(self->grid->info.ranks, sizeof *counts, "counts of edges");
    const tropic_status status = counts ? pool_counted_edges(self, type, counts, edges)
                                        : tropic_agree(exchange, TROPIC_OUT_OF_MEMORY);
    free(counts);
    return status;
}

tropic_exchange *tropic_exchange_on_grid(tropic_grid_exchange *self, tropic_call *call,
                                         tropic_mpi_grid *grid, const tropic_mpi_layout *layout)
{
    static const tropic_exchange_table table = {.held_before = held_before,
                                                .global_index = global_index,
                                                .run_end = run_end,
                                                .combine = combine,
                                                .open = open_panels,
                                                .close = close_panels,
                                                .send = send_panel,
                                                .receive = receive_panel,
                                                .multiply = multiply,
                                                .vote = vote,
                                                .whole_rows = tropic_grid_whole_rows,
                                                .trade_rows = tropic_grid_trade_rows,
                                                .pool_edges = pool_edges,
                                                .multiply_sparse = tropic_grid_multiply_sparse};
    *self = (tropic_grid_exchange){.exchange = {&table, TROPIC_OK},
                                   .call = call,
                                   .grid = grid,
                                   .placement = tropic_mpi_place(grid, layout),
                                   .solo = tropic_solo_exchange()};
    return grid->info.ranks == 1 ? &self->solo.exchange : &self->exchange;
}
