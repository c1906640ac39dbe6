/* Skims along the paths that the arcs stand for.
 *
 * A path of arcs may go round a loop that comes for free, which a skim must not count. So where
 * some weights are 0 or vanish in rounding, the paths come from a second factor. Its weights are
 * the same in fixed point, each raised by the smallest step. */
#ifndef TROPIC_CLOSURE_TREE_SKIMS_H
#define TROPIC_CLOSURE_TREE_SKIMS_H

#include "closure/sparse/table/question.h"

typedef struct tropic_skimming {
    const double *arc_sums; /* for each skim, a sum for each arc */
    bool is_raised;
    const int64_t *raised_arcs;
} tropic_skimming;

bool tropic_tree_can_skim(const tropic_solver *solver);

/* Whether skims follow the solver's own factor, which then needs middles. */
bool tropic_skims_follow_factor(const tropic_solver *solver);

/* In the arena. It may ask the communicator whether to carry on. */
tropic_skimming tropic_take_skimming(tropic_comm *comm, const tropic_solver *solver,
                                     const tropic_question *question);

#endif
