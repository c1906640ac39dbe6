/* The grid's small collectives, and the agreement on one status and one message. */
#include "core/check.h"
#include "mpi/comm/grid.h"

#include <assert.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

/* One size for every agreement, so that ranks in different calls still meet. Each item is there
 * twice, the second time complemented, so that one maximum gives both ends of its range. */
enum {
    FIRST_FAILED,
    LAST_SOUND,
    CALL,
    ITEMS = CALL + 2,
    SLOTS = ITEMS + 2 * TROPIC_SIGNATURE_ITEMS
};

tropic_status tropic_mpi_status(int code, const char *what)
{
    if (code == MPI_SUCCESS)
        return TROPIC_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return TROPIC_FAIL(TROPIC_MPI_ERROR, "%s failed with code %d: %s", what, code, text);
}

static tropic_status check_unbroken(const tropic_mpi_grid *grid)
{
    return grid->broken ? TROPIC_FAIL(TROPIC_MPI_ERROR, "MPI has failed on this grid before")
                        : TROPIC_OK;
}

/* Yields while it waits, because ranks may share cores and not every MPI does so. */
static tropic_status complete(tropic_mpi_grid *grid, tropic_status status, MPI_Request *request)
{
    for (int done = 0; status == TROPIC_OK && !done;) {
        status = TROPIC_MPI_CALL(MPI_Test, request, &done, MPI_STATUS_IGNORE);
        if (!done)
            sched_yield();
    }
    grid->broken = status != TROPIC_OK;
    return status;
}

tropic_status tropic_mpi_allreduce(tropic_mpi_grid *grid, MPI_Op op, int count, int64_t *values)
{
    TROPIC_TRY(check_unbroken(grid));
    MPI_Request request;
    return complete(grid,
                    TROPIC_MPI_CALL(MPI_Iallreduce, MPI_IN_PLACE, values, count, MPI_INT64_T, op,
                                    grid->comm, &request),
                    &request);
}

tropic_status tropic_mpi_find_on_node(tropic_mpi_grid *grid, uint64_t value, tropic_sharers *found)
{
    const tropic_mpi_grid_info *info = &grid->info;
    const uint64_t mine[] = {value, (uint64_t)info->rank};
    MPI_Request request;
    TROPIC_TRY(complete(grid,
                        TROPIC_MPI_CALL(MPI_Iallgather, mine, 2, MPI_UINT64_T, grid->node_values, 2,
                                        MPI_UINT64_T, grid->node_comm, &request),
                        &request));
    *found = (tropic_sharers){1, info->rank, info->rank, true};
    for (int ahead = 1; ahead < info->node_ranks; ahead++) {
        const int64_t other = (info->node_rank + ahead) % info->node_ranks;
        if (grid->node_values[2 * other] != value)
            continue;
        found->previous = (int)grid->node_values[2 * other + 1];
        found->next = found->count++ == 1 ? found->previous : found->next;
        found->is_first &= other > info->node_rank;
    }
    return TROPIC_OK;
}

tropic_status tropic_mpi_broadcast(tropic_mpi_grid *grid, int root, void *data, int bytes)
{
    TROPIC_TRY(check_unbroken(grid));
    MPI_Request request;
    return complete(grid,
                    TROPIC_MPI_CALL(MPI_Ibcast, data, bytes, MPI_BYTE, root, grid->comm, &request),
                    &request);
}

void tropic_sign(tropic_signature *signature, const char *owner, const char *name, int64_t value)
{
    assert(signature->count < TROPIC_SIGNATURE_ITEMS);
    signature->items[signature->count].owner = owner;
    signature->items[signature->count].name = name;
    signature->items[signature->count].value = value;
    signature->items[signature->count++].opaque = false;
}

void tropic_sign_bytes(tropic_signature *signature, const char *name, const void *data,
                       size_t bytes)
{
    tropic_sign(signature, NULL, name, (int64_t)crc32_z(0, data, bytes));
    signature->items[signature->count - 1].opaque = true;
}

static tropic_status share_failure(tropic_mpi_grid *grid, tropic_status status, int culprit,
                                   bool all_failed)
{
    struct {
        tropic_status status;
        char message[TROPIC_MESSAGE_BYTES];
    } failure = {status, ""};
    if (all_failed)
        snprintf(failure.message, sizeof failure.message, "%s", tropic_last_error());
    else
        snprintf(failure.message, sizeof failure.message, "%.1000s (on rank %d)",
                 tropic_last_error(), grid->callers_rank);
    TROPIC_TRY(tropic_mpi_broadcast(grid, culprit, &failure, sizeof failure));
    tropic_adopt_error(failure.message);
    return failure.status;
}

static tropic_status compare_signatures(const tropic_signature *signature, const int64_t *ends)
{
    for (int i = 0; signature && i < signature->count; i++, ends += 2) {
        const char *owner = signature->items[i].owner, *name = signature->items[i].name;
        if (ends[0] == ~ends[1])
            continue;
        if (signature->items[i].opaque)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "the ranks disagree on %s", name);
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "the ranks disagree on %s%s%s: it is %" PRId64 " on one and %" PRId64
                           " on another",
                           owner ? owner : "", owner ? "." : "", name, ~ends[1], ends[0]);
    }
    return TROPIC_OK;
}

static int64_t running_call_digest(void)
{
    const char *name = tropic_name_call(NULL);
    tropic_name_call(name);
    return name ? (int64_t)crc32_z(0, (const Bytef *)name, strlen(name)) : 0;
}

tropic_status tropic_mpi_agree_on(tropic_mpi_grid *grid, tropic_status status,
                                  const tropic_signature *signature)
{
    if (grid->broken && status == TROPIC_MPI_ERROR)
        return status;
    int64_t slots[SLOTS] = {0};
    slots[FIRST_FAILED] = status == TROPIC_OK ? 0 : grid->info.ranks - grid->info.rank;
    slots[LAST_SOUND] = status == TROPIC_OK ? grid->info.rank : -1;
    slots[CALL] = running_call_digest();
    slots[CALL + 1] = ~slots[CALL];
    for (int i = 0; signature && i < signature->count; i++) {
        slots[ITEMS + 2 * i] = signature->items[i].value;
        slots[ITEMS + 2 * i + 1] = ~signature->items[i].value;
    }
    TROPIC_TRY(tropic_mpi_allreduce(grid, MPI_MAX, SLOTS, slots));
    if (slots[FIRST_FAILED])
        return share_failure(grid, status, grid->info.ranks - (int)slots[FIRST_FAILED],
                             slots[LAST_SOUND] < 0);
    if (slots[CALL] != ~slots[CALL + 1])
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "another rank is in a different call");
    return compare_signatures(signature, slots + ITEMS);
}

tropic_status tropic_mpi_agree(tropic_mpi_grid *grid, tropic_status status)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_agree: grid", grid));
    return tropic_mpi_agree_on(grid, status, NULL);
}
