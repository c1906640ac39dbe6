#include "mpi/sparse/halo.h"

#include "core/view.h"
#include "cpu/team.h"

#include <string.h>

static bool advance(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    tropic_halo *halo = (tropic_halo *)transfer;
    bool done = true;
    for (tropic_message *message = halo->messages; message < halo->messages + halo->message_count;
         message++)
        done &= tropic_message_advance(comm, message, message->bytes) == message->bytes;
    return done;
}

static void launch(tropic_comm *comm, tropic_halo *halo)
{
    for (int i = 0; i < halo->message_count; i++)
        halo->messages[i].posted = halo->messages[i].completed = 0;
    tropic_mpi_launch(comm, &halo->transfer);
}

/* A message for each other rank that has items in `buffer`, where they lie by rank. */
static void add_messages(tropic_comm *comm, tropic_halo *halo, bool sends, const void *buffer,
                         const int64_t *counts, int64_t item_bytes)
{
    for (int64_t rank = 0, first = 0; rank < comm->group.ranks; first += counts[rank++])
        if (rank != comm->group.rank && counts[rank] * item_bytes > 0)
            halo->messages[halo->message_count++] =
                (tropic_message){(char *)buffer + first * item_bytes, counts[rank] * item_bytes,
                                 (int)rank, comm->held.tags, .sends = sends};
}

void tropic_halo_init(tropic_comm *comm, tropic_halo *halo, const int64_t *starts,
                      const int64_t *rows, int64_t count, tropic_type type, int64_t cols)
{
    const int me = comm->group.rank, ranks = comm->group.ranks;
    int64_t *wanted = tropic_take_array(comm, 2 * (int64_t)ranks, sizeof *wanted);
    *halo = (tropic_halo){.transfer.advance = advance};
    if (!tropic_agree(comm))
        return;
    int64_t *owed = wanted + ranks, owed_in_all = 0, neighbours = 0;
    for (int64_t i = 0, rank = 0; i < count; i++) {
        while (rows[i] >= starts[rank + 1])
            rank++;
        wanted[rank]++;
        halo->first_kept += rank < me;
    }
    TROPIC_DO(comm, TROPIC_MPI_CALL(MPI_Alltoall, wanted, 1, MPI_INT64_T, owed, 1, MPI_INT64_T,
                                    comm->network->grid->comm));
    halo->kept = wanted[me];
    owed[me] = 0;
    for (int rank = 0; rank < ranks; rank++) {
        owed_in_all += owed[rank];
        neighbours += (wanted[rank] > 0) + (owed[rank] > 0);
    }
    halo->needed = tropic_take_matrix(comm, type, TROPIC_HOST, count, cols);
    halo->packed = tropic_take_matrix(comm, type, TROPIC_HOST, owed_in_all, cols);
    halo->packed_rows = tropic_take_array(comm, owed_in_all, sizeof *halo->packed_rows);
    halo->kept_rows = tropic_take_array(comm, halo->kept, sizeof *halo->kept_rows);
    halo->messages = tropic_take_array(comm, neighbours, sizeof *halo->messages);
    if (!tropic_agree(comm))
        return;
    add_messages(comm, halo, false, halo->packed_rows, owed, sizeof *rows);
    add_messages(comm, halo, true, rows, wanted, sizeof *rows);
    launch(comm, halo);
    if (!tropic_agree(comm))
        return;
    for (int64_t i = 0; i < owed_in_all; i++)
        halo->packed_rows[i] -= starts[me];
    for (int64_t i = 0; i < halo->kept; i++)
        halo->kept_rows[i] = rows[halo->first_kept + i] - starts[me];
    const int64_t row_bytes = cols * (int64_t)tropic_type_size(type);
    halo->message_count = 0;
    add_messages(comm, halo, false, halo->needed.data, wanted, row_bytes);
    add_messages(comm, halo, true, halo->packed.data, owed, row_bytes);
}

typedef struct gathering {
    const tropic_matrix *from;
    const int64_t *rows;
    tropic_matrix to;
    int parts;
} gathering;

/* Inlined for each size, so that an element's copy is one instruction. */
__attribute__((always_inline)) static inline void gather_as(const gathering *job, int64_t first,
                                                            int64_t end, int64_t size)
{
    const char *from = job->from->data;
    const int64_t *rows = job->rows, cols = job->to.cols;
    const int64_t row_step = job->from->row_stride * size, col_step = job->from->col_stride * size;
    char *to = (char *)job->to.data + first * cols * size;
    if (cols == 1)
        for (int64_t i = first; i < end; i++, to += size)
            memcpy(to, from + rows[i] * row_step, (size_t)size);
    else
        for (int64_t i = first; i < end; i++)
            for (int64_t c = 0; c < cols; c++, to += size)
                memcpy(to, from + rows[i] * row_step + c * col_step, (size_t)size);
}

static void gather_part(const void *argument, int64_t part, int thread)
{
    (void)thread;
    const gathering *job = argument;
    const int64_t first = tropic_part_start(job->to.rows, 1, job->parts, part);
    const int64_t end = tropic_part_start(job->to.rows, 1, job->parts, part + 1);
    const int64_t size = (int64_t)tropic_type_size(job->to.type);
    if (size == 8)
        gather_as(job, first, end, 8);
    else if (size == 4)
        gather_as(job, first, end, 4);
    else if (size == 2)
        gather_as(job, first, end, 2);
    else
        gather_as(job, first, end, 1);
}

static void gather(tropic_comm *comm, const tropic_matrix *from, const int64_t *rows,
                   tropic_matrix to)
{
    if (!tropic_works(comm) || tropic_view_is_empty(&to))
        return;
    const gathering job = {from, rows, to,
                           tropic_team_size(&comm->host, (double)to.rows * (double)to.cols)};
    tropic_team_run(job.parts, job.parts, gather_part, &job);
}

void tropic_halo_start(tropic_comm *comm, tropic_halo *halo, const tropic_matrix *own)
{
    gather(comm, own, halo->packed_rows, halo->packed);
    launch(comm, halo);
    tropic_mpi_poll(comm);
    gather(comm, own, halo->kept_rows,
           tropic_view_rows(halo->needed, halo->first_kept, halo->kept));
}
