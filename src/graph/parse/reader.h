/* What a parser reads from and writes to. */
#ifndef TROPIC_GRAPH_PARSE_READER_H
#define TROPIC_GRAPH_PARSE_READER_H

#include "graph/edges/edge_set.h"
#include "graph/edges/names.h"
#include "graph/text/weight_text.h"

enum { TROPIC_MOST_WARNINGS = 10, TROPIC_MOST_TITLE_ROWS = 16 };

/* Of a file to a format that has no signature. */
typedef enum tropic_likeness { TROPIC_UNLIKE, TROPIC_MAYBE, TROPIC_LIKE } tropic_likeness;

/* How a file was read. It owns the columns' names, the warnings and the zones. */
typedef struct tropic_reading {
    tropic_graph_info info;
    char *warnings[TROPIC_MOST_WARNINGS];
    int warning_count;
    int32_t *zones;
    int64_t zone_count;
} tropic_reading;

void tropic_reading_free(tropic_reading *reading);

typedef struct tropic_reader {
    tropic_graph_options options;
    tropic_source source;
    tropic_spelling spelling;
    tropic_fields *fields; /* the source's */
    tropic_edge_set edges;
    tropic_names names;
    tropic_reading reading;
    bool dense;    /* the file holds every entry of a matrix */
    bool mirrored; /* the parser has seen to it that each edge has an equal reverse */
    int64_t zeros; /* off the diagonal of a dense matrix, and read as edges */
    struct tropic_along_column *along; /* one for each of options.along, or NULL */
    double *values;                    /* in those columns of the last row */
} tropic_reader;

static inline bool tropic_gives_vertex_columns(const tropic_graph_options *options)
{
    return options->from_column || options->from_name;
}

static inline bool tropic_gives_weight_column(const tropic_graph_options *options)
{
    return options->weight_column || options->weight_name;
}

static inline bool tropic_gives_columns(const tropic_graph_options *options)
{
    return tropic_gives_vertex_columns(options) || tropic_gives_weight_column(options);
}

static inline tropic_status tropic_add_edge(tropic_reader *reader, int32_t from, int32_t to,
                                            tropic_number weight)
{
    return tropic_edge_set_add(&reader->edges, &reader->source, tropic_edge_key(from, to),
                               TROPIC_ONE_WAY, weight);
}

/* The same for an entry of a dense matrix, where the options say what 0 means. */
tropic_status tropic_add_entry(tropic_reader *reader, int32_t from, int32_t to,
                               tropic_number weight);

/* Keeps "<path>:<line>: <text>" for the caller, without the line if it is 0. */
tropic_status tropic_warn(tropic_reader *reader, int64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Notes in the reading that a column, counted from 0, was used. Its name may be empty. */
tropic_status tropic_note_column(tropic_graph_column *column, int index, tropic_text name);

#endif
