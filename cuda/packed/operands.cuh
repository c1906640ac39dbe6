/* Where two operands go in scratch memory, and the launches that put them there. */
#ifndef TROPIC_CUDA_PACKED_OPERANDS_CUH
#define TROPIC_CUDA_PACKED_OPERANDS_CUH

#include "packed/pack.cuh"
#include "runtime/state.h"

namespace
{

/* A's panels, and then B's. */
template <class Algebra>
class PackedOperands
{
    using T = typename Algebra::Element;
    using Word = typename Algebra::Word;

    const tropic_matrix lines[2];
    Vector<Word> *const data;

    int64_t panels(int side) const
    {
        return tropic_ceil_div(lines[side].rows, PANEL_LINES);
    }

    int64_t pieces(int side) const
    {
        return (lines[side].batch_stride ? lines[side].batch : 1) * panels(side) * panel_pieces;
    }

    Vector<Word> *start_of(int side) const
    {
        return side == SIDE_A ? data : data + pieces(SIDE_A) * PIECE_VECTORS;
    }

  public:
    const int64_t panel_pieces;

    /* Lines are padded to `depth` terms or more. An operand with no data is all padding. */
    PackedOperands(const tropic_matrix &a, const tropic_matrix &b, int64_t depth, char *scratch)
        : lines{a, tropic_view_transposed(b)}, data(reinterpret_cast<Vector<Word> *>(scratch)),
          panel_pieces(tropic_ceil_div(depth, Piece<Algebra>::TERMS))
    {
    }

    size_t bytes() const
    {
        return (pieces(SIDE_A) + pieces(SIDE_B)) * PIECE_VECTORS * sizeof(Vector<Word>);
    }

    Packed<Word> operator[](int side) const
    {
        const int64_t vectors = panel_pieces * PIECE_VECTORS;
        return {start_of(side), lines[side].batch_stride ? panels(side) * vectors : 0, vectors,
                panels(side)};
    }

    tropic_status fill(tropic_context *context, const Plan<T> &plan) const
    {
        Packing<Algebra> work = {{}, lines[SIDE_A].cols, unsigned(panel_pieces), plan};
        for (int side = SIDE_A; side <= SIDE_B; side++)
            work.operands[side] = {view_of<const T>(lines[side]),
                                   lines[side].data ? lines[side].rows : 0, unsigned(panels(side)),
                                   unsigned(pieces(side)), start_of(side)};
        const tropic_cuda_state *state = tropic_cuda_state_of(context);
        /* A sample has waited for the operands and cleared the ranges, which then grow over all
         * pieces of the product. */
        const bool sampled = plan.verdict;
        if (Algebra::NEEDS != Needs::nothing && !sampled)
            TROPIC_TRY(TROPIC_CU(cuMemsetD32Async, tropic_cuda_address(plan.ranges), 0,
                                 sizeof(Ranges) / 4, state->stream));
        const int64_t most_blocks = int64_t{state->multiprocessors} * TROPIC_CUDA_PACK_BLOCKS;
        if constexpr (Algebra::NEEDS == Needs::range) {
            const int64_t blocks =
                tropic_min(tropic_max(pieces(SIDE_A), pieces(SIDE_B)), most_blocks);
            TROPIC_TRY(
                launch<scan_range<Algebra>>(context, {blocks, PACK_THREADS, 0, sampled}, work));
        }
        const int64_t blocks = tropic_min(pieces(SIDE_A) + pieces(SIDE_B), most_blocks);
        return launch<pack<Algebra>>(context, {blocks, PACK_THREADS, 0, sampled}, work);
    }
};

} // namespace

#endif
