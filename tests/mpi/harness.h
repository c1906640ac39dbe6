/* What the MPI tests share. Every rank draws the same random numbers and holds each whole matrix,
 * so it can check its own blocks without the library's help. A failed assertion ends all ranks. */
#ifndef TROPIC_TESTS_MPI_HARNESS_H
#define TROPIC_TESTS_MPI_HARNESS_H

#include "data.h"
#include "fixture.h"
#include "testing.h"

#include <tropic/mpi.h>

typedef struct test_world {
    int rank, ranks;
    bool is_fake;  /* the fixture's context is the fake device */
    bool has_nccl; /* grids start with that transport, which the fake device stands in for */
} test_world;

extern test_world world;

/* Starts MPI and the fixture. Besides the fixture's back ends it takes `fake` and `fake-host`,
 * which are like `cuda` and `cuda-host` on the fake device. */
void harness_open(int argc, char **argv);
void harness_close(void);

/* Fails unless all ranks of the world have the same last error. */
void assert_one_message(void);

#define assert_all_refuse(call, status, text) \
    do {                                      \
        assert_refused(call, status, text);   \
        assert_one_message();                 \
    } while (0)

tropic_mpi_grid *default_grid(void);
tropic_mpi_grid *random_grid(test_random *random, MPI_Comm comm);
tropic_mpi_layout random_layout(test_random *random, const tropic_mpi_grid *grid, int64_t rows,
                                int64_t cols);

/* A whole matrix, and this rank's blocks of it in the fixture's memory. */
typedef struct spread_matrix {
    const tropic_mpi_grid *grid;
    test_matrix whole, blocks;
    tropic_mpi_matrix matrix;
} spread_matrix;

/* The seed picks the elements; `storage` is this rank's own choice. */
spread_matrix spread_create(const tropic_mpi_grid *grid, tropic_mpi_layout layout,
                            ref_algebra algebra, data_flavour flavour, uint64_t seed,
                            test_layout storage);

/* Deals the whole matrix out again, after the test has changed it. */
void spread_refresh(spread_matrix *spread);

/* Fails unless the blocks are those of `want`, with their guards intact. */
void spread_check(spread_matrix *spread, const tropic_matrix *want);

/* Accepts a zeroed struct. */
void spread_free(spread_matrix *spread);

/* A product's arguments and operands. */
typedef struct product_case {
    tropic_mpi_grid *grid;
    ref_algebra algebra;
    tropic_transpose trans_a, trans_b;
    tropic_mode mode;
    tropic_mpi_gemm_options options;
    spread_matrix a, b, c, witness;
} product_case;

/* Max-plus in f32 with a witness, in square blocks. The case may not be moved. */
void product_create_plain(product_case *product, tropic_mpi_grid *grid, int64_t m, int64_t n,
                          int64_t k, int64_t block);
void product_add_witness(product_case *product, test_layout storage);
tropic_status product_run(const product_case *product, tropic_context *context);
tropic_status product_plan(const product_case *product, tropic_context *context,
                           tropic_mpi_plan **plan);
tropic_status product_run_plan(const product_case *product, tropic_mpi_plan *plan);

/* Updates the whole C and witness by the triple loop, and checks the blocks against them. */
void product_check(product_case *product);
void product_free(product_case *product);

/* The groups of tests. Each returns how many failed. */
int run_layout_tests(void);
int run_move_tests(void);
int run_file_tests(void);
int run_product_tests(void);
int run_plan_tests(void);
int run_sparse_tests(void);
int run_graph_tests(void);
int run_fault_tests(void);
int run_transport_tests(void);
int run_node_tests(void);

#endif
