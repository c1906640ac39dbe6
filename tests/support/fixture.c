#include "fixture.h"

#include "testing.h"

#ifdef FIXTURE_HAS_CUDA
#include <tropic/cuda.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

test_fixture fixture;

tropic_status fixture_create_context(tropic_context **context)
{
    if (!fixture.is_cuda)
        return tropic_context_create(0, context);
#ifdef FIXTURE_HAS_CUDA
    return tropic_cuda_context_create(NULL, context);
#else
    puts("skipped: this build has no CUDA back end");
    exit(TEST_SKIPPED);
#endif
}

static void read_argument(const char *program, const char *argument)
{
    if (strcmp(argument, "cuda") == 0) {
        fixture.is_cuda = true;
        fixture.memory = TROPIC_DEVICE;
    } else if (strcmp(argument, "cuda-host") == 0) {
        fixture.is_cuda = true;
    } else if (strcmp(argument, "--reduced") == 0) {
        fixture.reduced = true;
    } else if (argument[0] == '-') {
        fprintf(stderr, "usage: %s [cpu|cuda|cuda-host] [--reduced] [PATTERN]\n", program);
        exit(EXIT_FAILURE);
    } else if (strcmp(argument, "cpu") != 0) {
        cmocka_set_test_filter(argument);
    }
}

void fixture_open(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        read_argument(argv[0], argv[i]);
    const tropic_status status = fixture_create_context(&fixture.context);
    if (status == TROPIC_OK)
        return;
    const bool no_gpu =
        status == TROPIC_NO_DRIVER || status == TROPIC_DRIVER_TOO_OLD || status == TROPIC_NO_DEVICE;
    printf("%s: %s\n", no_gpu ? "skipped" : "failed", tropic_last_error());
    exit(no_gpu ? TEST_SKIPPED : EXIT_FAILURE);
}

void fixture_close(void)
{
    tropic_context_destroy(fixture.context);
    fixture.context = NULL;
}

static ptrdiff_t origin_of(const test_matrix *matrix)
{
    return (char *)matrix->view.data - (char *)matrix->block.data;
}

tropic_matrix fixture_place(const test_matrix *matrix)
{
    if (fixture.memory == TROPIC_HOST || !matrix->block.data)
        return matrix->view;
    tropic_matrix block = matrix->block, placed = matrix->view;
    block.memory = placed.memory = TROPIC_DEVICE;
    const size_t bytes = (size_t)block.cols * ref_size(block.type);
    assert_ok(tropic_allocate(fixture.context, TROPIC_DEVICE, bytes ? bytes : 1, &block.data));
    assert_ok(tropic_copy(fixture.context, &matrix->block, &block));
    placed.data = (char *)block.data + origin_of(matrix);
    return placed;
}

void fixture_collect(test_matrix *matrix, const tropic_matrix *placed)
{
    if (placed->memory == TROPIC_HOST)
        return;
    tropic_matrix block = matrix->block;
    block.memory = TROPIC_DEVICE;
    block.data = (char *)placed->data - origin_of(matrix);
    assert_ok(tropic_copy(fixture.context, &block, &matrix->block));
    fixture_release(matrix, placed);
}

void fixture_release(const test_matrix *matrix, const tropic_matrix *placed)
{
    if (placed->memory == TROPIC_DEVICE)
        tropic_free(fixture.context, TROPIC_DEVICE, (char *)placed->data - origin_of(matrix));
}
