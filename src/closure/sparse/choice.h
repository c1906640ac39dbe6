/* Chooses the method for a question by a cost model, which needs the tree's counts only where the
 * question can pay for an ordering. */
#ifndef TROPIC_CLOSURE_SPARSE_CHOICE_H
#define TROPIC_CLOSURE_SPARSE_CHOICE_H

#include "closure/sparse/table/question.h"

/* The same on every rank. */
typedef struct tropic_resources {
    int ranks, threads;
    bool on_device;
    double bytes;       /* of host memory that a rank may still take; 0: ask the system */
    int64_t core_limit; /* the largest core that the ranks could hold, or 0 */
} tropic_resources;

/* Collective. This communicator's own, with no limit on the core. */
tropic_resources tropic_resources_of(tropic_comm *comm);

/* Collective, with equal arguments on all ranks. `question` is for all of a rank's rows. The result
 * TROPIC_METHOD_AUTO stands for a core, after as much elimination as pays. */
tropic_method tropic_choose_method(tropic_comm *comm, tropic_solver *solver,
                                   const tropic_question *question,
                                   const tropic_resources *resources,
                                   const tropic_closure_options *options);

/* Whether a few searches of a complete graph, as edges, beat closing its matrix. */
bool tropic_prefers_searching(int64_t vertices, int64_t searches,
                              const tropic_resources *resources);

/* Local. Builds the tree at any cost. If its factor cannot fit a rank, it eliminates the narrow
 * part of the order instead, and leaves the top as a core that the ranks share. */
void tropic_insist_on_tree(tropic_comm *comm, tropic_solver *solver,
                           const tropic_resources *resources, int64_t *cycle_vertex);

/* Roughly how long a prepared method still takes, by the same model. */
double tropic_seconds_for(const tropic_solver *solver, tropic_method method,
                          const tropic_question *question, const tropic_resources *resources);

#endif
