/* A graph that gains edges and loses vertices. Each vertex keeps its out-edges in a hash table, so
 * that a shortcut costs the same next to a hub as anywhere. Edges to a removed vertex linger until
 * their table grows. */
#ifndef TROPIC_CLOSURE_SHRINKING_GRAPH_H
#define TROPIC_CLOSURE_SHRINKING_GRAPH_H

#include "closure/algebra.h"
#include "core/comm.h"

typedef struct tropic_arc {
    int32_t other; /* -1 in an empty slot */
    tropic_weight weight;
} tropic_arc;

typedef struct tropic_neighbourhood {
    tropic_arc *out;
    int32_t *in;
    int64_t out_slots, out_used, in_slots, in_used;
    int32_t in_degree, out_degree; /* among the vertices that remain */
} tropic_neighbourhood;

typedef struct tropic_shrinking_graph {
    tropic_algebra algebra;
    int64_t vertices;
    tropic_neighbourhood *around;
    bool *removed;
} tropic_shrinking_graph;

/* With no edges, in the communicator's arena. tropic_free_shrinking_graph frees the edges. */
tropic_shrinking_graph tropic_take_shrinking_graph(tropic_comm *comm, const tropic_algebra *algebra,
                                                   int64_t vertices);
void tropic_free_shrinking_graph(tropic_shrinking_graph *graph);

/* Adds an edge from `from` along each arc, with `weight` times the arc's weight, or improves the
 * edge that is there. Self-loops are dropped; one that improves gives TROPIC_IMPROVING_CYCLE, with
 * no message. */
tropic_status tropic_join(tropic_shrinking_graph *graph, int32_t from, tropic_weight weight,
                          const tropic_arc *arcs, int64_t count);

/* Copies a vertex's out_degree out-edges. */
void tropic_list_out_arcs(const tropic_shrinking_graph *graph, int32_t vertex, tropic_arc *out);

/* How many vertices are sure to keep more than `most` as their in-degree times out-degree, as long
 * as only others are removed. `scratch` holds three numbers for each vertex. */
int64_t tropic_count_dense_core(const tropic_shrinking_graph *graph, int64_t most,
                                int32_t *scratch);

/* Removes a vertex, and hands over its in_degree in-edges and out_degree out-edges. */
void tropic_remove_vertex(tropic_shrinking_graph *graph, int32_t vertex, tropic_arc *in,
                          tropic_arc *out);

#endif
