/* The closure of one small matrix in the first-level cache. One kernel for each instruction set
 * and element type. */
#ifndef TROPIC_CLOSURE_BATCHES_SMALL_H
#define TROPIC_CLOSURE_BATCHES_SMALL_H

#include "core/semiring.h"

/* A vertex's number fits the narrowest element. */
enum { TROPIC_SMALL_VERTICES = 128, TROPIC_SMALL_ROW_GRAIN = 64 };

/* Closes the first matrix of host views, and prefetches the second; `predecessors` may be absent.
 * The workspace holds twice its rows, each padded to whole grains. It returns false, with the
 * outputs untouched, on any doubt that the general method has to settle: a cycle, an overflow, or a
 * weight that is refused. */
typedef struct tropic_small_kernel {
    bool (*close)(tropic_semiring semiring, const tropic_matrix *matrix,
                  const tropic_matrix *predecessors, void *workspace);
} tropic_small_kernel;

#endif
