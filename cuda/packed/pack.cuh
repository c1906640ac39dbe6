/* Scans the ranges of both operands, and packs them. Nothing comes back to the host. */
#ifndef TROPIC_CUDA_PACKED_PACK_CUH
#define TROPIC_CUDA_PACKED_PACK_CUH

#include "packed/layout.cuh"

namespace
{

/* The work comes in pieces of PADDED_VECTORS of one panel: first all of A's, then B's. A warp takes
 * 8 lines by 4 vectors, which reads whole sectors whichever way the operand lies. */
constexpr int PIECE_VECTORS = PANEL_LINES * PADDED_VECTORS;
constexpr int PACK_LANES = 4, PACK_THREADS = PANEL_LINES * PACK_LANES;
constexpr int PACK_ROUNDS = PADDED_VECTORS / PACK_LANES;

template <class Algebra>
struct Packing {
    using T = typename Algebra::Element;
    struct Operand {
        View<const T> lines; /* B is transposed */
        int64_t line_count;
        unsigned panels, pieces;
        Vector<typename Algebra::Word> *packed;
    } operands[2];
    int64_t depth;
    unsigned panel_pieces;
    Plan<T> plan;
};

/* A thread's share of one piece: PACK_ROUNDS vectors of one line. */
template <class Algebra>
struct Piece {
    using T = typename Algebra::Element;
    static constexpr int TERMS = PADDED_VECTORS * VECTOR_TERMS<Algebra>;
    Side side;
    const T *source;
    Vector<typename Algebra::Word> *packed;
    int64_t stride;
    int terms; /* how many lie inside the operand, from this thread's first */
    T zero;

    __device__ Piece(const Packing<Algebra> &work, unsigned index)
    {
        side = index < work.operands[SIDE_A].pieces ? SIDE_A : SIDE_B;
        index -= side == SIDE_A ? 0 : work.operands[SIDE_A].pieces;
        const auto &operand = work.operands[side];
        const unsigned panel = index / work.panel_pieces;
        const unsigned within = threadIdx.x / PACK_LANES, lane = threadIdx.x % PACK_LANES;
        const int64_t line = int64_t{panel % operand.panels} * PANEL_LINES + within;
        const int64_t term =
            int64_t{index % work.panel_pieces} * TERMS + lane * VECTOR_TERMS<Algebra>;
        source = &operand.lines(panel / operand.panels, line, term);
        packed = operand.packed + int64_t{index} * PIECE_VECTORS + lane * PANEL_LINES + within;
        stride = operand.lines.col_stride;
        terms = line < operand.line_count ? int(min(work.depth - term, int64_t{TERMS})) : 0;
        zero = work.plan.order.zero();
    }

    __device__ T read(int round, int term) const
    {
        term += round * PACK_LANES * VECTOR_TERMS<Algebra>;
        return term < terms ? __ldg(source + term * stride) : zero;
    }
};

__device__ inline void raise_to_warp_maximum(unsigned long long *maximum, unsigned long long mine)
{
    for (int distance = 16; distance; distance /= 2)
        mine = max(mine, __shfl_xor_sync(WHOLE_WARP, mine, distance));
    if (threadIdx.x % 32 == 0 && mine > *static_cast<volatile unsigned long long *>(maximum))
        atomicMax(maximum, mine);
}

template <class Algebra>
__global__
__launch_bounds__(PACK_THREADS) void scan_range(const __grid_constant__ Packing<Algebra> work)
{
    using T = typename Algebra::Element;
    await_kernel();
    if (work.plan.is_pruned())
        return;
    unsigned first = 0;
#pragma unroll
    for (int side = SIDE_A; side <= SIDE_B; first += work.operands[side++].pieces) {
        T lowest = Ends<T>::high, highest = Ends<T>::low;
        for (unsigned index = blockIdx.x; index < work.operands[side].pieces; index += gridDim.x) {
            const Piece<Algebra> piece(work, first + index);
#pragma unroll
            for (int i = 0; i < PACK_ROUNDS * VECTOR_TERMS<Algebra>; i++) {
                const T key =
                    Algebra::key(work.plan.order, piece.read(i % PACK_ROUNDS, i / PACK_ROUNDS));
                lowest = min(lowest, key);
                highest = key == Ends<T>::high ? highest : T(max(highest, key));
            }
        }
        raise_to_warp_maximum(&work.plan.ranges->highest[side], flip_rank(int64_t{highest}));
        raise_to_warp_maximum(&work.plan.ranges->lowest[side], ~flip_rank(int64_t{lowest}));
    }
}

__device__ inline void raise_flag(unsigned *flag, bool mine)
{
    if (__syncthreads_or(mine) && threadIdx.x == 0 && !*static_cast<volatile unsigned *>(flag))
        atomicOr(flag, 1);
}

template <class Algebra>
__device__ typename Algebra::Word encode_word(const Algebra &algebra, const Piece<Algebra> &piece,
                                              int round, int word)
{
    auto bits = algebra.encode(piece.read(round, word * Algebra::TERMS), piece.side);
    if constexpr (Algebra::TERMS > 1) {
#pragma unroll 8
        for (int term = 1; term < Algebra::TERMS; term++)
            bits |= algebra.encode(piece.read(round, word * Algebra::TERMS + term), piece.side)
                    << term * (32 / Algebra::TERMS);
    }
    return bits;
}

template <class Algebra>
__global__ __launch_bounds__(PACK_THREADS) void pack(const __grid_constant__ Packing<Algebra> work)
{
    using Word = typename Algebra::Word;
    constexpr int WORDS = Vector<Word>::WORDS;
    await_kernel();
    if (work.plan.is_pruned())
        return;
    const Algebra algebra(work.plan);
    [[maybe_unused]] bool positive = false, negative = false;
    const unsigned pieces = work.operands[SIDE_A].pieces + work.operands[SIDE_B].pieces;
    for (unsigned index = blockIdx.x; index < pieces; index += gridDim.x) {
        const Piece<Algebra> piece(work, index);
        Word words[PACK_ROUNDS][WORDS];
#pragma unroll
        for (int i = 0; i < PACK_ROUNDS * WORDS; i++)
            words[i / WORDS][i % WORDS] = encode_word(algebra, piece, i / WORDS, i % WORDS);
#pragma unroll
        for (int round = 0; round < PACK_ROUNDS; round++) {
            Vector<Word> vector;
#pragma unroll
            for (int k = 0; k < WORDS; k++) {
                const Word word = words[round][k];
                vector.words[k] = piece.side == SIDE_A ? word : words[round][vector.place_in_b(k)];
                if constexpr (Algebra::NEEDS == Needs::signs) {
                    positive |= word > 0 && word < Ends<Word>::high;
                    negative |= word < 0;
                }
            }
            piece.packed[round * PACK_THREADS] = vector;
        }
    }
    if constexpr (Algebra::NEEDS == Needs::signs) {
        raise_flag(&work.plan.ranges->any_positive, positive);
        raise_flag(&work.plan.ranges->any_negative, negative);
    }
}

} // namespace

#endif
