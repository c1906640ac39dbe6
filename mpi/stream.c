#include "mpi/stream.h"

#include "core/arithmetic.h"

static tropic_status post(const tropic_mpi_grid *grid, tropic_stream *stream, int64_t first,
                          int bytes)
{
    MPI_Request *request = &stream->requests[stream->posted % TROPIC_STREAM_WINDOW];
    if (stream->sends)
        return TROPIC_MPI_CALL(MPI_Isend, stream->data + first, bytes, MPI_BYTE, stream->peer,
                               stream->tag, grid->comm, request);
    return TROPIC_MPI_CALL(MPI_Irecv, stream->data + first, bytes, MPI_BYTE, stream->peer,
                           stream->tag, grid->comm, request);
}

static tropic_status test(tropic_stream *stream, int *done)
{
    return TROPIC_MPI_CALL(MPI_Test, &stream->requests[stream->completed % TROPIC_STREAM_WINDOW],
                           done, MPI_STATUS_IGNORE);
}

/* An MPI error fails the job, but the call is tried once more: if that works, the peer is not
 * left waiting and hears of the failure. A second error in a row breaks the grid. */
static bool must_retry(tropic_mpi_job *job, tropic_status status, int *errors)
{
    tropic_mpi_note(job, status);
    if (status != TROPIC_OK && ++*errors == 2)
        job->grid->broken = true;
    return status != TROPIC_OK && !job->grid->broken;
}

static bool post_next(tropic_mpi_job *job, tropic_stream *stream, int64_t ready)
{
    const int64_t first = stream->posted * job->grid->message_bytes;
    const int64_t bytes = tropic_min(job->grid->message_bytes, stream->bytes - first);
    if (bytes <= 0 || first + bytes > ready ||
        stream->posted - stream->completed == TROPIC_STREAM_WINDOW)
        return false;
    for (int errors = 0; must_retry(job, post(job->grid, stream, first, (int)bytes), &errors);)
        continue;
    stream->posted++;
    if (stream->sends)
        job->tally.bytes_sent += bytes;
    return true;
}

static bool complete_oldest(tropic_mpi_job *job, tropic_stream *stream)
{
    if (stream->completed == stream->posted)
        return false;
    int done = 0;
    for (int errors = 0; must_retry(job, test(stream, &done), &errors);)
        continue;
    stream->completed += done != 0;
    return done;
}

int64_t tropic_stream_advance(tropic_mpi_job *job, tropic_stream *stream, int64_t ready)
{
    while (!job->grid->broken && (post_next(job, stream, ready) || complete_oldest(job, stream)))
        continue;
    return tropic_min(stream->completed * job->grid->message_bytes, stream->bytes);
}
