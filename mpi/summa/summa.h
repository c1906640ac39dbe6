/* The one distributed product, for the public calls and for closures. */
#ifndef TROPIC_MPI_SUMMA_H
#define TROPIC_MPI_SUMMA_H

#include "closure/dense/product.h"
#include "mpi/summa/pipeline.h"
#include "mpi/summa/reduction.h"

/* One rank's checked operands. */
typedef struct tropic_operands {
    tropic_dist_matrix factors[TROPIC_FACTORS];
    tropic_result c;
} tropic_operands;

/* It may not be moved after tropic_summa_init. */
typedef struct tropic_summa {
    /* Set these four first, and clear the rest. */
    tropic_semiring semiring;
    tropic_product_kind kind;
    bool accumulate;
    bool may_probe; /* not in a closure, whose estimate is a dry run */

    bool by_columns[TROPIC_FACTORS];
    tropic_problem problem;
    tropic_schedule schedule;

    int layer, planes;
    bool in_place;                /* this rank computes in the caller's C... */
    void *scratch[TROPIC_PLANES]; /* ...or here, in the context's memory */
    tropic_matrix hollow_panel;
    tropic_pipeline pipelines[TROPIC_FACTORS];
    tropic_reduction reduction;
} tropic_summa;

/* Collective. Chooses the schedule and calls tropic_summa_init. True if it can then run. */
bool tropic_summa_prepare(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands,
                          const tropic_mpi_gemm_options *options);

/* Takes all the memory that runs will need, for operands in the same kinds of memory as these. */
void tropic_summa_init(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands);

/* Collective. The caller's next agreement waits for the end. */
void tropic_summa_run(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands);

/* Both steps, for tropic_multiply_dist. */
void tropic_summa_multiply(tropic_comm *comm, const tropic_dist_product *product);

#endif
