/* What the benchmark's suites share: settings, a clock, random numbers and the report. */
#ifndef TROPIC_BENCH_H
#define TROPIC_BENCH_H

#include <stdbool.h>
#include <stdint.h>
#include <tropic/tropic.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_settings {
    const char *only; /* an extended regular expression for case names, or NULL */
    const char *data; /* a folder of real graphs, or NULL */
    bool large;       /* the sizes for a machine of 16 cores or more */
    bool smoke;       /* tiny sizes: shows that the suite runs, and judges no target */
    bool json;
} bench_settings;

extern bench_settings bench;

/* The suites. Those that need MPI start and end it themselves. */
void bench_cpu(void);
void bench_cuda(void);
void bench_pruning(void);
void bench_cuda_pruning(void);
void bench_sparse(void);
void bench_cuda_sparse(void);
void bench_closure(void);
void bench_tables(void);
void bench_cycles(void);
void bench_batches(void);
void bench_files(void);
void bench_steps(void);
void bench_summa(void);
void bench_checkpoint(void);
void bench_distributed_closure(void);

/* Whether --only selects the case. */
bool bench_wanted(const char *name);

/* A report is a list of cases, each with figures and targets. Under MPI one rank reports. */
void bench_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
void bench_figure(const char *label, double value, const char *unit);
void bench_at_least(const char *label, double value, const char *unit, double target);
void bench_at_most(const char *label, double value, const char *unit, double target);
void bench_note(const char *label, const char *text);
void bench_end_report(void);

/* A failed call or a wrong result ends the program, so no figure of it is believed. */
void bench_fail(const char *what) __attribute__((noreturn));
void bench_check(tropic_status status);

static inline void bench_require(bool holds, const char *what)
{
    if (!holds)
        bench_fail(what);
}

double bench_seconds(void);

/* SplitMix64. */
static inline uint64_t bench_random(uint64_t *state)
{
    uint64_t x = *state += 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

#ifdef __cplusplus
}
#endif

#endif
