/* One panel of more than 2^31 bytes, on two ranks. */
#include "harness.h"

#include <stdio.h>
#include <unistd.h>

enum { M = 16385, K = 16385 };

/* Element (i, k) of A is line[i + k], so A takes no room until it is sent. */
static void a_panel_may_exceed_two_gibibytes(void **state)
{
    (void)state;
    static uint64_t line[M + K], b[K], c[M];
    line[M + K - 2] = 6;
    line[0] = 3;
    b[0] = b[K - 1] = UINT64_MAX;
    tropic_mpi_grid *grid = default_grid();
    const int64_t first = world.rank == 0, second = 1 - first;
    tropic_mpi_matrix a_matrix = {{M, K, M, K, 0, 0},
                                  tropic_view(line, TROPIC_U64, TROPIC_HOST, M, first * K)};
    a_matrix.local.row_stride = 1;
    const tropic_mpi_matrix b_matrix = {{K, 1, K, 1, 0, 1},
                                        tropic_view(b, TROPIC_U64, TROPIC_HOST, K, second)};
    const tropic_mpi_matrix c_matrix = {{M, 1, M, 1, 0, 1},
                                        tropic_view(c, TROPIC_U64, TROPIC_HOST, M, second)};
    const tropic_mpi_gemm_options options = {
        .size = sizeof options, .method = TROPIC_MPI_KEEP_C, .panel_width = K};
    tropic_mpi_plan *plan = NULL;
    tropic_mpi_report report = TROPIC_MPI_REPORT_INIT;
    assert_ok(tropic_mpi_plan_create(grid, NULL, TROPIC_OR_AND, TROPIC_NO_TRANS, TROPIC_NO_TRANS,
                                     &a_matrix, &b_matrix, TROPIC_OVERWRITE, &c_matrix, &options,
                                     &plan));
    assert_ok(tropic_mpi_plan_run(plan, &a_matrix, &b_matrix, &c_matrix, NULL));
    assert_ok(tropic_mpi_plan_report(plan, &report));
    assert_true(report.panel_width == K && report.passes == 1);
    assert_true(second || report.bytes_sent > INT32_MAX);
    for (int64_t i = 0; i < second * M; i++)
        assert_int_equal(c[i], i == 0 ? 3 : i == M - 1 ? 6 : 0);
    tropic_mpi_plan_destroy(plan);
    tropic_mpi_grid_destroy(grid);
}

int main(int argc, char **argv)
{
    const int64_t needed = (int64_t)7 << 30;
    if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < needed) {
        puts("skipped: this test needs a machine with 7 GiB of memory");
        return TEST_SKIPPED;
    }
    harness_open(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_panel_may_exceed_two_gibibytes)};
    const int failed = cmocka_run_group_tests_name("huge", tests, NULL, NULL);
    harness_close();
    return failed != 0;
}
