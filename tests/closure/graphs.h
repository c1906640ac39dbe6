/* Test graphs, and their closures by Bellman-Ford. */
#ifndef TROPIC_TESTS_GRAPHS_H
#define TROPIC_TESTS_GRAPHS_H

#include "data.h"
#include "matrix.h"

typedef struct test_edge {
    int32_t from, to;
    double weight; /* an infinity stands for an integer type's end */
} test_edge;

typedef struct test_graph {
    ref_algebra algebra;
    tropic_edges edges;
    test_matrix weights; /* of the edges, as one row */
    bool *is_zone;       /* for each vertex; none at first */
} test_graph;

/* The last two arguments of graph_of. */
#define EDGES(...)                                                                   \
    (int64_t)(sizeof((test_edge[]){__VA_ARGS__}) / sizeof(test_edge)), (test_edge[]) \
    {                                                                                \
        __VA_ARGS__                                                                  \
    }

test_graph graph_of(ref_algebra algebra, int64_t vertices, int64_t count, const test_edge *edges);
void graph_free(test_graph *graph);

typedef enum graph_kind {
    GRAPH_PLAIN,      /* every edge is worse than the one */
    GRAPH_LEVEL,      /* many edges are the one, and so are many cycles */
    GRAPH_IMPROVING,  /* as GRAPH_LEVEL, but some edges beat the one, though no cycle does */
    GRAPH_COMPONENTS, /* as GRAPH_IMPROVING, in many pieces with one-way bridges */
    GRAPH_KIND_COUNT
} graph_kind;

/* With parallel edges, self-loops and some weights of the zero. Float weights combine exactly. */
test_graph graph_random(test_random *random, ref_algebra algebra, graph_kind kind, int64_t vertices,
                        int64_t count);

/* The same edges, with other weights. */
test_graph graph_reweighted(test_random *random, const test_graph *graph, graph_kind kind);

typedef enum graph_shape {
    SHAPE_SCATTERED, /* as graph_random */
    SHAPE_HUBS,      /* half of the edges leave the first vertex, or meet the last */
    SHAPE_GRID,      /* edges join neighbours in a square grid */
    SHAPE_COUNT
} graph_shape;

test_graph graph_shaped(test_random *random, ref_algebra algebra, graph_kind kind,
                        graph_shape shape, int64_t vertices, int64_t count);

/* Gives every edge the first one's weight, unless either is the zero. */
void graph_make_uniform(const test_graph *graph);

/* Orders the edges as CSR does, and mostly replaces those that weigh the zero by repeats. */
void graph_sort(test_random *random, const test_graph *graph);

/* Whether the weights have an order, and none beats the one. */
bool graph_suits_search(const test_graph *graph);

/* The best edge of each pair, and the zero elsewhere. */
test_matrix graph_matrix(const test_graph *graph, test_layout layout);

typedef struct graph_answer {
    bool has_cycle, overflows;
    test_matrix distances; /* unspecified if either */
} graph_answer;

/* Works in f64, so it is exact while distances have at most 53 significant bits. */
graph_answer graph_solve(const test_graph *graph);

/* The type that graph_solve works in. */
ref_algebra graph_wide_algebra(ref_algebra algebra);
ref_value graph_widen(ref_algebra algebra, ref_value value);
ref_value graph_narrow(ref_algebra algebra, ref_value wide);
bool graph_fits(ref_algebra algebra, ref_value wide);

/* Only the first rows, and left in that type, so they are right even if they overflow. */
graph_answer graph_solve_wide(const test_graph *graph, int64_t rows);

/* Walks every pair's path along real edges, and compares its weight with the distance: exactly, or
 * within `tolerance`. `sources` may be NULL. Prints the first fault to stderr. */
bool graph_routes_hold(const test_graph *graph, const int32_t *sources,
                       const tropic_matrix *distances, const tropic_matrix *predecessors,
                       double tolerance);

#endif
