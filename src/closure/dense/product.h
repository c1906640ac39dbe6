/* The products of distributed matrices that closures need. Across ranks they are SUMMA's. */
#ifndef TROPIC_CLOSURE_DENSE_PRODUCT_H
#define TROPIC_CLOSURE_DENSE_PRODUCT_H

#include "core/comm.h"

typedef enum tropic_product_kind {
    TROPIC_PLAIN,
    TROPIC_HOLLOW_B, /* B's diagonal counts as the zero, so that no vertex is its own witness */
    TROPIC_SPARSE_A  /* as multiply_sparse in closure/kernels.h, where B lies, in one step */
} tropic_product_kind;

/* C = A B. The matrices may have any distributions. */
struct tropic_dist_product {
    tropic_semiring semiring;
    tropic_product_kind kind;
    tropic_dist_matrix a, b, c;
    tropic_matrix witness; /* absent, or like C's share */
    int64_t width;         /* the most terms in a step; 0 leaves it open */
};

/* Collective, and ends with an agreement. */
void tropic_multiply_dist(tropic_comm *comm, const tropic_dist_product *product);

/* Where a step's panel of B comes from. For TROPIC_HOLLOW_B, it is a copy already or has `room`. */
typedef struct tropic_panel_origin {
    tropic_distribution distribution;
    tropic_part part;
    tropic_window window;
    tropic_matrix room;
} tropic_panel_origin;

/* One rank's local product in one step. */
void tropic_multiply_step(tropic_comm *comm, tropic_product_kind kind, tropic_product product,
                          const tropic_panel_origin *origin);

#endif
