/* Costs: one float scale for every semiring and type, on which less is better.
 *
 * The cost of a term is the sum of its factors' costs, or in the bottleneck semirings the larger.
 * So the times semirings take logarithms. Costs only choose and bound the terms, and every rounding
 * is directed so that a bound holds. The terms themselves are formed in their own type.
 */
#ifndef TROPIC_CUDA_PRUNED_COST_CUH
#define TROPIC_CUDA_PRUNED_COST_CUH

#include "kernels/any_semiring.cuh"
#include "runtime/tuning.h"

#include <cfloat>

namespace
{

constexpr bool BELOW = false, ABOVE = true;
constexpr float NEVER = Ends<float>::high; /* the cost of the zero, and of nothing else */

template <class T>
__device__ float rounded(T x, bool up)
{
    if constexpr (std::is_same_v<T, double>)
        return up ? __double2float_ru(x) : __double2float_rd(x);
    else if constexpr (std::is_same_v<T, int64_t>)
        return up ? __ll2float_ru(x) : __ll2float_rd(x);
    else if constexpr (std::is_same_v<T, int32_t>)
        return up ? __int2float_ru(x) : __int2float_rd(x);
    else
        return x;
}

/* Negated if more is better. The lowest integer is then the zero, and may wrap. */
template <class T>
__device__ T minimised(const Order<T> &order, T x)
{
    if constexpr (std::is_floating_point_v<T>)
        return x * T(order.is_min ? 1 : -1);
    else
        return order.is_min ? x : T(0 - std::make_unsigned_t<T>(x));
}

struct Costs {
    bool takes_logarithms, is_bottleneck;

    /* Above the logarithm's error, and the rounding of a product. */
    static constexpr float SLACK = 2e-4f;

    /* A negative factor has no bound, so all of its terms are formed. */
    template <class T>
    __device__ static float logarithm_below(const Order<T> &order, T x)
    {
        const float number = __log2f(rounded(x, !order.is_min));
        const float cost = x < 0 ? -NEVER : (order.is_min ? number : -number) - SLACK;
        return x != x || x == order.zero() ? NEVER : cost;
    }

    template <class T>
    __device__ static float logarithm_above(const Order<T> &order, T sum)
    {
        const float number = rounded(sum, order.is_min);
        if (!order.beats(sum, order.zero()))
            return NEVER;
        if (order.is_min)
            return __log2f(fmaxf(number, FLT_MIN)) + SLACK;
        return number < FLT_MIN ? NEVER : SLACK - __log2f(fminf(number, FLT_MAX));
    }

    /* At most each factor's cost, or with ABOVE at least each sum's, so that a term which costs
     * more loses to it even after rounding. */
    template <bool UP, class T, int N>
    __device__ void bound(const Order<T> &order, const T (&x)[N], float (&costs)[N]) const
    {
        if (takes_logarithms) {
#pragma unroll
            for (int i = 0; i < N; i++)
                costs[i] = UP ? logarithm_above(order, x[i]) : logarithm_below(order, x[i]);
            return;
        }
#pragma unroll
        for (int i = 0; i < N; i++) {
            const float cost = rounded(minimised(order, x[i]), UP);
            costs[i] = std::is_floating_point_v<T> ? fminf(cost, NEVER)
                       : x[i] == order.zero()      ? NEVER
                                                   : cost;
        }
    }

    template <bool UP, class T>
    __device__ float bound(const Order<T> &order, T x) const
    {
        float cost[1];
        bound<UP, T, 1>(order, {x}, cost);
        return cost[0];
    }

    /* At most a term's cost. It may be NaN if a factor is the zero. */
    __device__ float term(float x, float y) const
    {
        return is_bottleneck ? fmaxf(x, y) : __fadd_rd(x, y);
    }

    /* What every term costs more than, if it was left out by a row's limit and a column's offset.
     */
    __device__ float left_out(float limit, float offset) const
    {
        return is_bottleneck ? limit : __fadd_rd(limit, offset);
    }

    /* At least the most that a factor may cost, if its term with x is to stay within `limit`. NaN
     * if none does. */
    __device__ float allowance(float limit, float x) const
    {
        if (x == NEVER || (is_bottleneck && x > limit))
            return Ends<float>::nan;
        return is_bottleneck ? limit : __fsub_ru(limit, x);
    }
};

inline Costs costs_of(tropic_semiring semiring)
{
    switch (tropic_product_of(semiring)) {
    case TROPIC_OP_TIMES:
        return {true, false};
    case TROPIC_OP_MIN:
    case TROPIC_OP_MAX:
        return {false, true};
    case TROPIC_OP_PLUS:
    case TROPIC_OP_OR:
    case TROPIC_OP_AND:
        break;
    }
    return {false, false};
}

__device__ inline bool is_finite(float cost)
{
    return fabsf(cost) < NEVER;
}

/* A line's offset is the soft minimum of its costs: the best, less `spread` times the logarithm of
 * how many come near it. Unlike the best alone, it predicts the line's results with little noise.
 */
struct SoftMinimum {
    float best = FLT_MAX, weight = 0; /* of the finite costs */

    /* `rate` is the number of halvings for each unit of cost. */
    __device__ float share_of(float cost, float rate) const
    {
        float share;
        asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(share) : "f"((best - cost) * rate));
        return share;
    }

    __device__ void lower_to(float cost, float rate)
    {
        const float old = best;
        best = fminf(best, cost);
        weight *= share_of(old, rate);
    }

    /* A line that is nearly all the zero may give results that are, and which no finite bound makes
     * certain. Its offset is NEVER, so that all of its terms are formed. */
    __device__ float offset(const Costs &costs, float spread, float factors) const
    {
        if (factors <= TROPIC_CUDA_SPARSE_LINE)
            return NEVER;
        return costs.is_bottleneck || !(weight > 0)
                   ? 0
                   : fmaxf(best - spread * __logf(weight), -FLT_MAX);
    }
};

} // namespace

#endif
