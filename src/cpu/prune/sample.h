/* Decides from a sample of rows and columns whether pruning pays, and how much to keep. */
#ifndef TROPIC_CPU_PRUNE_SAMPLE_H
#define TROPIC_CPU_PRUNE_SAMPLE_H

#include "core/backend.h"

/* For the rows of A, then the columns of B. A line's threshold is the best element of the group
 * with this rank, and the line keeps what beats it: at most `room` elements. */
typedef struct tropic_prune_plan {
    int64_t rank[2], room[2];
    /* If not 0, prune by spans instead, while they form at most so many terms for each element. */
    double span_terms;
} tropic_prune_plan;

/* The groups of a line, and the most room that a plan gives it. */
int64_t tropic_prune_groups(tropic_type type, int64_t depth);
int64_t tropic_prune_most_room(int64_t depth);

/* Whether the sizes alone leave hope of a gain, and make a sample cheap enough. */
bool tropic_prune_may_pay(const tropic_product *product, int threads);

/* For a product too small to sample: a plan that keeps all of a factor that is mostly the zero, if
 * there is one. It looks at the first matrix. */
bool tropic_plan_for_zeros(const tropic_product *product, int threads, tropic_prune_plan *plan);

size_t tropic_sample_bytes(tropic_type type, int64_t depth);

/* For one matrix. If pruning does not pay, this returns false and gives a plan for random data. */
bool tropic_sample_plan(const tropic_product *product, int threads, char *workspace,
                        tropic_prune_plan *plan);

#endif
