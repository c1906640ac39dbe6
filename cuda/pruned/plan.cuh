/* What the kernels of a pruned product share. pruned.cu describes the method. */
#ifndef TROPIC_CUDA_PRUNED_PLAN_CUH
#define TROPIC_CUDA_PRUNED_PLAN_CUH

#include "pruned/cost.cuh"

namespace
{

constexpr int LEVELS = 127;
/* On a multiprocessor, of the kernels that make lists and rows. They have 64 registers each. */
constexpr int RESIDENT_THREADS = 1024;

/* What the sample decides. It lies in device memory, and the host never reads it. */
struct Decision {
    uint32_t verdict;
    float spread; /* of the results about their offsets */
    float margin; /* a row's first limit lies this far above its offset */
    /* Keys up to `top` are listed, in levels that start at `bottom`. */
    float bottom, top, levels_per_cost;
    unsigned rows_taken;        /* after the first of each block */
    unsigned long long overrun; /* in terms */

    /* Never less for a larger key. */
    __device__ int listed_level(float key) const
    {
        return int(fminf(fmaxf((key - bottom) * levels_per_cost, 0), LEVELS - 1));
    }

    __device__ int level_of(float key) const
    {
        return key > top ? LEVELS : listed_level(key);
    }
};

/* A row or a column. Its stride is in bytes and has 32 bits, so an address is one instruction. */
template <class T>
struct Line {
    T *first;
    int stride;

    __device__ Line(T *start, int64_t step) : first(start), stride(int(step * int{sizeof(T)}))
    {
    }

    __device__ T *operator+(int index) const
    {
        using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
        return reinterpret_cast<T *>(reinterpret_cast<Byte *>(first) + int64_t{index} * stride);
    }
};

/* One matrix. */
template <class T>
struct Problem {
    AnySemiring<T> semiring;
    Costs costs;
    View<const T> a, b;
    Outputs<T> out;
    int depth;
    Decision *decision;
    float *offsets[2]; /* of A's rows and B's columns */
    float *col_bests;

    __device__ int64_t lines(int side) const
    {
        return side ? out.cols : out.rows;
    }

    __device__ Line<const T> line(int side, int64_t index) const
    {
        return {side ? &b(0, 0, index) : &a(0, index, 0), side ? b.row_stride : a.col_stride};
    }

    /* Every `step`th element of a line from `first` on, and the zero from `end` on. */
    template <int N>
    __device__ void load(const Line<const T> &from, int first, int step, int end, T (&x)[N]) const
    {
#pragma unroll
        for (int i = 0; i < N; i++)
            x[i] = first + i * step < end ? __ldg(from + (first + i * step)) : semiring.zero();
    }

    template <bool UP, int N>
    __device__ void bound(const T (&x)[N], float (&bounds)[N]) const
    {
        costs.bound<UP, T, N>(semiring, x, bounds);
    }

    template <bool UP>
    __device__ float bound(T x) const
    {
        return costs.bound<UP, T>(semiring, x);
    }
};

constexpr int PACKET = 4;

template <class T>
struct alignas(sizeof(T) * PACKET < 16 ? sizeof(T) * PACKET : 16) Packet {
    T items[PACKET];
};

/* For each row of B in each panel of columns, its elements in rising levels, padded with the zero.
 * A key is an element's cost less its column's offset. */
template <class T>
struct Lists {
    /* In place of the last end, for a row with elements that are not listed. */
    static constexpr uint16_t INCOMPLETE = 0xffff;

    int64_t first_col, end_col; /* of these panels */
    int width;                  /* of a panel: whole packets */
    float *least_keys;
    uint16_t *ends; /* LEVELS + 1 for each list: the packets that hold all keys up to a level */
    Packet<T> *values;
    Packet<uint16_t> *cols;

    __device__ int64_t left_of(unsigned panel) const
    {
        return first_col + int64_t{panel} * width;
    }

    __device__ int cols_in(unsigned panel) const
    {
        return int(min(end_col - left_of(panel), int64_t{width}));
    }
};

/* The sum of the values in this lane and those before. */
__device__ inline int warp_prefix_sum(int value)
{
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        const int before = __shfl_up_sync(WHOLE_WARP, value, distance);
        value += threadIdx.x % 32 >= unsigned(distance) ? before : 0;
    }
    return value;
}

__device__ inline unsigned warp_or(unsigned bits)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(WHOLE_WARP, bits);
#else
    for (int distance = 16; distance; distance /= 2)
        bits |= __shfl_xor_sync(WHOLE_WARP, bits, distance);
    return bits;
#endif
}

struct Least {
    __device__ float operator()(float x, float y) const
    {
        return fminf(x, y);
    }
};

struct Most {
    __device__ float operator()(float x, float y) const
    {
        return fmaxf(x, y);
    }
};

struct Total {
    __device__ float operator()(float x, float y) const
    {
        return x + y;
    }
};

template <class Operation>
__device__ float across_warp(float value)
{
#pragma unroll
    for (int distance = 16; distance; distance /= 2)
        value = Operation()(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
}

/* Reduces each value by its own operation, all behind one barrier. No kernel may use the same
 * operations twice. */
template <class... Operations, class... Values>
__device__ void across_block(Values &...values)
{
    __shared__ float of_warps[sizeof...(Values)][32];
    const int lane = threadIdx.x % 32, warps = blockDim.x / 32;
    const auto fold = [&](int lanes) {
#pragma unroll 1
        for (int distance = lanes / 2; distance; distance /= 2)
            ((values = Operations()(values, __shfl_xor_sync(WHOLE_WARP, values, distance))), ...);
    };
    fold(32);
    int index = 0;
    if (lane == 0)
        ((of_warps[index++][threadIdx.x / 32] = values), ...);
    __syncthreads();
    index = 0;
    ((values = of_warps[index++][lane & (warps - 1)]), ...);
    fold(warps);
}

} // namespace

#endif
