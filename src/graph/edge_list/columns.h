/* Which of an edge list's columns hold the vertices, the weight and the direction. */
#ifndef TROPIC_GRAPH_EDGE_LIST_COLUMNS_H
#define TROPIC_GRAPH_EDGE_LIST_COLUMNS_H

#include "graph/edge_list/direction.h"
#include "graph/edge_list/header.h"

/* Each counts from 0, or is TROPIC_NO_COLUMN. */
typedef struct tropic_columns {
    int from, to, weight;
    int direction;
    tropic_marking marking;
    bool marked;          /* that column is known to hold marks, which a "type" need not */
    int forward, reverse; /* pgRouting's pair of costs, each of which is negative for no edge */

    int least_fields, most_fields;    /* in a row */
    bool numeric[TROPIC_MAX_COLUMNS]; /* in the sample's later rows */
} tropic_columns;

/* Also places the reader's columns for skims, which change none of these. */
tropic_status tropic_choose_columns(tropic_reader *reader, const tropic_sample *sample,
                                    const tropic_header *header, tropic_columns *columns);

#endif
