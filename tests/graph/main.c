#include "samples.h"

int main(void)
{
    const int failures = run_edge_list_tests() + run_format_tests() + run_weight_tests() +
                         run_input_tests() + run_npy_tests() + run_scale_tests();
    return failures != 0;
}
