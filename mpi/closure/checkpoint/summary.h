/* The figures that sum up a result's distances. */
#ifndef TROPIC_MPI_SUMMARY_H
#define TROPIC_MPI_SUMMARY_H

#include "closure/tally.h"
#include "core/arena.h"

/* A zeroed one is empty. The sums and extremes are over the finite distances: the first three
 * for the integer types and bool, and the last three for floats. */
typedef struct tropic_summary {
    int64_t reachable, finite;
    __int128 whole_sum;
    int64_t whole_min, whole_max;
    long double real_sum; /* its wider exponent holds any sum of doubles */
    double real_min, real_max;
} tropic_summary;

/* Adds some rows' tallies in order, so that a float sum repeats whatever the threads do. */
void tropic_summarise(bool real, const tropic_tally *tallies, int64_t count, tropic_summary *total);

/* Collective. Merges every rank's `part`, in rank order, into each rank's `total`. */
void tropic_merge_summaries(tropic_comm *comm, const tropic_summary *part, tropic_summary *total);

#endif
