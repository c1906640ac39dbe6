/* The figures that apsp prints about its distances. */
#ifndef TROPIC_CLI_SUMMARY_H
#define TROPIC_CLI_SUMMARY_H

#include <tropic/tropic.h>

/* A zeroed one is empty. The sums and extremes are over the finite distances: the first three
 * for the integer types and bool, and the last three for floats. */
typedef struct summary {
    int64_t reachable, finite;
    __int128 whole_sum;
    int64_t whole_min, whole_max;
    long double real_sum; /* its wider exponent holds any sum of doubles */
    double real_min, real_max;
} summary;

/* Adds contiguous rows in host memory, on all threads. */
void summary_add_rows(summary *total, tropic_semiring semiring, const tropic_matrix *rows);

void summary_merge(summary *total, const summary *part);

/* Collective. Merges every rank's `part` into each rank's `total`, and empties it. */
void summary_collect(summary *total, summary *part);

#endif
