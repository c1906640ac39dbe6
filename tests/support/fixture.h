/* The back end that a test program runs on, chosen by its arguments:
 *
 *     PROGRAM [cpu|cuda|cuda-host] [--reduced] [PATTERN]
 *
 * `cuda` puts operands in device memory, and `cuda-host` gives host operands to a CUDA context.
 * --reduced asks for less work, for sanitizers and emulation. PATTERN, with * and ?, picks tests.
 */
#ifndef TROPIC_TESTS_FIXTURE_H
#define TROPIC_TESTS_FIXTURE_H

#include "matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct test_fixture {
    tropic_context *context;
    tropic_memory memory; /* of the operands */
    bool is_cuda, reduced;
} test_fixture;

extern test_fixture fixture;

/* Call first in main. Exits with TEST_SKIPPED if CUDA is asked for and there is no GPU. */
void fixture_open(int argc, char **argv);
void fixture_close(void);

/* Another context of the fixture's kind, which the caller destroys. */
tropic_status fixture_create_context(tropic_context **context);

/* A view of the matrix in the fixture's memory: itself, or a copy with the same strides and
 * guards. A zeroed struct gives a zeroed view. */
tropic_matrix fixture_place(const test_matrix *matrix);

/* Either ends a placement. Collecting first brings the elements and guards back. */
void fixture_collect(test_matrix *matrix, const tropic_matrix *placed);
void fixture_release(const test_matrix *matrix, const tropic_matrix *placed);

#ifdef __cplusplus
}
#endif

#endif
