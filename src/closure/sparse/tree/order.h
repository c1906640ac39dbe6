/* A fill-reducing order of a graph's vertices, by approximate minimum degree. */
#ifndef TROPIC_CLOSURE_TREE_ORDER_H
#define TROPIC_CLOSURE_TREE_ORDER_H

#include "core/arena.h"

/* The ordering keeps its lists behind 32-bit offsets. */
enum { TROPIC_MOST_ORDERED = 1 << 29 }; /* vertices and edges together */

/* Each vertex's neighbours in either direction, once each, whatever the weights. */
typedef struct tropic_pattern {
    int32_t vertices;
    int32_t *first, *other;
} tropic_pattern;

/* In the arena. */
tropic_pattern tropic_take_pattern(tropic_comm *comm, const tropic_edges *edges);

/* The ordering gives up past any of these: the arcs and updates of an elimination in the order so
 * far, and the list entries that it has read itself. */
typedef struct tropic_order_limits {
    double arcs, updates, reads;
} tropic_order_limits;

typedef struct tropic_order {
    int32_t *vertices; /* in the arena */
    int32_t count;     /* all of them, unless it gave up */
    /* The start of the order in which no vertex has more neighbours than the elimination method
     * takes, and the arcs that it makes. */
    int32_t narrow_count;
    double narrow_arcs;
} tropic_order;

/* It asks the communicator now and then whether to carry on. */
tropic_order tropic_take_order(tropic_comm *comm, const tropic_pattern *pattern,
                               tropic_order_limits limits);

#endif
