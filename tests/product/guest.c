/* The library inside someone else's program: its threads, its memory and its floating-point mode.
 */
#include "suite.h"

#include <fenv.h>
#include <omp.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { CALLERS = 3 };

/* One product for each way in which threads may share the work. */
static const int64_t shapes[][4] = {{260, 250, 130, 1}, {3, 4, 50021, 1},  {900, 1, 700, 1},
                                    {1, 900, 700, 1},   {16, 16, 16, 300}, {2, 2, 2, 1}};

static recipe shaped_recipe(test_random *random, ref_algebra algebra, int index)
{
    const int64_t *size = shapes[index % COUNT_OF(shapes)];
    recipe plan = recipe_of(random, algebra, size[0], size[1], size[2]);
    plan.batch = size[3];
    return plan;
}

TEST(results_do_not_depend_on_the_thread_count)
{
    static const int counts[] = {1, 2, 3, 7, 16};
    if (fixture.is_cuda)
        skip();
    test_random random = {70};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        tropic_context *context;
        assert_ok(tropic_context_create(counts[i], &context));
        assert_int_equal(tropic_context_threads(context), counts[i]);
        for (int round = 0; round < 2 * COUNT_OF(shapes); round++) {
            recipe plan = shaped_recipe(&random, random_algebra(&random), round);
            if (round >= COUNT_OF(shapes)) {
                plan.a_flavour = plan.b_flavour = DATA_TIES;
                vary_witness(&random, &plan);
            }
            if (round % 5 == i)
                vary_counts(&random, &plan);
            if (!is_sampled())
                continue;
            trial run;
            trial_begin(&run, &plan);
            assert_ok(trial_multiply(&run, context));
            trial_end(&run);
        }
        tropic_context_destroy(context);
    }
}

static tropic_status multiply_on_a_new_context(const trial *run)
{
    tropic_context *context;
    tropic_status status = fixture_create_context(&context);
    if (status != TROPIC_OK)
        return status;
    status = trial_multiply(run, context);
    /* With no wait: queued work must survive its context. */
    tropic_context_destroy(context);
    return status;
}

TEST(calls_from_inside_a_parallel_region)
{
    const int levels = omp_get_max_active_levels();
    test_random random = {71};
    for (int round = 0; round < (fixture.reduced ? 2 : 8); round++) {
        trial runs[CALLERS];
        tropic_status statuses[CALLERS];
        for (int i = 0; i < CALLERS; i++) {
            const recipe plan = shaped_recipe(&random, random_algebra(&random), round + i / 2);
            trial_begin(&runs[i], &plan);
        }
        const bool on_null = !fixture.is_cuda && round % 4 < 2;
        omp_set_max_active_levels(1 + round % 2);
#pragma omp parallel for num_threads(CALLERS)
        for (int i = 0; i < CALLERS; i++)
            statuses[i] =
                on_null ? trial_multiply(&runs[i], NULL) : multiply_on_a_new_context(&runs[i]);
        omp_set_max_active_levels(levels);
        for (int i = 0; i < CALLERS; i++) {
            assert_int_equal(statuses[i], TROPIC_OK);
            trial_end(&runs[i]);
        }
    }
}

TEST(openmp_settings_are_kept)
{
    const int threads = omp_get_max_threads(), dynamic = omp_get_dynamic();
    const int levels = omp_get_max_active_levels();
    test_random random = {72};
    const recipe plan = shaped_recipe(&random, ref_algebra_at(0), 0);
    trial run;
    trial_begin(&run, &plan);
    /* A dynamic team may be smaller than the library asks for. */
    omp_set_num_threads(37);
    omp_set_dynamic(1);
    const tropic_status status = trial_multiply(&run, fixture.context);
    const bool kept =
        omp_get_max_threads() == 37 && omp_get_dynamic() && omp_get_max_active_levels() == levels;
    omp_set_num_threads(threads);
    omp_set_dynamic(dynamic);
    assert_ok(status);
    trial_end(&run);
    assert_true(kept);
}

TEST(each_thread_has_its_own_last_error)
{
    static const char *const names[CALLERS] = {"first", "second", "third"};
    int mixed_up = 0;
#pragma omp parallel num_threads(CALLERS) reduction(+ : mixed_up)
    {
        const char *name = names[omp_get_thread_num()];
        tropic_type type;
        mixed_up += tropic_type_from_name(name, &type) != TROPIC_INVALID_ARGUMENT;
#pragma omp barrier
        mixed_up += strstr(tropic_last_error(), name) == NULL;
    }
    assert_int_equal(mixed_up, 0);
}

/* Everything about this thread's floating-point state, as one number. */
static uint64_t floating_point_state(void)
{
    uint64_t state = (uint64_t)fegetround() << 32 | (uint64_t)fetestexcept(FE_ALL_EXCEPT) << 24;
#ifdef __x86_64__
    state |= _mm_getcsr();
#endif
    return state;
}

/* Rounding upwards, traps on where the processor has them, and subnormals flushed. */
static uint64_t enter_hostile_mode(void)
{
    fesetenv(FE_DFL_ENV); /* feclearexcept would leave SSE's denormal flag set */
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW | FE_DIVBYZERO);
#ifdef __x86_64__
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
#endif
    return floating_point_state();
}

/* OpenMP keeps its threads, so the library's team inherits what the first region sets. LLVM's
 * runtime undoes a region's changes on the calling thread, so those are made again outside. */
static void check_in_hostile_mode(const recipe *plan)
{
    static _Thread_local uint64_t before;
    trial run;
    trial_begin(&run, plan);
#pragma omp parallel
    {
        before = enter_hostile_mode();
    }
    before = enter_hostile_mode();
    const tropic_status status = trial_multiply(&run, fixture.context);
    int changed = 0;
#pragma omp parallel reduction(+ : changed)
    {
        changed += before != 0 && floating_point_state() != before;
        before = 0;
        fesetenv(FE_DFL_ENV);
    }
    fesetenv(FE_DFL_ENV);
    assert_ok(status);
    trial_end(&run);
    assert_int_equal(changed, 0);
}

TEST(the_floating_point_mode_neither_leaks_in_nor_changes)
{
    static const data_flavour flavours[] = {DATA_SUBNORMAL, DATA_SPECIALS, DATA_NEAR_ZERO};
    test_random random = {73};
    for (int round = 0; round < 2 * COUNT_OF(flavours) * COUNT_OF(shapes); round++) {
        const ref_algebra algebra = {(tropic_semiring)random_between(&random, 0, TROPIC_MIN_TIMES),
                                     random_choice(&random) ? TROPIC_F32 : TROPIC_F64};
        recipe plan = shaped_recipe(&random, algebra, round);
        plan.a_flavour = plan.b_flavour = flavours[round / COUNT_OF(shapes) % COUNT_OF(flavours)];
        if (round >= COUNT_OF(flavours) * COUNT_OF(shapes))
            vary_witness(&random, &plan);
        if (round % 5 == 0)
            vary_counts(&random, &plan);
        if (is_sampled())
            check_in_hostile_mode(&plan);
    }
}

/* A read-only copy of a factor that touches an unreadable page, at its end or at its start. */
typedef struct fenced_copy {
    char *mapping;
    size_t mapped;
    void *data;
} fenced_copy;

static fenced_copy fence(const tropic_matrix *block, bool at_end)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t bytes = (size_t)block->cols * ref_size(block->type);
    const size_t room = (bytes + page - 1) / page * page;
    fenced_copy copy = {.mapped = room + 2 * page};
    copy.mapping = mmap(NULL, copy.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(copy.mapping != MAP_FAILED);
    copy.data = copy.mapping + page + (at_end ? room - bytes : 0);
    assert_int_equal(mprotect(copy.mapping + page, room, PROT_READ | PROT_WRITE), 0);
    memcpy(copy.data, block->data, bytes);
    assert_int_equal(mprotect(copy.mapping + page, room, PROT_READ), 0);
    return copy;
}

TEST(no_access_beyond_the_factors)
{
    if (fixture.memory != TROPIC_HOST)
        skip();
    test_random random = {74};
    for (int round = 0; round < 200; round++) {
        int64_t sizes[3];
        for (int i = 0; i < COUNT_OF(sizes); i++)
            sizes[i] = random_between(&random, 1, random_between(&random, 0, 2) ? 90 : 3);
        recipe plan = recipe_of(&random, random_algebra(&random), sizes[0], sizes[1], sizes[2]);
        plan.layouts[A] = plan.layouts[B] = LAYOUT_TIGHT;
        if (round % 3 == 0)
            vary_witness(&random, &plan);
        if (!is_sampled())
            continue;
        trial run;
        trial_begin(&run, &plan);
        const fenced_copy a = fence(&run.matrices[A].block, round % 4 != 0);
        const fenced_copy b = fence(&run.matrices[B].block, round % 4 != 0);
        run.placed[A].data = a.data;
        run.placed[B].data = b.data;
        assert_ok(trial_multiply(&run, fixture.context));
        trial_end(&run);
        munmap(a.mapping, a.mapped);
        munmap(b.mapping, b.mapped);
    }
}

int run_guest_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_do_not_depend_on_the_thread_count),
        cmocka_unit_test(calls_from_inside_a_parallel_region),
        cmocka_unit_test(openmp_settings_are_kept),
        cmocka_unit_test(each_thread_has_its_own_last_error),
        cmocka_unit_test(no_access_beyond_the_factors),
        cmocka_unit_test(the_floating_point_mode_neither_leaks_in_nor_changes)};
    return cmocka_run_group_tests_name("guest", tests, NULL, NULL);
}
