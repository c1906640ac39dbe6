/* The tree method's sweep. A block climbs for each source. Then warps descend, each with a group of
 * sources through a run of steps, whose bags it finds in the cache. */
#include "entries.h"
#include "kernels/semiring.cuh"
#include "runtime/launch.cuh"

namespace
{

constexpr int CLIMB_THREADS = 128, DESCENT_WARPS = 8, TALLY_WARPS = 16;

template <class S>
__global__ void __launch_bounds__(CLIMB_THREADS)
    climb(tropic_descent descent, const int32_t *sources, typename S::Element *labels)
{
    using T = typename S::Element;
    const T *const up = static_cast<const T *>(descent.up);
    T *const label = labels + blockIdx.x * descent.height;
    tropic_node node = descent.nodes[sources[blockIdx.x]];
    for (int32_t depth = threadIdx.x; depth <= node.depth; depth += CLIMB_THREADS)
        label[depth] = depth == node.depth ? S::one() : S::zero();
    while (node.parent >= 0) {
        const tropic_node parent = descent.nodes[node.parent];
        __syncthreads();
        const T own = label[node.depth];
        for (int32_t i = threadIdx.x; i < node.count; i += CLIMB_THREADS) {
            T *const above = label + descent.lists[node.bag + i];
            *above = S::add(*above, S::multiply(up[node.arc + i], own));
        }
        node = parent;
    }
}

/* Every `stride`th term of a step's product. Plain integers in min-plus are 0 or more, so their sum
 * cannot wrap without a sign, and the total saturates it. */
template <class S>
__device__ typename S::Element multiply(const tropic_descent &descent, const tropic_step &step,
                                        const typename S::Element *values, int first, int stride)
{
    using T = typename S::Element;
    const T *const weights = static_cast<const T *>(descent.down) + step.arc;
    const int32_t *const slots = descent.bag_slots + step.bag;
    T total = S::zero();
    if constexpr (S::name == TROPIC_MIN_PLUS && !S::is_float)
        if (descent.is_plain) {
            using U = std::make_unsigned_t<T>;
#pragma unroll 4
            for (int32_t i = first; i < step.count; i += stride) {
                const U term = U(values[int64_t{slots[i]} * TROPIC_LANES]) + U(weights[i]);
                total = term < U(total) ? T(term) : total;
            }
            return total;
        }
#pragma unroll 4
    for (int32_t i = first; i < step.count; i += stride)
        total = S::add(total, S::multiply(values[int64_t{slots[i]} * TROPIC_LANES], weights[i]));
    return total;
}

/* A block's warps take one run for several groups or, if it is wide, share each of its steps. */
template <class S>
__global__ void __launch_bounds__(DESCENT_WARPS *TROPIC_LANES)
    descend(tropic_descent descent, tropic_lanes lanes, const typename S::Element *labels,
            tropic_level level, unsigned blocks_per_run)
{
    using T = typename S::Element;
    __shared__ T parts[DESCENT_WARPS][TROPIC_LANES];
    const int lane = threadIdx.x % TROPIC_LANES, warp = threadIdx.x / TROPIC_LANES;
    const int64_t run = level.first_run + blockIdx.x / blocks_per_run;
    const int64_t block = blockIdx.x % blocks_per_run;
    const int64_t first_source =
        (level.is_wide ? block : block * DESCENT_WARPS + warp) * TROPIC_LANES;
    if (first_source >= lanes.count)
        return;
    const int64_t source = first_source + lane;
    const int32_t own = source < lanes.count ? lanes.sources[source] : -1;
    T *const values = static_cast<T *>(lanes.values) + first_source * lanes.slots + lane;
    const int32_t end = descent.run_first[run + 1];
    tropic_step next = descent.steps[descent.run_first[run]];
    for (int32_t s = descent.run_first[run]; s < end; s++) {
        const tropic_step step = next;
        next = descent.steps[min(s + 1, end - 1)];
        T total = multiply<S>(descent, step, values, level.is_wide ? warp : 0,
                              level.is_wide ? DESCENT_WARPS : 1);
        if (level.is_wide) {
            parts[warp][lane] = total;
            __syncthreads();
            for (int other = 1; warp == 0 && other < DESCENT_WARPS; other++)
                total = S::add(total, parts[other][lane]);
        }
        if (!level.is_wide || warp == 0) {
            if (step.first <= own && own <= step.node)
                total = own == step.node
                            ? S::one()
                            : S::add(total, labels[source * descent.height + step.depth]);
            for (int64_t slot = step.slot; slot >= 0;
                 slot = descent.next_column && slot < descent.cols ? descent.next_column[slot] : -1)
                values[slot * TROPIC_LANES] = total;
        }
        if (level.is_wide)
            __syncthreads();
    }
}

template <class T>
struct Tally {
    using Sum = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;
    Sum high, low;
    T least, most;
    int32_t reached, finite;

    __device__ void add(const Tally &other)
    {
        high += other.high;
        low += other.low;
        least = other.least < least ? other.least : least;
        most = other.most > most ? other.most : most;
        reached += other.reached;
        finite += other.finite;
    }

    __device__ void add(T x, T zero)
    {
        reached += x != zero;
        if (x == zero || (sizeof(T) > 1 && (x == Ends<T>::low || x == Ends<T>::high)))
            return;
        if constexpr (std::is_floating_point_v<T>)
            add({sizeof(T) == 8 ? x * 0x1p-64 : 0, x, x, x, 0, 1});
        else if constexpr (sizeof(T) == 8)
            add({int64_t(x) >> 32, int64_t(x) & 0xffffffff, x, x, 0, 1});
        else
            add({0, x, x, x, 0, 1});
    }

    __device__ static tropic_weight widened(Sum x)
    {
        return bits_as<tropic_weight>(x);
    }
};

/* Applies the cutoff to a part of one group's columns, and tallies them in a fixed order. */
template <class T>
__global__ void __launch_bounds__(TALLY_WARPS *TROPIC_LANES)
    finish(tropic_lanes lanes, int64_t cols, T zero, bool cuts, T limit, bool minimises,
           tropic_tally *tallies)
{
    __shared__ Tally<T> parts[TALLY_WARPS][TROPIC_LANES];
    const int lane = threadIdx.x % TROPIC_LANES, warp = threadIdx.x / TROPIC_LANES;
    const int64_t part = blockIdx.x % TROPIC_TALLY_PARTS;
    const int64_t first_source = int64_t{blockIdx.x / TROPIC_TALLY_PARTS} * TROPIC_LANES;
    T *const values = static_cast<T *>(lanes.values) + first_source * lanes.slots + lane;
    const int64_t end = cols * (part + 1) / TROPIC_TALLY_PARTS;
    const int64_t first = cols * part / TROPIC_TALLY_PARTS + warp;
    for (int64_t slot = first; cuts && slot < end; slot += TALLY_WARPS)
        if (minimises ? values[slot * TROPIC_LANES] > limit : values[slot * TROPIC_LANES] < limit)
            values[slot * TROPIC_LANES] = zero;
    if (!tallies)
        return;
    Tally<T> tally = {0, 0, Ends<T>::high, Ends<T>::low, 0, 0};
    constexpr int AT_ONCE = 8;
    for (int64_t slot = first; slot < end; slot += AT_ONCE * TALLY_WARPS) {
        T loaded[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            loaded[i] = slot + i * TALLY_WARPS < end
                            ? values[(slot + i * TALLY_WARPS) * TROPIC_LANES]
                            : zero;
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++)
            tally.add(loaded[i], zero);
    }
    parts[warp][lane] = tally;
    __syncthreads();
    if (warp > 0 || first_source + lane >= lanes.count)
        return;
    for (int other = 1; other < TALLY_WARPS; other++)
        tally.add(parts[other][lane]);
    tallies[(first_source + lane) * TROPIC_TALLY_PARTS + part] = {tally.reached,
                                                                  tally.finite,
                                                                  tally.widened(tally.high),
                                                                  tally.widened(tally.low),
                                                                  tally.widened(tally.least),
                                                                  tally.widened(tally.most)};
}

} // namespace

tropic_status tropic_cuda_sweep_tree(tropic_context *context, tropic_semiring semiring,
                                     const tropic_descent *descent, const tropic_lanes *lanes,
                                     void *labels, tropic_tally *tallies)
{
    const int64_t groups = tropic_ceil_div(lanes->count, TROPIC_LANES);
    return with_semiring(semiring, lanes->type, [&](auto s) {
        using S = decltype(s);
        using T = typename S::Element;
        TROPIC_TRY(launch<climb<S>>(context, {lanes->count, CLIMB_THREADS, 0}, *descent,
                                    lanes->sources, static_cast<T *>(labels)));
        for (int64_t l = 0; l < descent->levels; l++) {
            const tropic_level level = descent->level_list[l];
            const int64_t runs = descent->level_list[l + 1].first_run - level.first_run;
            const int64_t blocks = level.is_wide ? groups : tropic_ceil_div(groups, DESCENT_WARPS);
            if (runs > 0)
                TROPIC_TRY(launch<descend<S>>(
                    context, {runs * blocks, DESCENT_WARPS * TROPIC_LANES, 0}, *descent, *lanes,
                    static_cast<const T *>(labels), level, unsigned(blocks)));
        }
        const tropic_cutoff cutoff = descent->cutoff;
        if (!tallies && !cutoff.applies)
            return TROPIC_OK;
        return launch<finish<T>>(
            context, {groups * TROPIC_TALLY_PARTS, TALLY_WARPS * TROPIC_LANES, 0}, *lanes,
            descent->cols, element_of<T>(tropic_zero_of(semiring, lanes->type)), cutoff.applies,
            S::is_float ? T(cutoff.limit.real) : T(cutoff.limit.whole), S::is_min, tallies);
    });
}
