/* The parts of the command that cannot be reached, or not exactly, by running it. */
#include "host_memory.h"
#include "plan.h"
#include "testing.h"
#include "text.h"

#include <math.h>
#include <stdio.h>

static const char *fixtures;

static void assert_bound(const char *tree, double bytes, const char *reason)
{
    char root[4096];
    snprintf(root, sizeof root, "%s/%s", fixtures, tree);
    const memory_bound bound = host_memory_bound(root, 2);
    assert_true(bound.bytes == bytes);
    assert_string_equal(bound.reason, reason);
}

static void ranks_share_the_tightest_limit(void **state)
{
    (void)state;
    assert_bound("plain", 4096000, "the node's free memory");
    assert_bound("v1", 1000000, "the job's cgroup limit");
    assert_bound("v2", 2000000, "the job's cgroup limit"); /* set on the parent group */
}

static void times_take_slurms_forms(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"0", 0},         {"90", 90},         {"0.25", 0.25},        {"5:07", 307},
                {"120:00", 7200}, {"3:55:00", 14100}, {"2-01:02:03", 176523}};
    static const char *const bad[] = {"",   "-1",  "1h",     "nan",     "inf", "0x10",  "1:60",
                                      "1:", ":30", "1-2:03", "1:2:3:4", "1-2", "1e999", " 5"};
    double seconds;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        assert_true(parse_time(good[i].text, &seconds));
        assert_true(seconds == good[i].seconds);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(parse_time(bad[i], &seconds));
}

static void numbers_print_in_full(void **state)
{
    (void)state;
    assert_string_equal(integer_phrase((__int128)INT64_MIN * 1000).text, "-9223372036854775808000");
    assert_string_equal(integer_phrase(1000000000000000007).text, "1000000000000000007");
    assert_string_equal(real_phrase(0.1).text, "0.1");
    assert_string_equal(real_phrase(nextafter(1, 2)).text, "1.0000000000000002");
}

/* Roughly a GPU solver's figures for a 448 x 448 grid. It could sweep 8 GiB of rows at once. */
static void a_gpu_plan_counts_only_the_rows_in_flight(void **state)
{
    (void)state;
    const workload roads = {.type = TROPIC_I32,
                            .checkpoints = true,
                            .vertices = 200704,
                            .edges = 801024,
                            .rows = 200704,
                            .core = 26660,
                            .row_block = 4448,
                            .table_bytes = 60000000,
                            .row_workspace_bytes = 1925552};
    const plan made = plan_for(&roads, &(machine){4, 4, true, 80e9});
    const double chunk = (double)made.chunk_rows * 4 * (double)roads.vertices;
    const double workspace = (double)(made.chunk_rows * roads.row_workspace_bytes);
    assert_true(made.host_bytes > chunk && made.host_bytes < chunk + workspace / 2);
    assert_true(made.gpu_bytes > chunk + workspace && made.gpu_bytes < 1.25 * (chunk + workspace));
}

int main(int argc, char **argv)
{
    fixtures = argv[argc - 1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_share_the_tightest_limit),
                                       cmocka_unit_test(a_gpu_plan_counts_only_the_rows_in_flight),
                                       cmocka_unit_test(times_take_slurms_forms),
                                       cmocka_unit_test(numbers_print_in_full)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
