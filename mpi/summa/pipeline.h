/* Brings one factor's panels to the ranks that multiply them, one step ahead. */
#ifndef TROPIC_MPI_PIPELINE_H
#define TROPIC_MPI_PIPELINE_H

#include "mpi/comm/broadcast.h"
#include "mpi/comm/redistribution.h"
#include "mpi/summa/schedule.h"

/* Its fields are private, but for `in_place`: whether panels are views of the factor itself. */
typedef struct tropic_pipeline {
    tropic_mpi_transfer handover; /* from the redistribution to the broadcast */
    const tropic_schedule *schedule;
    tropic_distribution layer;
    tropic_line line;
    bool aligned, fans_out, in_place, by_columns;
    int slot_count, pieces; /* the most in a panel */
    int pieces_started;
    int64_t started;     /* panels */
    tropic_matrix panel; /* the last one started */
    void *slots[2];
    tropic_broadcast *broadcasts; /* for each slot and piece */
    tropic_redistribution
        redistribution; /* gathers a panel on the roots, unless it is there already */
} tropic_pipeline;

/* `memory` is where this rank keeps the factor. All ranks agree on `by_columns`, which says how
 * most of them store it. */
void tropic_pipeline_init(tropic_comm *comm, tropic_pipeline *pipeline,
                          const tropic_problem *problem, const tropic_schedule *schedule,
                          int factor, tropic_memory memory, bool by_columns);

/* Sends for a window of the factor: the rows of a pass and the terms of a step. */
void tropic_pipeline_start(tropic_comm *comm, tropic_pipeline *pipeline,
                           const tropic_dist_matrix *factor, tropic_window window);

/* Waits for the last window that was started, and returns this rank's rows and its layer's terms
 * of it. They last until the start after the next. */
tropic_matrix tropic_pipeline_finish(tropic_comm *comm, tropic_pipeline *pipeline);

#endif
