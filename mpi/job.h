/* One rank's side of a collective computation: its memory, its transfers and its first failure.
 *
 * A rank that fails must not leave the others waiting. So a failure is only noted: the rank stops
 * computing, goes on sending and receiving as planned, and all learn of it at the next agreement.
 * That is why most functions on a job return no status.
 */
#ifndef TROPIC_MPI_JOB_H
#define TROPIC_MPI_JOB_H

#include "core/call.h"
#include "mpi/grid.h"

typedef struct tropic_mpi_job tropic_mpi_job;

/* Anything that moves forward when polled. It is the first member of its owner. */
typedef struct tropic_mpi_transfer {
    bool (*advance)(tropic_mpi_job *job, struct tropic_mpi_transfer *self); /* true when done */
    struct tropic_mpi_transfer *next;
    bool active;
} tropic_mpi_transfer;

typedef struct tropic_mpi_tally {
    double compute, waiting, packing; /* seconds */
    int64_t bytes_sent;
} tropic_mpi_tally;

struct tropic_mpi_job {
    tropic_mpi_grid *grid;
    tropic_context *context; /* never NULL */
    tropic_context *copies;  /* a second queue on a device, and otherwise NULL */
    tropic_context host;     /* for host work, and in place of a NULL context */
    tropic_event *computed;  /* on a device: the end of the last product */

    tropic_status status;
    char message[TROPIC_MESSAGE_BYTES];

    tropic_mpi_transfer *transfers;
    int tags; /* given out so far */
    struct tropic_mpi_holding *holdings;
    int64_t bytes_held;
    tropic_mpi_tally tally;
};

/* Opens a job inside a tropic_call, whose status so far is `status`, and waits for the context's
 * queue. The job may not be moved, and tropic_mpi_job_close must follow. */
void tropic_mpi_job_open(tropic_mpi_job *job, tropic_mpi_grid *grid, tropic_context *context,
                         tropic_status status);

/* Frees all that the job holds. Call it inside a tropic_call, with no transfer under way. */
void tropic_mpi_job_close(tropic_mpi_job *job);

/* A whole collective call as one job: `check` is local, and `run` follows if all ranks agree. */
typedef struct tropic_mpi_routine {
    const char *name;
    tropic_status (*check)(tropic_mpi_job *job, void *arguments, tropic_mpi_terms *terms);
    void (*run)(tropic_mpi_job *job, void *arguments);
} tropic_mpi_routine;

tropic_status tropic_mpi_perform(const tropic_mpi_routine *routine, tropic_mpi_grid *grid,
                                 tropic_context *context, void *arguments);

static inline bool tropic_mpi_on_device(const tropic_mpi_job *job)
{
    return job->context->backend->memory == TROPIC_DEVICE;
}

/* Keeps the first failure with its message. */
void tropic_mpi_note(tropic_mpi_job *job, tropic_status status);

/* Local work, which a rank that has failed leaves out. */
#define TROPIC_MPI_DO(job, expression)          \
    do {                                        \
        if ((job)->status == TROPIC_OK)         \
            tropic_mpi_note(job, (expression)); \
    } while (0)

/* Collective. Ends all transfers and queued work, then gives every rank one status, which becomes
 * the job's. Agree after taking memory and before using it. `terms` may be NULL. */
tropic_status tropic_mpi_job_agree(tropic_mpi_job *job, const tropic_mpi_terms *terms);

/* The job holds these until it closes. They are NULL once it has failed. */
void *tropic_mpi_take(tropic_mpi_job *job, tropic_space space, int64_t bytes);
void *tropic_mpi_take_array(tropic_mpi_job *job, int64_t count, size_t item_bytes); /* cleared */
tropic_event *tropic_mpi_take_event(tropic_mpi_job *job); /* also NULL on the CPU */

/* Events that may be NULL. After a failure every event counts as reached. */
void tropic_mpi_record(tropic_mpi_job *job, tropic_context *queue, tropic_event *event);
void tropic_mpi_queue_after(tropic_mpi_job *job, tropic_context *queue, tropic_event *event);
bool tropic_mpi_reached(tropic_mpi_job *job, tropic_event *event);

/* Copies between any memories, and counts the time as packing. Between host views it is done on
 * return, and otherwise it is queued on `queue`. */
void tropic_mpi_copy(tropic_mpi_job *job, tropic_context *queue, const tropic_matrix *from,
                     const tropic_matrix *to);

void tropic_mpi_launch(tropic_mpi_job *job, tropic_mpi_transfer *transfer);

/* Moves every transfer forward without waiting, and tells whether any is still under way. */
bool tropic_mpi_poll(tropic_mpi_job *job);

/* These poll all transfers until one is done (NULL: all), or until the event is reached. */
void tropic_mpi_wait(tropic_mpi_job *job, const tropic_mpi_transfer *transfer);
void tropic_mpi_wait_event(tropic_mpi_job *job, tropic_event *event);

/* A local product, perhaps empty, on `queue`. MPI moves data only inside its own calls, so while
 * transfers are under way the CPU works in slices and polls between them. A device only queues
 * the product, and the next wait does the polling. */
void tropic_mpi_multiply(tropic_mpi_job *job, tropic_context *queue, const tropic_product *product);

#endif
