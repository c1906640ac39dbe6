/* Which kernel one thread uses for a product, and how it is blocked. */
#ifndef TROPIC_CPU_ROUTE_H
#define TROPIC_CPU_ROUTE_H

#include "cpu/kernels.h"

typedef enum tropic_routine {
    TROPIC_NO_TERMS,
    TROPIC_STRIPS,
    TROPIC_DOTS,
    TROPIC_ROW_SUMS,
    TROPIC_PACKED /* for bool: as bits, through the u32 kernels */
} tropic_routine;

/* Sizes in bytes of one core's data caches. */
typedef struct tropic_caches {
    int64_t level1, level2;
} tropic_caches;

typedef struct tropic_route {
    tropic_routine routine;
    bool transposed; /* the routine wants tropic_product_transposed */
    int isa;
    /* For TROPIC_PACKED. */
    bool fused;
    tropic_caches caches;
} tropic_route;

tropic_route tropic_choose_route(const tropic_product *product);

/* A rough time for one matrix of the batch, in cycles. */
double tropic_route_cycles(const tropic_route *route, const tropic_product *product);

/* The rest take the product as the routine wants it, or any block or run of terms of it. */

/* Enough workspace for the product, and for any part of it. */
size_t tropic_route_bytes(const tropic_route *route, const tropic_product *product);

/* Computes every matrix of the batch on this thread. */
void tropic_route_run(const tropic_route *route, const tropic_product *product, void *workspace);

#endif
