/* Sparse x dense products. Lines that are rows gather their terms, and lines that are columns
 * scatter them with atomics. Neither needs scratch memory. */
#include "core/product.h"
#include "kernels/any_semiring.cuh"
#include "runtime/state.h"

namespace
{

constexpr int THREAD_BITS = 8, THREADS = 1 << THREAD_BITS;
constexpr int COLS = 4; /* for each thread */

/* A kernel that skips something writes its context's number here. The slots belong to no context,
 * since a captured graph may outlive its own. */
constexpr uint64_t SKIP_SLOTS = 4096;
__device__ uint64_t skips[SKIP_SLOTS];

/* A warp's lanes go along the columns first, then along a line's entries as a team, then to the
 * next line. */
template <class T>
struct SparseWork {
    AnySemiring<T> semiring;
    const void *offsets, *indices;
    const T *values;
    bool wide;
    int64_t lines, index_end, count;
    View<const T> b;
    Outputs<T> out;
    int col_bits, team_bits;
    unsigned line_blocks, col_tiles;
    uint64_t context_number;

    __device__ int64_t integer(const void *array, int64_t at) const
    {
        return wide ? static_cast<const int64_t *>(array)[at]
                    : static_cast<const int32_t *>(array)[at];
    }
};

/* One thread's entries and columns. */
template <class T>
struct Share {
    const SparseWork<T> &work;
    int64_t matrix, line, first_col, begin = 0, end = 0;
    int member;
    bool skipped = false;

    __device__ explicit Share(const SparseWork<T> &given) : work(given)
    {
        const int line_bits = work.col_bits + work.team_bits;
        const unsigned tile = blockIdx.x / work.line_blocks;
        matrix = tile / work.col_tiles;
        line = (int64_t{blockIdx.x % work.line_blocks} * THREADS + threadIdx.x) >> line_bits;
        first_col = (int64_t{tile % work.col_tiles} * COLS << work.col_bits) +
                    threadIdx.x % (1u << work.col_bits);
        member = (threadIdx.x >> work.col_bits) % (1u << work.team_bits);
        if (line >= work.lines)
            return;
        const int64_t from = work.integer(work.offsets, line);
        const int64_t to = work.integer(work.offsets, line + 1);
        skipped = from < 0 || to < from || to > work.count;
        begin = skipped ? 0 : from + member;
        end = skipped ? 0 : to;
    }

    __device__ int64_t col(int c) const
    {
        return first_col + (c << work.col_bits);
    }

    __device__ bool has_col(int c) const
    {
        return col(c) < work.out.cols;
    }

    /* -1 for one out of range. */
    __device__ int64_t index(int64_t entry)
    {
        const int64_t found = work.integer(work.indices, entry);
        const bool inside = uint64_t(found) < uint64_t(work.index_end);
        skipped |= !inside;
        return inside ? found : -1;
    }

    __device__ void load_row_of_b(int64_t row, T (&factors)[COLS]) const
    {
#pragma unroll
        for (int c = 0; c < COLS; c++)
            factors[c] =
                row >= 0 && has_col(c) ? __ldg(&work.b(matrix, row, col(c))) : work.semiring.zero();
    }

    __device__ void report() const
    {
        if (skipped)
            skips[work.context_number % SKIP_SLOTS] = work.context_number;
    }
};

template <class T>
using Sum = Result<Order<T>, Detail::witness>;

/* Terms come in any order. A tie with the zero meets -1, and leaves it. */
template <class T>
__device__ void take_any(const Order<T> &order, bool witnessed, Sum<T> &sum, T term, int32_t k)
{
    if (witnessed && (order.beats(term, sum.value) || (term == sum.value && k < sum.witness)))
        sum.witness = k;
    sum.value = order.add(sum.value, term);
}

template <class T>
__global__ __launch_bounds__(THREADS) void gather(const __grid_constant__ SparseWork<T> work)
{
    constexpr int AHEAD = 2; /* entries whose loads are in flight together */
    const bool witnessed = work.out.witness.data;
    const int team = 1 << work.team_bits;
    Share<T> share(work);
    Sum<T> sums[COLS];
#pragma unroll
    for (int c = 0; c < COLS; c++)
        sums[c] = {work.semiring.zero(), -1, 0};
#pragma unroll 1
    for (int64_t first = share.begin; first < share.end; first += AHEAD * team) {
        int64_t rows[AHEAD];
        T values[AHEAD], terms[AHEAD][COLS];
#pragma unroll
        for (int e = 0; e < AHEAD; e++) {
            /* A repeated term does no harm. */
            const int64_t entry = min(first + e * team, share.end - 1);
            rows[e] = share.index(entry);
            values[e] = work.values[entry];
            share.load_row_of_b(rows[e], terms[e]);
        }
#pragma unroll
        for (int e = 0; e < AHEAD; e++) {
            work.semiring.scale(values[e], terms[e]);
#pragma unroll
            for (int c = 0; c < COLS; c++)
                take_any<T>(work.semiring, witnessed, sums[c], terms[e][c], int32_t(rows[e]));
        }
    }
    share.report();
#pragma unroll
    for (int c = 0; c < COLS; c++) {
        if (!__any_sync(WHOLE_WARP, share.has_col(c)))
            break;
        for (int lanes = 1 << work.col_bits; lanes < team << work.col_bits; lanes *= 2)
            take_any<T>(work.semiring, witnessed, sums[c],
                        T(__shfl_xor_sync(WHOLE_WARP, sums[c].value, lanes)),
                        __shfl_xor_sync(WHOLE_WARP, sums[c].witness, lanes));
        if (share.member == 0 && share.line < work.lines && share.has_col(c))
            sums[c].deliver(work.semiring, work.out, share.matrix, share.line, share.col(c));
    }
}

/* Neither is a NaN. */
template <class T>
__device__ void add_atomically(const Order<T> &order, T *sum, T term)
{
    using Signed = std::conditional_t<sizeof(T) == 8, long long, int>;
    using Unsigned = std::make_unsigned_t<Signed>;
    if constexpr (sizeof(T) == 1) {
        *sum = 1;
    } else if constexpr (sizeof(T) == 2) {
        for (T seen = *sum; order.beats(term, seen);) {
            const T expected = seen;
            seen = T(atomicCAS(reinterpret_cast<unsigned short *>(sum), uint16_t(expected),
                               uint16_t(term)));
            if (seen == expected)
                break;
        }
    } else if constexpr (std::is_unsigned_v<T>) {
        atomicOr(reinterpret_cast<Unsigned *>(sum), Unsigned(term));
    } else {
        /* The bits of negative floats are ordered backwards, as unsigned numbers. */
        const Signed bits = bits_as<Signed>(term);
        if (std::is_floating_point_v<T> && bits < 0)
            order.is_min ? atomicMax(reinterpret_cast<Unsigned *>(sum), Unsigned(bits))
                         : atomicMin(reinterpret_cast<Unsigned *>(sum), Unsigned(bits));
        else
            order.is_min ? atomicMin(reinterpret_cast<Signed *>(sum), bits)
                         : atomicMax(reinterpret_cast<Signed *>(sum), bits);
    }
}

/* Sums into clean outputs. An element that improves loses its witness, and a second launch, which
 * is `searching`, gives it the least k of the terms that attain it. */
template <class T>
__global__ __launch_bounds__(THREADS) void scatter(const __grid_constant__ SparseWork<T> work,
                                                   bool searching)
{
    const Order<T> order = work.semiring;
    Share<T> share(work);
    T factors[COLS];
    share.load_row_of_b(share.line < work.lines ? share.line : -1, factors);
    for (int64_t entry = share.begin; entry < share.end; entry += 1 << work.team_bits) {
        const int64_t row = share.index(entry);
        if (row < 0)
            continue;
        T terms[COLS], seen[COLS];
#pragma unroll
        for (int c = 0; c < COLS; c++) {
            terms[c] = factors[c];
            seen[c] = share.has_col(c) ? work.out.c(share.matrix, row, share.col(c)) : order.zero();
        }
        work.semiring.scale(work.values[entry], terms);
#pragma unroll
        for (int c = 0; c < COLS; c++) {
            const bool counts = searching ? terms[c] == seen[c] && terms[c] != order.zero()
                                          : order.add(seen[c], terms[c]) != seen[c];
            if (!counts)
                continue;
            int32_t *witness = work.out.witness.data
                                   ? &work.out.witness(share.matrix, row, share.col(c))
                                   : nullptr;
            if (searching) {
                atomicMin(witness, int32_t(work.out.witness_offset + share.line));
                continue;
            }
            add_atomically(order, &work.out.c(share.matrix, row, share.col(c)), terms[c]);
            if (witness)
                *witness = INT32_MAX;
        }
    }
    share.report();
}

template <class T>
tropic_status multiply(tropic_context *context, const tropic_product &product,
                       const tropic_sparse_matrix &a)
{
    const int64_t lines = a.by_columns ? a.cols : a.rows, cols = product.c.cols;
    /* Lanes go along the columns if the operand that each entry touches is contiguous there. */
    const bool along = !tropic_cuda_runs_down(a.by_columns ? &product.c : &product.b);
    const int col_bits = along ? bits_for(tropic_ceil_div(cols, cols < 32 ? 1 : COLS), 5) : 0;
    const int team_bits =
        bits_for(a.count / tropic_max(lines, 1) / (a.by_columns ? 1 : 4), 5 - col_bits);
    const int64_t line_blocks = tropic_ceil_div(lines, THREADS >> (col_bits + team_bits));
    const int64_t col_tiles = tropic_ceil_div(cols, COLS << col_bits);
    const SparseWork<T> work = {semiring_of<T>(product),
                                a.offsets,
                                a.indices,
                                static_cast<const T *>(a.values),
                                a.index_type == TROPIC_I64,
                                lines,
                                a.by_columns ? a.rows : a.cols,
                                a.count,
                                view_of<const T>(product.b),
                                outputs_of<T>(product),
                                col_bits,
                                team_bits,
                                unsigned(line_blocks),
                                unsigned(col_tiles),
                                tropic_cuda_state_of(context)->number};
    const tropic_cuda_grid grid = {line_blocks * col_tiles * product.c.batch, THREADS, 0};
    if (!a.by_columns)
        return launch<gather<T>>(context, grid, work);
    const tropic_product no_terms = tropic_product_terms(&product, 0, 0);
    TROPIC_TRY(tropic_cuda_multiply_resident(context, &no_terms));
    TROPIC_TRY(launch<scatter<T>>(context, grid, work, false));
    return product.witness.data ? launch<scatter<T>>(context, grid, work, true) : TROPIC_OK;
}

} // namespace

tropic_status tropic_cuda_spmm(tropic_context *context, const tropic_sparse_product *sparse)
{
    tropic_cuda_state_of(context)->may_have_skipped = true;
    return with_element(sparse->product, [&](auto element) {
        return multiply<decltype(element)>(context, sparse->product, sparse->a);
    });
}

tropic_status tropic_cuda_report_skipped(tropic_context *context)
{
    const tropic_cuda_state *state = tropic_cuda_state_of(context);
    if (!state->may_have_skipped)
        return TROPIC_OK;
    void *slots = nullptr;
    TROPIC_TRY(tropic_cuda_find_symbol(context, skips, &slots));
    const CUdeviceptr slot =
        tropic_cuda_address(static_cast<uint64_t *>(slots) + state->number % SKIP_SLOTS);
    uint64_t writer = 0;
    TROPIC_TRY(
        TROPIC_CU(cuMemcpyAsync, tropic_cuda_address(&writer), slot, sizeof writer, state->stream));
    TROPIC_TRY(TROPIC_CU(cuStreamSynchronize, state->stream));
    if (writer != state->number)
        return TROPIC_OK;
    TROPIC_TRY(TROPIC_CU(cuMemsetD32Async, slot, 0, sizeof writer / 4, state->stream));
    return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                       "a sparse factor in device memory had an offset or an index out of range, "
                       "and its product left those entries out");
}
