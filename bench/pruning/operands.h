/* Matrices in the memory of either kind of context, and calls on them timed in turn. */
#ifndef TROPIC_BENCH_PRUNING_OPERANDS_H
#define TROPIC_BENCH_PRUNING_OPERANDS_H

#include "bench.h"

tropic_context *open_context(bool on_gpu);

/* By rows. A NULL context means host memory. */
tropic_matrix new_matrix(tropic_context *context, tropic_type type, int64_t rows, int64_t cols);
void free_matrix(tropic_context *context, const tropic_matrix *matrix);
/* A copy in the context's memory. */
tropic_matrix placed(tropic_context *context, const tropic_matrix *host);
/* A copy in host memory. */
tropic_matrix fetched(tropic_context *context, const tropic_matrix *matrix);

/* In [0, 1), and the same for the same arguments. */
double fraction_at(uint64_t seed, int64_t index);

typedef struct timed_call {
    void (*run)(const void *job);
    const void *job;
    double seconds; /* out: the best */
} timed_call;

/* Runs each in turn, several times over, and waits for the context after each. */
void time_in_turn(tropic_context *context, int count, timed_call *calls);

#endif
