#include "mpi/job.h"

#include "core/arithmetic.h"
#include "core/memory.h"
#include "core/product.h"
#include "core/view.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* A slice takes a thread some milliseconds, or less if a product would otherwise have too few for
 * a panel to pass down its tree. Its sides are multiples of the kernels' tiles. */
enum { LONG_SLICE = 1 << 29, SHORT_SLICE = 1 << 26, FEWEST_SLICES = 8, SLICE_GRAIN = 192 };

/* One call of MPI_Test may move only one fragment of a message. */
enum { POLLS_BETWEEN_SLICES = 8 };

typedef struct tropic_mpi_holding {
    struct tropic_mpi_holding *next;
    tropic_space space;
    void *memory, *array; /* the back end's, and the host's */
    tropic_event *event;
} holding;

void tropic_mpi_job_open(tropic_mpi_job *job, tropic_mpi_grid *grid, tropic_context *context,
                         tropic_status status)
{
    /* OpenMP's default would give each unbound rank all of the node's cores. */
    const int threads =
        context ? context->threads : (int)tropic_min(omp_get_max_threads(), grid->info.threads);
    *job = (tropic_mpi_job){.grid = grid,
                            .context = context ? context : &job->host,
                            .host = tropic_cpu_context(threads)};
    tropic_mpi_note(job, status);
    TROPIC_MPI_DO(job, tropic_drain(job->context));
    if (tropic_mpi_on_device(job))
        TROPIC_MPI_DO(job, job->context->backend->create_queue(job->context, &job->copies));
    job->computed = tropic_mpi_take_event(job);
}

void tropic_mpi_job_close(tropic_mpi_job *job)
{
    const tropic_backend *backend = job->context->backend;
    /* After MPI has broken down it may still write to the buffers, so they have to stay. */
    for (holding *next; job->holdings && !job->transfers; job->holdings = next) {
        next = job->holdings->next;
        if (job->holdings->memory)
            backend->release(job->context, job->holdings->space, job->holdings->memory);
        if (job->holdings->event)
            backend->destroy_event(job->context, job->holdings->event);
        free(job->holdings->array);
        free(job->holdings);
    }
    tropic_context_destroy(job->copies);
    if (job->host.state)
        tropic_cpu_backend.destroy(&job->host);
}

void tropic_mpi_note(tropic_mpi_job *job, tropic_status status)
{
    if (status == TROPIC_OK || job->status != TROPIC_OK)
        return;
    job->status = status;
    snprintf(job->message, sizeof job->message, "%s", tropic_last_error());
}

tropic_status tropic_mpi_job_agree(tropic_mpi_job *job, const tropic_mpi_terms *terms)
{
    tropic_mpi_wait(job, NULL);
    const double start = omp_get_wtime();
    if (job->copies) {
        tropic_mpi_note(job, job->copies->backend->finish(job->copies));
        tropic_mpi_note(job, tropic_drain(job->context));
    }
    const double finished = omp_get_wtime();
    if (job->status != TROPIC_OK)
        tropic_adopt_error(job->message);
    const tropic_status agreed = tropic_mpi_agree_on(job->grid, job->status, terms);
    job->status = TROPIC_OK;
    tropic_mpi_note(job, agreed);
    job->tally.compute += finished - start;
    job->tally.waiting += omp_get_wtime() - finished;
    return agreed;
}

tropic_status tropic_mpi_perform(const tropic_mpi_routine *routine, tropic_mpi_grid *grid,
                                 tropic_context *context, void *arguments)
{
    if (!grid)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s: grid is NULL", routine->name);
    tropic_call call;
    tropic_mpi_job job;
    tropic_mpi_terms terms = {0};
    tropic_mpi_job_open(&job, grid, context, tropic_call_begin(&call, routine->name, context));
    TROPIC_MPI_DO(&job, routine->check(&job, arguments, &terms));
    if (tropic_mpi_job_agree(&job, &terms) == TROPIC_OK) {
        routine->run(&job, arguments);
        tropic_mpi_job_agree(&job, NULL);
    }
    tropic_mpi_job_close(&job);
    return tropic_call_end(&call, job.status);
}

static holding *add_holding(tropic_mpi_job *job)
{
    if (job->status != TROPIC_OK)
        return NULL;
    holding *added = tropic_host_zeros(1, sizeof *added, "a list of buffers");
    if (!added) {
        tropic_mpi_note(job, TROPIC_OUT_OF_MEMORY);
        return NULL;
    }
    added->next = job->holdings;
    job->holdings = added;
    return added;
}

void *tropic_mpi_take(tropic_mpi_job *job, tropic_space space, int64_t bytes)
{
    holding *held = add_holding(job);
    if (!held)
        return NULL;
    held->space = space;
    tropic_mpi_note(
        job, job->context->backend->allocate(job->context, space, (size_t)bytes, &held->memory));
    job->bytes_held += bytes;
    return held->memory;
}

void *tropic_mpi_take_array(tropic_mpi_job *job, int64_t count, size_t item_bytes)
{
    holding *held = add_holding(job);
    if (!held)
        return NULL;
    held->array = tropic_host_zeros(count, item_bytes, "a table for messages");
    if (held->array)
        job->bytes_held += count * (int64_t)item_bytes;
    else
        tropic_mpi_note(job, TROPIC_OUT_OF_MEMORY);
    return held->array;
}

tropic_event *tropic_mpi_take_event(tropic_mpi_job *job)
{
    holding *held = tropic_mpi_on_device(job) ? add_holding(job) : NULL;
    if (!held)
        return NULL;
    tropic_mpi_note(job, job->context->backend->create_event(job->context, &held->event));
    return held->event;
}

void tropic_mpi_record(tropic_mpi_job *job, tropic_context *queue, tropic_event *event)
{
    if (event)
        TROPIC_MPI_DO(job, queue->backend->record_event(queue, event));
}

void tropic_mpi_queue_after(tropic_mpi_job *job, tropic_context *queue, tropic_event *event)
{
    if (event)
        TROPIC_MPI_DO(job, queue->backend->queue_after(queue, event));
}

bool tropic_mpi_reached(tropic_mpi_job *job, tropic_event *event)
{
    bool reached = true;
    if (event)
        TROPIC_MPI_DO(job, job->context->backend->test_event(job->context, event, false, &reached));
    return reached || job->status != TROPIC_OK;
}

void tropic_mpi_copy(tropic_mpi_job *job, tropic_context *queue, const tropic_matrix *from,
                     const tropic_matrix *to)
{
    if (tropic_view_is_empty(to))
        return;
    const double start = omp_get_wtime();
    tropic_context *worker =
        from->memory == TROPIC_HOST && to->memory == TROPIC_HOST ? &job->host : queue;
    TROPIC_MPI_DO(job, worker->backend->copy(worker, from, to));
    job->tally.packing += omp_get_wtime() - start;
}

void tropic_mpi_launch(tropic_mpi_job *job, tropic_mpi_transfer *transfer)
{
    tropic_mpi_transfer **end = &job->transfers;
    while (*end)
        end = &(*end)->next;
    transfer->next = NULL;
    transfer->active = true;
    *end = transfer;
}

static void advance_all(tropic_mpi_job *job)
{
    for (tropic_mpi_transfer **link = &job->transfers; *link && !job->grid->broken;) {
        tropic_mpi_transfer *transfer = *link;
        transfer->active = !transfer->advance(job, transfer);
        if (transfer->active)
            link = &transfer->next;
        else
            *link = transfer->next;
    }
}

/* One round of polling. Its time, apart from packing, is waiting unless a device is busy. */
static void timed_round(tropic_mpi_job *job, bool yields)
{
    const double start = omp_get_wtime() - job->tally.packing;
    advance_all(job);
    if (yields && (job->transfers || job->copies))
        sched_yield();
    double *account =
        tropic_mpi_reached(job, job->computed) ? &job->tally.waiting : &job->tally.compute;
    *account += omp_get_wtime() - job->tally.packing - start;
}

bool tropic_mpi_poll(tropic_mpi_job *job)
{
    for (int round = 0; round < POLLS_BETWEEN_SLICES && job->transfers; round++)
        timed_round(job, false);
    return job->transfers && !job->grid->broken;
}

void tropic_mpi_wait(tropic_mpi_job *job, const tropic_mpi_transfer *transfer)
{
    while ((transfer ? transfer->active : job->transfers != NULL) && !job->grid->broken)
        timed_round(job, true);
}

void tropic_mpi_wait_event(tropic_mpi_job *job, tropic_event *event)
{
    while (!tropic_mpi_reached(job, event))
        timed_round(job, true);
}

static void multiply_block(tropic_mpi_job *job, tropic_context *queue,
                           const tropic_product *product, int64_t row, int64_t col, int64_t rows,
                           int64_t cols)
{
    const double start = omp_get_wtime();
    const tropic_product block = tropic_product_block(product, row, col, rows, cols);
    TROPIC_MPI_DO(job, queue->backend->multiply(queue, 1, &block));
    job->tally.compute += omp_get_wtime() - start;
}

/* Each slice packs its operands anew, so slices are square, and last only as long as transfers. */
static void multiply_in_slices(tropic_mpi_job *job, tropic_context *queue,
                               const tropic_product *product)
{
    const int64_t m = product->c.rows, n = product->c.cols;
    const double scale = tropic_context_threads(queue) / (double)tropic_max(product->a.cols, 1);
    const double area =
        fmin(fmax((double)(m * n) / FEWEST_SLICES, SHORT_SLICE * scale), LONG_SLICE * scale);
    const int64_t side = tropic_round_up((int64_t)sqrt(area) + 1, SLICE_GRAIN);
    for (int64_t row = 0, rows; row < m; row += rows) {
        bool busy = tropic_mpi_poll(job);
        rows = busy && m - row > side + side / 2 ? side : m - row;
        for (int64_t col = 0, cols; col < n; col += cols) {
            busy = busy && (col == 0 || tropic_mpi_poll(job));
            cols = busy && n - col > side + side / 2 ? side : n - col;
            multiply_block(job, queue, product, row, col, rows, cols);
        }
    }
}

void tropic_mpi_multiply(tropic_mpi_job *job, tropic_context *queue, const tropic_product *product)
{
    if (tropic_view_is_empty(&product->c) || job->status != TROPIC_OK)
        return;
    if (queue->backend->memory == TROPIC_HOST) {
        multiply_in_slices(job, queue, product);
        return;
    }
    multiply_block(job, queue, product, 0, 0, product->c.rows, product->c.cols);
    tropic_mpi_record(job, queue, job->computed);
}
