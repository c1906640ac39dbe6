/* A device back end that needs no GPU, for the ordering and failure of queued work.
 *
 * Its queues run each operation as late as their events allow, so a missing dependency gives a
 * wrong result every time. Its addresses fault when the host reads them. */
#ifndef TROPIC_TESTS_FAKE_DEVICE_H
#define TROPIC_TESTS_FAKE_DEVICE_H

#include <stdbool.h>
#include <tropic/tropic.h>

typedef struct fake_device_state {
    size_t capacity, used, peak; /* bytes of device memory */
    int64_t fails_in;            /* when this counts down to 0, that operation fails */
    int holdings;                /* live allocations, events and queues */
    uint64_t identity;           /* 0: a device of its own on every rank */
    int64_t host_bytes;          /* copied from and to the host so far */
    bool capturing;
    bool transparent; /* the host, and so MPI, can use its addresses */
} fake_device_state;

extern fake_device_state fake_device;

tropic_context *fake_device_create(void);

/* Counts as an operation for `fails_in`. */
tropic_status fake_device_maybe_fail(void);

/* Holds up the queue until `attempt`, which is called again and again, says that it is done. */
void fake_device_enqueue(tropic_context *context, bool (*attempt)(void *), void *argument);

/* Where the host can reach a device address, which may be NULL. */
void *fake_device_reveal(const void *address);

#endif
