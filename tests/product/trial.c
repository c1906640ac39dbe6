#include "trial.h"

#include <inttypes.h>
#include <math.h>

/* The data of a large product repeats along m, n and the batch, so that the reference computes one
 * period and yet every entry is compared. The periods are primes, and so match no tile. */
enum { ROW_PERIOD = 23, COL_PERIOD = 29, BATCH_PERIOD = 3, MOST_TERMS_UNREPEATED = 100000 };

typedef struct region {
    int64_t matrix, row, col, batch, rows, cols;
} region;

static const char *const operand_names[OPERANDS] = {"c", "witness",  "c_counts", "a",
                                                    "b", "a_counts", "b_counts"};

bool random_choice(test_random *random)
{
    return random_bits(random) & 1;
}

ref_algebra random_algebra(test_random *random)
{
    /* The plus semirings have the most kernels, so they come up most. */
    const int last = random_choice(random) ? 9 : REF_ALGEBRA_COUNT - 1;
    return ref_algebra_at((int)random_between(random, 0, last));
}

recipe recipe_of(test_random *random, ref_algebra algebra, int64_t m, int64_t n, int64_t k)
{
    recipe plan = {.algebra = algebra, .m = m, .n = n, .k = k, .batch = 1};
    plan.a_flavour = plan.b_flavour = DATA_MIXED;
    plan.mode = random_choice(random) ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE;
    plan.seed = random_bits(random);
    return plan;
}

static data_flavour random_flavour(test_random *random)
{
    return (data_flavour)random_between(random, 0, DATA_FLAVOUR_COUNT - 1);
}

void vary_data(test_random *random, recipe *plan)
{
    plan->a_flavour = random_flavour(random);
    plan->b_flavour = random_between(random, 0, 3) ? plan->a_flavour : random_flavour(random);
    plan->planted = random_between(random, 0, 3) == 0;
    plan->first_winner = random_choice(random) ? random_between(random, 0, plan->k)
                                               : (plan->k > 0 ? plan->k - 1 : 0);
}

void vary_layouts(test_random *random, recipe *plan)
{
    for (int i = 0; i < OPERANDS; i++) {
        const int usual = LAYOUT_ODD_COLS + 1,
                  any = i < OUTPUTS ? LAYOUT_OUTPUT_COUNT : LAYOUT_COUNT;
        const int choices = random_choice(random) ? usual : any;
        plan->layouts[i] = (test_layout)random_between(random, 0, choices - 1);
    }
}

void vary_witness(test_random *random, recipe *plan)
{
    if (ref_is_bitwise(plan->algebra.type))
        return;
    const int64_t offsets[] = {0, 0, 70001, INT32_MAX - plan->k};
    plan->witness = true;
    plan->merge_witness = plan->mode == TROPIC_ACCUMULATE && random_choice(random);
    plan->witness_offset = offsets[random_between(random, 0, COUNT_OF(offsets) - 1)];
}

void vary_counts(test_random *random, recipe *plan)
{
    const tropic_semiring semiring = plan->algebra.semiring;
    plan->counts = semiring == TROPIC_MIN_PLUS || semiring == TROPIC_MAX_PLUS;
    plan->a_counts = plan->counts && random_choice(random);
    plan->b_counts = plan->counts && random_choice(random);
}

void vary_all(test_random *random, recipe *plan)
{
    vary_data(random, plan);
    vary_layouts(random, plan);
    if (random_between(random, 0, 2) == 0)
        vary_witness(random, plan);
    if (random_between(random, 0, 7) == 0)
        vary_counts(random, plan);
}

bool is_sampled(void)
{
    enum { STEP = 13 };
    static int cases;
    return !fixture.reduced || cases++ % STEP == 0;
}

tropic_gemm_options trial_options(const recipe *plan, const tropic_matrix *views)
{
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.witness = plan->witness ? &views[WITNESS] : NULL;
    options.witness_offset = plan->witness_offset;
    options.merge_witness = plan->merge_witness;
    options.a_counts = plan->a_counts ? &views[A_COUNTS] : NULL;
    options.b_counts = plan->b_counts ? &views[B_COUNTS] : NULL;
    options.c_counts = plan->counts ? &views[C_COUNTS] : NULL;
    options.prune = plan->prune;
    return options;
}

static int64_t smaller(int64_t x, int64_t y)
{
    return x < y ? x : y;
}

static bool is_repeated(const recipe *plan)
{
    return plan->batch * plan->m * plan->n * plan->k > MOST_TERMS_UNREPEATED;
}

static region period_of(const recipe *plan)
{
    if (!is_repeated(plan))
        return (region){0, 0, 0, plan->batch, plan->m, plan->n};
    return (region){.batch = smaller(plan->batch, BATCH_PERIOD),
                    .rows = smaller(plan->m, ROW_PERIOD),
                    .cols = smaller(plan->n, COL_PERIOD)};
}

/* The part of an operand that a region of C involves. */
static tropic_matrix part_of(const test_matrix *matrix, int which, region area)
{
    tropic_matrix view = matrix->view;
    if (!view.data)
        return view;
    int64_t offset = 0;
    if (which != B && which != B_COUNTS) {
        offset += area.row * view.row_stride;
        view.rows = area.rows;
    }
    if (which != A && which != A_COUNTS) {
        offset += area.col * view.col_stride;
        view.cols = area.cols;
    }
    if (view.batch != 1) {
        offset += area.matrix * view.batch_stride;
        view.batch = area.batch;
    }
    view.data = (char *)view.data + offset * (int64_t)ref_size(view.type);
    return view;
}

static void repeat_period(const test_matrix *matrix, int which, const recipe *plan)
{
    const tropic_matrix *whole = &matrix->view, period = part_of(matrix, which, period_of(plan));
    for (int64_t p = 0; p < whole->batch && is_repeated(plan); p++)
        for (int64_t i = 0; i < whole->rows; i++) {
            const int64_t from_matrix = p % period.batch, from_row = i % period.rows;
            for (int64_t j = 0, from_col = 0; j < whole->cols; j++) {
                ref_set(whole, p, i, j, ref_get(&period, from_matrix, from_row, from_col));
                from_col = from_col + 1 < period.cols ? from_col + 1 : 0;
            }
        }
}

static void create_matrices(trial *run)
{
    const recipe *plan = &run->recipe;
    const bool present[OPERANDS] = {true, plan->witness,  plan->counts,  true,
                                    true, plan->a_counts, plan->b_counts};
    for (int i = 0; i < OPERANDS; i++) {
        if (!present[i])
            continue;
        const bool left = i == A || i == A_COUNTS, right = i == B || i == B_COUNTS;
        const bool values = i == A || i == B || i == C;
        const bool single = (left && plan->one_a) || (right && plan->one_b);
        /* Sliding rows share their elements, so they cannot repeat. */
        const bool clashes = plan->layouts[i] == LAYOUT_SLIDING && is_repeated(plan);
        const tropic_type type = values         ? plan->algebra.type
                                 : i == WITNESS ? TROPIC_I32
                                                : TROPIC_F64;
        run->matrices[i] = test_matrix_create(type, right ? plan->k : plan->m,
                                              left ? plan->k : plan->n, single ? 1 : plan->batch,
                                              clashes ? LAYOUT_ONE_ROW : plan->layouts[i]);
        if (values)
            test_matrix_poison(&run->matrices[i], data_poison(plan->algebra));
    }
}

/* The old C ties with the product in places, is the zero in others, and is random in the rest. */
static void fill_old_outputs(test_random *random, const recipe *plan, const tropic_matrix *views)
{
    const tropic_matrix *c = &views[C];
    const int64_t last_witness = plan->witness_offset + plan->k;
    data_fill_whole(random, 1, 9, &views[C_COUNTS]);
    for (int64_t index = 0; index < c->batch * c->rows * c->cols; index++) {
        const int64_t j = index % c->cols, i = index / c->cols % c->rows;
        const int64_t p = index / c->cols / c->rows, pick = random_between(random, 0, 3);
        ref_value value = data_value(random, plan->algebra, plan->a_flavour);
        if (pick == 0)
            value = ref_dot(plan->algebra.semiring, &views[A], &views[B], NULL, p, i, j).value;
        else if (pick == 1)
            value = ref_zero(plan->algebra);
        ref_set(c, p, i, j, value);
        if (!plan->merge_witness)
            continue;
        const bool none = !ref_better(plan->algebra, value, ref_zero(plan->algebra)) ||
                          random_between(random, 0, 7) == 0;
        const int64_t witness = random_between(random, plan->witness_offset, last_witness);
        ref_set(&views[WITNESS], p, i, j, (ref_value){.integer = none ? -1 : witness});
    }
}

static void fill_matrices(test_random *random, const trial *run)
{
    const recipe *plan = &run->recipe;
    tropic_matrix views[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        views[i] = part_of(&run->matrices[i], i, period_of(plan));
    if (plan->planted) {
        data_plant_winners(random, plan->algebra.semiring, plan->first_winner, &views[A],
                           &views[B]);
    } else {
        data_fill(random, plan->algebra.semiring, plan->a_flavour, &views[A]);
        data_fill(random, plan->algebra.semiring, plan->b_flavour, &views[B]);
    }
    data_fill_whole(random, 1, 9, &views[A_COUNTS]);
    data_fill_whole(random, 1, 9, &views[B_COUNTS]);
    if (plan->mode == TROPIC_ACCUMULATE)
        fill_old_outputs(random, plan, views);
    for (int i = plan->mode == TROPIC_ACCUMULATE ? 0 : OUTPUTS; i < OPERANDS; i++)
        repeat_period(&run->matrices[i], i, plan);
}

static void expect_region(const trial *run, region area)
{
    tropic_matrix views[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        views[i] = part_of(i < OUTPUTS ? &run->expected[i] : &run->matrices[i], i, area);
    for (int i = 0; i < OUTPUTS; i++) {
        const tropic_matrix old = part_of(&run->matrices[i], i, area);
        ref_copy(&old, &views[i]);
    }
    const recipe *plan = &run->recipe;
    const tropic_gemm_options options = trial_options(plan, views);
    ref_gemm(plan->algebra.semiring, &views[A], &views[B], plan->mode, &views[C], &options);
}

static ref_value outlier_value(test_random *random, ref_algebra algebra)
{
    const tropic_type type = algebra.type;
    const ref_value values[] = {
        ref_lowest(type),
        ref_highest(type),
        ref_number(type, -1500),
        ref_number(type, 1500),
        ref_is_float(type) ? ref_number(type, random_choice(random) ? NAN : -NAN)
                           : (ref_value){.integer = ref_highest(type).integer - 1},
        ref_is_float(type) ? ref_number(type, -0.0)
                           : (ref_value){.integer = ref_lowest(type).integer + 1}};
    return values[random_between(random, 0, COUNT_OF(values) - 1)];
}

/* Scans go wrong at their ends, so those come up most. */
static int64_t outlier_index(test_random *random, int64_t count)
{
    const int64_t places[] = {0, count - 1, count - 1, random_between(random, 0, count - 1)};
    return places[random_between(random, 0, COUNT_OF(places) - 1)];
}

/* For a single product whose operands repeat no element. */
static void plant_outlier(test_random *random, const trial *run)
{
    const recipe *plan = &run->recipe;
    const operand targets[] = {A, B, plan->merge_witness ? A : C};
    const operand target = targets[random_between(random, 0, COUNT_OF(targets) - 1)];
    const tropic_matrix *view = &run->matrices[target].view;
    const int64_t row = outlier_index(random, view->rows), col = outlier_index(random, view->cols);
    ref_set(view, 0, row, col, outlier_value(random, plan->algebra));
    expect_region(run, target == B ? (region){0, 0, col, 1, plan->m, 1}
                                   : (region){0, row, 0, 1, 1, plan->n});
}

void trial_begin(trial *run, const recipe *plan)
{
    test_random random = {plan->seed};
    *run = (trial){.recipe = *plan};
    create_matrices(run);
    fill_matrices(&random, run);
    for (int i = 0; i < OUTPUTS; i++)
        if (run->matrices[i].view.data)
            run->expected[i] = test_matrix_clone(&run->matrices[i]);
    expect_region(run, period_of(plan));
    for (int i = 0; i < OUTPUTS; i++)
        repeat_period(&run->expected[i], i, plan);
    if (plan->outlier)
        plant_outlier(&random, run);
    for (int i = 0; i < OPERANDS; i++)
        run->placed[i] = fixture_place(&run->matrices[i]);
}

tropic_status trial_multiply(const trial *run, tropic_context *context)
{
    const recipe *plan = &run->recipe;
    const tropic_gemm_options options = trial_options(plan, run->placed);
    return tropic_gemm(context, plan->algebra.semiring, &run->placed[A], &run->placed[B],
                       plan->mode, &run->placed[C],
                       plan->witness || plan->counts || plan->prune ? &options : NULL);
}

static void print_trial(const trial *run)
{
    const recipe *plan = &run->recipe;
    print_error("%s %s, m %" PRId64 ", n %" PRId64 ", k %" PRId64 ", batch %" PRId64
                ", %s%s, witness_offset %" PRId64 ", seed %" PRIu64 "\n",
                tropic_semiring_name(plan->algebra.semiring), tropic_type_name(plan->algebra.type),
                plan->m, plan->n, plan->k, plan->batch,
                plan->mode == TROPIC_ACCUMULATE ? "accumulate" : "overwrite",
                plan->merge_witness ? " and merge" : "", plan->witness_offset, plan->seed);
    print_error("data: %s by %s%s\n",
                plan->planted ? "planted" : data_flavour_name(plan->a_flavour),
                plan->planted ? "planted" : data_flavour_name(plan->b_flavour),
                plan->outlier ? ", with an outlier" : "");
    for (int i = 0; i < OPERANDS; i++) {
        const tropic_matrix *view = &run->placed[i];
        if (view->data)
            print_error("%s: %s, batch %" PRId64 ", strides %" PRId64 ", %" PRId64 " and %" PRId64
                        "\n",
                        operand_names[i], test_layout_name(plan->layouts[i]), view->batch,
                        view->row_stride, view->col_stride, view->batch_stride);
    }
}

void trial_end(trial *run)
{
    bool right = true;
    for (int i = 0; i < OPERANDS; i++) {
        test_matrix *matrix = &run->matrices[i];
        if (i >= OUTPUTS) {
            fixture_release(matrix, &run->placed[i]);
        } else if (matrix->view.data) {
            fixture_collect(matrix, &run->placed[i]);
            right &= ref_same(operand_names[i], &matrix->view, &run->expected[i].view);
            right &= test_matrix_guards_intact(operand_names[i], matrix);
            test_matrix_free(&run->expected[i]);
        }
        test_matrix_free(matrix);
    }
    if (!right) {
        print_trial(run);
        fail();
    }
}

void check_product(const recipe *plan)
{
    if (!is_sampled())
        return;
    trial run;
    trial_begin(&run, plan);
    const tropic_status status = trial_multiply(&run, fixture.context);
    if (status != TROPIC_OK)
        print_trial(&run);
    assert_ok(status);
    trial_end(&run);
}
