/* Each file of the suite runs one group of tests, and returns how many failed. */
#ifndef TROPIC_TESTS_PRODUCT_SUITE_H
#define TROPIC_TESTS_PRODUCT_SUITE_H

#include "trial.h"

int run_value_tests(void);
int run_sweep_tests(void);
int run_shape_tests(void);
int run_sparse_tests(void);
int run_pruning_tests(void);
int run_interface_tests(void);
int run_backward_tests(void);
int run_companion_tests(void);
int run_guest_tests(void);
int run_refusal_tests(void);

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
