#ifndef TROPIC_TESTS_MANY_RANKS_H
#define TROPIC_TESTS_MANY_RANKS_H

#include "runner.h"
#include "tests/mpi/fake_device.h"
#include "tests/mpi/harness.h"

/* Above 0: which of the fake device's operations fails inside each closure call on this rank. */
extern int64_t fault_in_next_call;

/* Unless it is NULL, closures run on this grid and not on a random one. */
extern tropic_mpi_grid *grid_for_next_call;

/* A folder for a group of tests, with names in it for a checkpoint and a matrix. */
typedef struct test_place {
    char folder[32], saved[64], result[64];
    tropic_mpi_grid *grid;
} test_place;

extern test_place job_place;

int make_job_place(void **state);

/* This fails if a test has left another file. */
int remove_job_place(void **state);

/* Each returns how many failed. */
int run_job_tests(void);
int run_question_tests(void);

#endif
