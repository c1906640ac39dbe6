/* Howard's policy iteration for the greatest cycle ratio. */
#ifndef TROPIC_CYCLES_HOWARD_H
#define TROPIC_CYCLES_HOWARD_H

#include "cycles/event_graph.h"

typedef struct tropic_ratio {
    __int128 weight; /* of an exact graph */
    int64_t tokens;  /* 0 for no cycle */
    double value;
} tropic_ratio;

bool tropic_ratio_exceeds(const tropic_event_graph *graph, tropic_ratio x, tropic_ratio y);

/* An exact bias is multiplied by the ratio's tokens. */
typedef union tropic_bias {
    __int128 whole;
    double real;
} tropic_bias;

/* Between calls the policy is a tree that leads to `root`, which lies on the best cycle so far. */
typedef struct tropic_howard {
    const tropic_event_graph *graph;
    int32_t *set_of; /* each vertex; only arcs within one set count */
    const int32_t *members;
    int32_t member_count;

    tropic_ratio ratio;
    int32_t root, length, *cycle;
    int64_t iterations;
    const tropic_cycle_options *options; /* for `stop` */
    int64_t unasked;                     /* vertices visited since it last ran */
    bool stopped;                        /* then nothing is solved */

    /* Apart, since on a large graph the time goes to biases and links that miss the cache. */
    __int128 *whole_biases; /* one of these two */
    double *real_biases;
    tropic_timed_arc *policy;
    bool *changed;            /* in this iteration */
    tropic_timed_arc *before; /* its earlier choice, if so */
    int32_t *successor, *waiting, *queue;
    uint8_t *fate;
} tropic_howard;

static inline tropic_bias tropic_bias_of(const tropic_howard *self, bool exact, int32_t v)
{
    return exact ? (tropic_bias){.whole = self->whole_biases[v]}
                 : (tropic_bias){.real = self->real_biases[v]};
}

tropic_howard tropic_take_howard(tropic_comm *comm, const tropic_event_graph *graph,
                                 int32_t *set_of, const tropic_cycle_options *options);

/* Finds the ratio, the root and the cycle of a strongly connected component. */
void tropic_solve_component(tropic_howard *self, const int32_t *members, int32_t count);

/* Extends a solved component, whose ratio must be the greatest, to all vertices that reach it. They
 * become the members, listed in `room`, and `set_of` is overwritten. */
void tropic_solve_upstream(tropic_howard *self, int32_t *room);

#endif
