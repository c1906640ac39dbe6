/* Carries out a schedule. */
#ifndef TROPIC_MPI_SUMMA_H
#define TROPIC_MPI_SUMMA_H

#include "mpi/feed.h"
#include "mpi/reduction.h"

/* One rank's checked operands. */
typedef struct tropic_operands {
    tropic_share factors[TROPIC_FACTORS];
    tropic_result c;
} tropic_operands;

/* It may not be moved after tropic_summa_init. */
typedef struct tropic_summa {
    /* Set these first. */
    tropic_semiring semiring;
    bool accumulate;
    bool by_columns[TROPIC_FACTORS];
    tropic_problem problem;
    tropic_schedule schedule;

    int layer, planes;
    bool in_place;                /* this rank computes in the caller's C... */
    void *scratch[TROPIC_PLANES]; /* ...or here, in the context's memory */
    tropic_feed feeds[TROPIC_FACTORS];
    tropic_reduction reduction;
} tropic_summa;

/* Takes all the memory that runs will need, for operands in the same kinds of memory as these. */
void tropic_summa_init(tropic_mpi_job *job, tropic_summa *summa, const tropic_operands *operands);

/* Collective. The caller's next agreement waits for the end. */
void tropic_summa_run(tropic_mpi_job *job, tropic_summa *summa, const tropic_operands *operands);

#endif
