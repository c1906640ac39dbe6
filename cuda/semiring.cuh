/* The semirings' exact arithmetic on the device, and the way from run-time names to it. */
#ifndef TROPIC_CUDA_SEMIRING_CUH
#define TROPIC_CUDA_SEMIRING_CUH

#include "core/semiring.h"

#include <limits>
#include <type_traits>

namespace
{

/* The ends of a type: the infinities, or what stands in for them. */
template <class T>
struct Ends {
    using Limits = std::numeric_limits<T>;
    static constexpr T high = Limits::has_infinity ? Limits::infinity() : Limits::max();
    static constexpr T low = Limits::has_infinity ? -Limits::infinity() : Limits::min();
    static constexpr T nan = Limits::quiet_NaN();
};

template <class T, class Wide>
__device__ T saturated(Wide exact)
{
    return T(min(max(exact, Wide(Ends<T>::low)), Wide(Ends<T>::high)));
}

template <class T>
__device__ T saturating_sum(T x, T y)
{
    if constexpr (sizeof(T) == 2) {
        return saturated<T>(x + y);
    } else {
        using Unsigned = std::make_unsigned_t<T>;
        const T wrapped = T(Unsigned(x) + Unsigned(y));
        const T end = x < 0 ? Ends<T>::low : Ends<T>::high;
        return ((x ^ wrapped) & (y ^ wrapped)) < 0 ? end : wrapped;
    }
}

template <class T>
__device__ T saturating_product(T x, T y)
{
    if constexpr (sizeof(T) == 2) {
        return saturated<T>(x * y);
    } else if constexpr (sizeof(T) == 4) {
        return saturated<T>(int64_t(x) * y);
    } else {
        const T wrapped = T(uint64_t(x) * uint64_t(y));
        const T end = (x ^ y) < 0 ? Ends<T>::low : Ends<T>::high;
        return __mul64hi(x, y) == wrapped >> 63 ? wrapped : end;
    }
}

/* Elements pass through `clean` before any other operation. A term from `multiply` may be NaN, or
 * for max-times negative; it then beats nothing, and `add` drops it. */
template <class T, tropic_semiring NAME>
struct Semiring {
    using Element = T;
    static constexpr tropic_semiring name = NAME;
    static constexpr bool is_float = std::is_floating_point_v<T>;
    static constexpr bool is_logic = NAME == TROPIC_OR_AND;
    static constexpr bool is_plus = NAME == TROPIC_MIN_PLUS || NAME == TROPIC_MAX_PLUS;
    static constexpr bool is_times = NAME == TROPIC_MIN_TIMES || NAME == TROPIC_MAX_TIMES;
    static constexpr bool is_min =
        NAME == TROPIC_MIN_PLUS || NAME == TROPIC_MIN_TIMES || NAME == TROPIC_MIN_MAX;
    static constexpr bool has_witness = !is_logic || sizeof(T) == 1;

    __device__ static T zero()
    {
        if constexpr (is_logic || NAME == TROPIC_MAX_TIMES)
            return 0;
        else
            return is_min ? Ends<T>::high : Ends<T>::low;
    }

    __device__ static T one()
    {
        if constexpr (is_logic)
            return sizeof(T) == 1 ? 1 : Ends<T>::high;
        else if constexpr (is_plus || is_times)
            return is_plus ? 0 : 1;
        else
            return is_min ? Ends<T>::low : Ends<T>::high;
    }

    /* NaN becomes the zero, and a true byte 1. */
    __device__ static T clean(T x)
    {
        if constexpr (is_float)
            return x == x ? x : zero();
        else
            return sizeof(T) == 1 ? T(x != 0) : x;
    }

    __device__ static bool beats(T x, T y)
    {
        return is_min ? x < y : x > y;
    }

    /* `sum` is not NaN. */
    __device__ static T add(T sum, T term)
    {
        if constexpr (is_logic)
            return sum | term;
        else if constexpr (std::is_same_v<T, float>)
            return is_min ? fminf(sum, term) : fmaxf(sum, term);
        else
            return beats(term, sum) ? term : sum;
    }

    /* The bounds depend on y alone, so that a loop over x computes them once. */
    __device__ static T narrow_sum(int32_t x, int32_t y)
    {
        const int32_t low = Ends<T>::low - min(y, 0), high = Ends<T>::high - max(y, 0);
        const int32_t live = y == zero() ? 0 : -1;
        const int32_t sum = min(max(x, low & live), high & live) + y;
        return x == zero() ? zero() : T(sum);
    }

    __device__ static T multiply(T x, T y)
    {
        const bool absorbed = x == zero() || y == zero();
        if constexpr (is_logic)
            return x & y;
        else if constexpr (!is_plus && !is_times)
            return is_min ? T(max(x, y)) : T(min(x, y));
        else if constexpr (!is_float && is_plus && sizeof(T) < 8)
            return narrow_sum(x, y);
        else if constexpr (!is_float && is_plus)
            return absorbed ? zero() : saturating_sum(x, y);
        else if constexpr (!is_float)
            return absorbed ? zero() : saturating_product(x, y);
        else if constexpr (is_plus)
            return x + y;
        else
            return is_min && absorbed ? zero() : x * y;
    }

    /* `clean`, for an element that only goes to `multiply`, where NaN may do no harm. */
    __device__ static T factor(T x)
    {
        return is_plus || is_times ? x : clean(x);
    }
};

template <class T, class Visitor>
tropic_status with_semiring_of(tropic_semiring semiring, Visitor visit)
{
    switch (semiring) {
    case TROPIC_MIN_PLUS:
        return visit(Semiring<T, TROPIC_MIN_PLUS>());
    case TROPIC_MAX_PLUS:
        return visit(Semiring<T, TROPIC_MAX_PLUS>());
    case TROPIC_MAX_TIMES:
        return visit(Semiring<T, TROPIC_MAX_TIMES>());
    case TROPIC_MIN_TIMES:
        return visit(Semiring<T, TROPIC_MIN_TIMES>());
    case TROPIC_MAX_MIN:
        return visit(Semiring<T, TROPIC_MAX_MIN>());
    default:
        return visit(Semiring<T, TROPIC_MIN_MAX>());
    }
}

/* Calls visit(Semiring<T, NAME>()) for a checked pair. */
template <class Visitor>
tropic_status with_semiring(tropic_semiring semiring, tropic_type type, Visitor visit)
{
    switch (type) {
    case TROPIC_F32:
        return with_semiring_of<float>(semiring, visit);
    case TROPIC_F64:
        return with_semiring_of<double>(semiring, visit);
    case TROPIC_I16:
        return with_semiring_of<int16_t>(semiring, visit);
    case TROPIC_I32:
        return with_semiring_of<int32_t>(semiring, visit);
    case TROPIC_I64:
        return with_semiring_of<int64_t>(semiring, visit);
    case TROPIC_BOOL:
        return visit(Semiring<uint8_t, TROPIC_OR_AND>());
    case TROPIC_U32:
        return visit(Semiring<uint32_t, TROPIC_OR_AND>());
    default:
        return visit(Semiring<uint64_t, TROPIC_OR_AND>());
    }
}

/* Calls visit(U()) for the unsigned type of the same size, for work that only moves bits. */
template <class Visitor>
tropic_status with_size_of(tropic_type type, Visitor visit)
{
    switch (tropic_type_size(type)) {
    case 1:
        return visit(uint8_t());
    case 2:
        return visit(uint16_t());
    case 4:
        return visit(uint32_t());
    default:
        return visit(uint64_t());
    }
}

} // namespace

#endif
