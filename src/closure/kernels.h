/* The part of the back-end table that only closures use. Everything that these entries read or
 * write is in the context's own memory, unless a comment says otherwise. */
#ifndef TROPIC_CLOSURE_KERNELS_H
#define TROPIC_CLOSURE_KERNELS_H

#include "closure/tree_kernels.h"
#include "core/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TROPIC_TILE = 128, /* the largest matrix that close_tile takes */
    TROPIC_LANES = 32  /* sources that are swept together, one to a vector lane or GPU thread */
};

/* Of the entries that are neither the zero nor NaN. With none, low and high mean nothing. */
typedef struct tropic_entry_range {
    tropic_weight low, high;
    int64_t count;
} tropic_entry_range;

static inline void tropic_merge_ranges(tropic_type type, tropic_entry_range *total,
                                       const tropic_entry_range *part)
{
    const bool real = tropic_type_is_float(type);
    if (part->count == 0)
        return;
    if (total->count == 0 ||
        (real ? part->low.real < total->low.real : part->low.whole < total->low.whole))
        total->low = part->low;
    if (total->count == 0 ||
        (real ? part->high.real > total->high.real : part->high.whole > total->high.whole))
        total->high = part->high;
    total->count += part->count;
}

/* Compressed sparse rows: row s is entries first[s] to first[s + 1] of `other` and `weights`. No
 * weight is the zero. */
typedef struct tropic_csr {
    int64_t count;
    int64_t *first;
    int32_t *other; /* the edge's far end */
    void *weights;
} tropic_csr;

/* Step s adds, to slot target[s], each slot in its row times that edge's weight. Steps run in
 * order. For a device they also come in levels: those from level_first[l] to level_first[l + 1] do
 * not depend on each other. */
typedef struct tropic_sweep {
    tropic_csr steps;
    int32_t *target;
    int64_t levels;
    int64_t *level_first;
    const int64_t *level_first_on_host;
} tropic_sweep;

/* Distances from `count` sources, as values[group][slot][lane]. The first slots are the vertices.
 * Spare lanes of the last group hold the zero. */
typedef struct tropic_lanes {
    void *values;
    tropic_type type;
    int64_t slots, count;
    const int32_t *sources;
} tropic_lanes;

/* What `inspect` finds in a source's row. */
enum {
    /* A predecessor is no nearer than its vertex, so a walk may loop. */
    TROPIC_FOUND_LEVEL_STEP = 1,
    /* A distance is at the type's far end, or an edge leads on from it to a worse one. */
    TROPIC_FOUND_OVERFLOW = 2
};

/* Stands in a row of predecessors for the source's own, which must differ from the -1 of none. */
enum { TROPIC_AT_SOURCE = -2 };

struct tropic_closure_kernels {
    /* Closes a square tile with contiguous rows. At a pivot on an improving cycle it stops, and
     * sets *cycle to `first_pivot` plus that pivot, unless *cycle was already 0 or more. */
    tropic_status (*close_tile)(tropic_context *context, tropic_semiring semiring,
                                const tropic_matrix *tile, int64_t first_pivot, int64_t *cycle);

    /* `view` may be empty. It waits, and `range` is in host memory. */
    tropic_status (*scan)(tropic_context *context, tropic_semiring semiring,
                          const tropic_matrix *view, tropic_entry_range *range);

    /* With `afresh`, every slot starts as the zero. Each source's own slot is the one, before the
     * steps and after them. */
    tropic_status (*sweep)(tropic_context *context, tropic_semiring semiring,
                           const tropic_sweep *sweep, const tropic_lanes *lanes, bool afresh);

    /* C = A B, in time proportional to A's entries other than the zero. The rows of all three are
     * contiguous and hold no NaN; C is not empty. */
    tropic_status (*multiply_sparse)(tropic_context *context, tropic_semiring semiring,
                                     const tropic_matrix *a, const tropic_matrix *b,
                                     const tropic_matrix *c);

    /* Finds each vertex's best edge in `in_edges`, and stores where it comes from in
     * predecessors[group][vertex][lane], unless that is NULL. Sets findings[source]. */
    tropic_status (*inspect)(tropic_context *context, tropic_semiring semiring,
                             const tropic_csr *in_edges, const tropic_lanes *lanes,
                             int32_t *predecessors, int32_t *findings);

    /* In one or more whole, contiguous rows, turns every predecessor whose walk reaches
     * TROPIC_AT_SOURCE into that mark. Those of walks that loop or break off stay 0 or more. NULL
     * on the host. */
    tropic_status (*collapse_walks)(tropic_context *context, const tropic_matrix *predecessors);

    /* Fills every step's slot of the lanes, whose sources are nodes here. Each source has a row of
     * `labels` to work in and, unless that is NULL, TROPIC_TALLY_PARTS `tallies` of its columns.
     * NULL on the host, whose threads call cpu/tree_loops.h. */
    tropic_status (*sweep_tree)(tropic_context *context, tropic_semiring semiring,
                                const tropic_descent *descent, const tropic_lanes *lanes,
                                void *labels, tropic_tally *tallies);
};

extern const tropic_closure_kernels tropic_cpu_closure_kernels;

/* On one thread, for a contiguous host row. The first makes the zero of what is past the limit. */
void tropic_cut_row(tropic_semiring semiring, tropic_type type, tropic_weight limit, void *row,
                    int64_t count);
tropic_tally tropic_tally_row(tropic_semiring semiring, tropic_type type, const void *row,
                              int64_t count);

#ifdef __cplusplus
}
#endif

#endif
