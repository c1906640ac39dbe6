/* The search for the best schedule. */
#include "mpi/summa/schedule.h"

#include "core/arithmetic.h"
#include "core/check.h"

#include <inttypes.h>
#include <math.h>

enum { NARROWEST_PANEL = 16, WIDEST_PANEL = 4096, SMALLEST_PASS = 8 };
enum { LEAST_DEFAULT_BYTES = 64 << 20, BLOCK_BYTES_PER_DEFAULT_BYTE = 8, ON_DEVICES = 4 };

/* The model is rough, so moving C, or sending the factors again for each pass, has to promise a
 * clear gain. */
#define HANDICAP 1.03

typedef struct search {
    const tropic_problem *problem;
    double memory_limit;
    bool has_shape, has_best;
    double best_seconds;
    tropic_schedule best;
} search;

static tropic_status check_rate(const char *name, double value)
{
    if (!(value >= 0) || isinf(value))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s is %g, but must be finite and not negative",
                           name, value);
    return TROPIC_OK;
}

tropic_status tropic_check_schedule_options(const tropic_mpi_gemm_options *options, int ranks)
{
    if ((unsigned)options->method > TROPIC_MPI_LAYERS)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "method is %d, which is no tropic_mpi_method",
                           (int)options->method);
    const struct {
        const char *name;
        int value;
    } sides[] = {{"depth", options->depth},
                 {"grid_rows", options->grid_rows},
                 {"grid_cols", options->grid_cols}};
    for (int i = 0; i < 3; i++)
        if (sides[i].value < 0 || (sides[i].value && ranks % sides[i].value))
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s is %d, which does not divide %d ranks",
                               sides[i].name, sides[i].value, ranks);
    TROPIC_TRY(tropic_check_size("panel_width", options->panel_width));
    TROPIC_TRY(tropic_check_size("memory_limit", options->memory_limit));
    TROPIC_TRY(check_rate("update_rate", options->update_rate));
    TROPIC_TRY(check_rate("bandwidth", options->bandwidth));
    return check_rate("latency", options->latency);
}

/* Whether each of the factor's blocks of terms starts out on the ranks that broadcast it. */
static bool lines_up(const tropic_distribution *factor, const tropic_distribution *layer)
{
    return tropic_axis_equal(&factor->rows, &layer->rows) &&
           factor->cols.parts == layer->cols.parts &&
           (factor->rows.parts == 1 || factor->row_step == layer->row_step) &&
           (factor->cols.parts == 1 || factor->col_step == layer->col_step);
}

static bool factors_on_devices(const tropic_problem *problem)
{
    return problem->all_on_device && !problem->factors_on_host;
}

static void set_width(const tropic_problem *problem, tropic_schedule *schedule, int64_t width)
{
    const tropic_axis *terms = &schedule->terms;
    if (schedule->method == TROPIC_MPI_LAYERS) {
        const int64_t share = tropic_max(tropic_ceil_div(terms->size, terms->parts), 1);
        const int64_t even =
            tropic_ceil_div(share, tropic_ceil_div(share, tropic_min(width, share)));
        schedule->terms = tropic_axis_make(terms->size, even, terms->parts, 0);
        width = even;
    }
    schedule->width =
        tropic_max(tropic_min(width, tropic_axis_largest_share(terms, terms->size)), 1);
    const int pieces = factors_on_devices(problem) ? TROPIC_MOST_PIECES : 1;
    for (int f = 0; f < TROPIC_FACTORS; f++) {
        const tropic_distribution layer = tropic_schedule_layer(schedule, f);
        const tropic_distribution *factor = &problem->factors[f];
        schedule->aligned[f] = schedule->resident[f] ||
                               (terms->parts == 1 && lines_up(factor, &layer) &&
                                tropic_ceil_div(schedule->width, pieces) <= factor->cols.block);
    }
}

static bool fits(const search *self, const tropic_cost *cost)
{
    return cost->host_bytes <= self->memory_limit &&
           cost->device_bytes - cost->mirror_bytes <= self->memory_limit &&
           cost->device_bytes <= (double)self->problem->device_bytes;
}

/* Halves the longer side of a rank's part of a pass. False when that is too small to halve. */
static bool shrink_pass(tropic_schedule *schedule)
{
    const tropic_distribution *work = &schedule->work;
    const int64_t rows = tropic_axis_largest_share(&work->rows, schedule->pass_rows);
    const int64_t cols = tropic_axis_largest_share(&work->cols, schedule->pass_cols);
    if (tropic_max(rows, cols) <= SMALLEST_PASS)
        return false;
    if (rows >= cols)
        schedule->pass_rows = tropic_axis_halve(&work->rows, schedule->pass_rows);
    else
        schedule->pass_cols = tropic_axis_halve(&work->cols, schedule->pass_cols);
    return true;
}

/* The reduction's buffers hold a slab several times over, and leave most memory to the rest. A
 * slab that is lower than a round of blocks keeps only some ranks busy, so where no host memory has
 * to be pinned for them, slabs are larger. */
static void set_slab(const search *self, tropic_schedule *schedule)
{
    enum { LIMIT_BYTES_PER_ELEMENT = 256, LEAST_COLS = 128, LARGER_ON_DEVICE = 16 };
    const tropic_problem *problem = self->problem;
    const double room = fmin(self->memory_limit, (double)problem->device_bytes);
    const int64_t slab = problem->slab * (tropic_reduces_on_device(problem) ? LARGER_ON_DEVICE : 1);
    const int64_t most = (int64_t)fmin((double)slab, room / LIMIT_BYTES_PER_ELEMENT);
    schedule->slab_rows = schedule->pass_rows;
    schedule->slab_cols = schedule->pass_cols;
    if (schedule->method == TROPIC_MPI_KEEP_C)
        return;
    /* With one block of C's rows each, cutting rows would leave the summing to a few ranks. */
    const tropic_distribution *work = &schedule->work;
    const bool cuts_cols = problem->c.rows.parts > 1 &&
                           schedule->pass_rows <= problem->c.rows.block * problem->c.rows.parts;
    while (cuts_cols && tropic_axis_largest_share(&work->cols, schedule->slab_cols) > LEAST_COLS &&
           tropic_distribution_largest_share(work, schedule->slab_rows, schedule->slab_cols) > most)
        schedule->slab_cols = tropic_axis_halve(&work->cols, schedule->slab_cols);
    tropic_distribution_fit(work, tropic_max(most, 1), &schedule->slab_rows, &schedule->slab_cols);
    tropic_distribution_fit(&problem->c, tropic_max(most / schedule->terms.parts, 1),
                            &schedule->slab_rows, &schedule->slab_cols);
}

/* Each panel is pruned on its own, so wide ones gain more. The model cannot know whether the data
 * prunes, so it gives up little for them. */
static double discount_for_width(const tropic_problem *problem, const tropic_schedule *schedule)
{
    enum { WIDE_PANEL = 2048, LARGE_BLOCK = 1 << 20 };
    const int64_t area = tropic_distribution_largest_share(&schedule->work, schedule->pass_rows,
                                                           schedule->pass_cols);
    if (tropic_type_is_logical(problem->type) || area < LARGE_BLOCK)
        return 1;
    return 1 - 0.02 * fmin((double)schedule->width / WIDE_PANEL, 1);
}

static void try_width(search *self, tropic_schedule schedule, int64_t width)
{
    set_width(self->problem, &schedule, width);
    schedule.pass_rows = tropic_max(schedule.work.rows.size, 1);
    schedule.pass_cols = tropic_max(schedule.work.cols.size, 1);
    for (;;) {
        set_slab(self, &schedule);
        tropic_price_schedule(self->problem, &schedule);
        const double seconds = tropic_cost_seconds(&schedule.cost) *
                               discount_for_width(self->problem, &schedule) *
                               (schedule.method == TROPIC_MPI_KEEP_C ? 1 : HANDICAP) *
                               (tropic_schedule_passes(&schedule) > 1 ? HANDICAP : 1);
        if (self->has_best && seconds >= self->best_seconds)
            return;
        if (fits(self, &schedule.cost)) {
            self->has_best = true;
            self->best_seconds = seconds;
            self->best = schedule;
            return;
        }
        if (!shrink_pass(&schedule))
            return;
    }
}

static bool allows(int wanted, int value)
{
    return wanted == 0 || wanted == value;
}

static void try_shape(search *self, const tropic_schedule *shape)
{
    const tropic_problem *problem = self->problem;
    const tropic_mpi_gemm_options *options = &problem->options;
    if (!allows((int)options->method, (int)shape->method) ||
        !allows(options->depth, shape->terms.parts) ||
        !allows(options->grid_rows, shape->work.rows.parts) ||
        !allows(options->grid_cols, shape->work.cols.parts))
        return;
    self->has_shape = true;
    if (options->panel_width) {
        try_width(self, *shape, options->panel_width);
        return;
    }
    try_width(self, *shape, INT64_MAX);
    for (int64_t width = WIDEST_PANEL; width >= NARROWEST_PANEL; width /= 2) {
        try_width(self, *shape, width);
        for (int f = 0; f < TROPIC_FACTORS && shape->method == TROPIC_MPI_KEEP_C; f++) {
            const int64_t block = problem->factors[f].cols.block;
            try_width(self, *shape, tropic_ceil_div(block, tropic_ceil_div(block, width)));
        }
    }
}

static tropic_schedule keeping_c(const tropic_problem *problem)
{
    const bool alone = problem->ranks == 1;
    return (tropic_schedule){.method = TROPIC_MPI_KEEP_C,
                             .work = problem->c,
                             .terms = tropic_axis_whole(problem->factors[0].cols.size),
                             .layer_step = problem->ranks,
                             .resident = {alone, alone}};
}

/* Each line of ranks that shares the factor's terms is a layer. */
static tropic_schedule keeping_factor(const tropic_problem *problem, int kept)
{
    const tropic_distribution *factor = &problem->factors[kept];
    const tropic_distribution layer = {factor->rows,
                                       tropic_axis_whole(problem->factors[1 - kept].rows.size), 0,
                                       factor->row_step, problem->ranks};
    return (tropic_schedule){.method = kept == 0 ? TROPIC_MPI_KEEP_A : TROPIC_MPI_KEEP_B,
                             .work = kept == 0 ? layer : tropic_distribution_transposed(&layer),
                             .terms = factor->cols,
                             .layer_step = factor->col_step,
                             .resident = {kept == 0, kept == 1}};
}

static tropic_axis balanced_axis(int64_t size, int parts)
{
    return tropic_axis_make(size, tropic_balanced_block(size, parts, 1), parts, 0);
}

static tropic_schedule layered(const tropic_problem *problem, int depth, int rows, int cols)
{
    return (tropic_schedule){.method = TROPIC_MPI_LAYERS,
                             .work = {balanced_axis(problem->c.rows.size, rows),
                                      balanced_axis(problem->c.cols.size, cols), 0, cols, 1},
                             .terms = balanced_axis(problem->factors[0].cols.size, depth),
                             .layer_step = rows * cols};
}

static void try_all_shapes(search *self)
{
    const tropic_problem *problem = self->problem;
    const tropic_schedule keeping[] = {keeping_c(problem), keeping_factor(problem, 0),
                                       keeping_factor(problem, 1)};
    for (int i = 0; i < 3; i++)
        try_shape(self, &keeping[i]);
    for (int depth = 1; depth <= problem->ranks; depth++) {
        const int layer = problem->ranks % depth ? 0 : problem->ranks / depth;
        for (int rows = 1; rows <= layer; rows++)
            if (layer % rows == 0) {
                const tropic_schedule shape = layered(problem, depth, rows, layer / rows);
                try_shape(self, &shape);
            }
    }
}

static double memory_limit_of(const tropic_problem *problem)
{
    const tropic_mpi_gemm_options *options = &problem->options;
    if (options->memory_limit)
        return (double)options->memory_limit;
    if (options->method == TROPIC_MPI_LAYERS || options->depth > 1 || options->grid_rows ||
        options->grid_cols || options->panel_width)
        return INFINITY;
    const tropic_distribution *const operands[] = {&problem->factors[0], &problem->factors[1],
                                                   &problem->c};
    double elements = 0;
    for (int i = 0; i < 3; i++)
        elements += (double)tropic_distribution_largest_share(operands[i], INT64_MAX, INT64_MAX);
    return fmax(elements * (double)tropic_type_size(problem->type) /
                    (factors_on_devices(problem) ? ON_DEVICES : BLOCK_BYTES_PER_DEFAULT_BYTE),
                LEAST_DEFAULT_BYTES);
}

tropic_status tropic_choose_schedule(const tropic_problem *problem, tropic_schedule *schedule)
{
    search self = {.problem = problem, .memory_limit = memory_limit_of(problem)};
    try_all_shapes(&self);
    if (!self.has_best)
        return self.has_shape ? TROPIC_OUT_OF_MEMORY : TROPIC_INVALID_ARGUMENT;
    *schedule = self.best;
    return TROPIC_OK;
}

tropic_status tropic_explain_no_schedule(const tropic_problem *problem, tropic_status status)
{
    const tropic_mpi_gemm_options *options = &problem->options;
    const double limit = memory_limit_of(problem);
    if (status == TROPIC_INVALID_ARGUMENT)
        return TROPIC_FAIL(status,
                           "no schedule on %d ranks has method %d, depth %d, grid_rows %d and "
                           "grid_cols %d (0 means any)",
                           problem->ranks, (int)options->method, options->depth, options->grid_rows,
                           options->grid_cols);
    if (problem->on_device && (double)problem->device_bytes < limit)
        return TROPIC_FAIL(
            status, "no schedule fits in the %" PRId64 " bytes of device memory that are left",
            problem->device_bytes);
    return TROPIC_FAIL(status, "no schedule fits a memory_limit of %.0f bytes", limit);
}
