/* Typed kernel launches on a context's stream, and views as kernels see them. */
#ifndef TROPIC_CUDA_RUNTIME_LAUNCH_CUH
#define TROPIC_CUDA_RUNTIME_LAUNCH_CUH

#include "core/arithmetic.h"
#include "core/error.h"
#include "runtime/launch.h"

namespace
{

constexpr bool EARLY = true;

template <auto KERNEL, class Signature = decltype(KERNEL)>
struct Launcher;

template <auto KERNEL, class... Parameters>
struct Launcher<KERNEL, void (*)(Parameters...)> {
    tropic_cuda_kernel kernel = {reinterpret_cast<const void *>(KERNEL), nullptr};

    Launcher()
    {
        tropic_cuda_register(&kernel);
    }

    tropic_status operator()(tropic_context *context, tropic_cuda_grid grid,
                             Parameters... parameters) const
    {
        void *arguments[] = {&parameters...};
        return tropic_cuda_launch(context, kernel.function, grid, arguments);
    }
};

/* launch<kernel>(context, {blocks, threads, shared bytes}, arguments...) */
template <auto KERNEL>
Launcher<KERNEL> launch;

/* Programmatic dependent launch. A kernel that starts early begins with one of these, which wait
 * for the kernel before and let the next one start. What is written after a kernel has started, it
 * must not read by __ldg, which the compiler may move above the wait. */
__device__ inline void await_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

/* For the first kernel of a call. The later ones then start with the operands complete. */
__device__ inline void await_callers_work()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

template <class T>
struct View {
    T *data; /* NULL when absent */
    int64_t row_stride, col_stride, batch_stride;

    __device__ T &operator()(int64_t matrix, int64_t row, int64_t col) const
    {
        return data[matrix * batch_stride + row * row_stride + col * col_stride];
    }
};

template <class T>
View<T> view_of(const tropic_matrix &view)
{
    return {static_cast<T *>(view.data), view.row_stride, view.col_stride, view.batch_stride};
}

/* The same bits as another type of the same size. */
template <class To, class From>
__host__ __device__ To bits_as(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T>
T element_of(tropic_scalar scalar)
{
    T element;
    memcpy(&element, &scalar, sizeof element);
    return element;
}

/* The exponent of the least power of two that reaches `count`, but at most `most`. */
inline int bits_for(int64_t count, int most)
{
    int bits = 0;
    while (bits < most && int64_t{1} << bits < count)
        bits++;
    return bits;
}

constexpr unsigned WHOLE_WARP = 0xffffffff;

} // namespace

#endif
