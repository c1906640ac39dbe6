/* The rows of a file that is read with columns for skims. Each edge's record then holds a row's
 * index in place of a weight, so that sorting moves 16 bytes however many columns there are. */
#ifndef TROPIC_GRAPH_EDGES_ROW_TABLE_H
#define TROPIC_GRAPH_EDGES_ROW_TABLE_H

#include "graph/edges/sort.h"

#include <tropic/tropic.h>

typedef struct tropic_kept_row {
    tropic_record weight; /* its key is twice the line, plus 1 for a line's second edge */
    double values[];
} tropic_kept_row;

typedef struct tropic_row_table {
    int64_t columns; /* 0: there is no table, and the records hold weights */
    char *memory;
    int64_t count, capacity;
    int64_t last_line;
} tropic_row_table;

static inline size_t tropic_kept_row_bytes(const tropic_row_table *table)
{
    return sizeof(tropic_kept_row) + (size_t)table->columns * sizeof(double);
}

static inline tropic_kept_row *tropic_kept_row_at(const tropic_row_table *table, int64_t index)
{
    return (tropic_kept_row *)(table->memory + (size_t)index * tropic_kept_row_bytes(table));
}

/* Moves the record's weight to a new row, and leaves that row's index in its place. */
tropic_status tropic_keep_row(tropic_row_table *table, int64_t line, const double *values,
                              tropic_record *record);

/* Frees the rows that none of the records refers to, once they are the majority. No two records may
 * share a row. */
tropic_status tropic_compact_rows(tropic_row_table *table, const tropic_edge_records *lists,
                                  int list_count);

/* The edges' values, one column after another. */
typedef struct tropic_edge_values {
    double *values;
    int64_t nan_line; /* of the first edge with a NaN among them, or 0 */
} tropic_edge_values;

/* Puts the weights back in the records, and frees the rows. The caller frees kept->values. */
tropic_status tropic_unpack_rows(tropic_row_table *table, const tropic_edge_records *list,
                                 tropic_edge_values *kept);

#endif
