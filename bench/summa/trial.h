/* A max-plus product in f32 on random data, to be timed in several ways. */
#ifndef TROPIC_BENCH_SUMMA_TRIAL_H
#define TROPIC_BENCH_SUMMA_TRIAL_H

#include "bench.h"

#include <tropic/mpi.h>

typedef struct summa_trial {
    tropic_mpi_grid *grid;
    tropic_context *context;
    tropic_mpi_matrix a, b, c;
} summa_trial;

typedef struct summa_timing {
    double seconds;           /* the slowest rank's */
    tropic_mpi_report report; /* with the ranks' mean times and bytes */
} summa_timing;

/* Collective over `comm`. A block of 0 gives the default layouts. */
summa_trial trial_create(MPI_Comm comm, tropic_context *context, tropic_memory memory, int64_t m,
                         int64_t n, int64_t k, int64_t block);
void trial_destroy(summa_trial *trial);

/* Recomputes some of this rank's entries of C, and then spoils C for the next run. */
void trial_check(const summa_trial *trial);

tropic_mpi_plan *trial_plan(const summa_trial *trial, tropic_context *context,
                            const tropic_mpi_gemm_options *options);

/* Runs the plan on the world's ranks, and keeps the timing if it is the first or the best. */
void trial_time(const summa_trial *trial, tropic_mpi_plan *plan, summa_timing *best);

/* The seconds from a barrier until the slowest rank stops the watch. Ranks that wait sleep. */
double watch_start(void);
double watch_stop(double start);

/* A context on this rank's GPU. Without one it reports the case as skipped, and gives NULL. */
tropic_context *gpu_context(const char *name, int threads);

/* The cases of gpu_cases.c. */
void gpu_closure(const char *name);
void gpu_kernels(const char *name);

/* Textbook SUMMA with MPI_Bcast, for a trial in host memory. Returns its seconds. */
double peer_blocking_summa(const summa_trial *trial);

/* From now on each rank receives no more than this many bytes a second; 0 lifts the limit. */
void slow_link_set_rate(double bytes_per_second);

#endif
