/* From one source's distances and predecessors on the host to its row of an answer. */
#ifndef TROPIC_CLOSURE_TABLE_FINISH_H
#define TROPIC_CLOSURE_TABLE_FINISH_H

#include "closure/sparse/table/question.h"

/* Whether finishing needs the predecessors. */
static inline bool tropic_follows_paths(const tropic_question *question)
{
    return question->predecessors || question->skims || question->nearest_of;
}

/* Over the vertices of the split graph. */
typedef struct tropic_found_row {
    void *distances;
    int32_t *predecessors;  /* need only be set where there is a distance */
    const int32_t *columns; /* where each column is among the distances; NULL: in order */
    const int32_t *reached; /* all that have a distance, or NULL */
    int64_t reached_count;
    bool is_cut; /* none is worse than the cutoff */
} tropic_found_row;

/* The matrices have a row for each worker. */
typedef struct tropic_finisher {
    tropic_algebra algebra;
    const tropic_zones *zones;
    const tropic_question *question;
    int64_t *first_in, *edges_in; /* for skims: the numbers of each vertex's in-edges */
    tropic_matrix columns, origins, visited, sums;
} tropic_finisher;

/* In the arena. The zones and the question must outlast it. */
tropic_finisher tropic_take_finisher(tropic_comm *comm, const tropic_algebra *algebra,
                                     const tropic_zones *zones, const tropic_question *question,
                                     int workers);

/* `row` is one row in host memory. */
void tropic_finish_row(tropic_comm *alone, const tropic_finisher *finisher, int worker,
                       const tropic_found_row *found, const tropic_answer *row);

/* The same on threads, for each of some whole rows that are contiguous. */
void tropic_finish_rows(tropic_comm *comm, const tropic_finisher *finisher,
                        const tropic_answer *whole, const tropic_answer *answer);

/* Only tallies such rows, where they are. */
void tropic_tally_rows(tropic_comm *comm, const tropic_algebra *algebra, const tropic_answer *rows);

#endif
