/* A CUDA build where no GPU can be used. The argument `old` says that the driver is too old. */
#include "testing.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <tropic/cuda.h>

static tropic_status expected;
static const char *cause;

static void every_way_in_names_the_cause(void **state)
{
    (void)state;
    int count = -1;
    assert_refused(tropic_cuda_device_count(&count), expected, cause);
    assert_int_equal(count, 0);
    tropic_cuda_device device = TROPIC_CUDA_DEVICE_INIT;
    assert_refused(tropic_cuda_describe_device(0, &device), expected, cause);
    tropic_context *context = NULL;
    assert_refused(tropic_cuda_context_create(NULL, &context), expected, cause);
    assert_null(context);
}

static void the_cpu_still_works(void **state)
{
    (void)state;
    const float a[] = {2, 5}, b[] = {3, 4};
    float c = 0;
    assert_ok(tropic_sgemm(NULL, TROPIC_MIN_PLUS, TROPIC_ROW_MAJOR, TROPIC_NO_TRANS,
                           TROPIC_NO_TRANS, 1, 1, 2, a, 2, b, 1, TROPIC_OVERWRITE, &c, 1));
    assert_true(c == 5);
}

static void bad_arguments_are_named_before_the_driver_is_needed(void **state)
{
    (void)state;
    const tropic_status invalid = TROPIC_INVALID_ARGUMENT;
    tropic_context *context;
    tropic_cuda_options options = TROPIC_CUDA_OPTIONS_INIT;
    options.device = -2;
    assert_refused(tropic_cuda_context_create(&options, &context), invalid, "device is -2");
    options.threads = -1;
    assert_refused(tropic_cuda_context_create(&options, &context), invalid, "threads is -1");
    assert_refused(tropic_cuda_context_create(NULL, NULL), invalid, "context is NULL");
    assert_refused(tropic_cuda_device_count(NULL), invalid, "count is NULL");
    tropic_cuda_device unsized = {0};
    assert_refused(tropic_cuda_describe_device(0, &unsized), invalid, "TROPIC_CUDA_DEVICE_INIT");

    size_t bytes;
    assert_ok(tropic_context_create(1, &context));
    assert_refused(tropic_cuda_set_stream(context, NULL), invalid, "a CPU context");
    assert_refused(tropic_cuda_set_workspace(NULL, NULL, 0), invalid, "context is NULL");
    assert_refused(tropic_cuda_workspace_size(context, TROPIC_F32, 1, 1, 1, 1, &bytes), invalid,
                   "a CPU context");
    tropic_context_destroy(context);
}

static bool has_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*start)(unsigned) = NULL;
    if (library)
        *(void **)&start = dlsym(library, "cuInit");
    enum { STUB_LIBRARY = 34 };
    return start && start(0) != STUB_LIBRARY;
}

int main(int argc, char **argv)
{
    (void)argv;
    expected = argc > 1       ? TROPIC_DRIVER_TOO_OLD
               : has_driver() ? TROPIC_NO_DEVICE
                              : TROPIC_NO_DRIVER;
    cause = expected == TROPIC_DRIVER_TOO_OLD ? "it supports CUDA 10.2"
            : expected == TROPIC_NO_DEVICE    ? "no GPU is visible"
                                              : "no NVIDIA driver";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_in_names_the_cause), cmocka_unit_test(the_cpu_still_works),
        cmocka_unit_test(bad_arguments_are_named_before_the_driver_is_needed)};
    return cmocka_run_group_tests_name("no usable GPU", tests, NULL, NULL);
}
