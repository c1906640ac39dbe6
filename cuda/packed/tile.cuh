/* The register-tiled product of packed operands. */
#ifndef TROPIC_CUDA_PACKED_TILE_CUH
#define TROPIC_CUDA_PACKED_TILE_CUH

#include "packed/layout.cuh"

namespace
{

/* A block is 16 threads across. Each thread keeps ROWS x COLS sums, spread over the tile. */
template <int ROWS_, int COLS_, int THREADS_, int RESIDENT_BLOCKS_, int UNROLL_ = 1, int ORDER_ = 0>
struct Shape {
    static constexpr int ROWS = ROWS_, COLS = COLS_, THREADS = THREADS_;
    static constexpr int RESIDENT_BLOCKS = RESIDENT_BLOCKS_, UNROLL = UNROLL_, ORDER = ORDER_;
    static constexpr int ACROSS = 16, DOWN = THREADS / ACROSS;
    static constexpr int TILE_ROWS = ROWS * DOWN, TILE_COLS = COLS * ACROSS;
    /* One vector of padding spreads neighbouring lines over the banks of shared memory. */
    static constexpr int PITCH = CHUNK_VECTORS + 1;
    static constexpr int STAGE_VECTORS = (TILE_ROWS + TILE_COLS) * PITCH;
    static constexpr size_t SHARED_BYTES = 2 * STAGE_VECTORS * 16;

    /* Lanes 0 and 1 share a column, and 0 and 2 a row: both loads then take half the cycles. */
    __device__ static int first_row()
    {
        return threadIdx.x / 32 * 2 + threadIdx.x % 2;
    }

    __device__ static int first_col()
    {
        return threadIdx.x / 2 % ACROSS;
    }
};

/* A thread's sums, and its lines of the chunk that is in shared memory. */
template <class Word, class Shape>
struct Tile {
    Word sums[Shape::ROWS][Shape::COLS];
    const Vector<Word> *a, *b;

    template <class Visitor>
    __device__ void each_sum(Visitor visit)
    {
#pragma unroll
        for (int i = 0; i < Shape::ROWS; i++) {
#pragma unroll
            for (int j = 0; j < Shape::COLS; j++)
                visit(sums[i][j], i, j);
        }
    }

    /* step(sum, a, b) adds the terms of two vectors to a sum. */
    template <class Step>
    __device__ void add_chunk(Step step)
    {
#pragma unroll Shape::UNROLL
        for (int v = 0; v < CHUNK_VECTORS; v++) {
            Vector<Word> rows[Shape::ROWS], cols[Shape::COLS];
            if constexpr (Shape::ORDER == 0) {
#pragma unroll
                for (int j = 0; j < Shape::COLS; j++)
                    cols[j] = b[j * Shape::ACROSS * Shape::PITCH + v];
#pragma unroll
                for (int i = 0; i < Shape::ROWS; i++) {
                    rows[i] = a[i * Shape::DOWN * Shape::PITCH + v];
#pragma unroll
                    for (int j = 0; j < Shape::COLS; j++)
                        sums[i][j] = step(sums[i][j], rows[i], cols[j]);
                }
            } else {
#pragma unroll
                for (int i = 0; i < Shape::ROWS; i++)
                    rows[i] = a[i * Shape::DOWN * Shape::PITCH + v];
#pragma unroll
                for (int j = 0; j < Shape::COLS; j++) {
                    cols[j] = b[j * Shape::ACROSS * Shape::PITCH + v];
#pragma unroll
                    for (int i = 0; i < Shape::ROWS; i++)
                        sums[i][j] = step(sums[i][j], rows[i], cols[j]);
                }
            }
        }
    }

    /* Whether every sum of the warp has its sign bit set. For 32-bit words. */
    __device__ bool all_negative()
    {
        int32_t common = -1;
        each_sum([&](Word sum, int, int) { common &= bits_as<int32_t>(sum); });
        return __all_sync(WHOLE_WARP, common < 0);
    }
};

template <class Algebra>
struct Tiling {
    Packed<typename Algebra::Word> a, b;
    Outputs<typename Algebra::Element> out;
    Plan<typename Algebra::Element> plan;
    int chunks;
    unsigned tiles_down, tiles_across;
};

struct Corner {
    int64_t matrix, row, col;
};

/* Tiles go down bands of a few rows, so that those running together share lines in the cache. */
template <class Shape>
__device__ Corner corner_of_block(unsigned down, unsigned across)
{
    constexpr unsigned BAND = 16;
    const unsigned tile = blockIdx.x % (down * across);
    const unsigned top = tile / across / BAND * BAND, height = min(BAND, down - top);
    const unsigned within = tile - top * across;
    return {blockIdx.x / (down * across), int64_t{top + within % height} * Shape::TILE_ROWS,
            int64_t{within / height} * Shape::TILE_COLS};
}

template <class Word>
__device__ void start_copy(Vector<Word> *to, const Vector<Word> *from)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(unsigned(__cvta_generic_to_shared(to))), "l"(from)
                 : "memory");
#else
    *to = *from;
#endif
}

__device__ inline void finish_copies()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

/* Both addresses already include this thread's place. */
template <class Shape, int LINES, class Word>
__device__ void start_chunk_copy(Vector<Word> *to, const Vector<Word> *from)
{
    constexpr int ROUND_LINES = Shape::THREADS / CHUNK_VECTORS;
    static_assert(LINES % ROUND_LINES == 0 && PANEL_LINES % LINES == 0);
#pragma unroll
    for (int line = 0; line < LINES; line += ROUND_LINES)
        start_copy(to + line * Shape::PITCH, from + line * CHUNK_VECTORS);
}

/* Runs all chunks through two stages of shared memory, and calls after(chunk) after each. */
template <class Algebra, class Shape, class After>
__device__ void add_chunks(const Tiling<Algebra> &work, Corner corner, Algebra &algebra,
                           Tile<typename Algebra::Word, Shape> &tile, After after)
{
    using V = Vector<typename Algebra::Word>;
    extern __shared__ uint4 shared[];
    V *const stages = reinterpret_cast<V *>(shared);
    constexpr int B_START = Shape::TILE_ROWS * Shape::PITCH;
    const V *a = work.a.line(corner.matrix, corner.row, work.chunks) + threadIdx.x;
    const V *b = work.b.line(corner.matrix, corner.col, work.chunks) + threadIdx.x;
    V *const mine = stages + threadIdx.x + threadIdx.x / CHUNK_VECTORS;
    const auto fetch = [&](int stage) {
        start_chunk_copy<Shape, Shape::TILE_ROWS>(mine + stage, a);
        start_chunk_copy<Shape, Shape::TILE_COLS>(mine + stage + B_START, b);
        a += CHUNK_STRIDE;
        b += CHUNK_STRIDE;
    };
    fetch(0);
#pragma unroll 1
    for (int chunk = 0; chunk < work.chunks; chunk++) {
        const int stage = chunk % 2 * Shape::STAGE_VECTORS;
        finish_copies();
        if (chunk + 1 < work.chunks)
            fetch(Shape::STAGE_VECTORS - stage);
        tile.a = stages + stage + Shape::first_row() * Shape::PITCH;
        tile.b = stages + stage + B_START + Shape::first_col() * Shape::PITCH;
        algebra.advance(tile, chunk);
        after(chunk);
    }
}

template <class Algebra, class Shape>
__global__ __launch_bounds__(Shape::THREADS, Shape::RESIDENT_BLOCKS) void multiply_tiles(
    const __grid_constant__ Tiling<Algebra> work)
{
    using T = typename Algebra::Element;
    using Word = typename Algebra::Word;
    Algebra algebra(work.plan);
    algebra.choose_loop();
    const Corner corner = corner_of_block<Shape>(work.tiles_down, work.tiles_across);
    Tile<Word, Shape> tile;
    tile.each_sum([&](Word &sum, int, int) { sum = algebra.start(); });
    add_chunks(work, corner, algebra, tile, [](int) {});

    const Order<T> order = work.plan.order;
    const int64_t row = corner.row + Shape::first_row(), col = corner.col + Shape::first_col();
    const int rows = int(min(work.out.rows - row, int64_t{Shape::TILE_ROWS}));
    const int cols = int(min(work.out.cols - col, int64_t{Shape::TILE_COLS}));
    const int64_t step = work.out.c.col_stride * Shape::ACROSS;
#pragma unroll
    for (int i = 0; i < Shape::ROWS; i++) {
        if (i * Shape::DOWN >= rows)
            break;
        /* A row's loads all start before its first store, which might alias them. */
        T *const c = &work.out.c(corner.matrix, row + i * Shape::DOWN, col);
        T old[Shape::COLS];
#pragma unroll
        for (int j = 0; j < Shape::COLS; j++)
            old[j] = work.out.accumulate && j * Shape::ACROSS < cols ? c[j * step] : order.zero();
#pragma unroll
        for (int j = 0; j < Shape::COLS; j++)
            if (j * Shape::ACROSS < cols)
                c[j * step] = order.add(algebra.decode(tile.sums[i][j]), order.clean(old[j]));
    }
}

/* The first k in a chunk of two lines whose term is `value`. */
template <class Algebra>
__device__ int locate_in_chunk(const Algebra &algebra, const Vector<typename Algebra::Word> *a,
                               const Vector<typename Algebra::Word> *b,
                               typename Algebra::Element value)
{
    int first = 0;
#pragma unroll
    for (int v = CHUNK_VECTORS - 1; v >= 0; v--) {
        const auto x = a[v], y = b[v];
#pragma unroll
        for (int k = x.WORDS - 1; k >= 0; k--) {
            const int term = algebra.locate(x.a(k), y.b(k), value);
            first = term < 0 ? first : (v * x.WORDS + k) * Algebra::TERMS + term;
        }
    }
    return first;
}

/* Runs the plain loop, notes the last chunk that improved each sum, then searches that chunk. */
template <class Algebra, class Shape>
__global__ __launch_bounds__(Shape::THREADS, Shape::RESIDENT_BLOCKS) void multiply_with_witness(
    const __grid_constant__ Tiling<Algebra> work)
{
    using T = typename Algebra::Element;
    using Word = typename Algebra::Word;
    Algebra algebra(work.plan);
    algebra.choose_loop();
    const Corner corner = corner_of_block<Shape>(work.tiles_down, work.tiles_across);
    Tile<Word, Shape> tile, before;
    /* The search indexes these two at run time, which keeps them out of the registers. */
    int best_chunks[Shape::ROWS * Shape::COLS];
    T values[Shape::ROWS * Shape::COLS];
    tile.each_sum([&](Word &sum, int i, int j) { before.sums[i][j] = sum = algebra.start(); });
    add_chunks(work, corner, algebra, tile, [&](int chunk) {
        tile.each_sum([&](Word sum, int i, int j) {
            if (algebra.improves(sum, before.sums[i][j]))
                best_chunks[i * Shape::COLS + j] = chunk;
            before.sums[i][j] = sum;
        });
    });
    tile.each_sum(
        [&](Word sum, int i, int j) { values[i * Shape::COLS + j] = algebra.decode(sum); });

#pragma unroll 1
    for (int index = 0; index < Shape::ROWS * Shape::COLS; index++) {
        const int64_t row = corner.row + Shape::first_row() + index / Shape::COLS * Shape::DOWN;
        const int64_t col = corner.col + Shape::first_col() + index % Shape::COLS * Shape::ACROSS;
        if (row >= work.out.rows || col >= work.out.cols)
            continue;
        Result<Order<T>, Detail::witness> result = {values[index], -1, 0};
        if (result.value != work.plan.order.zero()) {
            const int64_t offset = int64_t{best_chunks[index]} * CHUNK_STRIDE;
            result.witness =
                best_chunks[index] * CHUNK_TERMS<Algebra> +
                locate_in_chunk(algebra, work.a.line(corner.matrix, row, work.chunks) + offset,
                                work.b.line(corner.matrix, col, work.chunks) + offset,
                                result.value);
        }
        result.deliver(work.plan.order, work.out, corner.matrix, row, col);
    }
}

} // namespace

#endif
