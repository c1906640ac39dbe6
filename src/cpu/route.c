#include "cpu/route.h"

#include "core/arithmetic.h"
#include "core/product.h"
#include "core/view.h"
#include "cpu/isa.h"
#include "cpu/loops.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

TROPIC_KERNEL_TABLE(tropic_kernels, kernel_table, tropic_kernels);

const tropic_kernels *tropic_kernels_of(int isa, tropic_type type)
{
    return kernel_table[isa][type];
}

enum { KIB = 1024, WORD = 32 };

/* Bools become bits in blocks of this size. */
enum { BIT_ROWS = 480, BIT_COLS = 2048, BIT_DEPTH = 16384 };

/* ---- The machine ---- */

/* Where the C library knows no size, or an absurd one, these suit most processors. */
static tropic_caches measure_caches(void)
{
    tropic_caches caches = {32 * (int64_t)KIB, 512 * (int64_t)KIB};
#ifdef _SC_LEVEL2_CACHE_SIZE
    const int64_t level1 = sysconf(_SC_LEVEL1_DCACHE_SIZE), level2 = sysconf(_SC_LEVEL2_CACHE_SIZE);
    if (level1 >= 16 * (int64_t)KIB && level2 >= 4 * level1)
        caches = (tropic_caches){level1, tropic_min(level2, 4096 * (int64_t)KIB)};
#endif
    return caches;
}

/* Asking may trap to a hypervisor, so the answer is kept. */
static tropic_caches machine_caches(void)
{
    static _Atomic int64_t level1, level2;
    if (level2 == 0) {
        const tropic_caches caches = measure_caches();
        level1 = caches.level1;
        level2 = caches.level2;
    }
    return (tropic_caches){level1, level2};
}

/* From Zen 3 on, min and max share their pipes with the adders. On Zen 1 and 2 (family 17h) they
 * share them with the multipliers, and on Intel the adders never lose. */
static bool fusing_pays(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_is("amd") && !__builtin_cpu_is("amdfam17h");
#else
    return false;
#endif
}

/* ---- Choosing ---- */

static bool runs_along_rows(const tropic_matrix *view)
{
    return view->col_stride == 1 && view->cols > 1;
}

static bool runs_down_columns(const tropic_matrix *view)
{
    return view->row_stride == 1 && view->rows > 1;
}

/* Vectors run along the rows of C, so those should be contiguous, unless they are far too short. */
static bool better_transposed(const tropic_matrix *c, int64_t lanes, int64_t depth)
{
    const int64_t strided = 4 * lanes; /* the cost of a strided vector of C, in terms */
    const double as_is = (double)(c->rows * tropic_ceil_div(c->cols, lanes)) *
                         (double)(depth + (runs_along_rows(c) || c->cols == 1 ? 0 : strided));
    const double mirrored = (double)(c->cols * tropic_ceil_div(c->rows, lanes)) *
                            (double)(depth + (runs_down_columns(c) || c->rows == 1 ? 0 : strided));
    if (runs_along_rows(c) || runs_down_columns(c))
        return runs_along_rows(c) ? 1.5 * mirrored < as_is : mirrored < 1.5 * as_is;
    return mirrored < as_is;
}

/* A thin product streams its large operand, along whichever way that is contiguous. */
static bool choose_stream(const tropic_product *product, int64_t lanes, tropic_route *route)
{
    const int64_t m = product->c.rows, n = product->c.cols, k = product->a.cols;
    const int64_t few_dots = tropic_min(tropic_max(lanes / 2, 4), 8), few_rows = 4;
    const tropic_matrix *a = &product->a, *b = &product->b;
    const bool long_dots = k >= 4 * lanes * tropic_min(m, n);
    const bool options[] = {
        n <= few_dots && long_dots && runs_along_rows(a),
        m <= few_dots && long_dots && runs_down_columns(b),
        m <= few_rows && n >= lanes && runs_along_rows(b),
        n <= few_rows && m >= lanes && runs_down_columns(a),
    };
    for (int i = 0; i < 4; i++)
        if (options[i]) {
            route->routine = i < 2 ? TROPIC_DOTS : TROPIC_ROW_SUMS;
            route->transposed = i % 2;
            return true;
        }
    return false;
}

/* Packing pays only when each packed element is used many times. */
static bool worth_packing(const tropic_product *product, int64_t lanes, bool transposed)
{
    const int64_t m = product->c.rows, n = product->c.cols, k = product->a.cols;
    const double terms = (double)m * (double)n * (double)k;
    if (product->c_counts.data)
        return false;
    if (product->c.type == TROPIC_BOOL)
        return m >= 16 && n >= 16 && k > 2 * (int64_t)WORD && terms > 64.0 * 64 * 64;
    if ((transposed ? m : n) <= lanes || terms <= 32.0 * 32 * 32)
        return false;
    return !product->witness.data || (k > 64 && m >= 16 && n >= 16);
}

tropic_route tropic_choose_route(const tropic_product *product)
{
    tropic_route route = {.routine = TROPIC_NO_TERMS, .isa = tropic_isa_index()};
    const int64_t lanes = tropic_kernels_of(route.isa, product->c.type)->lanes;
    if (product->a.cols == 0 || (!product->c_counts.data && choose_stream(product, lanes, &route)))
        return route;
    route.transposed = better_transposed(&product->c, lanes, product->a.cols);
    route.routine = TROPIC_STRIPS;
    if (worth_packing(product, lanes, route.transposed)) {
        route.routine = TROPIC_PACKED;
        route.fused = fusing_pays();
        route.caches = machine_caches();
    }
    return route;
}

double tropic_route_cycles(const tropic_route *route, const tropic_product *product)
{
    const double m = (double)product->c.rows, n = (double)product->c.cols;
    const double k = (double)product->a.cols;
    const double lanes = tropic_kernels_of(route->isa, product->c.type)->lanes;
    const double traffic = (m * k + k * n + m * n) * (double)tropic_type_size(product->c.type) / 16;
    const double weight = product->c_counts.data ? 8 : product->witness.data ? 2 : 1;
    return weight * m * n * k / lanes + traffic + 100;
}

/* ---- Blocking ---- */

/* The length of even pieces of `extent`, in whole grains, that are at most about `limit`. */
static int64_t even_piece(int64_t extent, int64_t limit, int64_t grain)
{
    return tropic_round_up(tropic_ceil_div(extent, tropic_ceil_div(extent, limit)), grain);
}

/* A tile's rows of A take under half of L1. Witnesses go deeper, since each block of terms costs
 * a search. */
static int64_t depth_limit(const tropic_route *route, tropic_type type, bool witnessed)
{
    const int64_t size = (int64_t)tropic_type_size(type);
    const int64_t fitting =
        route->caches.level1 * 3 / 8 / tropic_kernels_of(route->isa, type)->tile_rows / size;
    const int64_t depth = tropic_max(fitting / TROPIC_CHUNK, 1) * TROPIC_CHUNK;
    return tropic_min(depth, TROPIC_MAX_DEPTH / 2) * (witnessed ? 2 : 1);
}

/* A block of B takes half of L2. */
static tropic_blocking blocking_of(const tropic_route *route, const tropic_product *product)
{
    const tropic_type type = product->c.type;
    const tropic_kernels *kernels = tropic_kernels_of(route->isa, type);
    const bool witnessed = product->witness.data != NULL;
    const int64_t group = (int64_t)kernels->tile_rows * TROPIC_GROUP_TILES;
    const int64_t depth =
        even_piece(product->a.cols, depth_limit(route, type, witnessed), TROPIC_CHUNK);
    const int64_t panel_bytes =
        depth * kernels->tile_cols * (int64_t)tropic_type_size(type) * (witnessed ? 2 : 1);
    const int64_t panels = tropic_max(route->caches.level2 / 2 / panel_bytes, 1);
    return (tropic_blocking){
        .rows = even_piece(product->c.rows, group * TROPIC_MAX_GROUPS, group),
        .cols = even_piece(product->c.cols, panels * kernels->tile_cols, kernels->tile_cols),
        .depth = depth,
        .fused = route->fused};
}

/* A part may get larger blocks than the whole, so this bounds each block on its own. */
static size_t packed_bytes(const tropic_route *route, tropic_type type, int64_t m, int64_t n,
                           int64_t k, bool witnessed)
{
    const tropic_kernels *kernels = tropic_kernels_of(route->isa, type);
    const int64_t group = (int64_t)kernels->tile_rows * TROPIC_GROUP_TILES;
    const int64_t depth =
        tropic_min(tropic_round_up(k, TROPIC_CHUNK), depth_limit(route, type, witnessed));
    const int64_t a_row = depth * (int64_t)tropic_type_size(type),
                  b_col = a_row * (witnessed ? 2 : 1);
    const int64_t b_whole = tropic_round_up(n, kernels->tile_cols) * b_col;
    const int64_t b_limit = tropic_max(route->caches.level2 / 2, kernels->tile_cols * b_col);
    if (b_whole <= b_limit)
        return (size_t)(group * a_row + b_whole);
    return (size_t)(tropic_min(tropic_round_up(m, group), group * TROPIC_MAX_GROUPS) * a_row +
                    b_limit);
}

/* ---- Bools as bits ---- */

/* Offsets in bytes of A, B and C as words, and of the packed routine's own workspace. */
typedef struct bit_layout {
    int64_t m, n, words;
    size_t b, c, rest;
} bit_layout;

static bit_layout lay_out_bits(const tropic_product *product)
{
    bit_layout at = {.m = tropic_min(product->c.rows, BIT_ROWS),
                     .n = tropic_min(product->c.cols, BIT_COLS),
                     .words = tropic_ceil_div(tropic_min(product->a.cols, BIT_DEPTH), WORD)};
    at.b = (size_t)tropic_round_up(at.m * at.words * 4, 64);
    at.c = at.b + (size_t)tropic_round_up(at.words * at.n * 4, 64);
    at.rest = at.c + (size_t)tropic_round_up(at.m * at.n * 4, 64);
    return at;
}

static void run_packed(const tropic_route *route, const tropic_product *product, void *workspace)
{
    const tropic_blocking blocking = blocking_of(route, product);
    tropic_kernels_of(route->isa, product->c.type)->packed(product, &blocking, workspace);
}

/* At most BIT_COLS columns and BIT_DEPTH terms. */
static void run_bit_panel(const tropic_route *route, const tropic_product *panel,
                          const bit_layout *at, char *workspace)
{
    const tropic_kernels *kernels = tropic_kernels_of(route->isa, TROPIC_BOOL);
    const int64_t n = panel->c.cols, words = tropic_ceil_div(panel->a.cols, WORD);
    const tropic_matrix b = tropic_view(workspace + at->b, TROPIC_U32, TROPIC_HOST, words, n);
    const tropic_matrix columns[] = {tropic_view_transposed(panel->b), tropic_view_transposed(b)};
    kernels->to_bits(&columns[0], &columns[1]);
    for (int64_t row = 0; row < panel->c.rows; row += at->m) {
        const int64_t m = tropic_min(at->m, panel->c.rows - row);
        const tropic_product bools = tropic_product_block(panel, row, 0, m, n);
        tropic_product bits = bools;
        bits.a = tropic_view(workspace, TROPIC_U32, TROPIC_HOST, m, words);
        bits.b = b;
        bits.c = tropic_view(workspace + at->c, TROPIC_U32, TROPIC_HOST, m, n);
        kernels->to_bits(&bools.a, &bits.a);
        if (bools.accumulate)
            kernels->widen(&bools.c, &bits.c);
        run_packed(route, &bits, workspace + at->rest);
        kernels->narrow(&bits.c, &bools.c);
    }
}

static void run_bits(const tropic_route *route, const tropic_product *product, void *workspace)
{
    const bit_layout at = lay_out_bits(product);
    const int64_t n = product->c.cols, k = product->a.cols;
    for (int64_t col = 0; col < n; col += BIT_COLS)
        for (int64_t first = 0; first < k; first += BIT_DEPTH) {
            tropic_product panel =
                tropic_product_terms(product, first, tropic_min(BIT_DEPTH, k - first));
            panel =
                tropic_product_block(&panel, 0, col, panel.c.rows, tropic_min(BIT_COLS, n - col));
            if (first > 0) {
                panel.accumulate = true;
                panel.merge_witness = panel.witness.data != NULL;
            }
            run_bit_panel(route, &panel, &at, workspace);
        }
}

/* ---- Running ---- */

size_t tropic_route_bytes(const tropic_route *route, const tropic_product *product)
{
    const bool witnessed = product->witness.data != NULL;
    if (route->routine != TROPIC_PACKED)
        return 0;
    if (product->c.type != TROPIC_BOOL)
        return packed_bytes(route, product->c.type, product->c.rows, product->c.cols,
                            product->a.cols, witnessed);
    const bit_layout at = lay_out_bits(product);
    return at.rest + packed_bytes(route, TROPIC_U32, at.m, at.n, at.words, witnessed);
}

static void run_matrix(const tropic_route *route, const tropic_product *product, void *workspace)
{
    const tropic_kernels *kernels = tropic_kernels_of(route->isa, product->c.type);
    if (route->routine == TROPIC_NO_TERMS)
        tropic_loops_of(product->c.type)->absorb(product, NULL);
    else if (route->routine == TROPIC_DOTS)
        kernels->dots(product);
    else if (route->routine == TROPIC_ROW_SUMS)
        kernels->row_sums(product);
    else if (product->c.type == TROPIC_BOOL)
        run_bits(route, product, workspace);
    else
        run_packed(route, product, workspace);
}

void tropic_route_run(const tropic_route *route, const tropic_product *product, void *workspace)
{
    if (route->routine == TROPIC_STRIPS) {
        tropic_kernels_of(route->isa, product->c.type)->strips(product);
    } else if (product->c.batch == 1) {
        run_matrix(route, product, workspace);
    } else {
        for (int64_t index = 0; index < product->c.batch; index++) {
            const tropic_product one = tropic_product_matrices(product, index, 1);
            run_matrix(route, &one, workspace);
        }
    }
}
