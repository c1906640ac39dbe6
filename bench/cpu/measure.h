/* Products of random data, timed in turn with whatever they are compared to. */
#ifndef TROPIC_BENCH_CPU_MEASURE_H
#define TROPIC_BENCH_CPU_MEASURE_H

#include "bench.h"
#include "limit.h"

typedef enum data_kind {
    ORDINARY,   /* mixed signs, or positive for the -times semirings; no sum leaves i16 */
    HALF_ZEROS, /* the same, with half the entries the semiring's zero */
    FULL_RANGE, /* every bit random */
    HALF_TRUE   /* bools, so few of them true that half of C is */
} data_kind;

/* Zero fields mean min-plus, f32, square, one matrix, all threads. */
typedef struct shape {
    tropic_semiring semiring;
    tropic_type type;
    int64_t n, m, k, batch;
    data_kind data;
    bool trans_a, trans_b, trans_c, witness, counts, accumulate;
    int threads;
} shape;

typedef struct problem {
    shape shape;
    tropic_context *context;
    tropic_matrix a, b, c, witness, counts;
    tropic_matrix grad_a, grad_b; /* after problem_add_gradients */
} problem;

problem problem_create(shape wanted);
/* For a product with witnesses, which this runs. C then stands in for its own gradient. */
void problem_add_gradients(problem *job);
void problem_destroy(problem *job);
double problem_updates(const problem *job);
/* Of A, B and C. */
double problem_bytes(const problem *job);
/* Compares sampled entries of C with the reference loop. */
void problem_check(const problem *job);

/* Something to time. `run` returns the work that it did, in updates or bytes. */
typedef struct contender {
    double (*run)(const problem *job);
    const problem *job;
    double rate; /* out: the best, in 10^9 a second */
} contender;

/* Runs each in turn, several times over, so that all see the same clock speeds and neighbours. */
void race(int count, contender *field);
/* The same, but each run follows a pause in which the threads fall asleep. */
void race_after_pauses(int count, contender *field);

double run_product(const problem *job);
/* Returns the bytes that it reads and writes. */
double run_backward(const problem *job);
/* About as many updates as the product, in registers: by plain adds, and by fused ones. */
double run_limit(const problem *job);
double run_fused_limit(const problem *job);
/* Reads the larger factor once, in one run for each thread, and in four. */
double read_one_run(const problem *job);
double read_four_runs(const problem *job);
/* Copies half of A over the other half, on one thread, and returns the bytes read and written. */
double run_copy(const problem *job);
/* For square f32 min-plus. It does only some of the rows. */
double run_plain_loop(const problem *job);

/* Peers, loaded at run time. Each is NULL where its library is missing. */
double (*openblas_runner(void))(const problem *job);
double (*graphblas_runner(void))(const problem *job);

/* A sparse x dense product in GraphBLAS, for f32 min-plus and i32 indices. Finishing checks the
 * last entry against `c`. */
const void *graphblas_prepare(const tropic_sparse_matrix *sparse, const tropic_matrix *dense,
                              bool sparse_first);
void graphblas_multiply(const void *prepared);
void graphblas_finish(const void *prepared, const tropic_matrix *c);

#endif
