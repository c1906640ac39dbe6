/* The elimination tree of a graph, and the shape of its factor. No weight goes into either.
 *
 * Nodes are the vertices numbered in postorder. A node's bag is the ancestors that are its
 * neighbours when it is eliminated. It has an arc up to each of them, and one down from each.
 * Ancestors differ in depth, so a bag is a list of depths, deepest first. */
#ifndef TROPIC_CLOSURE_TREE_TREE_H
#define TROPIC_CLOSURE_TREE_TREE_H

#include "closure/sparse/tree/order.h"
#include "closure/tree_kernels.h"

/* A chain of nodes that are eliminated together, as the pivots of one dense front. Its list holds
 * their depths and then the last one's bag, so the bag of each is the rest of the list. */
typedef struct tropic_supernode {
    int64_t list;
    int32_t first, pivots, size;
    int32_t parent; /* or -1 */
} tropic_supernode;

typedef struct tropic_tree {
    int64_t vertices, height, widest;
    int64_t arcs; /* in each direction. Those down are numbered after those up. */
    double updates;
    int32_t *node_of, *vertex_of;
    tropic_node *nodes;
    int64_t *arc_of_edge; /* -1 for a self-loop */

    int64_t supernode_count, list_entries;
    tropic_supernode *supernodes;
    int32_t *lists;
    int32_t *places; /* beside each bag in `lists`: its places in the parent's list */
} tropic_tree;

/* From a whole order. The tree starts zeroed, and tropic_free_tree follows, also after a failure.
 */
void tropic_build_tree(tropic_comm *comm, const tropic_edges *edges, const tropic_pattern *pattern,
                       const int32_t *order, tropic_tree *tree);
void tropic_free_tree(tropic_tree *tree);

/* The place in a node's bag of an ancestor that is there. */
static inline int64_t tropic_place_in_bag(const tropic_tree *tree, const tropic_node *node,
                                          int32_t depth)
{
    const int32_t *bag = tree->lists + node->bag;
    int64_t place = 0;
    for (int64_t count = node->count; count > 1; count -= count / 2)
        place += bag[place + count / 2] >= depth ? count / 2 : 0;
    return place;
}

/* The arc between a node and an ancestor in its bag, in either direction. */
static inline int64_t tropic_arc_between(const tropic_tree *tree, int32_t from, int32_t to)
{
    const tropic_node *lower = &tree->nodes[from < to ? from : to];
    return (from < to ? 0 : tree->arcs) + lower->arc +
           tropic_place_in_bag(tree, lower, tree->nodes[from < to ? to : from].depth);
}

#endif
