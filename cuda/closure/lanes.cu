/* The closure's kernels on lanes. A warp is one group of sources, so each edge is one coalesced
 * read, and all its threads take the same branches. */
#include "entries.h"
#include "launch.cuh"
#include "semiring.cuh"

namespace
{

constexpr int SWEEP_WARPS = 16, INSPECT_WARPS = 8, INSPECT_VERTICES = 128;

/* A block sweeps one group. Its warps share out each level's steps. */
template <class S>
__global__ void __launch_bounds__(SWEEP_WARPS *TROPIC_LANES)
    sweep_group(tropic_sweep sweep, tropic_lanes lanes, bool afresh)
{
    using T = typename S::Element;
    const int lane = threadIdx.x % TROPIC_LANES, warp = threadIdx.x / TROPIC_LANES;
    const int64_t first_source = int64_t{blockIdx.x} * TROPIC_LANES;
    T *const values = static_cast<T *>(lanes.values) + first_source * lanes.slots + lane;
    const T *const weights = static_cast<const T *>(sweep.steps.weights);
    const bool seeds = warp == 0 && first_source + lane < lanes.count;
    const int64_t own_slot = seeds ? lanes.sources[first_source + lane] : 0;
    for (int64_t slot = warp; afresh && slot < lanes.slots; slot += SWEEP_WARPS)
        values[slot * TROPIC_LANES] = S::zero();
    __syncthreads();
    if (seeds)
        values[own_slot * TROPIC_LANES] = S::one();
    __syncthreads();
    for (int64_t level = 0; level < sweep.levels; level++) {
        const int64_t last_step = sweep.level_first[level + 1];
        for (int64_t s = sweep.level_first[level] + warp; s < last_step; s += SWEEP_WARPS) {
            T *const target = values + int64_t{sweep.target[s]} * TROPIC_LANES;
            T total = *target;
            const int64_t last_edge = sweep.steps.first[s + 1];
#pragma unroll 4
            for (int64_t e = sweep.steps.first[s]; e < last_edge; e++) {
                const T start = values[int64_t{sweep.steps.other[e]} * TROPIC_LANES];
                total = S::add(total, S::multiply(start, weights[e]));
            }
            *target = total;
        }
        __syncthreads();
    }
    if (seeds)
        values[own_slot * TROPIC_LANES] = S::one();
}

template <class S>
__device__ int inspect_vertex(const tropic_lists &in_edges, const typename S::Element *values,
                              int64_t vertex, bool is_source, int32_t *predecessor)
{
    using T = typename S::Element;
    const T *const weights = static_cast<const T *>(in_edges.weights);
    T best = S::zero(), best_start = S::zero();
    int32_t best_from = -1;
    bool is_reached = false;
    for (int64_t e = in_edges.first[vertex]; e < in_edges.first[vertex + 1]; e++) {
        const int32_t from = in_edges.other[e];
        const T start = values[int64_t{from} * TROPIC_LANES], term = S::multiply(start, weights[e]);
        is_reached |= start != S::zero();
        if (S::beats(term, best)) {
            best = term;
            best_start = start;
            best_from = from;
        }
    }
    const T distance = values[vertex * TROPIC_LANES];
    const bool has_predecessor = distance != S::zero() && !is_source;
    if (predecessor)
        *predecessor = has_predecessor ? best_from : -1;
    int found = has_predecessor && !S::beats(best_start, distance) ? TROPIC_FOUND_LEVEL_STEP : 0;
    if constexpr (!S::is_float && (S::is_plus || S::is_times))
        if (distance == (S::is_min ? Ends<T>::low : Ends<T>::high) || S::beats(best, distance) ||
            (distance == S::zero() && is_reached))
            found |= TROPIC_FOUND_OVERFLOW;
    return found;
}

/* A block takes a run of one group's vertices. */
template <class S>
__global__ void inspect(tropic_lists in_edges, tropic_lanes lanes, int64_t runs,
                        int32_t *predecessors, int32_t *findings)
{
    using T = typename S::Element;
    const int lane = threadIdx.x % TROPIC_LANES, warp = threadIdx.x / TROPIC_LANES;
    const int64_t first_source = blockIdx.x / runs * TROPIC_LANES, source = first_source + lane;
    const int64_t first = blockIdx.x % runs * INSPECT_VERTICES;
    if (source >= lanes.count)
        return;
    const T *const values =
        static_cast<const T *>(lanes.values) + first_source * lanes.slots + lane;
    const int32_t own = lanes.sources[source];
    int found = 0;
    for (int64_t v = first + warp; v < min(first + INSPECT_VERTICES, in_edges.count);
         v += INSPECT_WARPS) {
        const int64_t place = first_source * in_edges.count + v * TROPIC_LANES + lane;
        found |= inspect_vertex<S>(in_edges, values, v, v == own,
                                   predecessors ? predecessors + place : nullptr);
    }
    if (found)
        atomicOr(&findings[source], found);
}

} // namespace

tropic_status tropic_cuda_sweep(tropic_context *context, tropic_semiring semiring,
                                const tropic_sweep *sweep, const tropic_lanes *lanes, bool afresh)
{
    const int64_t groups = tropic_ceil_div(lanes->count, TROPIC_LANES);
    return with_semiring(semiring, lanes->type, [&](auto s) {
        return launch<sweep_group<decltype(s)>>(context, {groups, SWEEP_WARPS * TROPIC_LANES, 0},
                                                *sweep, *lanes, afresh);
    });
}

tropic_status tropic_cuda_inspect(tropic_context *context, tropic_semiring semiring,
                                  const tropic_lists *in_edges, const tropic_lanes *lanes,
                                  int32_t *predecessors, int32_t *findings)
{
    const tropic_matrix all = tropic_view(findings, TROPIC_I32, TROPIC_DEVICE, 1, lanes->count);
    TROPIC_TRY(context->backend->fill(context, tropic_scalar{}, &all));
    const int64_t runs = tropic_ceil_div(in_edges->count, INSPECT_VERTICES);
    const int64_t blocks = runs * tropic_ceil_div(lanes->count, TROPIC_LANES);
    return with_semiring(semiring, lanes->type, [&](auto s) {
        return launch<inspect<decltype(s)>>(context, {blocks, INSPECT_WARPS * TROPIC_LANES, 0},
                                            *in_edges, *lanes, runs, predecessors, findings);
    });
}
