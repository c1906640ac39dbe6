/* The tree method's kernels on one CPU thread. One set for each instruction set and type. */
#ifndef TROPIC_CLOSURE_CPU_TREE_LOOPS_H
#define TROPIC_CLOSURE_CPU_TREE_LOOPS_H

#include "closure/kernels.h"

/* Weights, each perhaps with its middle: 1 + the highest node inside the path that it stands for,
 * or 0 for an edge. */
typedef struct tropic_arcs {
    void *weights;
    int32_t *middles; /* or NULL */
} tropic_arcs;

/* A square matrix with contiguous rows, whose first row and column belong to `first_node`. */
typedef struct tropic_front {
    tropic_arcs entries;
    int64_t size;
    int32_t first_node;
} tropic_front;

/* Two groups of lanes go down the tree together. */
enum { TROPIC_TREE_GROUPS = 2, TROPIC_TREE_LANES = TROPIC_TREE_GROUPS * TROPIC_LANES };

/* A node, and a bit for each lane whose source is in its subtree. */
typedef struct tropic_ancestor {
    uint64_t lanes;
    int32_t node;
} tropic_ancestor;

/* Labels and distances are [depth][lane], so the descent stays in the cache. Each skim has the same
 * three in doubles, one skim after the other, and a sum for each arc, up and then down. */
typedef struct tropic_host_batch {
    int64_t count;
    const int32_t *sources;           /* as nodes */
    const tropic_ancestor *ancestors; /* of any source, ascending */
    int64_t ancestor_count;
    void *labels, *distances;
    void *table;           /* [group][column][lane], or NULL */
    tropic_tally *tallies; /* or NULL */

    int64_t skims, arcs; /* only in min-plus, with positive weights */
    const double *arc_sums;
    double *label_sums, *distance_sums, *table_sums;
} tropic_host_batch;

typedef struct tropic_tree_loops {
    /* Sets `count` arcs to the zero, and adds each edge to its arc, unless that is -1. */
    void (*load_edges)(tropic_semiring semiring, const tropic_edges *edges,
                       const int64_t *arc_of_edge, int64_t count, void *weights);

    /* Clears a front, and fills its pivots' rows and columns from their arcs, which start at
     * `first` and at `first + down`. With `stores`, it copies them back instead. */
    void (*exchange_arcs)(tropic_semiring semiring, const tropic_front *front, int64_t pivots,
                          const tropic_arcs *arcs, int64_t first, int64_t down, bool stores);

    /* Adds what a child's pivots leave of its front to these places of its parent's. */
    void (*extend_add)(tropic_semiring semiring, const tropic_front *child, int64_t pivots,
                       const int32_t *places, const tropic_front *parent);

    /* Eliminates the pivots from `first` to `end`. Rows after those change only in the columns
     * before `limit`. Returns a pivot on an improving cycle, or -1. */
    int64_t (*eliminate)(tropic_semiring semiring, const tropic_front *front, int64_t first,
                         int64_t end, int64_t limit);

    void (*sweep)(tropic_semiring semiring, const tropic_descent *descent,
                  const tropic_host_batch *batch);
} tropic_tree_loops;

const tropic_tree_loops *tropic_tree_loops_of(tropic_type type);

#endif
