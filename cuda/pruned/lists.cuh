/* The passes over whole operands: every line's offset, and the lists of B. */
#ifndef TROPIC_CUDA_PRUNED_LISTS_CUH
#define TROPIC_CUDA_PRUNED_LISTS_CUH

#include "packed/architecture.cuh"
#include "pruned/sample.cuh"

namespace
{

constexpr int OFFSET_LINES = 32, OFFSET_THREADS = OFFSET_LINES * 32;
/* On a multiprocessor. Many GPUs hold too few threads for two. */
constexpr int OFFSET_BLOCKS = GPU_FAMILY == 9 ? 2 : 1;

/* The first `row_blocks` blocks take rows of A, and the last one only records the decision. Each
 * line has 32 threads: one warp if the line is contiguous, and otherwise one lane of each warp. */
template <class T>
__global__ __launch_bounds__(OFFSET_THREADS, sizeof(T) == 8 ? 1 : OFFSET_BLOCKS) void find_offsets(
    const __grid_constant__ Problem<T> problem, const __grid_constant__ Sample sample,
    unsigned row_blocks, bool rows_are_contiguous, bool cols_are_contiguous)
{
    constexpr int AHEAD = 8;
    __shared__ float bests[OFFSET_LINES][33], weights[OFFSET_LINES][33], leasts[OFFSET_LINES][33],
        factor_counts[OFFSET_LINES][33];
    await_kernel();
    const Forecast forecast(sample);
    const float spread = TROPIC_CUDA_SOFTNESS * sample.findings->spread;
    if (problem.decision->verdict != TROPIC_CUDA_PRUNED)
        return;
    const bool decides = blockIdx.x == gridDim.x - 1;
    if (decides && forecast.pays && threadIdx.x < 32)
        decide(sample, forecast);
    if (decides && !forecast.pays && threadIdx.x == 0)
        problem.decision->verdict = TROPIC_CUDA_DECLINED;
    if (decides || !forecast.pays)
        return;
    const int side = blockIdx.x >= row_blocks, warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const bool contiguous = side ? cols_are_contiguous : rows_are_contiguous;
    const int within = contiguous ? warp : lane, part = contiguous ? lane : warp;
    const int64_t first = int64_t{blockIdx.x - (side ? row_blocks : 0)} * OFFSET_LINES;
    const auto source = problem.line(side, min(first + within, problem.lines(side) - 1));
    const float rate = float(M_LOG2E) / spread;
    SoftMinimum soft;
    float least = NEVER, factors = 0;
#pragma unroll 1
    for (int k = part; k < problem.depth; k += 32 * AHEAD) {
        T elements[AHEAD];
        float costs[AHEAD], best = NEVER;
        problem.load(source, k, 32, problem.depth, elements);
        problem.template bound<BELOW>(elements, costs);
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            least = fminf(least, costs[i]);
            factors += costs[i] != NEVER;
            costs[i] = costs[i] == -NEVER ? NEVER : costs[i];
            best = fminf(best, costs[i]);
        }
        soft.lower_to(best, rate);
#pragma unroll
        for (int i = 0; i < AHEAD; i++)
            soft.weight += soft.share_of(costs[i], rate);
    }
    bests[within][part] = soft.best;
    weights[within][part] = soft.weight;
    leasts[within][part] = least;
    factor_counts[within][part] = factors;
    __syncthreads();
    SoftMinimum whole = {bests[warp][lane], weights[warp][lane]};
    whole.lower_to(across_warp<Least>(whole.best), rate);
    whole.weight = across_warp<Total>(whole.weight);
    least = across_warp<Least>(leasts[warp][lane]);
    factors = across_warp<Total>(factor_counts[warp][lane]);
    if (lane != 0 || first + warp >= problem.lines(side))
        return;
    problem.offsets[side][first + warp] = whole.offset(problem.costs, spread, factors);
    if (side)
        problem.col_bests[first + warp] = least;
}

constexpr int LIST_SPAN = 16, MOST_LIST_THREADS = TROPIC_CUDA_PANEL_COLS / LIST_SPAN;

/* The start of a block's shared memory. The sorted values follow, and then their columns. */
struct alignas(16) ListCounts {
    int counts[LEVELS + 1];
    float least_keys[32];
};

/* A block sorts one row of one panel by counting. Each thread holds LIST_SPAN elements. */
template <class T>
__device__ void make_list(const Problem<T> &problem, const Lists<T> &lists,
                          const Decision &decision, unsigned list)
{
    constexpr int PER_LANE = (LEVELS + 1) / 32;
    extern __shared__ ListCounts list_memory[];
    int *const counts = list_memory->counts;
    T *const values = reinterpret_cast<T *>(list_memory + 1);
    uint16_t *const sorted_cols = reinterpret_cast<uint16_t *>(values + lists.width);
    const unsigned panel = list / problem.depth;
    const int cols = lists.cols_in(panel);
    const int first = threadIdx.x / 32 * 32 * LIST_SPAN + threadIdx.x % 32;
    const float *offsets = problem.offsets[1] + lists.left_of(panel) + first;
    T elements[LIST_SPAN];
    problem.load({&problem.b(0, list % problem.depth, lists.left_of(panel)), problem.b.col_stride},
                 first, 32, cols, elements);
    for (int level = threadIdx.x; level <= LEVELS; level += blockDim.x)
        counts[level] = 0;
    __syncthreads();

    float keys[LIST_SPAN], least = NEVER;
    problem.template bound<BELOW>(elements, keys);
#pragma unroll
    for (int i = 0; i < LIST_SPAN; i++) {
        const float offset = first + 32 * i < cols ? offsets[32 * i] : 0;
        keys[i] = keys[i] == NEVER ? Ends<float>::nan : __fsub_rd(keys[i], offset);
    }
    int places[LIST_SPAN]; /* a level and a place within it, or negative */
    bool incomplete = false;
#pragma unroll
    for (int i = 0; i < LIST_SPAN; i++) {
        const int level = decision.listed_level(keys[i]);
        least = fminf(least, keys[i]);
        incomplete |= keys[i] > decision.top;
        places[i] = keys[i] <= decision.top ? atomicAdd(&counts[level], 1) + (level << 16) : -1;
    }
    least = across_warp<Least>(least);
    if (threadIdx.x % 32 == 0)
        list_memory->least_keys[threadIdx.x / 32] = least;
    incomplete = __syncthreads_or(incomplete);

    /* Each count becomes its level's start. */
    if (threadIdx.x < 32) {
        int *const mine = counts + threadIdx.x * PER_LANE;
        int total = 0;
        for (int i = 0; i < PER_LANE; i++)
            total += mine[i];
        int end = warp_prefix_sum(total) - total;
        Packet<uint16_t> ends;
        static_assert(PER_LANE == PACKET);
        for (int i = 0; i < PER_LANE; i++) {
            const int start = end;
            end += mine[i];
            mine[i] = start;
            ends.items[i] = uint16_t((end + PACKET - 1) / PACKET);
        }
        if (threadIdx.x == 31 && incomplete)
            ends.items[PER_LANE - 1] = Lists<T>::INCOMPLETE;
        reinterpret_cast<Packet<uint16_t> *>(lists.ends)[int64_t{list} * 32 + threadIdx.x] = ends;
        least = across_warp<Least>(
            threadIdx.x < blockDim.x / 32 ? list_memory->least_keys[threadIdx.x] : NEVER);
        if (threadIdx.x == 0)
            lists.least_keys[list] = least;
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < LIST_SPAN; i++) {
        if (places[i] < 0)
            continue;
        const int place = counts[places[i] >> 16] + (places[i] & 0xffff);
        values[place] = elements[i];
        sorted_cols[place] = uint16_t(first + 32 * i);
    }
    const int count = counts[LEVELS], packets = (count + PACKET - 1) / PACKET;
    if (count + int(threadIdx.x) < packets * PACKET) {
        values[count + threadIdx.x] = problem.semiring.zero();
        sorted_cols[count + threadIdx.x] = 0;
    }
    __syncthreads();

    const int64_t start = int64_t{list} * (lists.width / PACKET);
    for (int packet = threadIdx.x; packet < packets; packet += blockDim.x) {
        lists.values[start + packet] = reinterpret_cast<Packet<T> *>(values)[packet];
        lists.cols[start + packet] = reinterpret_cast<Packet<uint16_t> *>(sorted_cols)[packet];
    }
}

template <class T>
__global__
__launch_bounds__(MOST_LIST_THREADS, RESIDENT_THREADS / MOST_LIST_THREADS) void make_lists(
    const __grid_constant__ Problem<T> problem, const __grid_constant__ Lists<T> lists,
    unsigned count)
{
    await_kernel();
    const Decision decision = *problem.decision;
    if (decision.verdict != TROPIC_CUDA_PRUNED)
        return;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        problem.decision->rows_taken = 0;
#pragma unroll 1
    for (unsigned list = blockIdx.x; list < count; list += gridDim.x)
        make_list(problem, lists, decision, list);
}

} // namespace

#endif
