/* The register-tiled product of packed operands. */
#ifndef TROPIC_CUDA_PACKED_TILE_CUH
#define TROPIC_CUDA_PACKED_TILE_CUH

#include "packed/stages.cuh"

namespace
{

/* A block is 16 threads across. Each thread keeps ROWS x COLS sums, spread over the tile. A chunk
 * is DEPTH vectors of each line, of which the loop takes UNROLL in one round. */
template <int ROWS_, int COLS_, int THREADS_, int RESIDENT_BLOCKS_, int DEPTH_, int UNROLL_>
struct Shape {
    static constexpr int ROWS = ROWS_, COLS = COLS_, THREADS = THREADS_;
    static constexpr int RESIDENT_BLOCKS = RESIDENT_BLOCKS_, DEPTH = DEPTH_, UNROLL = UNROLL_;
    static constexpr int ACROSS = 16, DOWN = THREADS / ACROSS;
    static constexpr int TILE_ROWS = ROWS * DOWN, TILE_COLS = COLS * ACROSS;
    static constexpr int A_PANELS = TILE_ROWS / PANEL_LINES, B_PANELS = TILE_COLS / PANEL_LINES;
    static constexpr int PANEL_VECTORS = PANEL_LINES * DEPTH;
    static constexpr int STAGE_VECTORS = (A_PANELS + B_PANELS) * PANEL_VECTORS;
    static constexpr size_t SHARED_BYTES = (2 * STAGE_VECTORS + 1) * 16; /* and two barriers */
    static_assert(TILE_ROWS % PANEL_LINES == 0 && TILE_COLS % PANEL_LINES == 0);

    /* Lanes 0 and 1 share a column, and 0 and 2 a row: both loads then take half the cycles. */
    __device__ static int first_row()
    {
        return threadIdx.x / 32 * 2 + threadIdx.x % 2;
    }

    __device__ static int first_col()
    {
        return threadIdx.x / 2 % ACROSS;
    }

    __device__ static constexpr int place_of(int line)
    {
        return line / PANEL_LINES * PANEL_VECTORS + line % PANEL_LINES;
    }
};

/* A thread's sums, and its first lines of the chunk that is in shared memory. */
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

    /* step(sum, a, b) adds the terms of two vectors to a sum. Long steps stay rolled. */
    template <bool IS_SHORT = true, class Step>
    __device__ void add_chunk(Step step)
    {
        constexpr int UNROLL = IS_SHORT ? Shape::UNROLL : 1;
#pragma unroll UNROLL
        for (int v = 0; v < Shape::PANEL_VECTORS; v += PANEL_LINES) {
            Vector<Word> rows[Shape::ROWS], cols[Shape::COLS];
            each_sum([&](Word &sum, int i, int j) {
                if (i == 0)
                    cols[j] = b[v + Shape::place_of(j * Shape::ACROSS)];
                if (j == 0)
                    rows[i] = a[v + Shape::place_of(i * Shape::DOWN)];
                sum = step(sum, rows[i], cols[j]);
            });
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
    int line_vectors;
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

/* Adds all chunks to the tile, and calls after(chunk) after each. */
template <class Algebra, class Shape, class After>
__device__ void add_chunks(const Tiling<Algebra> &work, Corner corner, Algebra &algebra,
                           Tile<typename Algebra::Word, Shape> &tile, After after)
{
    Stages<typename Algebra::Word, Shape> stages(work.a, work.b, corner.matrix, corner.row,
                                                 corner.col);
    const int chunks = unsigned(work.line_vectors) / Shape::DEPTH;
    stages.start(0);
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; chunk++) {
        const auto *stage = stages.wait(chunk);
        if (chunk + 1 < chunks)
            stages.start(chunk + 1);
        tile.a = stage + Shape::first_row();
        tile.b = stage + Shape::A_PANELS * Shape::PANEL_VECTORS + Shape::first_col();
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
    if (work.plan.is_pruned())
        return;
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
template <int DEPTH, class Algebra>
__device__ int locate_in_chunk(const Algebra &algebra, const Vector<typename Algebra::Word> *a,
                               const Vector<typename Algebra::Word> *b,
                               typename Algebra::Element value)
{
    int first = 0;
#pragma unroll
    for (int v = DEPTH - 1; v >= 0; v--) {
        const auto x = a[v * PANEL_LINES], y = b[v * PANEL_LINES];
#pragma unroll
        for (int k = x.WORDS - 1; k >= 0; k--) {
            const int term = algebra.locate(x.a(k), y.b(k), value);
            first = term < 0 ? first : (v * x.WORDS + k) * Algebra::TERMS + term;
        }
    }
    return first;
}

/* Runs the plain loop, notes the last chunk that improved each sum, then searches that chunk.
 * It also clears each count whose element it improves, for count_ties to add to. */
template <class Algebra, class Shape>
__global__ __launch_bounds__(Shape::THREADS, Shape::RESIDENT_BLOCKS) void multiply_with_witness(
    const __grid_constant__ Tiling<Algebra> work)
{
    using T = typename Algebra::Element;
    using Word = typename Algebra::Word;
    if (work.plan.is_pruned())
        return;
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
        constexpr Detail DETAIL = Algebra::COUNTS ? Detail::count : Detail::witness;
        Result<Order<T>, DETAIL> result = {values[index], -1, 0};
        if (work.out.witness.data && result.value != work.plan.order.zero()) {
            const int64_t offset = int64_t{best_chunks[index]} * Shape::PANEL_VECTORS;
            result.witness = best_chunks[index] * Shape::DEPTH * VECTOR_TERMS<Algebra> +
                             locate_in_chunk<Shape::DEPTH>(
                                 algebra, work.a.line(corner.matrix, row) + offset,
                                 work.b.line(corner.matrix, col) + offset, result.value);
        }
        result.deliver(work.plan.order, work.out, corner.matrix, row, col);
    }
}

} // namespace

#endif
