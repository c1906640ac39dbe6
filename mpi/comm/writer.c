#include "mpi/comm/writer.h"

#include "core/arithmetic.h"
#include "mpi/comm/message.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Linux caches a write in folios that are aligned and no larger than the write. No write crosses a
 * stripe, so no folio does. A file system with larger blocks gets stripes of that size. */
enum { LEAST_STRIPE_BYTES = 4 << 20 };

/* Close-to-open consistency holds for directories too. */
void tropic_refresh_directory(const char *path)
{
    const int directory = open(tropic_directory_of(path).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0)
        close(directory);
}

/* An NFS 4 server does not recall a delegation for a change through another mount of the same
 * client. Opening the file to write gives it back. */
void tropic_refresh_file(const char *path)
{
    const int file = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0)
        close(file);
    tropic_refresh_directory(path);
}

/* `token` is NULL, or what the file starts with. */
static tropic_status open_as_well(tropic_writer *writer, const struct timespec *token)
{
    const char *path = writer->path.text;
    struct timespec found = {0};
    tropic_refresh_file(path);
    writer->descriptor = open(path, O_RDWR | O_CLOEXEC);
    const char *fault = writer->descriptor < 0 ? strerror(errno) : NULL;
    if (!fault && token &&
        (tropic_file_read_at(path, writer->descriptor, 0, sizeof found, &found) != TROPIC_OK ||
         found.tv_sec != token->tv_sec || found.tv_nsec != token->tv_nsec))
        fault = "it is another file there";
    if (fault)
        return TROPIC_FAIL(
            TROPIC_BAD_FILE,
            "cannot open %s, which rank 0 has open: %s; all ranks must share the directory %s",
            path, fault, tropic_directory_of(path).text);
    /* While a client writes to a file, it does not notice that its cached pages have gone stale. */
    posix_fadvise(writer->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return TROPIC_OK;
}

void tropic_writer_join(tropic_comm *comm, tropic_writer *writer, int64_t offset, int64_t size)
{
    const char *path = writer->path.text;
    const bool leads = comm->group.rank == 0, proves = offset == 0 && comm->group.ranks > 1;
    struct timespec token = {0};
    if (leads && proves) {
        clock_gettime(CLOCK_REALTIME, &token);
        TROPIC_DO(comm, tropic_file_write_at(path, writer->descriptor, 0, sizeof token, &token));
        TROPIC_DO(comm, tropic_file_flush(path, writer->descriptor));
    }
    if (tropic_broadcast_bytes(comm, 0, &token, sizeof token) && !leads)
        TROPIC_DO(comm, open_as_well(writer, proves ? &token : NULL));
    struct stat facts;
    const int64_t block = fstat(writer->descriptor, &facts) == 0 ? facts.st_blksize : 0;
    writer->offset = offset;
    writer->last_owner = 0;
    writer->stripe_bytes = tropic_reduced(
        comm, TROPIC_REDUCE_MAX, tropic_round_up(tropic_max(block, 1), LEAST_STRIPE_BYTES));
    if (leads)
        TROPIC_DO(comm, ftruncate(writer->descriptor, size) == 0 ? TROPIC_OK
                                                                 : TROPIC_CANNOT("write", path));
    tropic_agree(comm);
}

static void write_stripes(tropic_comm *comm, const tropic_writer *writer, int64_t offset,
                          const char *data, int64_t bytes)
{
    for (int64_t done = 0, count; done < bytes; done += count) {
        const int64_t at = offset + done;
        count = tropic_min(bytes - done, writer->stripe_bytes - at % writer->stripe_bytes);
        TROPIC_DO(comm, tropic_file_write_at(writer->path.text, writer->descriptor, at, count,
                                             data + done));
    }
}

/* A rank's bytes up to the first boundary, which belong to the writer of an earlier stripe. */
typedef struct fragment {
    int64_t offset, bytes;
    int owner;
} fragment;

/* Moves the writer past a rank's bytes. */
static fragment pass(tropic_writer *writer, int rank, int64_t bytes)
{
    const int64_t gap = tropic_round_up(writer->offset, writer->stripe_bytes) - writer->offset;
    const fragment head = {writer->offset, writer->last_owner == rank ? 0 : tropic_min(gap, bytes),
                           writer->last_owner};
    writer->offset += bytes;
    if (bytes > gap)
        writer->last_owner = rank;
    return head;
}

/* Keeps `other` moving meanwhile, so that two ranks never wait for each other. */
static void complete(tropic_comm *comm, tropic_message *message, tropic_message *other)
{
    while (tropic_message_advance(comm, message, message->bytes) < message->bytes &&
           !comm->network->grid->broken) {
        tropic_message_advance(comm, other, other->bytes);
        sched_yield();
    }
}

static void write_and_forward(tropic_comm *comm, tropic_writer *writer, const int64_t *counts,
                              const char *data, char *buffer)
{
    const int me = comm->group.rank, tag = comm->held.tags++;
    tropic_writer ahead = *writer;
    fragment mine = {0};
    for (int rank = 0; rank <= me; rank++)
        mine = pass(&ahead, rank, counts[rank]);
    tropic_message out = {
        .data = (char *)data, .bytes = mine.bytes, .peer = mine.owner, .tag = tag, .sends = true};
    tropic_message_advance(comm, &out, out.bytes);
    if (counts[me] > mine.bytes)
        write_stripes(comm, writer, mine.offset + mine.bytes, data + mine.bytes,
                      counts[me] - mine.bytes);
    for (int rank = 0; rank < comm->group.ranks; rank++) {
        const fragment head = pass(writer, rank, counts[rank]);
        if (head.owner != me)
            continue;
        complete(comm,
                 &(tropic_message){.data = buffer, .bytes = head.bytes, .peer = rank, .tag = tag},
                 &out);
        write_stripes(comm, writer, head.offset, buffer, head.bytes);
    }
    complete(comm, &out, &out);
}

void tropic_writer_append(tropic_comm *comm, tropic_writer *writer, const void *data, int64_t bytes)
{
    const tropic_mark mark = comm->held;
    const int ranks = comm->group.ranks;
    int64_t *counts = tropic_take_array(comm, ranks, sizeof *counts);
    char *buffer = tropic_take(
        comm, TROPIC_HOST, ranks > 1 ? tropic_max(writer->stripe_bytes, LEAST_STRIPE_BYTES) : 0);
    if (counts)
        counts[comm->group.rank] = bytes;
    if (tropic_allreduce(comm, TROPIC_REDUCE_SUM, ranks, counts) && counts)
        write_and_forward(comm, writer, counts, data, buffer);
    tropic_agree(comm);
    comm->abandoned |= comm->network->grid->broken;
    tropic_release(comm, mark);
}

void tropic_writer_flush(tropic_comm *comm, const tropic_writer *writer)
{
    TROPIC_DO(comm, tropic_file_flush(writer->path.text, writer->descriptor));
    tropic_agree(comm);
}

void tropic_writer_close(tropic_writer *writer)
{
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    writer->descriptor = -1;
}
