/* The columns that the options keep for skims. */
#ifndef TROPIC_GRAPH_PARSE_ALONG_H
#define TROPIC_GRAPH_PARSE_ALONG_H

#include "graph/parse/reader.h"

/* A parser sets all but the name, before its first row. Columns count from 0. */
typedef struct tropic_along_column {
    const char *name; /* as the options give it */
    int column;
    int reverse;    /* the column for an edge that runs against its row; mostly the same */
    bool is_weight; /* so a dictionary in it is read as for the weight */
    bool is_cost;   /* it is one of a pair of costs, where a negative one is no value */
    bool is_key;    /* the name is a key of the dictionaries in the column */
    bool key_seen;
} tropic_along_column;

tropic_status tropic_check_along(const tropic_graph_options *options);

/* The column number that a checked name spells, from 1, or 0 for a heading or a key. */
int tropic_along_number(const char *name);

/* Allocates the reader's `along` and `values`, which the caller frees. */
tropic_status tropic_begin_along(tropic_reader *reader);

/* Fails if the options ask for any column, in a format that has none. */
tropic_status tropic_refuse_along(const tropic_reader *reader, const char *format_name);

/* Sets the column, or blames the source's line if it holds vertices. */
tropic_status tropic_place_along(const tropic_reader *reader, tropic_along_column *along,
                                 int column, int from, int to);

/* Parses the reader's fields into its `values`. */
tropic_status tropic_parse_along(tropic_reader *reader, bool backward);

/* Call with the finished edges' values. Refuses a key that no row has, and warns of NaNs. */
tropic_status tropic_finish_along(tropic_reader *reader, const tropic_edge_values *kept,
                                  int64_t edge_count);

#endif
