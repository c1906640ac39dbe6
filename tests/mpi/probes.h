/* Counts, and can fail, the library's allocations and MPI calls on this rank. */
#ifndef TROPIC_TESTS_MPI_PROBES_H
#define TROPIC_TESTS_MPI_PROBES_H

#include <stdint.h>

typedef struct probe {
    int64_t calls;
    int64_t fails_in; /* when this counts down to 0, that call fails... */
    int64_t repeats;  /* ...and so do this many after it */
} probe;

enum { PROBED_RANKS = 8 };

typedef struct probe_set {
    const int *node_of; /* pretended nodes, for each rank */
    int64_t bytes_to[PROBED_RANKS];
    probe allocations, sends, receives, communicators;
    int64_t bytes_sent, longest_message;
    const char *library_version; /* what MPI claims to be, unless NULL */
} probe_set;

extern probe_set probes;

#endif
