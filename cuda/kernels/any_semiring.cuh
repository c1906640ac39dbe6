/* A semiring that is known only at run time, for kernels that wait for memory and so gain nothing
 * from a copy for each. */
#ifndef TROPIC_CUDA_KERNELS_ANY_SEMIRING_CUH
#define TROPIC_CUDA_KERNELS_ANY_SEMIRING_CUH

#include "kernels/result.cuh"

namespace
{

template <class S, class T, int N>
__device__ void scale_in(T x, T (&terms)[N])
{
#pragma unroll
    for (int i = 0; i < N; i++)
        terms[i] = S::multiply(S::factor(terms[i]), S::factor(x));
}

#define SCALE_IF_SEMIRING(row, ...)                \
    if (!Semiring<T, row>::is_plus && name == row) \
        return scale_in<Semiring<T, row>>(x, terms);

template <class T>
struct AnySemiring : Order<T> {
    tropic_semiring name;
    bool adds; /* spares the usual semirings a jump table */

    /* Turns factors into their terms with x, which are as Semiring::multiply gives them. */
    template <int N>
    __device__ void scale(T x, T (&terms)[N]) const
    {
        if constexpr (std::is_unsigned_v<T>) {
            TROPIC_LOGICAL_SEMIRINGS(SCALE_IF_SEMIRING, )
        } else if (adds && (std::is_floating_point_v<T> || this->is_min)) {
            scale_in<Semiring<T, TROPIC_MIN_PLUS>>(x, terms);
        } else if (adds) {
            scale_in<Semiring<T, TROPIC_MAX_PLUS>>(x, terms);
        } else {
            TROPIC_NUMERIC_SEMIRINGS(SCALE_IF_SEMIRING, )
        }
    }
};

template <class T>
AnySemiring<T> semiring_of(const tropic_product &product)
{
    return {order_of<T>(product), product.semiring,
            tropic_product_of(product.semiring) == TROPIC_OP_PLUS};
}

/* Calls visit(T()) for the product's element type. */
template <class Visitor>
tropic_status with_element(const tropic_product &product, Visitor visit)
{
    return with_semiring(product.semiring, product.c.type, [&](auto semiring) {
        return visit(typename decltype(semiring)::Element());
    });
}

} // namespace

#endif
