/* Host matrices of any layout, whose gaps and margins hold a guard value. */
#ifndef TROPIC_TESTS_MATRIX_H
#define TROPIC_TESTS_MATRIX_H

#include "reference.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum test_layout {
    LAYOUT_ROWS,         /* contiguous and aligned */
    LAYOUT_COLS,         /* likewise, column-major */
    LAYOUT_TIGHT,        /* by rows, with no margin, so that a sanitizer sees a stray read */
    LAYOUT_ALIGNED_ROWS, /* each row padded to a multiple of 64 elements */
    LAYOUT_ALIGNED_COLS,
    LAYOUT_ODD_ROWS, /* an odd leading dimension, and a start aligned for one element only */
    LAYOUT_ODD_COLS,
    LAYOUT_SCATTERED,   /* no stride is 1 */
    LAYOUT_UPSIDE_DOWN, /* contiguous rows, last first */
    LAYOUT_REVERSED,    /* every stride negative */
    LAYOUT_INTERLEAVED, /* the batch's stride is 1 */
    LAYOUT_OUTPUT_COUNT,
    /* The rest repeat elements, so they suit inputs only. */
    LAYOUT_ONE_ROW = LAYOUT_OUTPUT_COUNT,
    LAYOUT_ONE_COL,
    LAYOUT_SLIDING, /* both strides are 1 */
    LAYOUT_COUNT
} test_layout;

const char *test_layout_name(test_layout layout);

typedef struct test_matrix {
    tropic_matrix view;
    tropic_matrix block; /* the whole allocation, as one row */
    ref_value guard;
} test_matrix;

/* The elements start as the guard, like the gaps. These exit if memory runs out. */
test_matrix test_matrix_create(tropic_type type, int64_t rows, int64_t cols, int64_t batch,
                               test_layout layout);
/* With the type, sizes and strides of `shape`, and `margin` elements before and after. */
test_matrix test_matrix_shaped(tropic_matrix shape, int64_t margin);
test_matrix test_matrix_clone(const test_matrix *matrix);

/* Accepts a zeroed struct. */
void test_matrix_free(test_matrix *matrix);

/* Takes another guard value, and sets the whole allocation to it. */
void test_matrix_poison(test_matrix *matrix, ref_value guard);

/* Whether every gap still holds the guard. If not, prints `what` and the place to stderr. */
bool test_matrix_guards_intact(const char *what, const test_matrix *matrix);

#ifdef __cplusplus
}
#endif

#endif
