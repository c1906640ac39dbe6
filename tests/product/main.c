/* The products' public interface, on whichever back end the arguments name: see fixture.h. */
#include "suite.h"

int main(int argc, char **argv)
{
    fixture_open(argc, argv);
    int failures = run_value_tests();
    failures += run_sweep_tests();
    failures += run_shape_tests();
    failures += run_sparse_tests();
    failures += run_pruning_tests();
    failures += run_interface_tests();
    failures += run_backward_tests();
    failures += run_companion_tests();
    failures += run_refusal_tests();
    failures += run_guest_tests();
    fixture_close();
    return failures != 0;
}
