#include "mpi/comm/progress.h"

#include "core/arithmetic.h"
#include "core/product.h"
#include "core/view.h"

#include <math.h>
#include <omp.h>
#include <sched.h>

/* A slice takes a thread some milliseconds, or less if a product would otherwise have too few for
 * a panel to pass down its tree. Its sides are multiples of the kernels' tiles. */
enum { LONG_SLICE = 1 << 29, SHORT_SLICE = 1 << 26, FEWEST_SLICES = 8, SLICE_GRAIN = 192 };

/* One call of MPI_Test may move only one fragment of a message. */
enum { POLLS_BETWEEN_SLICES = 8 };

void tropic_mpi_record(tropic_comm *comm, tropic_context *queue, tropic_event *event)
{
    if (event)
        TROPIC_DO(comm, queue->backend->record_event(queue, event));
}

void tropic_mpi_queue_after(tropic_comm *comm, tropic_context *queue, tropic_event *event)
{
    if (event)
        TROPIC_DO(comm, queue->backend->queue_after(queue, event));
}

bool tropic_mpi_reached(tropic_comm *comm, tropic_event *event)
{
    bool reached = true;
    if (event)
        TROPIC_DO(comm, comm->context->backend->test_event(comm->context, event, false, &reached));
    return reached || comm->status != TROPIC_OK;
}

void tropic_mpi_copy(tropic_comm *comm, tropic_context *queue, const tropic_matrix *from,
                     const tropic_matrix *to)
{
    if (tropic_view_is_empty(to))
        return;
    const double start = omp_get_wtime();
    tropic_context *worker =
        from->memory == TROPIC_HOST && to->memory == TROPIC_HOST ? &comm->host : queue;
    TROPIC_DO(comm, worker->backend->copy(worker, from, to));
    if (from->memory != to->memory)
        comm->network->tally.bytes_staged += tropic_view_bytes(to);
    comm->network->tally.packing += omp_get_wtime() - start;
}

void tropic_mpi_launch(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    tropic_mpi_transfer **end = &comm->network->transfers;
    while (*end)
        end = &(*end)->next;
    transfer->next = NULL;
    transfer->active = true;
    *end = transfer;
}

static void advance_all(tropic_comm *comm)
{
    for (tropic_mpi_transfer **link = &comm->network->transfers;
         *link && !comm->network->grid->broken;) {
        tropic_mpi_transfer *transfer = *link;
        transfer->active = !transfer->advance(comm, transfer);
        if (transfer->active)
            link = &transfer->next;
        else
            *link = transfer->next;
    }
}

/* One round of polling. Its time, apart from packing, is waiting unless a device is busy. */
static void timed_round(tropic_comm *comm, bool yields)
{
    const double start = omp_get_wtime() - comm->network->tally.packing;
    advance_all(comm);
    if (yields && (comm->network->transfers || comm->network->copies))
        sched_yield();
    double *account = tropic_mpi_reached(comm, comm->network->computed)
                          ? &comm->network->tally.waiting
                          : &comm->network->tally.compute;
    *account += omp_get_wtime() - comm->network->tally.packing - start;
}

bool tropic_mpi_poll(tropic_comm *comm)
{
    for (int round = 0; round < POLLS_BETWEEN_SLICES && comm->network->transfers; round++)
        timed_round(comm, false);
    return comm->network->transfers && !comm->network->grid->broken;
}

void tropic_mpi_wait(tropic_comm *comm, const tropic_mpi_transfer *transfer)
{
    while ((transfer ? transfer->active : comm->network->transfers != NULL) &&
           !comm->network->grid->broken)
        timed_round(comm, true);
}

void tropic_mpi_wait_event(tropic_comm *comm, tropic_event *event)
{
    while (!tropic_mpi_reached(comm, event))
        timed_round(comm, true);
}

static void multiply_block(tropic_comm *comm, tropic_context *queue, const tropic_product *product,
                           int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    const double start = omp_get_wtime();
    const tropic_product block = tropic_product_block(product, row, col, rows, cols);
    TROPIC_DO(comm, queue->backend->multiply(queue, 1, &block));
    comm->network->tally.compute += omp_get_wtime() - start;
}

/* Each slice packs its operands anew, so slices are square, and last only as long as transfers. */
static void multiply_in_slices(tropic_comm *comm, tropic_context *queue,
                               const tropic_product *product)
{
    const int64_t m = product->c.rows, n = product->c.cols;
    const double scale = tropic_context_threads(queue) / (double)tropic_max(product->a.cols, 1);
    const double area =
        fmin(fmax((double)(m * n) / FEWEST_SLICES, SHORT_SLICE * scale), LONG_SLICE * scale);
    const int64_t side = tropic_round_up((int64_t)sqrt(area) + 1, SLICE_GRAIN);
    for (int64_t row = 0, rows; row < m; row += rows) {
        bool busy = tropic_mpi_poll(comm);
        rows = busy && m - row > side + side / 2 ? side : m - row;
        for (int64_t col = 0, cols; col < n; col += cols) {
            busy = busy && (col == 0 || tropic_mpi_poll(comm));
            cols = busy && n - col > side + side / 2 ? side : n - col;
            multiply_block(comm, queue, product, row, col, rows, cols);
        }
    }
}

void tropic_mpi_multiply(tropic_comm *comm, tropic_context *queue, const tropic_product *product)
{
    if (queue->backend->memory == TROPIC_HOST) {
        multiply_in_slices(comm, queue, product);
        return;
    }
    multiply_block(comm, queue, product, 0, 0, product->c.rows, product->c.cols);
    tropic_mpi_record(comm, queue, comm->network->computed);
}
