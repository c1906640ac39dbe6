/* What the tests of the CUDA back end share. They use the CUDA runtime as a caller would. */
#ifndef TROPIC_TESTS_CUDA_GPU_H
#define TROPIC_TESTS_CUDA_GPU_H

#include "suite.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <tropic/cuda.h>

#define assert_cuda(call) assert_int_equal((call), 0)

tropic_context *context_on(cudaStream_t stream, size_t memory_limit);
cudaStream_t new_stream(void);

/* Holds a stream back until it is opened. A gate gives up after some seconds, so that a call that
 * waits for the stream fails its test instead of hanging. */
typedef struct gate {
    atomic_bool open, gave_up;
} gate;

void gate_close(gate *barrier, cudaStream_t stream);
/* Fails the test if the gate had given up. */
void gate_open(gate *barrier);

/* One recipe for each way of running a product, some with witnesses and counts. */
enum { KERNEL_RECIPES = 10 };
recipe kernel_recipe(test_random *random, int kernel);

/* Begins a trial whose operands are complete, so that any stream may use them. */
void begin_settled(trial *run, const recipe *plan);

/* All of a trial on another context than the fixture's. */
void check_product_on(tropic_context *context, const recipe *plan);

void assert_allocates_nothing(cudaGraph_t graph);
/* Waits for the replays, and destroys the graph. */
void replay(cudaGraph_t graph, cudaStream_t stream, int times);

int run_kernel_tests(void);
int run_pruning_verdict_tests(void);
int run_integer_tests(void);
int run_stream_tests(void);
int run_memory_tests(void);
int run_host_operand_tests(void);
int run_error_tests(void);

#endif
