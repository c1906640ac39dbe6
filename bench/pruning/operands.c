#include "operands.h"

#include <math.h>

#ifdef BENCH_HAS_CUDA
#include <tropic/cuda.h>
#endif

tropic_context *open_context(bool on_gpu)
{
    tropic_context *context = NULL;
#ifdef BENCH_HAS_CUDA
    if (on_gpu)
        bench_check(tropic_cuda_context_create(NULL, &context));
#endif
    if (!on_gpu)
        bench_check(tropic_context_create(0, &context));
    return context;
}

tropic_matrix new_matrix(tropic_context *context, tropic_type type, int64_t rows, int64_t cols)
{
    const tropic_memory memory = tropic_context_memory(context);
    void *data = NULL;
    bench_check(
        tropic_allocate(context, memory, (size_t)(rows * cols) * tropic_type_size(type), &data));
    return tropic_view(data, type, memory, rows, cols);
}

void free_matrix(tropic_context *context, const tropic_matrix *matrix)
{
    tropic_free(context, matrix->memory, matrix->data);
}

tropic_matrix placed(tropic_context *context, const tropic_matrix *host)
{
    const tropic_matrix copy = new_matrix(context, host->type, host->rows, host->cols);
    bench_check(tropic_copy(context, host, &copy));
    return copy;
}

tropic_matrix fetched(tropic_context *context, const tropic_matrix *matrix)
{
    const tropic_matrix copy = new_matrix(NULL, matrix->type, matrix->rows, matrix->cols);
    bench_check(tropic_copy(context, matrix, &copy));
    return copy;
}

double fraction_at(uint64_t seed, int64_t index)
{
    uint64_t state = seed << 40 ^ (uint64_t)index;
    return (double)(bench_random(&state) >> 11) * 0x1p-53;
}

static double time_calls(tropic_context *context, const timed_call *call, int repeats)
{
    const double start = bench_seconds();
    for (int i = 0; i < repeats; i++)
        call->run(call->job);
    bench_check(tropic_context_synchronize(context));
    return (bench_seconds() - start) / repeats;
}

void time_in_turn(tropic_context *context, int count, timed_call *calls)
{
    const double start = bench_seconds();
    const double allowed = tropic_context_memory(context) == TROPIC_DEVICE ? 0.2 : 1.5;
    for (int i = 0; i < count; i++)
        calls[i].seconds = time_calls(context, &calls[i], 1);
    /* Quick calls repeat, so that no sample is shorter than a few milliseconds. */
    for (int round = 0; !bench.smoke && (round == 0 || bench_seconds() - start < allowed); round++)
        for (timed_call *call = calls; call < calls + count; call++)
            call->seconds =
                fmin(call->seconds, time_calls(context, call, 1 + (int)(4e-3 / call->seconds)));
}
