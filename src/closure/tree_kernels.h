/* What the kernels of the tree method read and write. sparse/tree/tree.h explains the tree.
 *
 * A best path climbs by arcs to an ancestor of both its ends, and descends from there. So a source
 * climbs to the root, and gets a label: its distance by upward arcs to each ancestor. Then the
 * targets' ancestors are visited from the root down. Each takes the product of its downward arcs
 * with its bag's distances, and its place in the label if it has one. */
#ifndef TROPIC_CLOSURE_TREE_KERNELS_H
#define TROPIC_CLOSURE_TREE_KERNELS_H

#include "closure/tally.h"

typedef struct tropic_node {
    int64_t arc, bag; /* where its arcs and its bag start */
    int32_t count, depth;
    int32_t parent; /* or -1 */
    int32_t first;  /* the lowest node of its subtree */
} tropic_node;

/* One node's turn in the descent. */
typedef struct tropic_step {
    int64_t arc, bag;
    int32_t count, depth, node, first;
    int32_t slot; /* a target's first column; for the rest, a number past the columns */
} tropic_step;

typedef struct tropic_descent {
    const tropic_node *nodes;
    const int32_t *lists;
    const void *up, *down; /* the arcs' weights */
    int64_t height;

    const tropic_step *steps; /* ancestors first */
    int64_t step_count, cols;
    const int32_t *next_column; /* of the same target, or -1. NULL if no target repeats. */
    bool is_plain;              /* no weight beats the one */
    tropic_cutoff cutoff;

    /* A device keeps each step's distances in its slot. Run r is the steps from run_first[r] on.
     * The runs of one level, from level_first[l] on, do not depend on each other. */
    const int32_t *bag_slots; /* beside `lists` */
    const int32_t *run_first;
    int64_t levels;
    const struct tropic_level *level_list; /* in host memory, with one more to end the last */
} tropic_descent;

typedef struct tropic_level {
    int32_t first_run;
    bool is_wide; /* its bags are worth sharing among warps */
} tropic_level;

/* A device tallies each source's columns in this many parts. */
enum { TROPIC_TALLY_PARTS = 16 };

#endif
