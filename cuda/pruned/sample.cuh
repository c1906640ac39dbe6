/* The decision, from the product of 32 rows by 32 columns. It works on costs alone, and sets only
 * the speed. */
#ifndef TROPIC_CUDA_PRUNED_SAMPLE_CUH
#define TROPIC_CUDA_PRUNED_SAMPLE_CUH

#include "pruned/plan.cuh"

namespace
{

constexpr int SAMPLED = 32, PAIRS = SAMPLED * SAMPLED;
constexpr int SAMPLE_THREADS = 256, PAIR_BLOCKS = PAIRS * 32 / SAMPLE_THREADS;

/* All but the offset are of a line's finite costs. */
struct LineSummary {
    float offset, best, worst, mean, deviation, count;
};

struct Findings {
    float results[PAIRS], old_results[PAIRS];
    LineSummary lines[2][SAMPLED];
    /* The terms within the least margin that makes the sample certain, and within a spread more. */
    float terms[2];
    unsigned blocks_done;
};

struct Sample {
    Costs costs;
    int depth; /* padded with the zero to a multiple of 4 */
    Decision *decision;
    Findings *findings;
    float *lines; /* the costs of the rows, then of the columns */
    /* For each element of C: the terms to aim at, and the most that pay. */
    float wanted_terms, most_terms;
    bool b_runs_along_rows;

    __device__ const float *line(int side, int index) const
    {
        return lines + int64_t{side * SAMPLED + index} * depth;
    }

    __device__ bool is_settled() const
    {
        return decision->verdict != TROPIC_CUDA_PRUNED;
    }
};

/* One line from each stretch, at places that match no period of the data. */
__device__ inline int64_t sampled_line(int side, int index, int64_t lines)
{
    const unsigned hash = unsigned(index + 1 + 1000 * side) * 0x9e3779b1u;
    return (index * lines + (hash >> 8) * lines / (1 << 24)) / SAMPLED;
}

/* The verdict on a batch is the first that is not "pruned". */
template <class T>
__global__ __launch_bounds__(1024) void draw_lines(const __grid_constant__ Problem<T> problem,
                                                   const __grid_constant__ Sample sample,
                                                   bool starts_batch)
{
    if (!starts_batch && sample.is_settled())
        return;
    const int side = blockIdx.x / SAMPLED, index = blockIdx.x % SAMPLED;
    const int64_t line = sampled_line(side, index, problem.lines(side));
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        if (starts_batch)
            sample.decision->verdict = TROPIC_CUDA_PRUNED;
        sample.findings->terms[0] = sample.findings->terms[1] = 0;
        sample.findings->blocks_done = 0;
    }
    if (side == 0 && threadIdx.x < SAMPLED) {
        const int64_t col = sampled_line(1, threadIdx.x, problem.lines(1));
        sample.findings->old_results[index * SAMPLED + threadIdx.x] =
            problem.out.accumulate ? problem.template bound<ABOVE>(problem.out.c(0, line, col))
                                   : NEVER;
    }
    float *costs = sample.lines + int64_t{blockIdx.x} * sample.depth;
    constexpr int AHEAD = 4;
#pragma unroll 1
    for (int k = threadIdx.x; k < sample.depth; k += AHEAD * blockDim.x) {
        T elements[AHEAD];
        float bounds[AHEAD];
        problem.load(problem.line(side, line), k, blockDim.x, problem.depth, elements);
        problem.template bound<BELOW>(elements, bounds);
#pragma unroll
        for (int i = 0; i < AHEAD; i++)
            if (k + i * int(blockDim.x) < sample.depth)
                costs[k + i * blockDim.x] = bounds[i];
    }
}

/* A warp takes a pair, and calls visit(cost) for each of its terms. */
template <class Visitor>
__device__ void each_term(const Sample &sample, int pair, Visitor visit)
{
    const auto *rows = reinterpret_cast<const float4 *>(sample.line(0, pair / SAMPLED));
    const auto *cols = reinterpret_cast<const float4 *>(sample.line(1, pair % SAMPLED));
#pragma unroll 6
    for (int at = threadIdx.x % 32; at < sample.depth / 4; at += 32) {
        const float4 x = __ldg(rows + at), y = __ldg(cols + at);
        visit(sample.costs.term(x.x, y.x));
        visit(sample.costs.term(x.y, y.y));
        visit(sample.costs.term(x.z, y.z));
        visit(sample.costs.term(x.w, y.w));
    }
}

__device__ inline int pair_of_warp()
{
    return (blockIdx.x * SAMPLE_THREADS + threadIdx.x) / 32;
}

/* Static, since nvcc would otherwise export the launchers of kernels that are no templates. */
static __global__
__launch_bounds__(SAMPLE_THREADS) void multiply_lines(const __grid_constant__ Sample sample)
{
    if (sample.is_settled())
        return;
    float best = NEVER;
    each_term(sample, pair_of_warp(), [&](float cost) { best = fminf(best, cost); });
    best = across_warp<Least>(best);
    if (threadIdx.x % 32 == 0)
        sample.findings->results[pair_of_warp()] = best;
}

/* Differences around a square cancel the offsets. For the extremes of random terms, half their mean
 * size is the step in cost over which the number of terms grows by e. */
__device__ inline float spread_of(const float *results)
{
    float total = 0, count = 0;
    for (int at = threadIdx.x; at < PAIRS - SAMPLED; at += SAMPLE_THREADS) {
        const int next = at % SAMPLED ? at - 1 : at + SAMPLED - 1;
        const float difference = fabsf((results[at] - results[next]) -
                                       (results[at + SAMPLED] - results[next + SAMPLED]));
        total += is_finite(difference) ? difference / PAIRS : 0;
        count += is_finite(difference);
    }
    total = across_block<Total>(total);
    return fmaxf(total * (PAIRS / fmaxf(across_block<Total>(count), 1) / 2), 1e-30f);
}

static __global__
__launch_bounds__(SAMPLE_THREADS) void summarise_lines(const __grid_constant__ Sample sample)
{
    if (sample.is_settled())
        return;
    const int side = blockIdx.x / SAMPLED, index = blockIdx.x % SAMPLED;
    const float *line = sample.line(side, index);
    const float spread = fminf(spread_of(sample.findings->results), 1e30f);
    float best = NEVER, worst = -NEVER, count = 0, factors = 0;
#pragma unroll 4
    for (int k = threadIdx.x; k < sample.depth; k += SAMPLE_THREADS) {
        const float cost = line[k];
        factors += cost != NEVER;
        best = is_finite(cost) ? fminf(best, cost) : best;
        worst = is_finite(cost) ? fmaxf(worst, cost) : worst;
        count += is_finite(cost);
    }
    best = across_block<Least>(best);
    float weight = 0, sum = 0, squares = 0;
#pragma unroll 4
    for (int k = threadIdx.x; k < sample.depth; k += SAMPLE_THREADS) {
        const float excess = is_finite(line[k]) ? line[k] - best : 0;
        weight += is_finite(line[k]) ? __expf(-excess / (TROPIC_CUDA_SOFTNESS * spread)) : 0;
        sum += excess;
        squares += excess * excess;
    }
    count = across_block<Total>(count);
    const SoftMinimum soft = {best, across_block<Total>(weight)};
    const float mean = across_block<Total>(sum) / count;
    const LineSummary summary = {
        soft.offset(sample.costs, TROPIC_CUDA_SOFTNESS * spread, across_block<Total>(factors)),
        best,
        across_block<Most>(worst),
        best + mean,
        sqrtf(fmaxf(across_block<Total>(squares) / count - mean * mean, 0)),
        count};
    if (threadIdx.x == 0)
        sample.findings->lines[side][index] = summary;
    if (threadIdx.x == 0 && blockIdx.x == 0)
        sample.decision->spread = spread;
}

/* Lists reach as far as the sampled rows need. But past a third of B they cost more to make than
 * the few rows of it that are then read whole, unless B is strided or mostly the zero. */
__device__ inline void choose_levels(const Sample &sample, Decision &decision)
{
    const LineSummary row = sample.findings->lines[0][threadIdx.x];
    const LineSummary col = sample.findings->lines[1][threadIdx.x];
    const bool has_keys = col.count > 0 && col.offset != NEVER;
    const float columns = fmaxf(across_warp<Total>(has_keys), 1);
    const float third =
        across_warp<Total>(has_keys ? col.mean - col.offset - col.deviation / 2 : 0) / columns;
    const float bottom = across_warp<Least>(has_keys ? col.best - col.offset : NEVER);
    const float worst = across_warp<Most>(has_keys ? col.worst - col.offset : -NEVER);
    const float needed = across_warp<Most>(
        row.offset == NEVER ? -NEVER
                            : fmaxf(sample.costs.allowance(
                                        row.offset + decision.margin + decision.spread, row.best),
                                    -NEVER));
    const bool is_sparse =
        across_warp<Total>(col.count) * 3 <= float(SAMPLED) * float(sample.depth);
    decision.top = is_sparse ? NEVER : sample.b_runs_along_rows ? fminf(needed, third) : needed;
    decision.bottom = is_finite(bottom) ? bottom : 0;
    const float scale = LEVELS / (fminf(decision.top, worst) - decision.bottom);
    decision.levels_per_cost = scale > 0 && is_finite(scale) ? scale : 0;
}

/* On one warp. */
__device__ inline void decide(const Sample &sample, float least_margin)
{
    Decision decision = *sample.decision;
    const volatile float *terms = sample.findings->terms;
    const float near = terms[0] / PAIRS + 0.01f;
    const float growth = fmaxf(__logf((terms[1] / PAIRS + 0.01f) / near), 0.01f);
    const float spreads = fminf(fmaxf(__logf(sample.wanted_terms / near) / growth, 0.125f), 2.5f);
    decision.margin = least_margin + spreads * decision.spread;
    decision.overrun = 0;
    choose_levels(sample, decision);
    if (near * __expf(spreads * growth) > sample.most_terms)
        decision.verdict = TROPIC_CUDA_DECLINED;
    __syncwarp();
    if (threadIdx.x == 0)
        *sample.decision = decision;
}

/* The last block to finish decides. */
static __global__
__launch_bounds__(SAMPLE_THREADS) void count_terms(const __grid_constant__ Sample sample)
{
    if (sample.is_settled())
        return;
    Findings &findings = *sample.findings;
    const auto offset_of = [&](int pair) {
        return findings.lines[0][pair / SAMPLED].offset + findings.lines[1][pair % SAMPLED].offset;
    };
    float margin = -FLT_MAX;
    for (int pair = threadIdx.x; pair < PAIRS; pair += SAMPLE_THREADS)
        margin = fmaxf(margin,
                       fminf(findings.results[pair], findings.old_results[pair]) - offset_of(pair));
    margin = across_block<Most>(margin);
    /* The spread's sliver keeps terms that tie the margin from being lost to rounding. */
    const float spread = sample.decision->spread, limit = offset_of(pair_of_warp()) + margin;
    const float near_limit = fminf(limit + fmaxf(spread / 64, fabsf(limit) * 1e-6f), FLT_MAX);
    const float far_limit = fminf(near_limit + spread, FLT_MAX);
    float near = 0, far = 0;
    each_term(sample, pair_of_warp(), [&](float cost) {
        near += cost <= near_limit;
        far += cost <= far_limit;
    });
    near = across_block<Total>(near);
    far = across_block<Total>(far);
    bool is_last = false;
    if (threadIdx.x == 0) {
        atomicAdd(&findings.terms[0], near);
        atomicAdd(&findings.terms[1], far);
        __threadfence();
        is_last = atomicAdd(&findings.blocks_done, 1) == PAIR_BLOCKS - 1;
        __threadfence();
    }
    if (__syncthreads_or(is_last) && threadIdx.x < 32)
        decide(sample, margin);
}

} // namespace

#endif
