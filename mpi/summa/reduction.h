/* Sums the layers' partial results into C, and keeps the smallest witness.
 *
 * Each rank sends its partial result straight to the owners in C, which do the summing. That
 * moves each element once, takes no MPI operator, and leaves the result in the caller's layout.
 * Where NCCL's own minimum or maximum is exact, it sums the layers first, and each layer then sends
 * its part of the sum.
 */
#ifndef TROPIC_MPI_REDUCTION_H
#define TROPIC_MPI_REDUCTION_H

#include "mpi/comm/redistribution.h"
#include "mpi/summa/schedule.h"

/* A result has two planes: values and, perhaps, witnesses. */
enum { TROPIC_VALUES, TROPIC_WITNESSES, TROPIC_PLANES };

typedef struct tropic_result {
    tropic_dist_matrix planes[TROPIC_PLANES];
} tropic_result;

/* Its fields are private. */
typedef struct tropic_reduction {
    const tropic_schedule *schedule;
    tropic_semiring semiring;
    bool accumulate;
    bool on_device, folds; /* the sum is made there, and by the transport's own reduction */
    bool sums_in_c;        /* the first layer goes straight into C */
    int planes;
    tropic_line fibre;              /* the ranks that have this rank's place in each layer */
    tropic_redistribution *inflows; /* for each layer and plane, as is the next */
    tropic_matrix *received;
    tropic_event *computed;
    void *uploads[TROPIC_PLANES]; /* a sum from the host, beside a C in device memory */
} tropic_reduction;

/* `memory` is where this rank keeps C. */
void tropic_reduction_init(tropic_comm *comm, tropic_reduction *reduction,
                           const tropic_problem *problem, const tropic_schedule *schedule,
                           tropic_semiring semiring, bool accumulate, tropic_memory memory);

/* Collective. `partial` is this rank's layer's result for the same window as `c`, and its
 * witnesses count that layer's terms only, unless the sum is made on the device. */
void tropic_reduce(tropic_comm *comm, tropic_reduction *reduction, const tropic_result *partial,
                   const tropic_result *c);

#endif
