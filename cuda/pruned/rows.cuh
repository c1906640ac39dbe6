/* The pruned product proper. A block of threads keeps one row of one panel of C in shared memory,
 * and writes it only once every element is certain. */
#ifndef TROPIC_CUDA_PRUNED_ROWS_CUH
#define TROPIC_CUDA_PRUNED_ROWS_CUH

#include "pruned/plan.cuh"

namespace
{

constexpr int MOST_WHOLE_ROWS = 512, MOST_DOUBTS = 256;
constexpr int ROW_SPAN = TROPIC_CUDA_ROW_SPAN; /* elements of A for each thread in a round */

/* An element that is not yet certain. A repair forms its terms that may cost at most `reach`. */
struct Doubt {
    int col;
    float reach, col_best;
};

/* The start of a block's shared memory. Then come a round's requests and their ends, the sums, and
 * any witnesses. */
struct alignas(16) RowQueues {
    Decision decision;
    unsigned task;
    int whole_count, doubt_count;
    unsigned long long tally;        /* of requests, and in the high half of their packets */
    int whole_rows[MOST_WHOLE_ROWS]; /* of B, which are read in place */
    Doubt doubts[MOST_DOUBTS];
};

/* An element of A that wants the first packets of a list. The packets of a round are numbered in
 * one sequence, and `base` turns such a number into a place among the lists. */
template <class T>
struct alignas(8) Request {
    T factor;
    int base;
};

template <class T>
constexpr size_t queue_bytes(int threads)
{
    return sizeof(RowQueues) + size_t(threads) * ROW_SPAN * (sizeof(Request<T>) + sizeof(int));
}

/* An element as an integer that falls as the element gets better, for atomicMin. */
template <class T>
using Rank = std::conditional_t<sizeof(T) == 8, long long, int>;

/* Formed terms: for each element of C before a row counts as overrunning, and overruns in all. */
struct Budget {
    float element_terms, overrun_terms;
};

template <class T>
class Row
{
    const Problem<T> &problem;
    const Lists<T> &lists;
    RowQueues &queues;
    Request<T> *const requests;
    int *const request_ends;
    Rank<T> *const sums;
    /* For witnesses: the least place among the lists of a term that attains each sum. */
    int *const tags;
    const int64_t row, left;
    const int first_list, cols, pitch; /* of the lists, in packets */
    const Line<const T> a;
    bool searching = false; /* for witnesses, with the sums complete */
    float credit = 0;       /* in terms */

    __device__ static Rank<T> ordered(Rank<T> bits)
    {
        return bits ^ (bits >> (8 * sizeof bits - 1) & Ends<Rank<T>>::high);
    }

    /* Adding 0 gives both floating-point zeros one sign. */
    __device__ T turned(T x) const
    {
        if constexpr (std::is_floating_point_v<T>)
            return fma(x, T(problem.semiring.is_min ? 1 : -1), T(0));
        else
            return T(x ^ (problem.semiring.is_min ? 0 : -1));
    }

    __device__ Rank<T> rank_of(T x) const
    {
        if constexpr (std::is_floating_point_v<T>)
            return ordered(bits_as<Rank<T>>(T(fmin(turned(x), Ends<T>::high))));
        else
            return turned(x);
    }

    __device__ T element_of(Rank<T> rank) const
    {
        if constexpr (std::is_floating_point_v<T>)
            return turned(bits_as<T>(ordered(rank)));
        else
            return turned(T(rank));
    }

    __device__ int place_of(int k) const
    {
        return (first_list + k) * pitch;
    }

    template <int N, class Place>
    __device__ void take(T x, int tag, T (&terms)[N], const Place (&places)[N]) const
    {
        problem.semiring.scale(x, terms);
        if (searching) {
            Rank<T> bests[N];
#pragma unroll
            for (int i = 0; i < N; i++)
                bests[i] = sums[places[i]];
#pragma unroll
            for (int i = 0; i < N; i++)
                if (rank_of(terms[i]) == bests[i])
                    atomicMin(&tags[places[i]], tag);
        } else {
#pragma unroll
            for (int i = 0; i < N; i++)
                atomicMin(&sums[places[i]], rank_of(terms[i]));
        }
    }

    /* The warps share a round's packets evenly, however unequal the lists. */
    __device__ void take_packets(int count, int total) const
    {
        constexpr int AHEAD = sizeof(T) == 8 ? 2 : TROPIC_CUDA_AHEAD;
        const int lane = threadIdx.x % 32;
        const int share = int((total + blockDim.x - 1) / blockDim.x) * 32;
        const int begin = threadIdx.x / 32 * share, end = min(begin + share, total);
        if (begin >= end)
            return;
        int request = 0; /* the first that ends after `done` */
        for (int step = 1024; step; step /= 32) {
            const int probed = request + (lane + 1) * step - 1;
            request += step * __popc(__ballot_sync(WHOLE_WARP, probed < count &&
                                                                   request_ends[probed] <= begin));
        }
#pragma unroll 1
        for (int done = begin; done < end; done += 32 * AHEAD) {
            Request<T> wanted[AHEAD];
            Packet<T> values[AHEAD];
            uint2 places[AHEAD];
#pragma unroll
            for (int i = 0; i < AHEAD; i++) {
                /* Of the next 32 packets, those that end a request. */
                const int first = done + 32 * i;
                const unsigned last =
                    request + lane < count ? request_ends[request + lane] - 1 - first : 32;
                const unsigned lasts = warp_or(last < 32 ? 1u << last : 0);
                /* Idle lanes load too, since ptxas spills what is loaded under a condition. */
                wanted[i] = requests[min(request + __popc(lasts & ((1u << lane) - 1)), count - 1)];
                wanted[i].base = first + lane < end ? wanted[i].base + first + lane : 0;
                values[i] = lists.values[unsigned(wanted[i].base)];
                places[i] = reinterpret_cast<uint2 *>(lists.cols)[unsigned(wanted[i].base)];
                request += __popc(lasts);
            }
#pragma unroll
            for (int i = 0; i < AHEAD; i++) {
                if (done + 32 * i + lane >= end)
                    continue;
                const unsigned at[] = {places[i].x & 0xffff, places[i].x >> 16,
                                       places[i].y & 0xffff, places[i].y >> 16};
                take(wanted[i].factor, wanted[i].base, values[i].items, at);
            }
        }
    }

    /* The packets of each list that hold its partners. Rows of B whose lists fall short are queued
     * to be read whole. */
    __device__ void count_packets(float limit, int first, const T (&x)[ROW_SPAN],
                                  int (&packets)[ROW_SPAN]) const
    {
        float costs[ROW_SPAN], leasts[ROW_SPAN];
#pragma unroll
        for (int i = 0; i < ROW_SPAN; i++)
            leasts[i] =
                lists.least_keys[first_list + min(first + i * int(blockDim.x), problem.depth - 1)];
        problem.template bound<BELOW>(x, costs);
#pragma unroll
        for (int i = 0; i < ROW_SPAN; i++) {
            const float most = problem.costs.allowance(limit, costs[i]);
            const int list = first_list + first + i * int(blockDim.x);
            packets[i] = most >= leasts[i]
                             ? lists.ends[list * (LEVELS + 1) + queues.decision.level_of(most)]
                             : 0;
        }
#pragma unroll
        for (int i = 0; i < ROW_SPAN; i++) {
            if (packets[i] != Lists<T>::INCOMPLETE)
                continue;
            const int place = atomicAdd(&queues.whole_count, 1);
            if (place < MOST_WHOLE_ROWS)
                queues.whole_rows[place] = first + i * blockDim.x;
            packets[i] = 0;
        }
    }

    /* Takes every listed term whose cost, less its column's offset, is within the limit, and
     * returns the number of packets. */
    __device__ float take_lists(float limit) const
    {
        constexpr int COUNT_BITS = 9;
        static_assert(32 * ROW_SPAN < 1 << COUNT_BITS);
        const int step = blockDim.x;
        unsigned long long earlier = 0;
        float taken = 0;
        T x[ROW_SPAN];
        problem.load(a, threadIdx.x, step, problem.depth, x);
#pragma unroll 1
        for (int round = 0; round < problem.depth; round += ROW_SPAN * step) {
            const int first = round + threadIdx.x;
            int packets[ROW_SPAN], mine = 0;
            count_packets(limit, first, x, packets);
#pragma unroll
            for (int i = 0; i < ROW_SPAN; i++)
                mine += (packets[i] << COUNT_BITS) + (packets[i] > 0);
            const auto widened = [](int both) {
                return (both & ((1ull << COUNT_BITS) - 1)) +
                       (static_cast<unsigned long long>(both >> COUNT_BITS) << 32);
            };
            const int so_far = warp_prefix_sum(mine);
            unsigned long long before = 0;
            if (threadIdx.x % 32 == 31)
                before = atomicAdd(&queues.tally, widened(so_far)) - earlier;
            before = __shfl_sync(WHOLE_WARP, before, 31) + widened(so_far - mine);
            __syncthreads();
            const unsigned long long all = queues.tally - earlier;
            earlier += all;
            int place = int(before), end = int(before >> 32);
#pragma unroll
            for (int i = 0; i < ROW_SPAN; i++) {
                if (!packets[i])
                    continue;
                requests[place] = {x[i], place_of(first + i * step) - end};
                request_ends[place++] = end += packets[i];
            }
            problem.load(a, first + ROW_SPAN * step, step, problem.depth, x);
            __syncthreads();
            take_packets(int(all), int(all >> 32));
            taken += float(int(all >> 32));
        }
        return taken;
    }

    /* If the queue has overflowed, all rows are taken. */
    __device__ int whole_rows() const
    {
        return queues.whole_count > MOST_WHOLE_ROWS ? problem.depth : queues.whole_count;
    }

    /* The warps take turns at the stretches of all those rows. */
    __device__ void take_whole_rows() const
    {
        constexpr int AHEAD = 8, STRETCH = 32 * AHEAD;
        const int count = whole_rows(), length = (cols + STRETCH - 1) / STRETCH * STRETCH;
#pragma unroll 1
        for (int item = 0, first = threadIdx.x / 32 * STRETCH;; first += blockDim.x * AHEAD) {
            for (; first >= length; first -= length)
                item++;
            if (item >= count)
                return;
            const int k = count > MOST_WHOLE_ROWS ? item : queues.whole_rows[item];
            const Line<const T> b(&problem.b(0, k, left), problem.b.col_stride);
            T terms[AHEAD];
            int places[AHEAD];
#pragma unroll
            for (int i = 0; i < AHEAD; i++) {
                places[i] = min(first + 32 * i + int(threadIdx.x % 32), cols - 1);
                terms[i] = __ldg(b + places[i]);
            }
            take(__ldg(a + k), place_of(k), terms, places);
        }
    }

    /* A doubt has seldom met any term, so its first repair reaches only as far as one is likely. */
    __device__ void queue_doubts(float limit, float spread) const
    {
        const auto *offsets = reinterpret_cast<const Packet<float> *>(problem.offsets[1] + left);
#pragma unroll 2
        for (int packet = threadIdx.x; packet * PACKET < cols; packet += blockDim.x) {
            const Packet<Rank<T>> ranks = reinterpret_cast<Packet<Rank<T>> *>(sums)[packet];
            Packet<float> bounds = offsets[packet];
            T elements[PACKET];
            float costs[PACKET];
            bool certain = true;
#pragma unroll
            for (int i = 0; i < PACKET; i++)
                elements[i] = element_of(ranks.items[i]);
            problem.template bound<ABOVE>(elements, costs);
#pragma unroll
            for (int i = 0; i < PACKET; i++) {
                bounds.items[i] = problem.costs.left_out(limit, bounds.items[i]);
                certain &= costs[i] < bounds.items[i];
            }
#pragma unroll
            for (int i = 0; i < PACKET && !certain; i++) {
                const int col = packet * PACKET + i;
                if (col >= cols || bounds.items[i] == NEVER || costs[i] < bounds.items[i])
                    continue;
                const int place = atomicAdd(&queues.doubt_count, 1);
                if (place < MOST_DOUBTS)
                    queues.doubts[place] = {
                        col, fminf(costs[i], bounds.items[i] + TROPIC_CUDA_REPAIR_SPREADS * spread),
                        problem.col_bests[left + col]};
            }
        }
    }

    /* A column of B costs a sector for each element, so it is read only where its best is within
     * reach. */
    __device__ void form_doubts(int doubts) const
    {
        constexpr int AHEAD = 4;
#pragma unroll 1
        for (int first = threadIdx.x; first < problem.depth; first += AHEAD * blockDim.x) {
            T x[AHEAD];
            float costs[AHEAD];
            problem.load(a, first, blockDim.x, problem.depth, x);
            problem.template bound<BELOW>(x, costs);
#pragma unroll 1
            for (int item = 0; item < doubts; item++) {
                const Doubt doubt = queues.doubts[item];
                const Line<const T> b = problem.line(1, left + doubt.col);
                const int places[] = {doubt.col};
                T terms[AHEAD][1];
                bool wanted[AHEAD];
#pragma unroll
                for (int i = 0; i < AHEAD; i++) {
                    wanted[i] = costs[i] != NEVER &&
                                problem.costs.term(costs[i], doubt.col_best) <= doubt.reach;
                    terms[i][0] = wanted[i] ? __ldg(b + (first + i * blockDim.x)) : x[i];
                }
#pragma unroll
                for (int i = 0; i < AHEAD; i++)
                    if (wanted[i])
                        take(x[i], place_of(first + i * blockDim.x), terms[i], places);
            }
        }
    }

    /* A reach that is no less than its sum's cost misses no winner and no tie. */
    __device__ void repair(int doubts) const
    {
#pragma unroll 1
        for (bool falls_short = doubts > 0; falls_short;) {
            form_doubts(doubts);
            __syncthreads();
            falls_short = false;
            for (int item = threadIdx.x; item < doubts; item += blockDim.x) {
                Doubt &doubt = queues.doubts[item];
                const float cost = problem.template bound<ABOVE>(element_of(sums[doubt.col]));
                falls_short |= cost > doubt.reach;
                doubt.reach = cost;
            }
            falls_short = __syncthreads_or(falls_short);
        }
    }

    /* Charges what the row does beyond its share, and tells whether the product is given up. */
    __device__ bool overruns(const Budget &budget, float terms)
    {
        credit -= searching ? 0 : terms;
        if (credit >= 0)
            return false;
        bool spent = false;
        if (threadIdx.x == 0) {
            const auto excess = static_cast<unsigned long long>(-credit);
            spent = float(atomicAdd(&problem.decision->overrun, excess) + excess) >
                    budget.overrun_terms;
            if (spent)
                problem.decision->verdict = TROPIC_CUDA_GAVE_UP;
        }
        credit = 0;
        return __syncthreads_or(spent);
    }

  public:
    __device__ Row(const Problem<T> &given, const Lists<T> &given_lists, RowQueues *shared,
                   unsigned panel, int64_t index)
        : problem(given), lists(given_lists), queues(*shared),
          requests(reinterpret_cast<Request<T> *>(shared + 1)),
          request_ends(reinterpret_cast<int *>(requests + ROW_SPAN * blockDim.x)),
          sums(reinterpret_cast<Rank<T> *>(request_ends + ROW_SPAN * blockDim.x)),
          tags(reinterpret_cast<int *>(sums + lists.width)), row(index), left(lists.left_of(panel)),
          first_list(panel * problem.depth), cols(lists.cols_in(panel)),
          pitch(lists.width / PACKET), a(problem.line(0, row))
    {
    }

    /* The old C takes part, since it can make an element certain. */
    __device__ void start() const
    {
        const Order<T> order = problem.semiring;
        const Rank<T> zero = rank_of(order.zero());
        for (int packet = threadIdx.x; packet < pitch; packet += blockDim.x) {
            reinterpret_cast<Packet<Rank<T>> *>(sums)[packet] = {zero, zero, zero, zero};
            if (problem.out.witness.data)
                reinterpret_cast<int4 *>(tags)[packet] = {INT32_MAX, INT32_MAX, INT32_MAX,
                                                          INT32_MAX};
        }
        if (!problem.out.accumulate)
            return;
        __syncthreads();
        const Line<T> c(&problem.out.c(0, row, left), problem.out.c.col_stride);
#pragma unroll 4
        for (int col = threadIdx.x; col < cols; col += blockDim.x)
            sums[col] = min(zero, rank_of(*(c + col)));
    }

    /* A row with many doubts tries again with a higher limit, as long as that halves them, and one
     * with too many to queue at last tries with none. Witnesses take one more round over the same
     * terms. False if the product is given up. */
    __device__ bool solve(const Budget &budget)
    {
        constexpr int RAISES = 4;
        const int few_doubts = min(max(8 * cols / problem.depth, 4), MOST_DOUBTS);
        float limit = problem.offsets[0][row] + queues.decision.margin;
        credit = budget.element_terms * float(cols);
#pragma unroll 1
        for (int raises = 0, earlier_doubts = INT32_MAX;;) {
            limit = limit >= -FLT_MAX && raises <= RAISES ? limit : NEVER;
            if (threadIdx.x == 0) {
                queues.whole_count = 0;
                queues.tally = 0;
                queues.doubt_count = searching ? queues.doubt_count : 0;
            }
            __syncthreads();
            const float packets = take_lists(limit);
            if (overruns(budget, packets * PACKET + float(whole_rows()) * float(cols)))
                return false;
            take_whole_rows();
            __syncthreads();
            if (!searching) {
                queue_doubts(limit, queues.decision.spread);
                __syncthreads();
            }
            const int doubts = queues.doubt_count;
            const bool retries =
                !searching &&
                (doubts > MOST_DOUBTS || (doubts > few_doubts && 2 * doubts <= earlier_doubts));
            if (!retries && overruns(budget, float(doubts) * float(problem.depth)))
                return false;
            repair(retries ? 0 : doubts);
            if (!retries && (searching || !problem.out.witness.data))
                return true;
            __syncthreads();
            searching = !retries;
            earlier_doubts = doubts;
            if (retries)
                limit += queues.decision.spread * float(1 << raises++);
        }
    }

    __device__ void deliver() const
    {
        const Order<T> order = problem.semiring;
        const Outputs<T> &out = problem.out;
        const Line<T> c(&out.c(0, row, left), out.c.col_stride);
        if (!out.witness.data) {
#pragma unroll 4
            for (int col = threadIdx.x; col < cols; col += blockDim.x)
                *(c + col) = element_of(sums[col]);
            return;
        }
        const Line<int32_t> witness(&out.witness(0, row, left), out.witness.col_stride);
#pragma unroll 2
        for (int col = threadIdx.x; col < cols; col += blockDim.x) {
            /* With no term found, the sum is the old C's. */
            const Result<Order<T>, Detail::witness> result = {
                tags[col] == INT32_MAX ? order.zero() : element_of(sums[col]),
                int32_t(unsigned(tags[col]) / unsigned(pitch)) - first_list, 0};
            result.deliver(order, out, c + col, witness + col, nullptr);
        }
    }
};

template <class T>
__global__ __launch_bounds__(
    TROPIC_CUDA_ROW_THREADS,
    RESIDENT_THREADS /
        TROPIC_CUDA_ROW_THREADS) void multiply_rows(const __grid_constant__ Problem<T> problem,
                                                    const __grid_constant__ Lists<T> lists,
                                                    Budget budget, unsigned tasks)
{
    extern __shared__ RowQueues row_memory[];
    await_kernel();
    for (bool first = true;; first = false) {
        /* Another block may give up at any time, so one thread reads for all. */
        if (threadIdx.x == 0) {
            row_memory->task =
                first ? blockIdx.x : gridDim.x + atomicAdd(&problem.decision->rows_taken, 1);
            row_memory->decision = *problem.decision;
        }
        __syncthreads();
        const unsigned task = row_memory->task, rows = unsigned(problem.out.rows);
        if (row_memory->decision.verdict != TROPIC_CUDA_PRUNED || task >= tasks)
            return;
        Row<T> row(problem, lists, row_memory, task / rows, task % rows);
        row.start();
        if (!row.solve(budget))
            return;
        row.deliver();
        if (gridDim.x == tasks)
            return;
    }
}

} // namespace

#endif
