/* The decision, from the product of 32 rows by 32 columns. It works on costs alone, and sets only
 * the speed. */
#ifndef TROPIC_CUDA_PRUNED_SAMPLE_CUH
#define TROPIC_CUDA_PRUNED_SAMPLE_CUH

#include "pruned/plan.cuh"

namespace
{

constexpr int SAMPLED = 32, PAIRS = SAMPLED * SAMPLED;
/* A thread takes a packet of the results. */
constexpr int SAMPLE_THREADS = PAIRS / PACKET;
/* A block takes the pairs of so many rows and columns. */
constexpr int BLOCK_ROWS = 2, BLOCK_COLS = 4, BLOCK_PAIRS = BLOCK_ROWS * BLOCK_COLS;
constexpr int PAIR_BLOCKS = PAIRS / BLOCK_PAIRS;

/* Of a line's finite costs. */
struct LineSummary {
    float best, worst, mean, variance, count;
};

struct Findings {
    float results[PAIRS], old_results[PAIRS], offsets[2][SAMPLED];
    LineSummary lines[2][SAMPLED];
    float spread;
    float least_margin; /* that makes the sample certain */
    float terms[2];     /* within that margin, and within a spread more */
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

    __device__ float *line(int side, int index) const
    {
        return lines + int64_t{side * SAMPLED + index} * depth;
    }
};

/* One line from each stretch, at places that match no period of the data. */
__device__ inline int64_t sampled_line(int side, int index, int64_t lines)
{
    const unsigned hash = unsigned(index + 1 + 1000 * side) * 0x9e3779b1u;
    return (index * lines + (hash >> 8) * lines / (1 << 24)) / SAMPLED;
}

/* A thread takes one element. The verdict on a batch is the first that is not "pruned". */
template <class T>
__global__
__launch_bounds__(SAMPLE_THREADS) void draw_lines(const __grid_constant__ Problem<T> problem,
                                                  const __grid_constant__ Sample sample,
                                                  bool starts_batch)
{
    await_callers_work();
    const int side = blockIdx.x / SAMPLED % 2, index = blockIdx.x % SAMPLED;
    const int k = blockIdx.x / (2 * SAMPLED) * SAMPLE_THREADS + threadIdx.x;
    const int64_t line = sampled_line(side, index, problem.lines(side));
    const T element = k < problem.depth ? *(problem.line(side, line) + k) : problem.semiring.zero();
    if (side == 0 && k < SAMPLED) {
        const int64_t col = sampled_line(1, k, problem.lines(1));
        sample.findings->old_results[index * SAMPLED + k] =
            problem.out.accumulate ? problem.template bound<ABOVE>(problem.out.c(0, line, col))
                                   : NEVER;
    }
    if (k < sample.depth)
        sample.line(side, index)[k] = problem.template bound<BELOW>(element);
    if (blockIdx.x != 0)
        return;
    if (k < TROPIC_CUDA_VERDICT_OFFSET)
        reinterpret_cast<char *>(sample.decision)[k - TROPIC_CUDA_VERDICT_OFFSET] = 0;
    if (k < 2)
        sample.findings->terms[k] = 0;
    if (k == 0 && starts_batch)
        sample.decision->verdict = TROPIC_CUDA_PRUNED;
}

__device__ inline Packet<float> packet_at(const float *floats, int index)
{
    return reinterpret_cast<const Packet<float> *>(floats)[index];
}

/* Among all pairs, the place of one of this block's. */
__device__ inline int place_of_pair(int pair)
{
    constexpr int ACROSS = SAMPLED / BLOCK_COLS;
    return (blockIdx.x / ACROSS * BLOCK_ROWS + pair / BLOCK_COLS) * SAMPLED +
           blockIdx.x % ACROSS * BLOCK_COLS + pair % BLOCK_COLS;
}

/* A thread's share of the terms of its block's pairs. It loads them a step before their use. */
class Terms
{
    const Sample &sample;
    const int pitch;
    struct Factors {
        Packet<float> rows[BLOCK_ROWS], cols[BLOCK_COLS];
    } next;

    __device__ void load(int at)
    {
        const int first = place_of_pair(0);
        at = min(at, pitch - 1);
        for (int i = 0; i < BLOCK_ROWS; i++)
            next.rows[i] = packet_at(sample.line(0, first / SAMPLED), i * pitch + at);
        for (int j = 0; j < BLOCK_COLS; j++)
            next.cols[j] = packet_at(sample.line(1, first % SAMPLED), j * pitch + at);
    }

  public:
    __device__ explicit Terms(const Sample &given) : sample(given), pitch(given.depth / PACKET)
    {
        load(threadIdx.x);
    }

    /* Calls visit(pair, cost) for each, once. */
    template <class Visitor>
    __device__ void each(Visitor visit)
    {
#pragma unroll 1
        for (int at = threadIdx.x; at < pitch; at += SAMPLE_THREADS) {
            const Factors now = next;
            load(at + SAMPLE_THREADS);
#pragma unroll
            for (int term = 0; term < BLOCK_PAIRS * PACKET; term++) {
                const int pair = term / PACKET, i = term % PACKET;
                visit(pair, sample.costs.term(now.rows[pair / BLOCK_COLS].items[i],
                                              now.cols[pair % BLOCK_COLS].items[i]));
            }
        }
    }
};

/* Static, since nvcc would otherwise export the launchers of kernels that are no templates. */
static __global__
__launch_bounds__(SAMPLE_THREADS) void multiply_lines(const __grid_constant__ Sample sample)
{
    static_assert(BLOCK_PAIRS * 32 == SAMPLE_THREADS, "a warp finishes each pair");
    __shared__ float of_threads[BLOCK_PAIRS][SAMPLE_THREADS];
    await_kernel();
    float bests[BLOCK_PAIRS];
    for (float &best : bests)
        best = NEVER;
    Terms(sample).each([&](int pair, float cost) { bests[pair] = fminf(bests[pair], cost); });
    for (int pair = 0; pair < BLOCK_PAIRS; pair++)
        of_threads[pair][threadIdx.x] = bests[pair];
    __syncthreads();
    const int pair = threadIdx.x / 32, lane = threadIdx.x % 32;
    float best = NEVER;
    for (int first = 0; first < SAMPLE_THREADS; first += 32)
        best = fminf(best, of_threads[pair][first + lane]);
    best = across_warp<Least>(best);
    if (lane == 0)
        sample.findings->results[place_of_pair(pair)] = best;
}

/* Differences around a square cancel the offsets. For the extremes of random terms, half their mean
 * size is the step in cost over which the number of terms grows by e. This is a thread's part. */
struct Differences {
    float total = 0, count = 0;

    __device__ explicit Differences(const float *results)
    {
        const Packet<float> x = packet_at(results, threadIdx.x);
        const Packet<float> y =
            packet_at(results, (threadIdx.x + SAMPLED / PACKET) % SAMPLE_THREADS);
#pragma unroll
        for (int i = 0; i < PACKET; i++) {
            const int next = (i + 1) % PACKET;
            const float size = fabsf((x.items[i] - x.items[next]) - (y.items[i] - y.items[next]));
            total += is_finite(size) ? size / PAIRS : 0;
            count += is_finite(size);
        }
    }

    __device__ float spread() const
    {
        return fminf(fmaxf(total * __fdividef(PAIRS / 2, fmaxf(count, 1)), 1e-30f), 1e30f);
    }
};

/* A block calls visit(cost) for each element of a line. */
template <class Visitor>
__device__ void each_cost(const Sample &sample, const float *line, Visitor visit)
{
    const int last = sample.depth / PACKET - 1;
    Packet<float> next = packet_at(line, min(int(threadIdx.x), last));
#pragma unroll 1
    for (int at = threadIdx.x; at <= last; at += SAMPLE_THREADS) {
        const Packet<float> now = next;
        next = packet_at(line, min(at + SAMPLE_THREADS, last));
        for (const float cost : now.items)
            visit(cost);
    }
}

static __global__
__launch_bounds__(SAMPLE_THREADS) void summarise_lines(const __grid_constant__ Sample sample)
{
    await_kernel();
    const int side = blockIdx.x / SAMPLED, index = blockIdx.x % SAMPLED;
    const float *line = sample.line(side, index);
    Differences differences(sample.findings->results);
    float best = NEVER, worst = -NEVER, count = 0, factors = 0;
    each_cost(sample, line, [&](float cost) {
        factors += cost != NEVER;
        best = is_finite(cost) ? fminf(best, cost) : best;
        worst = is_finite(cost) ? fmaxf(worst, cost) : worst;
        count += is_finite(cost);
    });
    across_block<Least, Most, Total, Total, Total, Total>(best, worst, count, factors,
                                                          differences.total, differences.count);
    const float spread = differences.spread(), softness = TROPIC_CUDA_SOFTNESS * spread;
    const float rate = __fdividef(M_LOG2E, softness);
    SoftMinimum soft = {best, 0};
    float sum = 0, squares = 0;
    each_cost(sample, line, [&](float cost) {
        const float excess = is_finite(cost) ? cost - best : 0;
        soft.weight += soft.share_of(is_finite(cost) ? cost : NEVER, rate);
        sum += excess;
        squares += excess * excess;
    });
    across_block<Total, Total, Total>(soft.weight, sum, squares);
    if (threadIdx.x != 0)
        return;
    const float mean = __fdividef(sum, count);
    sample.findings->offsets[side][index] = soft.offset(sample.costs, softness, factors);
    sample.findings->lines[side][index] = {best, worst, best + mean,
                                           __fdividef(squares, count) - mean * mean, count};
    if (blockIdx.x == 0)
        sample.findings->spread = spread;
}

static __global__
__launch_bounds__(SAMPLE_THREADS) void count_terms(const __grid_constant__ Sample sample)
{
    await_kernel();
    Terms terms(sample);
    Findings &findings = *sample.findings;
    const auto offset_of = [&](unsigned pair) {
        return findings.offsets[0][pair / SAMPLED] + findings.offsets[1][pair % SAMPLED];
    };
    const float spread = findings.spread;
    float limits[BLOCK_PAIRS], margin = -FLT_MAX;
    for (int pair = 0; pair < BLOCK_PAIRS; pair++)
        limits[pair] = offset_of(place_of_pair(pair));
    const Packet<float> results = packet_at(findings.results, threadIdx.x);
    const Packet<float> old = packet_at(findings.old_results, threadIdx.x);
    for (int i = 0; i < PACKET; i++)
        margin = fmaxf(margin,
                       fminf(results.items[i], old.items[i]) - offset_of(threadIdx.x * PACKET + i));
    across_block<Most>(margin);
    /* The spread's sliver keeps terms that tie the margin from being lost to rounding. */
    for (float &limit : limits) {
        limit += margin;
        limit = fminf(limit + fmaxf(spread / 64, fabsf(limit) * 1e-6f), FLT_MAX);
    }
    float near = 0, far = 0;
    terms.each([&](int pair, float cost) {
        near += cost <= limits[pair];
        far += cost <= fminf(limits[pair] + spread, FLT_MAX);
    });
    across_block<Total, Total>(near, far);
    if (threadIdx.x != 0)
        return;
    atomicAdd(&findings.terms[0], near);
    atomicAdd(&findings.terms[1], far);
    if (blockIdx.x == 0)
        findings.least_margin = margin;
}

/* Lists reach as far as the sampled rows need. But past a third of B they cost more to make than
 * the few rows of it that are then read whole, unless B is strided or mostly the zero. */
__device__ inline void choose_levels(const Sample &sample, Decision &decision)
{
    const LineSummary row = sample.findings->lines[0][threadIdx.x];
    const LineSummary col = sample.findings->lines[1][threadIdx.x];
    const float row_offset = sample.findings->offsets[0][threadIdx.x];
    const float col_offset = sample.findings->offsets[1][threadIdx.x];
    const bool has_keys = col.count > 0 && col_offset != NEVER;
    const float columns = fmaxf(across_warp<Total>(has_keys), 1);
    const float third =
        across_warp<Total>(has_keys ? col.mean - col_offset - sqrtf(fmaxf(col.variance, 0)) / 2
                                    : 0) /
        columns;
    const float bottom = across_warp<Least>(has_keys ? col.best - col_offset : NEVER);
    const float worst = across_warp<Most>(has_keys ? col.worst - col_offset : -NEVER);
    const float needed = across_warp<Most>(
        row_offset == NEVER ? -NEVER
                            : fmaxf(sample.costs.allowance(
                                        row_offset + decision.margin + decision.spread, row.best),
                                    -NEVER));
    const bool is_sparse =
        across_warp<Total>(col.count) * 3 <= float(SAMPLED) * float(sample.depth);
    decision.top = is_sparse ? NEVER : sample.b_runs_along_rows ? fminf(needed, third) : needed;
    decision.bottom = is_finite(bottom) ? bottom : 0;
    const float scale = LEVELS / (fminf(decision.top, worst) - decision.bottom);
    decision.levels_per_cost = scale > 0 && is_finite(scale) ? scale : 0;
}

/* The margin that gives the wanted terms, and whether so many pay. */
struct Forecast {
    float margin;
    bool pays;

    __device__ explicit Forecast(const Sample &sample)
    {
        const Findings &findings = *sample.findings;
        const float near = findings.terms[0] / PAIRS + 0.01f,
                    far = findings.terms[1] / PAIRS + 0.01f;
        const float growth = fmaxf(__logf(__fdividef(far, near)), 0.01f);
        const float spreads = fminf(
            fmaxf(__fdividef(__logf(__fdividef(sample.wanted_terms, near)), growth), 0.125f), 2.5f);
        margin = findings.least_margin + spreads * findings.spread;
        pays = !(near * __expf(spreads * growth) > sample.most_terms);
    }
};

/* On one warp. */
__device__ inline void decide(const Sample &sample, const Forecast &forecast)
{
    Decision decision = {TROPIC_CUDA_PRUNED, sample.findings->spread, forecast.margin};
    choose_levels(sample, decision);
    if (threadIdx.x == 0)
        *sample.decision = decision;
}

} // namespace

#endif
