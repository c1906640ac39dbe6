/* Packed operands, and what an algebra must tell the packing and tile kernels.
 *
 * A line is a row of A or a column of B, encoded along k into 16-byte vectors of words. They are
 * stored as [matrix][panel of 64 lines][vector][line] and padded with the zero. So a panel's next
 * chunk of k is one contiguous block, which needs no bounds checks and no rearranging in shared
 * memory.
 *
 * An algebra maps every semiring of its family to a minimum (or an "or") over words:
 *   Element, Word, TERMS  the caller's type, the packed type, and how many k share a word
 *   NEEDS                 what the range scan must find in the operands
 *   Algebra(plan)         chooses the encoding
 *   choose_loop()         chooses the inner loop, once packing has completed the scan
 *   encode(x, side)       the bits of one term's factor, in the low end of a word
 *   start()               a sum of no terms
 *   advance(tile, chunk)  adds one chunk's terms to the tile's sums
 *   decode(sum)           the element for a sum
 *   improves(now, before) true if the decoded sum improved; false if it stayed, unless at the zero
 *   locate(a, b, value)   which term of a pair of words first gives `value`, or -1
 *   COUNTS                whether it counts, for which it also has:
 *   target(value)         the word of the terms that give `value`
 *   count(tally)          counts one chunk's terms that meet the tally's targets
 */
#ifndef TROPIC_CUDA_PACKED_LAYOUT_CUH
#define TROPIC_CUDA_PACKED_LAYOUT_CUH

#include "kernels/result.cuh"

namespace
{

constexpr int PANEL_LINES = 64;
constexpr int PADDED_VECTORS = 8; /* a line's length is a multiple of this */

/* What one load from shared memory brings. */
template <class Word>
struct alignas(16) Vector {
    static constexpr int WORDS = 16 / sizeof(Word);
    Word words[WORDS];

    /* B keeps each pair of 32-bit words exchanged. The two factors of a term then always lie in
     * registers of opposite banks, which the multiprocessor reads in the same cycle. */
    __device__ static constexpr int place_in_b(int k)
    {
        return WORDS == 4 ? k ^ 1 : k;
    }

    __device__ Word a(int k) const
    {
        return words[k];
    }

    __device__ Word b(int k) const
    {
        return words[place_in_b(k)];
    }
};

enum Side { SIDE_A, SIDE_B };

enum class Needs {
    nothing,
    signs, /* found while packing */
    range  /* found by a scan before packing */
};

/* What the range scan finds. It starts as all zero bits, and only grows. */
struct Ranges {
    /* For each side, the greatest rank among the keys that are not the zero, and the greatest
     * complement of a rank. */
    unsigned long long highest[2], lowest[2];
    unsigned any_positive, any_negative;
};

static_assert(sizeof(Ranges) <= TROPIC_CUDA_VERDICT_OFFSET);

/* Maps signed keys to unsigned numbers in the same order, and back. */
__device__ inline uint64_t flip_rank(uint64_t x)
{
    return x ^ uint64_t { 1 } << 63;
}

template <class T>
struct Plan {
    Order<T> order;
    Ranges *ranges;
    uint32_t one; /* 1, hidden from the compiler so that x * one + y stays a multiply-add */
    const uint32_t *verdict = nullptr;

    __device__ bool is_pruned() const
    {
        return verdict && *verdict == TROPIC_CUDA_PRUNED;
    }
};

template <class Word>
struct Packed {
    const Vector<Word> *data;
    int64_t matrix_vectors; /* 0 when one matrix serves the batch */
    int64_t panel_vectors, panels;

    __device__ const Vector<Word> *panel(int64_t matrix, int64_t index) const
    {
        return data + matrix * matrix_vectors + index * panel_vectors;
    }

    __device__ const Vector<Word> *line(int64_t matrix, uint64_t index) const
    {
        return panel(matrix, int64_t(index / PANEL_LINES)) + index % PANEL_LINES;
    }
};

template <class Algebra>
constexpr int VECTOR_TERMS = (Vector<typename Algebra::Word>::WORDS * Algebra::TERMS);

} // namespace

#endif
