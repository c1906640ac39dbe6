/* Pruned products: the dense kernel's result from about ten terms for each element of C.
 *
 * Each column of B gets an offset and each row of C a limit, in the costs of cost.cuh. The rows of
 * B are sorted into lists, so that each element of A finds just the partners whose terms cost at
 * most limit + offset. An element of C that costs less is certain, with its witness. The rest are
 * doubts, and dot products repair them.
 *
 * Every choice that depends on the data is made on the device. This file only cuts the scratch
 * memory and queues the kernels.
 */
#include "core/product.h"
#include "pruned/lists.cuh"
#include "pruned/rows.cuh"
#include "pruned/sample.cuh"
#include "runtime/state.h"

#include <initializer_list>

namespace
{

static_assert(TROPIC_CUDA_VERDICT_OFFSET + sizeof(Decision) <= TROPIC_CUDA_ALIGNMENT);

/* So places among the lists are ints, with room for the loops to run past their ends. */
static_assert(TROPIC_CUDA_MOST_SCRATCH <= 1 << 30);

/* ---- Time, in cycles of a multiprocessor for each element of C ---- */

/* In terms of four bytes. */
double terms_of(const tropic_product &product)
{
    return double(product.c.rows) * double(product.c.cols) * double(product.a.cols) *
           double(tropic_type_size(product.c.type)) / 4;
}

struct Estimate {
    double dense, fixed, formed_term;

    explicit Estimate(const tropic_product &product)
    {
        const double m = product.c.rows, n = product.c.cols, k = product.a.cols;
        const size_t size = tropic_type_size(product.c.type);
        const double slowdown = size == 8 ? 2 : 1, passes = product.witness.data ? 1.5 : 1;
        const double panels = tropic_ceil_div(product.c.cols, TROPIC_CUDA_PANEL_COLS);
        dense = TROPIC_CUDA_DENSE_TERM_CYCLES * k * slowdown * double(size) / 4;
        fixed = slowdown * (TROPIC_CUDA_C_CYCLES + TROPIC_CUDA_B_CYCLES * k / m +
                            TROPIC_CUDA_A_CYCLES * panels * k / n);
        formed_term = TROPIC_CUDA_FORMED_TERM_CYCLES * slowdown * passes;
    }

    double most_terms() const
    {
        return (TROPIC_CUDA_PRUNE_SHARE * dense - fixed) / formed_term;
    }
};

/* ---- Scratch memory ---- */

size_t column_bytes(const tropic_product &product)
{
    return (tropic_type_size(product.c.type) == 8 ? 8 : 4) + (product.witness.data ? 4 : 0);
}

/* See Line. */
bool has_short_strides(const tropic_product &product)
{
    for (const tropic_matrix *view : {&product.a, &product.b, &product.c, &product.witness})
        if (view->data && tropic_max(llabs(view->row_stride), llabs(view->col_stride)) >
                              INT32_MAX / int64_t(tropic_type_size(view->type)))
            return false;
    return true;
}

/* After the decision and the offsets come the sample, and then in its place the lists of as many
 * panels as fit. */
struct Layout {
    size_t offsets[2], col_bests, findings, sampled_lines, least_keys, ends, values, cols;
    size_t bytes = 0; /* 0: the product does not fit */
    int64_t width, panels;

    Layout(const tropic_context *context, const tropic_product &product, size_t available)
    {
        const int64_t m = product.c.rows, n = product.c.cols, k = product.a.cols;
        if (k > TROPIC_CUDA_MOST_SCRATCH || m > INT32_MAX || !has_short_strides(product))
            return;
        const int64_t shared = tropic_min(
            TROPIC_CUDA_ROW_BYTES,
            tropic_cuda_attribute(tropic_cuda_state_of(context)->device,
                                  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
        const size_t queues = tropic_type_size(product.c.type) == 8
                                  ? queue_bytes<double>(TROPIC_CUDA_ROW_THREADS)
                                  : queue_bytes<float>(TROPIC_CUDA_ROW_THREADS);
        int64_t widest = (shared - queues) / column_bytes(product) / 32 * 32;
        for (widest = tropic_min(widest, TROPIC_CUDA_PANEL_COLS);
             widest >= TROPIC_CUDA_LEAST_PANEL_COLS; widest = widest * 3 / 4 / 32 * 32) {
            width = tropic_round_up(tropic_ceil_div(n, tropic_ceil_div(n, widest)), 32);
            const int64_t launchable = INT32_MAX / tropic_max(m, k);
            for (panels = tropic_min(tropic_ceil_div(n, width), launchable);;
                 panels = tropic_ceil_div(panels, 2)) {
                if (place(product) <= available)
                    return;
                if (panels == 1)
                    break;
            }
        }
        bytes = 0;
    }

    size_t take(int64_t count, size_t item_bytes)
    {
        const size_t start = bytes;
        bytes += tropic_round_up(count * int64_t(item_bytes), TROPIC_CUDA_ALIGNMENT);
        return start;
    }

    size_t place(const tropic_product &product)
    {
        const int64_t lists = panels * product.a.cols;
        bytes = TROPIC_CUDA_ALIGNMENT;
        offsets[0] = take(product.c.rows, sizeof(float));
        offsets[1] = take(product.c.cols, sizeof(float));
        col_bests = take(product.c.cols, sizeof(float));
        findings = take(1, sizeof(Findings));
        sampled_lines = take(2 * SAMPLED * tropic_round_up(product.a.cols, 4), sizeof(float));
        const size_t with_sample = bytes;
        bytes = findings;
        least_keys = take(lists, sizeof(float));
        ends = take(lists * (LEVELS + 1), sizeof(uint16_t));
        values = take(lists * width, tropic_type_size(product.c.type));
        cols = take(lists * width, sizeof(uint16_t));
        return bytes = bytes > with_sample ? bytes : with_sample;
    }
};

/* ---- One matrix ---- */

/* A short product has no more blocks than fit at once, so that an idle launch ends in one wave. A
 * long one has a block for each task, so that streams of higher priority get their turn. */
tropic_cuda_grid grid_for(const tropic_context *context, const tropic_product &product,
                          int64_t tasks, int threads, size_t shared_bytes)
{
    const int64_t resident =
        int64_t{tropic_cuda_state_of(context)->multiprocessors} * (RESIDENT_THREADS / threads);
    const bool is_short = terms_of(product) < TROPIC_CUDA_SHORT_TERMS;
    return {is_short ? tropic_min(tasks, resident) : tasks, threads, shared_bytes, EARLY};
}

template <class T>
tropic_status multiply(tropic_context *context, const tropic_product &product, bool forced,
                       bool starts_batch, const Layout &layout, char *scratch)
{
    const int64_t m = product.c.rows, n = product.c.cols, k = product.a.cols;
    const auto floats = [&](size_t offset) { return reinterpret_cast<float *>(scratch + offset); };
    const Estimate estimate(product);
    const float most_terms = forced ? NEVER : float(estimate.most_terms());
    const bool b_runs_down = tropic_cuda_runs_down(&product.b);
    const Problem<T> problem = {semiring_of<T>(product),
                                costs_of(product.semiring),
                                view_of<const T>(product.a),
                                view_of<const T>(product.b),
                                outputs_of<T>(product),
                                int(k),
                                reinterpret_cast<Decision *>(scratch + TROPIC_CUDA_VERDICT_OFFSET),
                                {floats(layout.offsets[0]), floats(layout.offsets[1])},
                                floats(layout.col_bests)};
    const Sample sample = {problem.costs,
                           int(tropic_round_up(k, 4)),
                           problem.decision,
                           reinterpret_cast<Findings *>(scratch + layout.findings),
                           floats(layout.sampled_lines),
                           logf(float(k)) + TROPIC_CUDA_FORMED_TERMS,
                           most_terms,
                           !b_runs_down};
    const int64_t line_blocks = tropic_ceil_div(sample.depth, SAMPLE_THREADS);
    TROPIC_TRY(launch<draw_lines<T>>(context, {2 * SAMPLED * line_blocks, SAMPLE_THREADS, 0, EARLY},
                                     problem, sample, starts_batch));
    TROPIC_TRY(launch<multiply_lines>(context, {PAIR_BLOCKS, SAMPLE_THREADS, 0, EARLY}, sample));
    TROPIC_TRY(launch<summarise_lines>(context, {2 * SAMPLED, SAMPLE_THREADS, 0, EARLY}, sample));
    TROPIC_TRY(launch<count_terms>(context, {PAIR_BLOCKS, SAMPLE_THREADS, 0, EARLY}, sample));

    const int64_t row_blocks = tropic_ceil_div(m, OFFSET_LINES);
    TROPIC_TRY(launch<find_offsets<T>>(
        context, {row_blocks + tropic_ceil_div(n, OFFSET_LINES) + 1, OFFSET_THREADS, 0, EARLY},
        problem, sample, unsigned(row_blocks), !tropic_cuda_runs_down(&product.a), b_runs_down));

    const double dense_terms = double(m) * double(n) * estimate.dense / estimate.formed_term;
    const Budget budget = {most_terms, float(TROPIC_CUDA_OVERRUN_SHARE * dense_terms)};
    const int list_threads = int(tropic_ceil_div(layout.width, 32 * LIST_SPAN)) * 32;
    const size_t list_bytes = sizeof(ListCounts) + layout.width * (sizeof(T) + sizeof(uint16_t));
    const int threads = int(tropic_min(
        tropic_max(tropic_ceil_div(layout.width, 64 * TROPIC_CUDA_THREAD_COLS) * 64, 128),
        TROPIC_CUDA_ROW_THREADS));
    const size_t row_bytes = queue_bytes<T>(threads) + layout.width * column_bytes(product);
    for (int64_t left = 0; left < n; left += layout.panels * layout.width) {
        const Lists<T> lists = {left,
                                tropic_min(n, left + layout.panels * layout.width),
                                int(layout.width),
                                floats(layout.least_keys),
                                reinterpret_cast<uint16_t *>(scratch + layout.ends),
                                reinterpret_cast<Packet<T> *>(scratch + layout.values),
                                reinterpret_cast<Packet<uint16_t> *>(scratch + layout.cols)};
        const int64_t panels = tropic_ceil_div(lists.end_col - left, layout.width);
        TROPIC_TRY(launch<make_lists<T>>(
            context, grid_for(context, product, panels * k, list_threads, list_bytes), problem,
            lists, unsigned(panels * k)));
        TROPIC_TRY(launch<multiply_rows<T>>(
            context, grid_for(context, product, panels * m, threads, row_bytes), problem, lists,
            budget, unsigned(panels * m)));
    }
    return TROPIC_OK;
}

} // namespace

bool tropic_cuda_pruning_may_pay(const tropic_product *product)
{
    return terms_of(*product) >=
               TROPIC_CUDA_PRUNE_TERMS + TROPIC_CUDA_SAMPLE_AREA * double(product->a.cols) &&
           Estimate(*product).most_terms() >= 2;
}

size_t tropic_cuda_pruned_scratch(const tropic_context *context, const tropic_product *product,
                                  size_t available)
{
    return Layout(context, *product, available).bytes;
}

tropic_status tropic_cuda_multiply_pruned(tropic_context *context, const tropic_product *product,
                                          bool forced, void *scratch, size_t bytes)
{
    const Layout layout(context, *product, bytes);
    return with_element(*product, [&](auto element) {
        using T = decltype(element);
        if constexpr (!std::is_unsigned_v<T>) {
            for (int64_t p = 0; p < product->c.batch; p++)
                TROPIC_TRY(multiply<T>(context, tropic_product_matrices(product, p, 1), forced,
                                       p == 0, layout, static_cast<char *>(scratch)));
        }
        return TROPIC_OK;
    });
}
