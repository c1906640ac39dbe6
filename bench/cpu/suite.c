/* The CPU's cases and their targets. Rates are in 10^9 updates a second. */
#include "measure.h"

#include "core/semiring.h"
#include "cpu/machine.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static const char RATE[] = "G/s";

/* A size for two cores, or for --large, or for --smoke. */
static int64_t sized(int64_t usual, int64_t large, int64_t smoke)
{
    return bench.smoke ? smoke : bench.large ? large : usual;
}

static int64_t full_size(void)
{
    return sized(2048, 8192, 96);
}

/* Starts the case, if it is wanted. */
static bool begin(const shape *wanted, const char *remark)
{
    char name[160];
    snprintf(name, sizeof name, "%s %s %lldx%lldx%lld%s%s", tropic_type_name(wanted->type),
             tropic_semiring_name(wanted->semiring), (long long)(wanted->m ? wanted->m : wanted->n),
             (long long)wanted->n, (long long)(wanted->k ? wanted->k : wanted->n),
             *remark ? " " : "", remark);
    if (!bench_wanted(name))
        return false;
    bench_case("%s", name);
    return true;
}

/* A target of 0 is none. */
static void judge(const char *label, double percent, double target)
{
    if (target > 0)
        bench_at_least(label, percent, "%", target);
    else
        bench_figure(label, percent, "%");
}

static void against_limit(shape wanted, const char *remark, double target)
{
    if (!begin(&wanted, remark))
        return;
    problem job = problem_create(wanted);
    const bool fuses = tropic_type_is_float(wanted.type) && wanted.semiring <= TROPIC_MAX_PLUS;
    contender field[] = {{run_product, &job, 0}, {run_limit, &job, 0}, {run_fused_limit, &job, 0}};
    race(fuses ? 3 : 2, field);
    const double limit = fmax(field[1].rate, field[2].rate);
    bench_figure("tropic", field[0].rate, RATE);
    bench_figure("limit", limit, RATE);
    judge("of limit", 100 * field[0].rate / limit, target);
    problem_destroy(&job);
}

/* Races two products, reports both rates, and returns their ratio. */
static double compare(shape wanted, shape plain, const char *plain_label)
{
    problem jobs[] = {problem_create(wanted), problem_create(plain)};
    contender field[] = {{run_product, &jobs[0], 0}, {run_product, &jobs[1], 0}};
    race(2, field);
    bench_figure("tropic", field[0].rate, RATE);
    bench_figure(plain_label, field[1].rate, RATE);
    problem_destroy(&jobs[0]);
    problem_destroy(&jobs[1]);
    return field[0].rate / field[1].rate;
}

static void against_plain(shape wanted, const char *remark, double target)
{
    if (begin(&wanted, remark))
        judge("of plain",
              100 * compare(wanted, (shape){.type = wanted.type, .n = full_size()}, "plain"),
              target);
}

static void with_witness(shape plain, double target)
{
    shape wanted = plain;
    wanted.witness = true;
    if (!begin(&wanted, "witness"))
        return;
    const double slowdown = 1 / compare(wanted, plain, "plain");
    if (target > 0)
        bench_at_most("time", slowdown, "x", target);
    else
        bench_figure("time", slowdown, "x");
}

static void against_memory(shape wanted, const char *remark, double target)
{
    if (!begin(&wanted, remark))
        return;
    problem job = problem_create(wanted);
    contender field[] = {
        {run_product, &job, 0}, {read_one_run, &job, 0}, {read_four_runs, &job, 0}};
    race(3, field);
    const double thin = fmin((double)job.shape.m, (double)job.shape.n);
    const double ours = field[0].rate / thin * (double)tropic_type_size(wanted.type);
    const double memory = fmax(field[1].rate, field[2].rate);
    bench_figure("tropic", ours, "GB/s");
    bench_figure("memory", memory, "GB/s");
    judge("of memory", 100 * ours / memory, target);
    problem_destroy(&job);
}

/* All of the operands' bytes count. The plain read and the copy move as many, so that they work
 * in the same level of the memory. A product writes too, so the copy is its limit. */
static void against_traffic(shape wanted, const char *remark, bool backward, double target)
{
    if (!begin(&wanted, remark))
        return;
    problem job = problem_create(wanted);
    if (backward)
        problem_add_gradients(&job);
    const double bytes = backward ? run_backward(&job) : problem_bytes(&job);
    problem plain = problem_create(
        (shape){.m = 64, .n = 1, .k = (int64_t)bytes / 256 + 1, .threads = wanted.threads});
    contender field[] = {{backward ? run_backward : run_product, &job, 0},
                         {read_one_run, &plain, 0},
                         {read_four_runs, &plain, 0},
                         {run_copy, &plain, 0}};
    race(4, field);
    const double ours = field[0].rate * (backward ? 1 : bytes / problem_updates(&job));
    bench_figure("tropic", ours, "GB/s");
    bench_figure("read", fmax(field[1].rate, field[2].rate), "GB/s");
    bench_figure("copy", field[3].rate, "GB/s");
    judge("of copy", 100 * ours / field[3].rate, target);
    problem_destroy(&job);
    problem_destroy(&plain);
}

static void against_peers(tropic_type type)
{
    const shape wanted = {.type = type, .n = full_size()};
    if (!begin(&wanted, "peers"))
        return;
    problem job = problem_create(wanted);
    const bool all = type == TROPIC_F32;
    /* In this order, since OpenBLAS spoils C and GraphBLAS is checked against it. */
    const char *const names[] = {"OpenBLAS", "tropic", "plain loop", "GraphBLAS"};
    const contender known[] = {{openblas_runner(), &job, 0},
                               {run_product, &job, 0},
                               {all ? run_plain_loop : NULL, &job, 0},
                               {all ? graphblas_runner() : NULL, &job, 0}};
    contender field[4];
    int count = 0;
    for (int i = 0; i < 4; i++)
        if (known[i].run)
            field[count++] = known[i];
    race(count, field);
    for (int i = 0, next = 0; i < 4; i++)
        if (known[i].run)
            bench_figure(names[i], field[next++].rate, RATE);
        else if (all)
            bench_note(names[i], "not installed");
    if (known[0].run)
        bench_figure("of OpenBLAS", 100 * field[1].rate / field[0].rate, "%");
    problem_destroy(&job);
}

/* As a plain program calls it: now and then, with no context, on malloc's memory. */
static void after_a_pause(void)
{
    const shape wanted = {.n = sized(2048, 2048, 96)};
    if (!begin(&wanted, "after a pause"))
        return;
    problem job = problem_create(wanted), plain = job;
    plain.context = NULL;
    tropic_matrix *const views[] = {&plain.a, &plain.b, &plain.c};
    for (int i = 0; i < 3; i++) {
        const tropic_matrix original = *views[i];
        views[i]->data = malloc((size_t)(wanted.n * wanted.n) * sizeof(float));
        bench_check(tropic_copy(NULL, &original, views[i]));
    }
    contender field[] = {{openblas_runner(), &plain, 0}, {run_product, &plain, 0}};
    const int first = field[0].run ? 0 : 1;
    race_after_pauses(2 - first, field + first);
    problem_check(&plain);
    bench_figure("tropic", field[1].rate, RATE);
    if (field[0].run) {
        bench_figure("OpenBLAS", field[0].rate, RATE);
        judge("of OpenBLAS", 100 * field[1].rate / field[0].rate, tropic_fusing_pays() ? 95 : 0);
    }
    for (int i = 0; i < 3; i++)
        free(views[i]->data);
    problem_destroy(&job);
}

static void every_semiring(void)
{
    for (tropic_semiring semiring = 0; tropic_semiring_name(semiring); semiring++)
        for (tropic_type type = 0; tropic_type_name(type); type++) {
            if (tropic_type_is_logical(type) || !tropic_semiring_takes(semiring, type))
                continue;
            const bool main_case = semiring <= TROPIC_MAX_PLUS && type != TROPIC_I64;
            const int64_t n = main_case ? full_size() : sized(2048, 4096, 96);
            const bool f32_on_zen = type == TROPIC_F32 && tropic_fusing_pays();
            against_limit((shape){.semiring = semiring, .type = type, .n = n}, "limit",
                          !main_case    ? 75
                          : f32_on_zen  ? 88
                          : bench.large ? 80
                                        : 85);
        }
    for (tropic_type type = TROPIC_U32; type <= TROPIC_U64; type++)
        against_limit((shape){.semiring = TROPIC_OR_AND,
                              .type = type,
                              .n = sized(2048, 4096, 96),
                              .data = FULL_RANGE},
                      "limit", 75);
}

static void awkward_operands(void)
{
    const int64_t n = full_size();
    against_plain((shape){.n = n, .trans_a = true}, "transposed A", 93);
    against_plain((shape){.n = n, .trans_b = true}, "transposed B", 93);
    against_plain((shape){.n = n, .trans_a = true, .trans_b = true}, "transposed both", 93);
    against_plain((shape){.n = n - 1}, "ragged", 93);
    against_plain((shape){.n = n + 1}, "ragged", 93);
    against_plain((shape){.n = n, .data = HALF_ZEROS}, "half zeros", 90);
    against_plain((shape){.type = TROPIC_I32, .n = n, .data = HALF_ZEROS}, "half zeros", 90);
    against_plain((shape){.type = TROPIC_I32, .n = n, .data = FULL_RANGE}, "full range", 30);
}

static void richer_results(void)
{
    const int64_t n = sized(2048, 2048, 96);
    with_witness((shape){.n = n}, 1.5);
    with_witness((shape){.type = TROPIC_F64, .n = n}, 1.5);
    with_witness((shape){.type = TROPIC_I32, .n = n}, 1.5);
    with_witness((shape){.n = n, .k = 64}, 0);
    const shape counted = {.n = n, .counts = true};
    if (begin(&counted, "counts"))
        bench_at_most("time", 1 / compare(counted, (shape){.n = n}, "plain"), "x", 3);
    const shape bools = {.semiring = TROPIC_OR_AND,
                         .type = TROPIC_BOOL,
                         .n = sized(8192, 8192, 200),
                         .data = HALF_TRUE};
    if (begin(&bools, "half true"))
        bench_at_least("speed", compare(bools, (shape){.n = full_size()}, "f32"), "x", 15);
}

static void small_and_thin(void)
{
    const int64_t batch = sized(10000, 10000, 10), n = sized(16384, 16384, 300);
    against_limit((shape){.n = 256, .threads = 1}, "small, one thread", 70);
    against_limit((shape){.n = 256}, "small", 0);
    against_limit((shape){.n = 64, .threads = 1}, "small, one thread", 0);
    against_limit((shape){.n = 16, .batch = batch, .threads = 1}, "batch, one thread", 35);
    against_limit((shape){.type = TROPIC_I32, .n = 16, .batch = batch, .threads = 1},
                  "batch, one thread", 0);
    against_limit((shape){.n = 4, .threads = 1}, "small, one thread", 0);
    against_memory((shape){.m = n, .n = 1, .k = n}, "thin", 80);
    against_memory((shape){.m = 1, .n = n, .k = n}, "thin", 80);
    against_memory((shape){.type = TROPIC_I32, .m = n, .n = 1, .k = n}, "thin", 80);
    against_memory((shape){.m = n, .n = 1, .k = n, .witness = true}, "thin, witness", 0);
    against_memory((shape){.m = 1, .n = n, .k = n, .witness = true}, "thin, witness", 0);
    against_memory((shape){.m = n, .n = 4, .k = n}, "thin", 0);
    against_memory((shape){.m = n, .n = 12, .k = n}, "thin", 0);
    against_limit((shape){.n = 32, .k = sized(1 << 20, 1 << 20, 5000)}, "deep", 0);
}

/* The steps of a tensor network's contraction, and of training. */
static void skinny_and_backward(void)
{
    const int64_t many = sized(1 << 20, 1 << 20, 1 << 10);
    against_traffic((shape){.n = 1, .k = 2, .batch = many, .threads = 1}, "skinny batch", false,
                    60);
    against_traffic((shape){.n = 4, .batch = many / 16, .threads = 1}, "skinny batch", false, 0);
    shape tall = {.m = many, .n = 1, .k = 2, .threads = 1};
    against_traffic(tall, "skinny", false, 60);
    tall.trans_a = true;
    against_traffic(tall, "skinny, transposed A", false, 60);
    static const char *const layouts[] = {"skinny", "skinny, transposed B", "skinny, transposed C",
                                          "skinny, transposed B and C"};
    for (int i = 0; i < 4; i++)
        against_traffic(
            (shape){
                .m = 2, .n = many / 16, .k = 2, .trans_b = i & 1, .trans_c = i & 2, .threads = 1},
            layouts[i], false, 60);
    for (int64_t n = sized(256, 256, 96); n <= sized(2048, 2048, 96); n *= 8)
        against_traffic((shape){.n = n, .witness = true, .threads = 1}, "backward", true, 0);
}

/* The steps of Floyd-Warshall and SUMMA. */
static void updates(void)
{
    const int64_t n = sized(4096, 16384, 96);
    for (int64_t k = 64; k <= 256; k *= 4) {
        against_limit((shape){.n = n, .k = k, .accumulate = true}, "update", 0);
        against_limit(
            (shape){.type = TROPIC_I32, .n = n, .k = k, .accumulate = true, .data = HALF_ZEROS},
            "update", 0);
    }
    against_limit(
        (shape){.m = 32, .n = sized(2048, 2048, 96), .threads = 1, .k = sized(2048, 2048, 96)},
        "panel, one thread", 0);
    against_limit(
        (shape){.n = 32, .m = sized(2048, 2048, 96), .threads = 1, .k = sized(2048, 2048, 96)},
        "panel, one thread", 0);
}

void bench_cpu(void)
{
    bench_case("machine");
    bench_note("isa", tropic_isa());
    bench_figure("threads", omp_get_max_threads(), "");
    every_semiring();
    awkward_operands();
    richer_results();
    small_and_thin();
    skinny_and_backward();
    updates();
    against_peers(TROPIC_F32);
    against_peers(TROPIC_F64);
    after_a_pause();
}
