#include "mpi/comm/message.h"

#include "core/arithmetic.h"

static tropic_status post(const tropic_mpi_grid *grid, tropic_message *message, int64_t first,
                          int bytes)
{
    MPI_Request *request = &message->requests[message->posted % TROPIC_MESSAGE_WINDOW];
    if (message->sends)
        return TROPIC_MPI_CALL(MPI_Isend, message->data + first, bytes, MPI_BYTE, message->peer,
                               message->tag, grid->comm, request);
    return TROPIC_MPI_CALL(MPI_Irecv, message->data + first, bytes, MPI_BYTE, message->peer,
                           message->tag, grid->comm, request);
}

static tropic_status test(tropic_message *message, int *done)
{
    return TROPIC_MPI_CALL(MPI_Test, &message->requests[message->completed % TROPIC_MESSAGE_WINDOW],
                           done, MPI_STATUS_IGNORE);
}

/* An MPI error fails the call, but the function is tried once more: if that works, the peer is not
 * left waiting and hears of the failure. A second error in a row breaks the grid. */
static bool must_retry(tropic_comm *comm, tropic_status status, int *errors)
{
    tropic_note(comm, status);
    if (status != TROPIC_OK && ++*errors == 2)
        comm->network->grid->broken = true;
    return status != TROPIC_OK && !comm->network->grid->broken;
}

static bool post_next(tropic_comm *comm, tropic_message *message, int64_t ready)
{
    const int64_t first = message->posted * comm->network->grid->message_bytes;
    const int64_t bytes = tropic_min(comm->network->grid->message_bytes, message->bytes - first);
    if (bytes <= 0 || first + bytes > ready ||
        message->posted - message->completed == TROPIC_MESSAGE_WINDOW)
        return false;
    for (int errors = 0;
         must_retry(comm, post(comm->network->grid, message, first, (int)bytes), &errors);)
        continue;
    message->posted++;
    if (message->sends)
        comm->network->tally.bytes_sent += bytes;
    return true;
}

static bool complete_oldest(tropic_comm *comm, tropic_message *message)
{
    if (message->completed == message->posted)
        return false;
    int done = 0;
    for (int errors = 0; must_retry(comm, test(message, &done), &errors);)
        continue;
    message->completed += done != 0;
    return done;
}

int64_t tropic_message_advance(tropic_comm *comm, tropic_message *message, int64_t ready)
{
    /* Where a token goes round, it must not wait behind a long message. */
    for (bool tests = true; !comm->network->grid->broken;) {
        if (post_next(comm, message, ready))
            continue;
        if (!tests || !complete_oldest(comm, message))
            break;
        tests = !comm->network->turns;
    }
    return tropic_min(message->completed * comm->network->grid->message_bytes, message->bytes);
}
