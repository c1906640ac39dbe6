/* What is asked of a solver, and the objects that answer it a few rows at a time. */
#ifndef TROPIC_CLOSURE_TABLE_QUESTION_H
#define TROPIC_CLOSURE_TABLE_QUESTION_H

#include "closure/sparse/solver.h"

/* All that is the same for every row. */
typedef struct tropic_question {
    int64_t rows; /* the most that this rank asks for at once */
    int64_t cols;
    const int32_t *targets; /* NULL: the first `cols` vertices */
    tropic_cutoff cutoff;
    int64_t nearest_of;
    const double *along;
    int64_t skims;
    bool distances, predecessors, tallies; /* which are wanted */
    bool into_device;                      /* some output is in device memory */
} tropic_question;

static inline int32_t tropic_target_of(const tropic_question *question, int64_t column)
{
    return question->targets ? question->targets[column] : (int32_t)column;
}

/* Whether it is for the rows of the split graph just as they are. */
static inline bool tropic_asks_whole_rows(const tropic_solver *solver,
                                          const tropic_question *question)
{
    return !question->targets && question->cols == solver->edges.vertices &&
           !question->cutoff.applies && !question->nearest_of && !question->skims;
}

/* Room for some rows. What is not wanted is absent, but `distances` always has the shape. */
typedef struct tropic_answer {
    const int32_t *sources; /* in the split graph: one for each row, or else nearest_of */
    tropic_matrix distances, predecessors, origins, sums;
    tropic_tally *tallies;
} tropic_answer;

tropic_answer tropic_answer_rows(const tropic_answer *answer, int64_t first, int64_t count);

int64_t tropic_answer_row_bytes(tropic_type type, const tropic_question *question);

/* In the arena. */
tropic_answer tropic_take_answer(tropic_comm *comm, tropic_type type,
                                 const tropic_question *question, tropic_memory memory,
                                 int64_t rows);

/* Copies what `to` has room for, between any memories. */
void tropic_copy_answer(tropic_comm *comm, const tropic_answer *from, const tropic_answer *to);

/* The start of each kind's own struct. Some kinds work on the rows of an inner table. */
typedef struct tropic_table tropic_table;
struct tropic_table {
    /* Collective. Each rank gives its own rows, perhaps none. */
    void (*fill)(tropic_comm *comm, tropic_table *self, const tropic_answer *answer);
    tropic_solver *solver;
    tropic_question question;
    int64_t unit;       /* rows are quickest in multiples of this many */
    bool writes_device; /* it takes outputs in device memory */
    tropic_table *inner;
};

/* `bytes` that start with `base` and are otherwise zeroed, or NULL after a failure. Its workspace
 * goes in the arena. A dry run gets one too. */
void *tropic_new_table(tropic_comm *comm, tropic_table base, size_t bytes);

/* Accepts NULL. */
void tropic_close_table(tropic_table *table);

#endif
