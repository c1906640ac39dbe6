/* Turns an edge list's rows into edges. */
#ifndef TROPIC_GRAPH_EDGE_LIST_ROWS_H
#define TROPIC_GRAPH_EDGE_LIST_ROWS_H

#include "graph/edge_list/columns.h"
#include "graph/parse/name_table.h"

enum { TROPIC_QUEUED_EDGES = TROPIC_NAME_BATCH / 2, TROPIC_QUEUED_BYTES = 4096 };

/* Parsed edges whose names are looked up together, so that the cache misses overlap. */
typedef struct tropic_edge_queue {
    int count;
    size_t used;
    tropic_text ends[2 * TROPIC_QUEUED_EDGES];
    tropic_number weights[TROPIC_QUEUED_EDGES];
    tropic_direction_mark marks[TROPIC_QUEUED_EDGES];
    int64_t lines[TROPIC_QUEUED_EDGES];
    double *values; /* for skims: each edge's in turn, or NULL */
    char text[TROPIC_QUEUED_BYTES + TROPIC_TEXT_PADDING];
} tropic_edge_queue;

typedef struct tropic_edge_list {
    tropic_reader *reader;
    tropic_sample *sample;
    tropic_header header;
    tropic_columns columns;
    tropic_direction_mark usual_mark; /* of a row that has none of its own */
    bool plain;                       /* no row has one */
    tropic_name_table names;
    tropic_edge_queue queue;
    int64_t rows;          /* read as edges */
    int32_t highest;       /* of the names that are small integers */
    int64_t unmarked_line; /* of a row with no mark in the column of directions, or 0 */
} tropic_edge_list;

/* Splits into the reader's fields, and returns whether an edge has that many filled. */
bool tropic_split_row(const tropic_edge_list *list, tropic_text row);

/* Whether the row just split is an edge but for empty cells at its end. */
bool tropic_lacks_only_values(const tropic_edge_list *list);

tropic_status tropic_read_edge_row(tropic_edge_list *list, tropic_text row);

/* The same for the source's last line, which a quote may carry on. The edge may wait in the queue,
 * which the caller flushes after the last row. */
tropic_status tropic_queue_edge_row(tropic_edge_list *list, tropic_text row);
tropic_status tropic_flush_edge_queue(tropic_edge_list *list);

#endif
