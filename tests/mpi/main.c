/* mpirun -n N test_mpi [cpu|cuda|cuda-host|fake|fake-host] [--reduced] [PATTERN] */
#include "harness.h"

int main(int argc, char **argv)
{
    harness_open(argc, argv);
    int failed = run_layout_tests();
    failed += run_move_tests();
    failed += run_file_tests();
    failed += run_product_tests();
    failed += run_plan_tests();
    failed += run_sparse_tests();
    failed += run_graph_tests();
    failed += run_transport_tests();
    failed += run_node_tests();
    failed += run_fault_tests();
    harness_close();
    return failed != 0;
}
