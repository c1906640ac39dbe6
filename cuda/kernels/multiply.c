/* A product in device memory: which kernel suits its shape, and how it fits its scratch memory. */
#include "core/arithmetic.h"
#include "core/product.h"
#include "core/view.h"
#include "kernels/kernels.h"
#include "runtime/state.h"

/* NULL for a pair that only the direct kernel takes. */
static const tropic_cuda_packed *packed_kernels_for(const tropic_product *product)
{
    typedef const tropic_cuda_packed *const by_type[TROPIC_TYPE_COUNT];
    static by_type plus = {[TROPIC_F32] = &tropic_cuda_plus_f32,
                           [TROPIC_F64] = &tropic_cuda_plus_f64,
                           [TROPIC_I16] = &tropic_cuda_plus_i16,
                           [TROPIC_I32] = &tropic_cuda_plus_i32,
                           [TROPIC_I64] = &tropic_cuda_plus_i64};
    static by_type times = {
        [TROPIC_F32] = &tropic_cuda_times_f32, [TROPIC_F64] = &tropic_cuda_times_f64};
    static by_type bottleneck = {[TROPIC_F32] = &tropic_cuda_bottleneck_f32,
                                 [TROPIC_I16] = &tropic_cuda_bottleneck_i16,
                                 [TROPIC_I32] = &tropic_cuda_bottleneck_i32};
    static by_type logic = {
        [TROPIC_BOOL] = &tropic_cuda_logic_bool, [TROPIC_U32] = &tropic_cuda_logic_u32};
    switch (tropic_product_of(product->semiring)) {
    case TROPIC_OP_PLUS:
        return plus[product->c.type];
    case TROPIC_OP_TIMES:
        return times[product->c.type];
    case TROPIC_OP_MIN:
    case TROPIC_OP_MAX:
        return bottleneck[product->c.type];
    case TROPIC_OP_AND:
        return logic[product->c.type];
    case TROPIC_OP_OR:
        break;
    }
    return NULL;
}

static int64_t most_skinny_terms(const tropic_product *product)
{
    const tropic_matrix *c = &product->c;
    const int64_t area = c->rows * c->cols;
    if (tropic_min(c->rows, c->cols) <= TROPIC_CUDA_SKINNY_SIDE ||
        area <= TROPIC_CUDA_SKINNY_AREA || tropic_cuda_runs_along_batch(c))
        return area * c->batch >= TROPIC_CUDA_ENOUGH_THREADS / 2 ? TROPIC_CUDA_SKINNY_MOST_TERMS
                                                                 : TROPIC_CUDA_SKINNY_SOME_TERMS;
    return product->witness.data || product->c_counts.data ? 2 * TROPIC_CUDA_SKINNY_DEPTH
                                                           : TROPIC_CUDA_SKINNY_DEPTH;
}

static bool is_skinny(const tropic_product *product)
{
    return product->a.cols <= most_skinny_terms(product) && tropic_cuda_skinny_takes(product);
}

static bool is_thin(const tropic_product *product)
{
    const tropic_matrix *c = &product->c;
    const int64_t k = product->a.cols;
    const bool suits_narrow_tiles = !product->witness.data && !product->c_counts.data &&
                                    k >= TROPIC_CUDA_NARROW_DEPTH &&
                                    tropic_max(c->rows, c->cols) >= TROPIC_CUDA_DIRECT_TILE;
    if (suits_narrow_tiles)
        return tropic_min(c->rows, c->cols) <= TROPIC_CUDA_THIN_SIDE / 3;
    return tropic_min(c->rows, c->cols) <= TROPIC_CUDA_THIN_SIDE ||
           c->rows * c->cols <= TROPIC_CUDA_TINY_AREA;
}

/* NULL where packing would cost more than it gains. */
static const tropic_cuda_packed *packed_choice(const tropic_product *product)
{
    const int64_t m = product->c.rows, n = product->c.cols, k = product->a.cols;
    if (tropic_min(m, n) < TROPIC_CUDA_PACKED_SIDE || k < TROPIC_CUDA_PACKED_DEPTH)
        return NULL;
    /* The direct kernel is nearly as fast for plain f32, and several times slower otherwise. */
    const bool light =
        product->c.type == TROPIC_F32 && !product->witness.data && !product->c_counts.data;
    const double updates = (double)m * (double)n * (double)k * (double)product->c.batch;
    const int64_t uses = m * n / (m + n); /* of each packed element */
    if (updates < (light ? TROPIC_CUDA_PACKED_F32_TERMS : TROPIC_CUDA_PACKED_TERMS) ||
        (light && uses < TROPIC_CUDA_PACKED_F32_USES))
        return NULL;
    return packed_kernels_for(product);
}

/* Kernels store along the rows of C, but those for a narrow C want its long side down. */
static tropic_product oriented(const tropic_product *product)
{
    const tropic_matrix *c = &product->c;
    const int64_t two_tiles = INT64_C(2) * TROPIC_CUDA_NARROW_TILE;
    const bool narrow = tropic_min(c->rows, c->cols) <= two_tiles && c->rows != c->cols;
    const bool turn = narrow ? c->cols > c->rows : tropic_cuda_runs_down(c);
    return turn ? tropic_product_transposed(product) : *product;
}

/* ---- Pieces that fit the scratch memory ---- */

static int64_t first_half(int64_t size, int64_t granule)
{
    return tropic_round_up(size / 2, granule);
}

/* Cuts the longest side in two; false when the product is as small as packing makes sense. */
static bool halve(const tropic_product *product, tropic_product halves[2])
{
    enum { GRANULE = 128, SMALLEST = 2 * GRANULE };
    const int64_t m = product->c.rows, n = product->c.cols, k = product->a.cols;
    const int64_t batch = product->c.batch;
    if (batch > 1) {
        halves[0] = tropic_product_matrices(product, 0, batch / 2);
        halves[1] = tropic_product_matrices(product, batch / 2, batch - batch / 2);
        return true;
    }
    const int64_t longest = tropic_max(tropic_max(m, n), k), half = first_half(longest, GRANULE);
    if (longest <= SMALLEST)
        return false;
    if (k == longest) {
        halves[0] = tropic_product_terms(product, 0, half);
        halves[1] = tropic_product_terms(product, half, k - half);
        halves[1].accumulate = halves[1].merge_witness = true;
    } else if (m == longest) {
        halves[0] = tropic_product_block(product, 0, 0, half, n);
        halves[1] = tropic_product_block(product, half, 0, m - half, n);
    } else {
        halves[0] = tropic_product_block(product, 0, 0, m, half);
        halves[1] = tropic_product_block(product, 0, half, m, n - half);
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves a side. */
static tropic_status multiply_whole(tropic_context *context, const tropic_product *product,
                                    tropic_cuda_scratch scratch, const uint32_t *verdict)
{
    if (is_skinny(product))
        return tropic_cuda_multiply_skinny(context, product);
    if (is_thin(product))
        return tropic_cuda_multiply_thin(context, product);
    const tropic_cuda_packed *packed = packed_choice(product);
    if (packed && packed->scratch_bytes(product) <= scratch.bytes)
        return packed->multiply(context, product, scratch.data, verdict);
    tropic_product halves[2];
    if (!packed || scratch.bytes < TROPIC_CUDA_LEAST_SCRATCH || !halve(product, halves))
        return tropic_cuda_multiply_direct(context, product);
    TROPIC_TRY(multiply_whole(context, &halves[0], scratch, verdict));
    return multiply_whole(context, &halves[1], scratch, verdict);
}

static size_t whole_scratch(const tropic_product *product)
{
    const tropic_cuda_packed *packed =
        is_skinny(product) || is_thin(product) ? NULL : packed_choice(product);
    return packed ? packed->scratch_bytes(product) : 0;
}

/* ---- Split-k: slices of k, for a C too small to occupy the GPU ---- */

/* The depth of each slice, or 0 for a product that is better whole. */
static int64_t slice_depth(const tropic_context *context, const tropic_product *product)
{
    const tropic_matrix *c = &product->c;
    const int64_t k = product->a.cols, processors = tropic_cuda_state_of(context)->multiprocessors;
    if (is_skinny(product))
        return 0;
    int64_t blocks = tropic_ceil_div(c->rows, TROPIC_CUDA_DIRECT_TILE) *
                     tropic_ceil_div(c->cols, TROPIC_CUDA_DIRECT_TILE);
    int64_t shallowest = TROPIC_CUDA_SLICE_DEPTH;
    if (is_thin(product)) {
        /* The threads of a block go along A's memory: down its rows, or along k. */
        const bool down = tropic_cuda_runs_down(&product->a) && c->rows >= 128;
        blocks = tropic_ceil_div(c->rows, down ? 128 : 4) * c->cols;
        shallowest = down ? TROPIC_CUDA_SLICE_DEPTH_DOWN : TROPIC_CUDA_SLICE_DEPTH_ALONG;
    }
    /* The matrices of a batch are sliced one by one, which only long ones repay. */
    if (blocks * c->batch > processors || (c->batch > 1 && k < c->batch * 128 * shallowest))
        return 0;
    const int64_t count =
        tropic_min(tropic_min(4 * processors / blocks, TROPIC_CUDA_MOST_SLICES), k / shallowest);
    return count < 4 ? 0 : tropic_round_up(tropic_ceil_div(k, count), 32);
}

static void place_slices(tropic_matrix *view, int64_t count, char *scratch, size_t *used)
{
    if (!view->data)
        return;
    const int64_t area = view->rows * view->cols;
    *view = tropic_view_batched(tropic_view(scratch ? scratch + *used : view->data, view->type,
                                            TROPIC_DEVICE, view->rows, view->cols),
                                count, area);
    *used += (size_t)tropic_round_up(count * area * (int64_t)tropic_type_size(view->type),
                                     TROPIC_CUDA_ALIGNMENT);
}

/* The slices as one batch, the last perhaps too long, with results in `scratch` unless NULL. */
static tropic_product slices_of(const tropic_product *product, int64_t depth, char *scratch,
                                size_t *used)
{
    const int64_t count = tropic_ceil_div(product->a.cols, depth);
    tropic_product slices = tropic_product_terms(product, 0, depth);
    slices.accumulate = slices.merge_witness = false;
    slices.witness_offset = 0;
    slices.a = tropic_view_batched(slices.a, count, depth * slices.a.col_stride);
    slices.b = tropic_view_batched(slices.b, count, depth * slices.b.row_stride);
    slices.a_counts =
        tropic_view_batched(slices.a_counts, count, depth * slices.a_counts.col_stride);
    slices.b_counts =
        tropic_view_batched(slices.b_counts, count, depth * slices.b_counts.row_stride);
    *used = 0;
    place_slices(&slices.c, count, scratch, used);
    place_slices(&slices.witness, count, scratch, used);
    place_slices(&slices.c_counts, count, scratch, used);
    return slices;
}

static tropic_status multiply_sliced(tropic_context *context, const tropic_product *product,
                                     int64_t depth, tropic_cuda_scratch scratch)
{
    size_t used;
    slices_of(product, depth, NULL, &used);
    if (used > scratch.bytes)
        return multiply_whole(context, product, scratch, NULL);
    const tropic_product slices = slices_of(product, depth, scratch.data, &used);
    const tropic_cuda_scratch rest = {scratch.data + used, scratch.bytes - used};
    const int64_t whole = product->a.cols / depth, left_over = product->a.cols % depth;
    const tropic_product full = tropic_product_matrices(&slices, 0, whole);
    TROPIC_TRY(multiply_whole(context, &full, rest, NULL));
    if (left_over) {
        const tropic_product last = tropic_product_matrices(&slices, whole, 1);
        const tropic_product shortened = tropic_product_terms(&last, 0, left_over);
        TROPIC_TRY(multiply_whole(context, &shortened, rest, NULL));
    }
    return tropic_cuda_merge_slices(context, product, &slices, depth);
}

static size_t scratch_wanted(const tropic_context *context, const tropic_product *product)
{
    const int64_t depth = slice_depth(context, product);
    size_t bytes = 0;
    const tropic_product work = depth ? slices_of(product, depth, NULL, &bytes) : *product;
    bytes += whole_scratch(&work);
    return bytes < TROPIC_CUDA_MOST_SCRATCH ? bytes : TROPIC_CUDA_MOST_SCRATCH;
}

size_t tropic_cuda_most_scratch(const tropic_context *context, tropic_type type, int64_t m,
                                int64_t n, int64_t k, int64_t batch)
{
    enum { WITNESS = 1, COUNTS = 2, TURNED = 4, DOWN = 8, EVERY_CHOICE = 16 };
    /* Nothing is read: the views need only be present, with batches that do not repeat. */
    const tropic_matrix any = tropic_view_batched(
        tropic_view(context, type, TROPIC_DEVICE, tropic_max(m, k), tropic_max(n, k)), batch, 1);
    size_t most = tropic_cuda_backward_scratch(type, m, n, k, batch);
    for (int semiring = 0; semiring < TROPIC_SEMIRING_COUNT; semiring++) {
        if (!tropic_semiring_takes((tropic_semiring)semiring, type))
            continue;
        for (int choice = 0; choice < EVERY_CHOICE; choice++) {
            tropic_product product = {.semiring = (tropic_semiring)semiring,
                                      .a = tropic_view_block(any, 0, 0, m, k),
                                      .b = tropic_view_block(any, 0, 0, k, n),
                                      .c = tropic_view_block(any, 0, 0, m, n)};
            product.witness = choice & WITNESS ? product.c : product.witness;
            if (choice & COUNTS && tropic_product_of(product.semiring) == TROPIC_OP_PLUS) {
                product.a_counts = product.a;
                product.b_counts = product.b;
                product.c_counts = product.c;
            }
            product.witness.type = TROPIC_I32;
            product.c_counts.type = TROPIC_F64;
            product = choice & TURNED ? tropic_product_transposed(&product) : product;
            product.a.row_stride = choice & DOWN ? 1 : 2;
            product.a.col_stride = choice & DOWN ? 2 : 1;
            const size_t bytes = scratch_wanted(context, &product);
            most = bytes > most ? bytes : most;
        }
    }
    return most;
}

/* ---- Pruning ---- */

/* Off, forced, or left to the device. */
static tropic_prune pruning_for(const tropic_context *context, const tropic_product *product)
{
    const tropic_prune asked = tropic_product_prune(product);
    if (asked == TROPIC_PRUNE_OFF ||
        (asked == TROPIC_PRUNE_AUTO && product->a.cols < TROPIC_CUDA_PRUNE_DEPTH))
        return TROPIC_PRUNE_OFF;
    const bool may_pay = tropic_cuda_pruning_may_pay(product);
    if (asked == TROPIC_PRUNE_FORCE)
        return may_pay || product->c.batch <= TROPIC_CUDA_FORCED_BATCH ? asked : TROPIC_PRUNE_OFF;
    return may_pay && !slice_depth(context, product) ? asked : TROPIC_PRUNE_OFF;
}

static bool stack_rows(tropic_matrix *view)
{
    const bool follow = !view->data || view->batch_stride == view->rows * view->row_stride;
    view->rows *= view->batch;
    view->batch = 1;
    return follow;
}

/* A batch with one B may be one tall product, which sorts B only once. */
static tropic_product stacked_for_pruning(const tropic_context *context,
                                          const tropic_product *product)
{
    if (product->c.batch == 1 || product->b.batch_stride)
        return *product;
    tropic_product tall = *product;
    tall.b.batch = 1;
    const bool stacks = stack_rows(&tall.a) && stack_rows(&tall.c) && stack_rows(&tall.witness);
    return stacks && pruning_for(context, &tall) != TROPIC_PRUNE_OFF ? tall : *product;
}

/* Whether multiply_whole packs every piece. Only the packed kernels heed a verdict. */
/* NOLINTNEXTLINE(misc-no-recursion): each level halves a side. */
static bool packs_throughout(const tropic_product *product, size_t bytes)
{
    const size_t wanted = whole_scratch(product);
    tropic_product halves[2];
    if (wanted <= bytes)
        return wanted > 0;
    return bytes >= TROPIC_CUDA_LEAST_SCRATCH && halve(product, halves) &&
           packs_throughout(&halves[0], bytes) && packs_throughout(&halves[1], bytes);
}

/* The dense kernels are queued too, and the verdict lets them return at once. If they do run, they
 * form terms that C may already hold, which changes nothing once witnesses merge. */
static tropic_status prune_or_pack(tropic_context *context, tropic_product product,
                                   tropic_cuda_scratch scratch)
{
    if (product.accumulate && product.witness.data && !product.merge_witness) {
        TROPIC_TRY(tropic_cuda_fill(context, (tropic_scalar){.i32 = -1}, &product.witness));
        product.merge_witness = true;
    }
    TROPIC_TRY(tropic_cuda_multiply_pruned(context, &product, false, scratch.data, scratch.bytes));
    return multiply_whole(context, &product, scratch,
                          (const uint32_t *)(scratch.data + TROPIC_CUDA_VERDICT_OFFSET));
}

static tropic_status multiply_dense(tropic_context *context, const tropic_product *product,
                                    tropic_cuda_scratch scratch)
{
    const int64_t depth = slice_depth(context, product);
    if (!depth)
        return multiply_whole(context, product, scratch, NULL);
    for (int64_t p = 0; p < product->c.batch; p++) {
        const tropic_product one = tropic_product_matrices(product, p, 1);
        TROPIC_TRY(multiply_sliced(context, &one, depth, scratch));
    }
    return TROPIC_OK;
}

tropic_status tropic_cuda_multiply_resident(tropic_context *context, const tropic_product *product)
{
    tropic_product work = stacked_for_pruning(context, product);
    work = is_skinny(&work) ? work : oriented(&work);
    const tropic_prune prune = pruning_for(context, &work);
    /* Left to the device, pruning makes do with the dense kernel's memory. */
    size_t wanted = scratch_wanted(context, &work);
    if (prune == TROPIC_PRUNE_FORCE)
        wanted = (size_t)tropic_max((int64_t)wanted, (int64_t)tropic_cuda_pruned_scratch(
                                                         context, &work, TROPIC_CUDA_MOST_SCRATCH));
    tropic_cuda_scratch scratch;
    TROPIC_TRY(tropic_cuda_take_scratch(context, wanted, &scratch));
    const bool fits =
        prune != TROPIC_PRUNE_OFF && tropic_cuda_pruned_scratch(context, &work, scratch.bytes);
    tropic_status status;
    if (fits && prune == TROPIC_PRUNE_FORCE)
        status = tropic_cuda_multiply_pruned(context, &work, true, scratch.data, scratch.bytes);
    else if (fits && packs_throughout(&work, scratch.bytes))
        status = prune_or_pack(context, work, scratch);
    else
        status = multiply_dense(context, &work, scratch);
    tropic_cuda_return_scratch(context, scratch);
    return status;
}
