#include "watch.h"

#include "closure/dense/dense.h"
#include "closure/sparse/solver.h"
#include "core/memory_limit.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>

library_watch watched;

#define WRAP(name)                                         \
    __typeof__(name) real_##name __asm__("__real_" #name); \
    __typeof__(name) wrapped_##name __asm__("__wrap_" #name)

WRAP(tropic_make_solver);
WRAP(tropic_take_order);
WRAP(tropic_close_dense);
WRAP(tropic_host_memory_left);
WRAP(tropic_resident_bytes);
WRAP(tropic_peak_resident_bytes);
WRAP(posix_memalign);

tropic_solver *wrapped_tropic_make_solver(tropic_comm *comm, tropic_semiring semiring,
                                          const tropic_edges *edges,
                                          const tropic_closure_options *options)
{
    __atomic_add_fetch(&watched.solvers_made, 1, __ATOMIC_RELAXED);
    return real_tropic_make_solver(comm, semiring, edges, options);
}

tropic_order wrapped_tropic_take_order(tropic_comm *comm, const tropic_pattern *pattern,
                                       tropic_order_limits limits)
{
    __atomic_add_fetch(&watched.orders_taken, 1, __ATOMIC_RELAXED);
    return real_tropic_take_order(comm, pattern, limits);
}

void wrapped_tropic_close_dense(tropic_comm *comm, const tropic_dense *dense,
                                const tropic_closure_options *options)
{
#pragma omp critical(watch)
    {
        watched.cores_closed++;
        watched.core = dense->matrix;
    }
    real_tropic_close_dense(comm, dense, options);
}

tropic_memory_limit wrapped_tropic_host_memory_left(const char *root, int node_ranks)
{
    return watched.memory_left > 0 ? (tropic_memory_limit){watched.memory_left, "the test"}
                                   : real_tropic_host_memory_left(root, node_ranks);
}

double weigh_heap(void)
{
    double bytes = 0;
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
    const struct mallinfo2 heap = mallinfo2();
    bytes = (double)(heap.uordblks + heap.hblkhd);
#endif
#pragma omp critical(watch)
    watched.heap_peak = fmax(watched.heap_peak, bytes);
    return bytes;
}

double wrapped_tropic_resident_bytes(void)
{
    return watched.weighs_heap ? weigh_heap() : real_tropic_resident_bytes();
}

double wrapped_tropic_peak_resident_bytes(void)
{
    return watched.weighs_heap ? watched.heap_peak : real_tropic_peak_resident_bytes();
}

int wrapped_posix_memalign(void **data, size_t alignment, size_t bytes)
{
    if (__atomic_sub_fetch(&watched.allocation_fails_in, 1, __ATOMIC_RELAXED) == 0)
        return ENOMEM;
    /* The padding before a huge page is never touched, but the heap would count it. */
    const int error = real_posix_memalign(data, watched.weighs_heap ? 64 : alignment, bytes);
    if (watched.weighs_heap && bytes >= 1 << 16)
        weigh_heap();
    return error;
}
