/* The state of reading an edge list. */
#ifndef TROPIC_GRAPH_EDGE_LIST_H
#define TROPIC_GRAPH_EDGE_LIST_H

#include "graph/dialect.h"

enum { TROPIC_QUEUED_EDGES = TROPIC_NAME_BATCH / 2, TROPIC_QUEUED_BYTES = 4096 };

/* Parsed edges whose names are looked up together, so that the cache misses overlap. */
typedef struct tropic_edge_queue {
    int count;
    size_t used;
    tropic_span ends[2 * TROPIC_QUEUED_EDGES];
    tropic_number weights[TROPIC_QUEUED_EDGES];
    int64_t lines[TROPIC_QUEUED_EDGES];
    char text[TROPIC_QUEUED_BYTES + TROPIC_SPAN_PADDING];
} tropic_edge_queue;

typedef struct tropic_edge_list {
    tropic_reader *reader;
    tropic_sample sample;
    tropic_dialect dialect;
    tropic_name_table names;
    tropic_edge_queue queue;
    int64_t rows;         /* read as edges */
    int32_t highest;      /* of the names that are small integers */
    int64_t hashtag_line; /* of a comment that starts like "#word", or 0 */
} tropic_edge_list;

/* Splits into the reader's fields, and returns whether an edge may have that many. */
bool tropic_split_row(const tropic_edge_list *list, tropic_span row);

tropic_status tropic_read_edge_row(tropic_edge_list *list, tropic_span row);

/* The sample's first rows may be a title or a header. The rest of the file tells best whether they
 * are, so they are counted first and read last. */
int tropic_count_leading_rows(const tropic_edge_list *list);
tropic_status tropic_read_leading_rows(tropic_edge_list *list, int count);

#endif
