#include "cpu/prune/sample.h"

#include "core/arithmetic.h"
#include "core/view.h"
#include "cpu/elementwise/loops.h"
#include "cpu/isa.h"
#include "cpu/kernels/kernels.h"
#include "cpu/machine.h"
#include "cpu/prune/spans.h"
#include "cpu/sparse/kernels.h"
#include "cpu/tuning.h"
#include "cpu/workspace.h"

#include <string.h>

enum { MOST_LINES = 64, MOST_RANKS = 40, GROUP_SIZE = 8, PADDING = 64 };

int64_t tropic_prune_groups(tropic_type type, int64_t depth)
{
    return tropic_round_up(tropic_ceil_div(depth, GROUP_SIZE),
                           tropic_sparse_kernels_of(type)->lanes);
}

int64_t tropic_prune_most_room(int64_t depth)
{
    return depth / 4 + 8;
}

/* In random order, this rank keeps an eighth of a line. */
static int64_t loosest_rank(int64_t depth)
{
    return depth * 5 / 8 / GROUP_SIZE;
}

/* ---- Costs, as shares of the dense kernel's time ---- */

static double terms_per_cycle(const tropic_product *product)
{
    return 2.0 * tropic_sparse_kernels_of(product->c.type)->lanes;
}

/* The dense kernel's time for each k. Only Zen has the pipes for two vectors a cycle. */
static double cycles_per_step(const tropic_product *product, int threads)
{
    const double area = (double)product->c.rows * (double)product->c.cols;
    return area / terms_per_cycle(product) / threads * (tropic_fusing_pays() ? 1 : 2);
}

static double pass_cost(const tropic_product *product)
{
    return TROPIC_PRUNE_PASS_CYCLES * terms_per_cycle(product) / (double)product->a.cols;
}

static double fixed_cost(const tropic_product *product)
{
    const double selection = 1 / (double)product->c.rows + 1 / (double)product->c.cols;
    return TROPIC_PRUNE_SELECT_CYCLES * terms_per_cycle(product) * selection +
           2 * pass_cost(product);
}

bool tropic_prune_may_pay(const tropic_product *product, int threads)
{
    return cycles_per_step(product, threads) >= TROPIC_PRUNE_LEAST_CYCLES &&
           fixed_cost(product) < TROPIC_PRUNE_MOST_SHARE;
}

/* ---- Too small to sample ---- */

/* From scattered elements. Data with few zeros is told by the first of them. */
static bool is_sparser_than(const tropic_matrix *x, tropic_semiring semiring, double share)
{
    enum { PROBES = 256, SLACK = 6 };
    const tropic_scalar zero = tropic_zero_of(semiring, x->type);
    const size_t size = tropic_type_size(x->type);
    int others = 0;
    for (uint32_t i = 1; i <= PROBES && others <= share * i + SLACK; i++) {
        /* Steps of 1/p and 1/p^2, for the plastic number p, cover a square evenly. */
        const int64_t row = (int64_t)(i * 0xc13fa9a9u * 0x1p-32 * (double)x->rows);
        const int64_t col = (int64_t)(i * 0x91e10da5u * 0x1p-32 * (double)x->cols);
        others += memcmp(tropic_view_at(x, row, col), &zero, size) != 0;
        if (i == PROBES)
            return others <= share * PROBES;
    }
    return false;
}

bool tropic_plan_for_zeros(const tropic_product *product, int threads, tropic_prune_plan *plan)
{
    const int64_t depth = product->a.cols;
    const double cycles = cycles_per_step(product, threads);
    if (cycles >= TROPIC_PRUNE_LEAST_CYCLES || cycles * (double)depth < TROPIC_PRUNE_ZEROS_CYCLES)
        return false;
    const double spare = TROPIC_PRUNE_MOST_SHARE - fixed_cost(product);
    const double share = fmin(spare / TROPIC_PRUNE_KEPT_COST, 1.0 / GROUP_SIZE);
    for (int side = 0; side < 2 && spare > 0; side++)
        if (is_sparser_than(side ? &product->b : &product->a, product->semiring, share)) {
            /* The worst group holds only the zero, which leaves no doubts. */
            *plan = (tropic_prune_plan){.room = {1, 1}};
            plan->rank[side] = tropic_prune_groups(product->c.type, depth) - 1;
            plan->room[side] = tropic_prune_most_room(depth);
            return true;
        }
    return false;
}

/* ---- The sample ---- */

typedef struct sample_side {
    tropic_matrix lines; /* contiguous copies */
    int64_t sources[MOST_LINES];
    char *thresholds;        /* MOST_LINES for each rank */
    double kept[MOST_RANKS]; /* estimated, in a line */
} sample_side;

typedef struct sample {
    const tropic_product *product;
    const tropic_sparse_kernels *kernels;
    size_t size; /* of an element */
    sample_side sides[2];
    tropic_matrix c;
    char *bests;
    int32_t *indices;
    char *span_space;
    int64_t ranks[MOST_RANKS];
    int rank_count;
} sample;

/* With NULL, this only counts the bytes. */
static size_t lay_out(sample *self, tropic_type type, int64_t depth, char *space)
{
    const size_t size = tropic_type_size(type);
    const int64_t pitch = tropic_round_up(depth, PADDING) + PADDING / 2;
    size_t used = 0;
    for (int side = 0; side < 2; side++) {
        self->sides[side].lines = tropic_view(tropic_carve(space, &used, MOST_LINES * pitch, size),
                                              type, TROPIC_HOST, 0, pitch);
        self->sides[side].lines.cols = depth;
        self->sides[side].thresholds =
            tropic_carve(space, &used, (int64_t)MOST_RANKS * MOST_LINES, size);
    }
    self->c = tropic_view(tropic_carve(space, &used, (int64_t)MOST_LINES * MOST_LINES, size), type,
                          TROPIC_HOST, MOST_LINES, MOST_LINES);
    self->bests = tropic_carve(space, &used, pitch, size);
    self->indices = tropic_carve(space, &used, pitch, sizeof *self->indices);
    self->span_space = tropic_carve(space, &used, 1, tropic_spans_bytes(type, depth));
    return used;
}

size_t tropic_sample_bytes(tropic_type type, int64_t depth)
{
    sample unused;
    return lay_out(&unused, type, depth, NULL);
}

/* One line from each of `count` stretches, at places that match no period of the data. */
static void draw_lines(sample_side *side, const tropic_matrix *all, int64_t count, uint32_t salt)
{
    side->lines.rows = tropic_min(count, all->rows);
    const int64_t stretch = all->rows / side->lines.rows;
    for (int64_t i = 0; i < side->lines.rows; i++) {
        const uint32_t hash = ((uint32_t)i + salt) * 0x9e3779b1u;
        side->sources[i] = i * stretch + (int64_t)(hash * 0x1p-32 * (double)stretch);
        const tropic_matrix from = tropic_view_rows(*all, side->sources[i], 1);
        const tropic_matrix to = tropic_view_rows(side->lines, i, 1);
        tropic_loops_of(all->type)->copy(&from, &to);
    }
}

static void multiply_lines(sample *self)
{
    const tropic_product *product = self->product;
    const sample_side *a = &self->sides[0], *b = &self->sides[1];
    self->c.rows = a->lines.rows;
    self->c.cols = b->lines.rows;
    for (int64_t i = 0; i < self->c.rows && product->accumulate; i++)
        for (int64_t j = 0; j < self->c.cols; j++)
            memcpy(tropic_view_at(&self->c, i, j),
                   tropic_view_at(&product->c, a->sources[i], b->sources[j]), self->size);
    const tropic_product small = {.semiring = product->semiring,
                                  .accumulate = product->accumulate,
                                  .a = a->lines,
                                  .b = tropic_view_transposed(b->lines),
                                  .c = self->c};
    tropic_kernels_of(tropic_isa_index(), self->c.type)->dots(&small);
}

static char *threshold_at(const sample *self, int side, int rank, int64_t line)
{
    return self->sides[side].thresholds + (size_t)((int64_t)rank * MOST_LINES + line) * self->size;
}

/* False if a line cannot be bounded. */
static bool find_thresholds(sample *self, int side)
{
    const tropic_semiring semiring = self->product->semiring;
    const tropic_matrix *lines = &self->sides[side].lines;
    const int64_t groups = tropic_prune_groups(lines->type, lines->cols);
    memset(threshold_at(self, side, 0, 0), 0, (size_t)self->rank_count * MOST_LINES * self->size);
    for (int64_t i = 0; i < lines->rows; i++) {
        if (!self->kernels->group_bests(semiring, tropic_view_at(lines, i, 0), lines->cols, groups,
                                        self->bests))
            return false;
        for (int r = self->rank_count - 1; r >= 0; r--)
            self->kernels->select(semiring, self->bests,
                                  r + 1 < self->rank_count ? self->ranks[r + 1] : groups,
                                  self->ranks[r], threshold_at(self, side, r, i));
    }
    return true;
}

/* In a few lines, since their counts differ little. */
static void count_kept(sample *self, int side)
{
    const tropic_matrix *lines = &self->sides[side].lines;
    for (int r = 0; r < self->rank_count; r++) {
        int64_t total = 0, counted = 0;
        for (int64_t i = r % tropic_min(lines->rows, 16); i < lines->rows; i += 16, counted++)
            total += self->kernels->keep(self->product->semiring, tropic_view_at(lines, i, 0),
                                         lines->cols, threshold_at(self, side, r, i), lines->cols,
                                         self->indices, self->bests);
        self->sides[side].kept[r] = (double)total / (double)tropic_max(counted, 1);
    }
}

static bool draw(sample *self, int64_t count)
{
    const tropic_matrix columns = tropic_view_transposed(self->product->b);
    draw_lines(&self->sides[0], &self->product->a, count, 1);
    draw_lines(&self->sides[1], &columns, count, 1000);
    multiply_lines(self);
    return find_thresholds(self, 0) && find_thresholds(self, 1);
}

/* The share of C to repair, counted as far as `most`. A sum that only ties its bound may come from
 * a term that was left out, so it counts. */
static double doubtful_share(const sample *self, int a_rank, int b_rank, double most)
{
    const double area = (double)(self->c.rows * self->c.cols);
    uint32_t flags[MOST_LINES / TROPIC_FLAG_BITS];
    double share = 0;
    for (int64_t i = 0; i < self->c.rows && share <= most; i++)
        share += (double)self->kernels->find_doubts(self->product->semiring, true, &self->c, i,
                                                    threshold_at(self, 0, a_rank, 0),
                                                    threshold_at(self, 1, b_rank, 0), flags) /
                 area;
    return share;
}

/* For each term of an element. */
static double span_term_cost(const sample *self)
{
    return TROPIC_PRUNE_SPAN_CYCLES * terms_per_cycle(self->product) /
           (double)(self->kernels->panel_cols * self->product->a.cols);
}

/* From the sampled rows by a few spans. It spoils the sample's C. */
static double cost_by_spans(const sample *self)
{
    enum { PLACES = 3 };
    const tropic_product *product = self->product;
    const int64_t span = self->kernels->panel_cols, rows = self->sides[0].lines.rows;
    const double each = span_term_cost(self) * (product->witness.data ? 2 : 1);
    double cost = TROPIC_PRUNE_SPAN_SCAN + pass_cost(product) +
                  terms_per_cycle(product) / (double)product->c.rows;
    if (!tropic_spans_take(product))
        return INFINITY;
    for (int place = 0; place < PLACES && cost < TROPIC_PRUNE_MOST_SHARE; place++) {
        const int64_t left = (product->c.cols - span) * (2 * place + 1) / (2 * (int64_t)PLACES);
        const tropic_product small = {
            .semiring = product->semiring,
            .a = self->sides[0].lines,
            .b = tropic_view_block(product->b, 0, left, product->b.rows, span),
            .c = tropic_view(self->c.data, self->c.type, TROPIC_HOST, rows, span)};
        int64_t formed;
        self->kernels->span_bests(&small, 0, small.b.rows, self->span_space);
        if (self->kernels->by_spans(&small, 0.5 / each, self->span_space, &formed) < rows)
            return INFINITY;
        cost += each * (double)formed / (double)(rows * PLACES);
    }
    return cost;
}

/* ---- The choice ---- */

static void set_side(tropic_prune_plan *plan, int side, int64_t rank, double kept, int64_t depth)
{
    plan->rank[side] = rank;
    plan->room[side] =
        tropic_min(tropic_max(2 * rank, (int64_t)(1.5 * kept)) + 8, tropic_prune_most_room(depth));
}

/* False if no ranks cost less than `rival`. */
static bool choose_ranks(const sample *self, double rival, tropic_prune_plan *plan)
{
    const tropic_product *product = self->product;
    const int64_t depth = product->a.cols;
    const double *a_kept = self->sides[0].kept, *b_kept = self->sides[1].kept;
    double least = rival;
    for (int a = self->rank_count - 1; a >= 0; a--)
        for (int b = self->rank_count - 1; b >= 0; b--) {
            const double forming = fixed_cost(product) + (a && b ? pass_cost(product) : 0) +
                                   TROPIC_PRUNE_KEPT_COST * (a_kept[a] + b_kept[b]) / (double)depth;
            if (forming >= least)
                continue;
            const double repairs = TROPIC_PRUNE_REPAIR_COST *
                                   doubtful_share(self, a, b, least / TROPIC_PRUNE_REPAIR_COST);
            /* Keeping less only adds doubts. */
            if (repairs >= least)
                break;
            if (forming + repairs < least) {
                least = forming + repairs;
                set_side(plan, 0, self->ranks[a], a_kept[a], depth);
                set_side(plan, 1, self->ranks[b], b_kept[b], depth);
            }
        }
    return least < rival;
}

/* From a larger sample, with every rank. */
static bool plan_thresholds(sample *self, int threads, double rival, tropic_prune_plan *plan)
{
    const int64_t loosest = loosest_rank(self->product->a.cols);
    self->rank_count = 0;
    for (int64_t rank = 0; rank < loosest && self->rank_count + 1 < MOST_RANKS;
         rank += rank / 4 + 2)
        self->ranks[self->rank_count++] = rank;
    self->ranks[self->rank_count++] = loosest;
    const double affordable = cycles_per_step(self->product, threads) / TROPIC_PRUNE_LINE_CYCLES;
    if (!draw(self, (int64_t)fmin(fmax(affordable, 2 * TROPIC_PRUNE_FIRST_LINES), MOST_LINES)))
        return false;
    count_kept(self, 0);
    count_kept(self, 1);
    return choose_ranks(self, rival, plan);
}

/* The rank at which the first sample must leave few doubts. Where the second sample would take a
 * noticeable share of the time, it is one that promises a clear gain. */
static int64_t trial_rank(const tropic_product *product, int threads)
{
    const int64_t depth = product->a.cols;
    const double spare = 0.75 * TROPIC_PRUNE_MOST_SHARE - fixed_cost(product) - pass_cost(product);
    const double kept = fmax(spare, 0) * (double)depth / (2 * TROPIC_PRUNE_KEPT_COST);
    return cycles_per_step(product, threads) < 5 * TROPIC_PRUNE_LEAST_CYCLES
               ? tropic_min((int64_t)kept, loosest_rank(depth))
               : loosest_rank(depth);
}

bool tropic_sample_plan(const tropic_product *product, int threads, char *workspace,
                        tropic_prune_plan *plan)
{
    const int64_t depth = product->a.cols, loosest = loosest_rank(depth);
    const int64_t usual = tropic_min((int64_t)(2 * sqrt((double)depth)), loosest);
    if (tropic_plan_for_zeros(product, threads, plan))
        return true;
    plan->span_terms = 0;
    for (int side = 0; side < 2; side++)
        set_side(plan, side, usual, 0, depth);
    if (fixed_cost(product) >= TROPIC_PRUNE_MOST_SHARE)
        return false;
    sample self = {.product = product,
                   .kernels = tropic_sparse_kernels_of(product->c.type),
                   .size = tropic_type_size(product->c.type),
                   .ranks = {trial_rank(product, threads)},
                   .rank_count = 1};
    lay_out(&self, product->c.type, depth, workspace);

    /* Most data that does not prune fails a few lines, however much they keep. */
    const double hopeless = 1.0 / TROPIC_PRUNE_REPAIR_COST;
    if (!draw(&self, TROPIC_PRUNE_FIRST_LINES) || doubtful_share(&self, 0, 0, hopeless) > hopeless)
        return false;

    const double spans = fmin(cost_by_spans(&self), TROPIC_PRUNE_MOST_SHARE);
    if (spans > fixed_cost(product) + pass_cost(product) &&
        plan_thresholds(&self, threads, spans, plan))
        return true;
    if (spans < TROPIC_PRUNE_MOST_SHARE)
        plan->span_terms = 1 / span_term_cost(&self);
    return spans < TROPIC_PRUNE_MOST_SHARE;
}
