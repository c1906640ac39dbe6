/* What only the CUDA back end has. Run it as `test_cuda cuda`: see fixture.h. */
#include "gpu.h"

int main(int argc, char **argv)
{
    fixture_open(argc, argv);
    if (fixture.memory != TROPIC_DEVICE) {
        print_error("usage: %s cuda [--reduced] [PATTERN]\n", argv[0]);
        return 2;
    }
    /* First, so that no kernel has run before the first capture. */
    int failures = run_stream_tests();
    failures += run_memory_tests();
    failures += run_error_tests();
    failures += run_host_operand_tests();
    failures += run_integer_tests();
    failures += run_kernel_tests();
    failures += run_pruning_verdict_tests();
    fixture_close();
    return failures != 0;
}
