/* One status and one message for all ranks. */
#include "core/check.h"
#include "mpi/grid.h"

#include <assert.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

/* One size for every agreement, so that ranks in different calls still meet. Each term is there
 * twice, the second time complemented, so that one maximum gives both ends of its range. */
enum { FIRST_FAILED, LAST_SOUND, CALL, TERMS = CALL + 2, SLOTS = TERMS + 2 * TROPIC_MPI_MAX_TERMS };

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

static tropic_status reduce(tropic_mpi_grid *grid, MPI_Op op, int count, int64_t *values)
{
    TROPIC_TRY(check_unbroken(grid));
    MPI_Request request;
    return complete(grid,
                    TROPIC_MPI_CALL(MPI_Iallreduce, MPI_IN_PLACE, values, count, MPI_INT64_T, op,
                                    grid->comm, &request),
                    &request);
}

tropic_status tropic_mpi_maximum(tropic_mpi_grid *grid, int count, int64_t *values)
{
    return reduce(grid, MPI_MAX, count, values);
}

tropic_status tropic_mpi_sum(tropic_mpi_grid *grid, int count, int64_t *values)
{
    return reduce(grid, MPI_SUM, count, values);
}

tropic_status tropic_mpi_tell(tropic_mpi_grid *grid, int root, void *data, int bytes)
{
    TROPIC_TRY(check_unbroken(grid));
    MPI_Request request;
    return complete(grid,
                    TROPIC_MPI_CALL(MPI_Ibcast, data, bytes, MPI_BYTE, root, grid->comm, &request),
                    &request);
}

void tropic_mpi_term(tropic_mpi_terms *terms, const char *owner, const char *name, int64_t value)
{
    assert(terms->count < TROPIC_MPI_MAX_TERMS);
    terms->items[terms->count].owner = owner;
    terms->items[terms->count].name = name;
    terms->items[terms->count].value = value;
    terms->items[terms->count++].opaque = false;
}

/* FNV-1a. */
static int64_t digest(const void *data, size_t bytes)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    return (int64_t)(hash >> 1);
}

void tropic_mpi_term_bytes(tropic_mpi_terms *terms, const char *name, const void *data,
                           size_t bytes)
{
    tropic_mpi_term(terms, NULL, name, digest(data, bytes));
    terms->items[terms->count - 1].opaque = true;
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
                 tropic_last_error(), culprit);
    TROPIC_TRY(tropic_mpi_tell(grid, culprit, &failure, sizeof failure));
    tropic_adopt_error(failure.message);
    return failure.status;
}

static tropic_status compare_terms(const tropic_mpi_terms *terms, const int64_t *ends)
{
    for (int i = 0; terms && i < terms->count; i++, ends += 2) {
        const char *owner = terms->items[i].owner, *name = terms->items[i].name;
        if (ends[0] == ~ends[1])
            continue;
        if (terms->items[i].opaque)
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
    return name ? digest(name, strlen(name)) : 0;
}

tropic_status tropic_mpi_agree_on(tropic_mpi_grid *grid, tropic_status status,
                                  const tropic_mpi_terms *terms)
{
    if (grid->broken && status == TROPIC_MPI_ERROR)
        return status;
    int64_t slots[SLOTS] = {0};
    slots[FIRST_FAILED] = status == TROPIC_OK ? 0 : grid->info.ranks - grid->info.rank;
    slots[LAST_SOUND] = status == TROPIC_OK ? grid->info.rank : -1;
    slots[CALL] = running_call_digest();
    slots[CALL + 1] = ~slots[CALL];
    for (int i = 0; terms && i < terms->count; i++) {
        slots[TERMS + 2 * i] = terms->items[i].value;
        slots[TERMS + 2 * i + 1] = ~terms->items[i].value;
    }
    TROPIC_TRY(tropic_mpi_maximum(grid, SLOTS, slots));
    if (slots[FIRST_FAILED])
        return share_failure(grid, status, grid->info.ranks - (int)slots[FIRST_FAILED],
                             slots[LAST_SOUND] < 0);
    if (slots[CALL] != ~slots[CALL + 1])
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "another rank is in a different call");
    return compare_terms(terms, slots + TERMS);
}

tropic_status tropic_mpi_agree(tropic_mpi_grid *grid, tropic_status status)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_agree: grid", grid));
    return tropic_mpi_agree_on(grid, status, NULL);
}
