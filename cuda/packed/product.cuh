/* A packed product from start to end: range scan, pack, and the tile kernel that suits the shape.
 */
#ifndef TROPIC_CUDA_PACKED_PRODUCT_CUH
#define TROPIC_CUDA_PACKED_PRODUCT_CUH

#include "packed/count.cuh"
#include "packed/operands.cuh"
#include "runtime/state.h"

namespace
{

/* The fastest of those timed on Hopper. All fit the 64 KiB of shared memory of sm_75. */
template <class Word>
struct Shapes {
    using Large = Shape<8, 8, 128, 3, 8, 2>;
    using Small = Shape<4, 4, 256, 2, 8, 8>;
    using Witness = Shape<8, 4, 128, 3, 4, 2>;
    using Ties = Shape<8, 4, 128, 4, 8, std::is_same_v<Word, float> ? 2 : 1>;
    /* A word of i16 has two terms, and so twice the counts to hold. */
    using Weighted = std::conditional_t<std::is_same_v<Word, float>, Shape<8, 4, 128, 3, 4, 1>,
                                        Shape<8, 4, 128, 2, 2, 1>>;
};

template <>
struct Shapes<double> {
    using Large = Shape<8, 4, 128, 4, 8, 4>;
    using Small = Shape<4, 4, 256, 2, 8, 4>;
    using Witness = Shape<4, 4, 256, 2, 8, 2>;
    using Ties = Shape<4, 4, 256, 2, 8, 2>;
    using Weighted = Shape<4, 4, 256, 2, 4, 2>;
};

template <>
struct Shapes<uint64_t> : Shapes<double> {
};

/* Scratch memory holds the ranges, then A and B, then any counts that are given for them. */
template <class Algebra>
class PackedProduct
{
    using T = typename Algebra::Element;
    using Word = typename Algebra::Word;

    const tropic_product &product;
    char *const scratch; /* NULL when only its size is wanted */
    const Plan<T> plan;
    const PackedOperands<Algebra> values;

    PackedProduct(const tropic_product &given, void *memory, const uint32_t *verdict)
        : product(given),
          scratch(static_cast<char *>(memory)), plan{order_of<T>(given),
                                                     static_cast<Ranges *>(memory), 1, verdict},
          values(given.a, given.b, given.a.cols, scratch_at(TROPIC_CUDA_ALIGNMENT))
    {
    }

    char *scratch_at(size_t offset) const
    {
        return scratch ? scratch + offset : nullptr;
    }

    bool is_weighted() const
    {
        return product.a_counts.data || product.b_counts.data;
    }

    PackedOperands<CountAlgebra> packed_counts() const
    {
        const auto or_absent = [](const tropic_matrix &counts, const tropic_matrix &factor) {
            return counts.data
                       ? counts
                       : tropic_view(nullptr, TROPIC_F64, TROPIC_DEVICE, factor.rows, factor.cols);
        };
        return {or_absent(product.a_counts, product.a), or_absent(product.b_counts, product.b),
                values.panel_pieces * Piece<Algebra>::TERMS,
                scratch_at(TROPIC_CUDA_ALIGNMENT + values.bytes())};
    }

    template <class Shape>
    int64_t tiles() const
    {
        return tropic_ceil_div(product.c.rows, Shape::TILE_ROWS) *
               tropic_ceil_div(product.c.cols, Shape::TILE_COLS) * product.c.batch;
    }

    /* The elements of C, padding included, that fall to the busiest multiprocessor. */
    template <class Shape>
    int64_t load(const tropic_context *context) const
    {
        return tropic_ceil_div(tiles<Shape>(), tropic_cuda_state_of(context)->multiprocessors) *
               Shape::TILE_ROWS * Shape::TILE_COLS;
    }

    template <class Shape, auto KERNEL, size_t MORE_BYTES = 0, class... More>
    tropic_status run_tiles(tropic_context *context, More... more) const
    {
        const Tiling<Algebra> work = {values[SIDE_A],
                                      values[SIDE_B],
                                      outputs_of<T>(product),
                                      plan,
                                      int(values.panel_pieces * PADDED_VECTORS),
                                      unsigned(tropic_ceil_div(product.c.rows, Shape::TILE_ROWS)),
                                      unsigned(tropic_ceil_div(product.c.cols, Shape::TILE_COLS))};
        return launch<KERNEL>(context,
                              {tiles<Shape>(), Shape::THREADS, Shape::SHARED_BYTES + MORE_BYTES},
                              work, more...);
    }

    tropic_status find_values(tropic_context *context) const
    {
        using Large = typename Shapes<Word>::Large;
        using Small = typename Shapes<Word>::Small;
        using Witness = typename Shapes<Word>::Witness;
        if constexpr (!std::is_same_v<T, uint32_t>) {
            if (product.witness.data || (product.c_counts.data && product.accumulate))
                return run_tiles<Witness, multiply_with_witness<Algebra, Witness>>(context);
        }
        /* Small tiles are slower, and large ones need company on a multiprocessor. */
        const bool lonely = tiles<Large>() <= tropic_cuda_state_of(context)->multiprocessors;
        if (lonely ||
            load<Small>(context) * TROPIC_CUDA_SMALL_TILE_TENTHS < load<Large>(context) * 10)
            return run_tiles<Small, multiply_tiles<Algebra, Small>>(context);
        return run_tiles<Large, multiply_tiles<Algebra, Large>>(context);
    }

    tropic_status find_counts(tropic_context *context) const
    {
        using Ties = typename Shapes<Word>::Ties;
        using Weighted = typename Shapes<Word>::Weighted;
        if (!is_weighted())
            return run_tiles<Ties, count_ties<Algebra, Ties, false>>(context, Packed<double>(),
                                                                     Packed<double>());
        const PackedOperands<CountAlgebra> counts = packed_counts();
        const Plan<double> padded_with_ones = {{1, true}, nullptr, 1};
        TROPIC_TRY(counts.fill(context, padded_with_ones));
        return run_tiles<Weighted, count_ties<Algebra, Weighted, true>,
                         CountShape<Algebra, Weighted>::SHARED_BYTES>(context, counts[SIDE_A],
                                                                      counts[SIDE_B]);
    }

  public:
    static size_t scratch_bytes(const tropic_product *product)
    {
        const PackedProduct self(*product, nullptr, nullptr);
        return TROPIC_CUDA_ALIGNMENT + self.values.bytes() +
               (self.is_weighted() ? self.packed_counts().bytes() : 0);
    }

    static tropic_status multiply(tropic_context *context, const tropic_product *product,
                                  void *scratch, const uint32_t *verdict)
    {
        const PackedProduct self(*product, scratch, verdict);
        TROPIC_TRY(self.values.fill(context, self.plan));
        TROPIC_TRY(self.find_values(context));
        if constexpr (Algebra::COUNTS) {
            if (product->c_counts.data)
                return self.find_counts(context);
        }
        return TROPIC_OK;
    }
};

template <class Algebra>
constexpr tropic_cuda_packed packed_kernels = {PackedProduct<Algebra>::scratch_bytes,
                                               PackedProduct<Algebra>::multiply};

} // namespace

#endif
