/* Bytes on their way between two ranks, cut into messages whose counts fit an int. */
#ifndef TROPIC_MPI_STREAM_H
#define TROPIC_MPI_STREAM_H

#include "mpi/job.h"

enum { TROPIC_STREAM_WINDOW = 8 };

/* Set the first five fields and clear the rest. A stream of no bytes sends nothing. */
typedef struct tropic_stream {
    char *data;
    int64_t bytes;
    int peer, tag;
    bool sends;
    int64_t posted, completed; /* messages */
    MPI_Request requests[TROPIC_STREAM_WINDOW];
} tropic_stream;

/* Moves a stream on without waiting, touching no more than its first `ready` bytes. Returns how
 * many bytes are through. */
int64_t tropic_stream_advance(tropic_mpi_job *job, tropic_stream *stream, int64_t ready);

#endif
