#include "samples.h"

int main(void)
{
    const int failures = run_edge_list_tests() + run_format_tests() + run_weight_tests() +
                         run_input_tests() + run_npy_tests() + run_scale_tests() +
                         run_column_tests() + run_csv_tests() + run_matrix_tests() +
                         run_other_format_tests() + run_vertex_list_tests() + run_along_tests();
    return failures != 0;
}
