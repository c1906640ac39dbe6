#include "gpu.h"

#include <unistd.h>

tropic_context *context_on(cudaStream_t stream, size_t memory_limit)
{
    tropic_cuda_options options = TROPIC_CUDA_OPTIONS_INIT;
    options.stream = stream;
    options.memory_limit = memory_limit;
    tropic_context *context = NULL;
    assert_ok(tropic_cuda_context_create(&options, &context));
    return context;
}

cudaStream_t new_stream(void)
{
    cudaStream_t stream = NULL;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void wait_at(void *argument)
{
    enum { PATIENCE_MS = 5000 };
    gate *barrier = argument;
    for (int waited = 0; !barrier->open && waited < PATIENCE_MS; waited++)
        usleep(1000);
    barrier->gave_up = !barrier->open;
}

void gate_close(gate *barrier, cudaStream_t stream)
{
    barrier->open = barrier->gave_up = false;
    assert_cuda(cudaLaunchHostFunc(stream, wait_at, barrier));
}

void gate_open(gate *barrier)
{
    assert_false(barrier->gave_up);
    barrier->open = true;
}

recipe kernel_recipe(test_random *random, int kernel)
{
    static const struct {
        ref_algebra algebra;
        int64_t m, n, k;
        bool witness, counts;
    } shapes[KERNEL_RECIPES] = {
        {{TROPIC_MIN_PLUS, TROPIC_F32}, 1100, 1000, 260, false, false}, /* packed, by signs */
        {{TROPIC_MAX_PLUS, TROPIC_I32}, 700, 650, 90, false, false},    /* packed, by range */
        {{TROPIC_MAX_PLUS, TROPIC_F64}, 300, 280, 170, true, false},    /* packed, with witness */
        {{TROPIC_OR_AND, TROPIC_BOOL}, 150, 140, 1300, true, false},    /* packed slices */
        {{TROPIC_MIN_PLUS, TROPIC_I16}, 70, 60, 2100, true, true},      /* direct slices */
        {{TROPIC_MIN_TIMES, TROPIC_I64}, 90, 100, 50, false, false},    /* direct */
        {{TROPIC_MAX_MIN, TROPIC_F32}, 900, 1, 700, true, false},       /* thin */
        {{TROPIC_MIN_PLUS, TROPIC_F64}, 2, 3, 50001, true, true},       /* thin slices */
        {{TROPIC_MAX_PLUS, TROPIC_F32}, 330, 310, 120, false, true},    /* packed, with counts */
        {{TROPIC_MAX_PLUS, TROPIC_I32}, 3, 9001, 2, true, true},        /* skinny */
    };
    recipe plan = recipe_of(random, shapes[kernel].algebra, shapes[kernel].m, shapes[kernel].n,
                            shapes[kernel].k);
    if (shapes[kernel].witness)
        vary_witness(random, &plan);
    if (shapes[kernel].counts)
        vary_counts(random, &plan);
    return plan;
}

void begin_settled(trial *run, const recipe *plan)
{
    trial_begin(run, plan);
    assert_ok(tropic_context_synchronize(fixture.context));
}

void check_product_on(tropic_context *context, const recipe *plan)
{
    trial run;
    begin_settled(&run, plan);
    assert_ok(trial_multiply(&run, context));
    assert_ok(tropic_context_synchronize(context));
    trial_end(&run);
}

void assert_allocates_nothing(cudaGraph_t graph)
{
    cudaGraphNode_t nodes[64];
    size_t count = COUNT_OF(nodes);
    assert_cuda(cudaGraphGetNodes(graph, nodes, &count));
    assert_true(count > 0);
    for (size_t i = 0; i < count; i++) {
        enum cudaGraphNodeType type;
        assert_cuda(cudaGraphNodeGetType(nodes[i], &type));
        assert_true(type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemset);
    }
}

void replay(cudaGraph_t graph, cudaStream_t stream, int times)
{
    cudaGraphExec_t runnable;
    assert_cuda(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    for (int i = 0; i < times; i++)
        assert_cuda(cudaGraphLaunch(runnable, stream));
    assert_cuda(cudaStreamSynchronize(stream));
    assert_cuda(cudaGraphExecDestroy(runnable));
    assert_cuda(cudaGraphDestroy(graph));
}
