/* Sits between the library and some calls that it makes, through the linker's --wrap. */
#ifndef TROPIC_TESTS_WATCH_H
#define TROPIC_TESTS_WATCH_H

#include "core/distribution.h"

typedef struct library_watch {
    int solvers_made, orders_taken, cores_closed;
    tropic_dist_matrix core;     /* the last of those, for its shape */
    double memory_left;          /* above 0: what the system says that it has */
    int64_t allocation_fails_in; /* when this counts down to 0, that allocation fails */
    /* With this set, the library takes the heap's bytes in use for its resident size. */
    bool weighs_heap;
    double heap_peak;
} library_watch;

extern library_watch watched;

/* The bytes in use, or 0 if the allocator does not say, as with a sanitizer. */
double weigh_heap(void);

#endif
