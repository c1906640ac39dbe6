/* The one way in which several ranks write one file.
 *
 * A client of a network file system caches whole pages, and may write back bytes of a page that
 * another node has changed. So the file is cut into aligned stripes, each with a single writer: the
 * rank that brings its first byte. The others send their bytes of that stripe to it. */
#ifndef TROPIC_MPI_WRITER_H
#define TROPIC_MPI_WRITER_H

#include "core/file.h"
#include "mpi/comm/progress.h"

/* Start from TROPIC_NO_WRITER. */
typedef struct tropic_writer {
    tropic_filename path;
    int descriptor;
    int64_t offset, stripe_bytes;
    int last_owner; /* of the stripe that holds `offset` */
} tropic_writer;

#define TROPIC_NO_WRITER ((tropic_writer){.descriptor = -1})

/* These three are collective. */

/* Opens on all ranks the file at `path`, which rank 0 has open, to append from `offset`, and cuts
 * it to `size`. With an offset of 0 it first makes sure that they all see one file, and otherwise
 * fails with TROPIC_BAD_FILE. */
void tropic_writer_join(tropic_comm *comm, tropic_writer *writer, int64_t offset, int64_t size);

/* Appends every rank's bytes, in rank order. */
void tropic_writer_append(tropic_comm *comm, tropic_writer *writer, const void *data,
                          int64_t bytes);

/* Whoever opens the file afterwards sees all that was appended. */
void tropic_writer_flush(tropic_comm *comm, const tropic_writer *writer);

void tropic_writer_close(tropic_writer *writer);

/* Makes this node forget what it has cached of the names beside `path`. */
void tropic_refresh_directory(const char *path);

/* Likewise, and of a job's own file at `path`, which another rank may have replaced. */
void tropic_refresh_file(const char *path);

#endif
