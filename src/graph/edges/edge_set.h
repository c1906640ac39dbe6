/* Collects edges as a parser finds them. */
#ifndef TROPIC_GRAPH_EDGES_EDGE_SET_H
#define TROPIC_GRAPH_EDGES_EDGE_SET_H

#include "graph/common/weight.h"
#include "graph/edges/grow.h"
#include "graph/edges/row_table.h"
#include "graph/text/source.h"

/* A two-way edge also stands for its reverse, unless that is listed as two-way itself. */
typedef enum tropic_way { TROPIC_ONE_WAY, TROPIC_TWO_WAY, TROPIC_WAY_COUNT } tropic_way;

typedef struct tropic_edge_set {
    tropic_edge_records of[TROPIC_WAY_COUNT];
    int64_t nans, nan_line; /* the line of the first */
    tropic_semiring semiring;
    tropic_weight_rule rule;
    bool typed;      /* the rule's type is final; otherwise the weights will choose it */
    bool real;       /* the records hold reals, not integers */
    bool undirected; /* every record also stands for its reverse */
    bool unweighted;
    uint64_t largest; /* of the integer weights' sizes */
    tropic_row_table rows;
} tropic_edge_set;

/* The record that holds an edge's weight. */
static inline tropic_record tropic_weight_record(const tropic_edge_set *set, tropic_record edge)
{
    return set->rows.columns ? tropic_kept_row_at(&set->rows, edge.integer)->weight : edge;
}

static inline uint64_t tropic_edge_key(int32_t from, int32_t to)
{
    return (uint64_t)(uint32_t)from << 32 | (uint32_t)to;
}

static inline int32_t tropic_edge_from(uint64_t key)
{
    return (int32_t)(key >> 32);
}

static inline int32_t tropic_edge_to(uint64_t key)
{
    return (int32_t)(key & UINT32_MAX);
}

static inline tropic_status tropic_reserve_edges(tropic_edge_records *list, int64_t count)
{
    if (count <= list->capacity)
        return TROPIC_OK;
    tropic_record *grown =
        tropic_grow(list->records, &list->capacity, count, sizeof *grown, "the edges");
    if (!grown)
        return TROPIC_OUT_OF_MEMORY;
    list->records = grown;
    return TROPIC_OK;
}

void tropic_edge_set_begin(tropic_edge_set *set, const tropic_graph_options *options);

/* Call before the first edge. */
void tropic_edge_set_fix_type(tropic_edge_set *set, tropic_type type);

/* Drops a weight that means no edge, and blames the source's line for one that does not fit. */
tropic_status tropic_edge_set_add(tropic_edge_set *set, const tropic_source *source, uint64_t key,
                                  tropic_way way, tropic_number weight);

/* Takes its place in a set that has rows. */
tropic_status tropic_edge_set_add_row(tropic_edge_set *set, const tropic_source *source,
                                      uint64_t key, tropic_way way, tropic_number weight,
                                      const double *values);

/* Sorts one of the set's lists, and keeps the best of each run of parallel edges. Of equal
 * ones with rows, that is the first in the file. */
void tropic_merge_parallel_edges(const tropic_edge_set *set, tropic_edge_records *list);

void tropic_edge_set_free(tropic_edge_set *set);

#endif
