/* Vertex names: first a table that collects an edge list's, then the graph's sorted list. */
#ifndef TROPIC_GRAPH_NAMES_H
#define TROPIC_GRAPH_NAMES_H

#include "graph/edge_set.h"

/* With neither `ids` nor `texts`, vertex v is named first + v. */
typedef struct tropic_names {
    int64_t count, first;
    int32_t *ids;
    const char **texts;
    void *storage; /* of the texts */
    bool numeric;  /* the texts are integers, and in numeric order */
} tropic_names;

void tropic_names_free(tropic_names *names);
const char *tropic_names_at(const tropic_names *names, int64_t vertex,
                            char buffer[TROPIC_GRAPH_NAME_BYTES]);
/* -1 for an unknown name. */
int64_t tropic_names_find(const tropic_names *names, const char *name);

/* Whether the text is digits after an optional sign, of any length. */
bool tropic_is_integer_name(const char *name);

/* The order of two such names: by value, and "007" before "7". */
int tropic_compare_integer_names(const char *x, const char *y);

/* Starts out cleared. Each name gets a code: a small plain integer is its own code and costs one
 * bit, and any other name is hashed and gets a negative one. */
typedef struct tropic_name_table {
    uint64_t *seen;
    int64_t seen_words;

    uint64_t *entries; /* the hashed names, one after another */
    int64_t entry_words, entry_capacity, entry_count;
    struct tropic_name_slot *slots;
    int64_t slot_count;
    uint64_t seed;
    bool has_text;    /* some name is no integer */
    bool has_hashtag; /* some name starts with '#' */
} tropic_name_table;

void tropic_name_table_free(tropic_name_table *table);

/* Blames the source's line for a name that is empty or has a control character. */
tropic_status tropic_name_table_add(tropic_name_table *table, const tropic_source *source,
                                    tropic_span name, int32_t *code);

enum { TROPIC_NAME_BATCH = 64, TROPIC_NAME_NOT_FOUND = 0 };

/* Finds the codes of a batch of names with the cache misses overlapping, in a table that has hashed
 * some name. Those that it does not find, small integers among them, must be added. */
void tropic_name_table_look_up(const tropic_name_table *table, const tropic_span *names, int count,
                               int32_t *codes);

bool tropic_name_table_has(const tropic_name_table *table, tropic_span name);
int64_t tropic_name_table_count(const tropic_name_table *table);

/* Sorts the names into `names`, and replaces the codes in the edges by vertex numbers. */
tropic_status tropic_name_table_finish(tropic_name_table *table, const tropic_source *source,
                                       tropic_edge_set *edges, tropic_names *names);

#endif
