/* Matrices that the real ScaLAPACK builds and reads, used where they lie. */
#include "harness.h"

#include <math.h>
#include <stdlib.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *block, const int *part, const int *source, const int *parts);
void descinit_(int *descriptor, const int *m, const int *n, const int *row_block,
               const int *col_block, const int *source_row, const int *source_col,
               const int *context, const int *leading, int *info);
void pdelset_(double *a, const int *i, const int *j, const int *descriptor, const double *value);
void pdelget_(const char *scope, const char *topology, double *value, const double *a, const int *i,
              const int *j, const int *descriptor, size_t scope_length, size_t topology_length);

enum { M = 19, N = 14, K = 23, PADDING = 3 };

typedef struct blacs_grid {
    int context, rows, cols, row, col;
} blacs_grid;

typedef struct scalapack_matrix {
    int descriptor[9];
    double *data;
} scalapack_matrix;

/* Indices count from 1. */
static double element(int seed, int i, int j)
{
    return (double)((i * i * 31 + j * 17 + i * j * seed) % 101) - 50;
}

static scalapack_matrix build(const blacs_grid *grid, int seed, int m, int n, int row_block,
                              int col_block)
{
    const int source_row = seed % grid->rows, source_col = (seed + 1) % grid->cols;
    const int leading = numroc_(&m, &row_block, &grid->row, &source_row, &grid->rows) + PADDING;
    const int cols = numroc_(&n, &col_block, &grid->col, &source_col, &grid->cols);
    scalapack_matrix matrix = {.data = calloc((size_t)leading * (size_t)cols + 1, sizeof(double))};
    int info = -1;
    descinit_(matrix.descriptor, &m, &n, &row_block, &col_block, &source_row, &source_col,
              &grid->context, &leading, &info);
    assert_int_equal(info, 0);
    for (int i = 1; i <= m; i++)
        for (int j = 1; j <= n; j++)
            pdelset_(matrix.data, &i, &j, matrix.descriptor, &(double){element(seed, i, j)});
    return matrix;
}

/* C = C + A B', where A, B and C came from the seeds 1, 2 and 3. */
static void check_result(const scalapack_matrix *c)
{
    for (int i = 1; i <= M; i++)
        for (int j = 1; j <= N; j++) {
            double got = NAN, want = element(3, i, j);
            for (int k = 1; k <= K; k++)
                want = fmax(want, element(1, i, k) + element(2, j, k));
            pdelget_("A", " ", &got, c->data, &i, &j, c->descriptor, 1, 1);
            assert_true(got == want);
        }
}

static void multiply_on(const char *blacs_order, tropic_layout order, int rows)
{
    blacs_grid blacs;
    Cblacs_get(0, 0, &blacs.context);
    Cblacs_gridinit(&blacs.context, blacs_order, rows, world.ranks / rows);
    Cblacs_gridinfo(blacs.context, &blacs.rows, &blacs.cols, &blacs.row, &blacs.col);
    tropic_mpi_grid *grid = NULL;
    assert_ok(tropic_mpi_grid_create(MPI_COMM_WORLD, blacs.rows, blacs.cols, order, &grid));

    const scalapack_matrix theirs[3] = {build(&blacs, 1, M, K, 4, 3), build(&blacs, 2, N, K, 2, 5),
                                        build(&blacs, 3, M, N, 4, 8)};
    tropic_mpi_matrix ours[3];
    for (int i = 0; i < 3; i++)
        ours[i] = tropic_mpi_view_scalapack(grid, theirs[i].data, TROPIC_F64, TROPIC_HOST,
                                            theirs[i].descriptor);
    assert_ok(tropic_mpi_gemm(grid, fixture.context, TROPIC_MAX_PLUS, TROPIC_NO_TRANS, TROPIC_TRANS,
                              &ours[0], &ours[1], TROPIC_ACCUMULATE, &ours[2], NULL));
    check_result(&theirs[2]);

    for (int i = 0; i < 3; i++)
        free(theirs[i].data);
    tropic_mpi_grid_destroy(grid);
    Cblacs_gridexit(blacs.context);
}

static void descriptors_work_as_they_are(void **state)
{
    (void)state;
    multiply_on("R", TROPIC_ROW_MAJOR, world.ranks % 2 ? 1 : 2);
    multiply_on("C", TROPIC_COL_MAJOR, world.ranks % 3 ? 1 : 3);
}

int main(int argc, char **argv)
{
    harness_open(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(descriptors_work_as_they_are)};
    const int failed = cmocka_run_group_tests_name("scalapack", tests, NULL, NULL);
    harness_close();
    return failed != 0;
}
