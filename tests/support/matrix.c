#include "matrix.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, ALIGNED_MARGIN = 256, ODD_MARGIN = 67 };

const char *test_layout_name(test_layout layout)
{
    static const char *const names[LAYOUT_COUNT] = {
        "rows",        "columns",     "tight",      "aligned rows", "aligned columns",
        "odd rows",    "odd columns", "scattered",  "upside down",  "reversed",
        "interleaved", "one row",     "one column", "sliding"};
    return names[layout];
}

static int64_t leading_dimension(test_layout layout, int64_t run)
{
    if (layout == LAYOUT_ALIGNED_ROWS || layout == LAYOUT_ALIGNED_COLS)
        return run / 64 * 64 + 64;
    return layout == LAYOUT_ODD_ROWS || layout == LAYOUT_ODD_COLS ? (run + 2) | 1 : run;
}

static tropic_matrix with_strides(tropic_matrix shape, int64_t row, int64_t col, int64_t matrix)
{
    shape.row_stride = row;
    shape.col_stride = col;
    shape.batch_stride = matrix;
    return shape;
}

static tropic_matrix lay_out(tropic_matrix shape, test_layout layout)
{
    const int64_t rows = shape.rows, cols = shape.cols;
    const int64_t row_length = leading_dimension(layout, cols);
    const int64_t col_length = leading_dimension(layout, rows);
    switch (layout) {
    case LAYOUT_COLS:
    case LAYOUT_ALIGNED_COLS:
    case LAYOUT_ODD_COLS:
        return with_strides(shape, 1, col_length, col_length * cols);
    case LAYOUT_SCATTERED:
        return with_strides(shape, 2 * cols + 3, 2, (2 * cols + 3) * rows + 5);
    case LAYOUT_UPSIDE_DOWN:
        return with_strides(shape, -cols, 1, rows * cols);
    case LAYOUT_REVERSED:
        return with_strides(shape, -1, -rows - 1, (-rows - 1) * cols);
    case LAYOUT_INTERLEAVED:
        return with_strides(shape, cols * shape.batch, shape.batch, 1);
    case LAYOUT_ONE_ROW:
        return with_strides(shape, 0, 1, cols);
    case LAYOUT_ONE_COL:
        return with_strides(shape, 1, 0, rows);
    case LAYOUT_SLIDING:
        return with_strides(shape, 1, 1, 1);
    default:
        return with_strides(shape, row_length, 1, row_length * rows);
    }
}

test_matrix test_matrix_create(tropic_type type, int64_t rows, int64_t cols, int64_t batch,
                               test_layout layout)
{
    const tropic_matrix shape = {.type = type, .rows = rows, .cols = cols, .batch = batch};
    const bool odd = layout == LAYOUT_ODD_ROWS || layout == LAYOUT_ODD_COLS;
    return test_matrix_shaped(lay_out(shape, layout), layout == LAYOUT_TIGHT ? 0
                                                      : odd                  ? ODD_MARGIN
                                                                             : ALIGNED_MARGIN);
}

static size_t bytes_in(const tropic_matrix *block)
{
    return (size_t)block->cols * ref_size(block->type);
}

/* Gives `matrix` a new block, in which its view starts `origin` bytes in. */
static void allocate_block(test_matrix *matrix, ptrdiff_t origin)
{
    const size_t bytes = bytes_in(&matrix->block);
    if (posix_memalign(&matrix->block.data, ALIGNMENT, bytes ? bytes : 1) != 0) {
        fprintf(stderr, "no memory for a test matrix of %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    matrix->view.data = (char *)matrix->block.data + origin;
}

test_matrix test_matrix_shaped(tropic_matrix shape, int64_t margin)
{
    const int64_t reaches[] = {(shape.rows - 1) * shape.row_stride,
                               (shape.cols - 1) * shape.col_stride,
                               (shape.batch - 1) * shape.batch_stride};
    const bool empty = shape.rows == 0 || shape.cols == 0 || shape.batch == 0;
    int64_t before = margin, after = margin + !empty;
    for (int axis = 0; axis < 3 && !empty; axis++)
        *(reaches[axis] < 0 ? &before : &after) += imaxabs(reaches[axis]);
    const int64_t length = before + after;
    test_matrix matrix = {.view = shape,
                          .block = {NULL, shape.type, TROPIC_HOST, 1, length, 1, length, 1, 0}};
    matrix.view.memory = TROPIC_HOST;
    allocate_block(&matrix, before * (ptrdiff_t)ref_size(shape.type));
    test_matrix_poison(&matrix, ref_is_float(shape.type) ? (ref_value){.real = -7777}
                                                         : (ref_value){.integer = 0x5b});
    return matrix;
}

test_matrix test_matrix_clone(const test_matrix *matrix)
{
    test_matrix clone = *matrix;
    allocate_block(&clone, (char *)matrix->view.data - (char *)matrix->block.data);
    memcpy(clone.block.data, matrix->block.data, bytes_in(&matrix->block));
    return clone;
}

void test_matrix_free(test_matrix *matrix)
{
    free(matrix->block.data);
    *matrix = (test_matrix){0};
}

void test_matrix_poison(test_matrix *matrix, ref_value guard)
{
    matrix->guard = guard;
    if (matrix->block.cols == 0)
        return;
    char *const block = matrix->block.data;
    const size_t bytes = bytes_in(&matrix->block);
    ref_set(&matrix->block, 0, 0, 0, guard);
    for (size_t done = ref_size(matrix->block.type); done < bytes; done *= 2)
        memcpy(block + done, block, done < bytes - done ? done : bytes - done);
}

bool test_matrix_guards_intact(const char *what, const test_matrix *matrix)
{
    test_matrix gaps = test_matrix_clone(matrix);
    ref_fill(&gaps.view, gaps.guard);
    const size_t size = ref_size(gaps.block.type), bytes = bytes_in(&gaps.block);
    const char *const block = gaps.block.data;
    const bool intact =
        bytes == 0 || (ref_equal(gaps.block.type, ref_get(&gaps.block, 0, 0, 0), gaps.guard) &&
                       memcmp(block, block + size, bytes - size) == 0);
    if (!intact) {
        int64_t at = 0;
        while (at + 1 < gaps.block.cols &&
               ref_equal(gaps.block.type, ref_get(&gaps.block, 0, 0, at), gaps.guard))
            at++;
        fprintf(stderr, "%s: a write outside the view, %" PRId64 " elements from its origin\n",
                what, at - ((const char *)gaps.view.data - block) / (int64_t)size);
    }
    test_matrix_free(&gaps);
    return intact;
}
