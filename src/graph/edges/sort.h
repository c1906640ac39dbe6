/* Sorts records by a 64-bit key, in place and in linear time. */
#ifndef TROPIC_GRAPH_EDGES_SORT_H
#define TROPIC_GRAPH_EDGES_SORT_H

#include <stdint.h>

typedef struct tropic_record {
    uint64_t key;
    union {
        int64_t integer;
        double real;
        void *pointer;
    };
} tropic_record;

typedef struct tropic_edge_records {
    tropic_record *records; /* the key is from and to, the value a weight or a row's index */
    int64_t count, capacity;
} tropic_edge_records;

/* Not stable. */
void tropic_sort_records(tropic_record *records, int64_t count);

#endif
