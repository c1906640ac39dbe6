/* A graph, and what each method has prepared for it so far. */
#ifndef TROPIC_CLOSURE_SPARSE_SOLVER_H
#define TROPIC_CLOSURE_SPARSE_SOLVER_H

#include "closure/sparse/elimination/elimination.h"
#include "closure/sparse/tree/factor.h"
#include "closure/sparse/weights.h"
#include "closure/sparse/zones.h"

struct tropic_solver {
    tropic_context *context; /* for the public calls, and for freeing what is on a device */
    tropic_algebra algebra;
    tropic_method method;     /* as it was asked for */
    bool is_kept;             /* by the caller, for more questions */
    tropic_holding *gathered; /* the edges, if tropic_mpi_solver_create gathered them; or NULL */
    int64_t own_edges;        /* of those, this rank's */
    tropic_zones zones;
    tropic_edges edges; /* the caller's, with the zones split */
    tropic_weight_profile weights;
    tropic_csr edge_lists[2]; /* by tropic_direction */
    int64_t *sorted_starts;   /* each vertex's first edge, if the edges came in that order */
    bool knows_range, may_overflow;

    /* The dense and elimination methods. `sweeps` is NULL until they have begun. */
    tropic_elimination elimination;
    int64_t core_count;
    struct tropic_sweeps *sweeps;
    tropic_holding *cache; /* their workspace, until the core changes */
    tropic_dist_matrix core;
    tropic_holding *closed_core; /* if the solver itself holds that */

    /* The tree method. The nodes are NULL until it has begun. */
    tropic_tree tree;
    tropic_factor factor;
    bool wants_middles;
    struct tropic_path_room *path_room;

    /* What the cost model has learnt: see choice.c. */
    double searched, ordering_allowance;
    int64_t narrow_count;
    double narrow_arcs;
    bool is_directed;
};

/* Local, for checked edges and options; NULL after a failure. It reads method and no_through,
 * and prepares nothing. */
tropic_solver *tropic_make_solver(tropic_comm *comm, tropic_semiring semiring,
                                  const tropic_edges *edges, const tropic_closure_options *options);

/* Drops all that depends on the weights, and takes new, checked ones. */
void tropic_change_weights(tropic_solver *solver, const void *weights);

/* Local. The solver's lists of edges, made when they are first needed. A dry run counts them. */
const tropic_csr *tropic_edge_lists(tropic_comm *comm, tropic_solver *solver,
                                    tropic_direction direction);

/* The same for a search, which passes over self-loops, and so can read sorted edges in place. */
tropic_csr tropic_search_lists(tropic_comm *comm, tropic_solver *solver);

/* Local. Sets may_overflow. Where saturation could hide an improving cycle, it finds that. */
void tropic_learn_range(tropic_comm *comm, tropic_solver *solver, int64_t *cycle_vertex);

#endif
