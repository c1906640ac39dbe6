/* For suites that compare many ranks with one rank of as many threads. */
#ifndef TROPIC_BENCH_RANKS_H
#define TROPIC_BENCH_RANKS_H

#include <time.h>
#include <tropic/mpi.h>

/* MPI_Barrier would spin on the cores that the threaded rank is using. */
static inline void sleep_until_all_arrive(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int arrived = 0; !arrived; MPI_Test(&request, &arrived, MPI_STATUS_IGNORE))
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

#endif
