/* Sparse x dense products over row blocks, against the triple loop on the whole matrices. */
#include "harness.h"
#include "probes.h"

#include <stdlib.h>

enum { MOST = 48, DEGREE = 4 };

typedef struct row_block {
    int64_t first, count;
} row_block;

/* Uneven, and often empty. */
static row_block draw_block(test_random *random, int64_t rows)
{
    row_block mine = {0};
    for (int64_t rank = 0, first = 0; rank < world.ranks; rank++) {
        int64_t count = random_between(random, 0, 2) ? random_between(random, 0, rows - first) : 0;
        count = rank == world.ranks - 1 ? rows - first : count;
        mine = rank == world.rank ? (row_block){first, count} : mine;
        first += count;
    }
    return mine;
}

static tropic_matrix rows_of(const test_matrix *whole, row_block block)
{
    return tropic_view_block(whole->view, block.first, 0, block.count, whole->view.cols);
}

/* A row's columns descend, and are either near the diagonal or anywhere. The entries of lower
 * ranks stay in the arrays, so the offsets start past 0. */
typedef struct pattern {
    test_matrix offsets, indices, values;
    tropic_sparse_matrix whole;
} pattern;

static pattern draw_pattern(test_random *random, tropic_type type, int64_t m, int64_t k)
{
    const tropic_type index_type = random_bits(random) % 2 ? TROPIC_I32 : TROPIC_I64;
    const int64_t step = random_bits(random) % 2 ? 1 : k / 3 + 1;
    pattern made = {test_matrix_create(index_type, 1, m + 1, 1, LAYOUT_TIGHT),
                    test_matrix_create(index_type, 1, m * DEGREE, 1, LAYOUT_TIGHT),
                    .values = test_matrix_create(type, 1, m * DEGREE, 1, LAYOUT_TIGHT)};
    int64_t count = 0;
    for (int64_t row = 0; row <= m; row++) {
        ref_set(&made.offsets.view, 0, 0, row, (ref_value){.integer = count});
        int64_t col = row + 2 * step;
        for (int i = 0; row < m && i < DEGREE; i++, col -= random_between(random, 1, step))
            if (col >= 0 && col < k && random_bits(random) % 4)
                ref_set(&made.indices.view, 0, 0, count++, (ref_value){.integer = col});
    }
    made.whole = (tropic_sparse_matrix){made.offsets.view.data,
                                        made.indices.view.data,
                                        NULL,
                                        type,
                                        index_type,
                                        TROPIC_HOST,
                                        0,
                                        m,
                                        k,
                                        count};
    return made;
}

static void expand(ref_algebra algebra, const pattern *sparse, const tropic_matrix *dense)
{
    ref_fill(dense, ref_zero(algebra));
    for (int64_t row = 0; row < dense->rows; row++)
        for (int64_t e = ref_get(&sparse->offsets.view, 0, 0, row).integer;
             e < ref_get(&sparse->offsets.view, 0, 0, row + 1).integer; e++)
            ref_set(dense, 0, row, ref_get(&sparse->indices.view, 0, 0, e).integer,
                    ref_get(&sparse->values.view, 0, 0, e));
}

static void check_case(test_random *random, tropic_mpi_grid *grid, ref_algebra algebra)
{
    const tropic_type type = algebra.type;
    const int64_t m = random_between(random, 0, MOST), n = random_between(random, 0, 7) / 2;
    const int64_t k = random_bits(random) % 2 ? m : random_between(random, 0, MOST);
    const row_block own = draw_block(random, m), own_b = k == m ? own : draw_block(random, k);
    const test_layout layout = (test_layout)random_between(random, 0, LAYOUT_OUTPUT_COUNT - 1);
    pattern a = draw_pattern(random, type, m, k);
    test_matrix all[] = {test_matrix_create(type, m, k, 1, LAYOUT_ROWS),
                         test_matrix_create(type, k, n, 1, layout),
                         test_matrix_create(type, m, n, 1, LAYOUT_ROWS),
                         test_matrix_create(TROPIC_I32, m, n, 1, LAYOUT_ROWS),
                         test_matrix_create(type, own.count, n, 1, layout),
                         test_matrix_create(TROPIC_I32, own.count, n, 1, layout)};
    enum { A, B, WANT, WANT_WITNESS, C, WITNESS };
    tropic_sparse_matrix mine = a.whole;
    mine.offsets = (const char *)mine.offsets + own.first * (int64_t)ref_size(mine.index_type);
    mine.rows = own.count;
    tropic_mpi_spmm_plan *plan = NULL;
    assert_ok(tropic_mpi_spmm_plan_create(grid, fixture.context, algebra.semiring, &mine,
                                          own_b.count, n, &plan));
    for (int run = 0; run < 3; run++) {
        const data_flavour flavour = run ? DATA_TIES : DATA_SPECIALS;
        const tropic_mode mode = run == 1 ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE;
        const bool witnesses = run && !ref_is_bitwise(type);
        const tropic_matrix b = rows_of(&all[B], own_b), want = rows_of(&all[WANT], own);
        const tropic_matrix want_witness = rows_of(&all[WANT_WITNESS], own);
        const tropic_gemm_options options = {.size = sizeof options,
                                             .witness = witnesses ? &all[WANT_WITNESS].view : NULL};
        data_fill(random, algebra.semiring, flavour, &a.values.view);
        data_fill(random, algebra.semiring, flavour, &all[B].view);
        expand(algebra, &a, &all[A].view);
        ref_gemm(algebra.semiring, &all[A].view, &all[B].view, mode, &all[WANT].view, &options);
        assert_ok(tropic_mpi_spmm(plan, a.values.view.data, &b, mode, &all[C].view,
                                  witnesses ? &all[WITNESS].view : NULL));
        assert_true(ref_same("c", &all[C].view, &want));
        assert_true(!witnesses || ref_same("witness", &all[WITNESS].view, &want_witness));
        assert_true(test_matrix_guards_intact("c", &all[C]));
    }
    tropic_mpi_spmm_plan_destroy(plan);
    for (int i = 0; i < COUNT_OF(all); i++)
        test_matrix_free(&all[i]);
    test_matrix_free(&a.offsets);
    test_matrix_free(&a.indices);
    test_matrix_free(&a.values);
}

static void row_blocks_give_the_whole_product(void **state)
{
    (void)state;
    test_random random = {18};
    tropic_mpi_grid *grid = default_grid();
    for (int trial = 0; trial < REF_ALGEBRA_COUNT * (fixture.reduced ? 1 : 3); trial++)
        check_case(&random, grid, ref_algebra_at(trial % REF_ALGEBRA_COUNT));
    tropic_mpi_grid_destroy(grid);
}

/* A ring of events, each of which waits twice for the one before. */
typedef struct ring {
    tropic_mpi_grid *grid;
    int32_t offsets[MOST + 1], indices[2 * MOST];
    double values[2 * MOST], times[2][MOST];
    tropic_sparse_matrix a;
    tropic_matrix b, c;
} ring;

static int make_ring(void **state)
{
    ring *self = *state = calloc(1, sizeof *self);
    const int32_t n = MOST * world.ranks;
    for (int32_t e = 0; e < 2 * MOST; e++) {
        self->offsets[e / 2 + 1] = e + 1;
        self->indices[e] = (MOST * world.rank + e / 2 + n - 1) % n;
        self->values[e] = 1;
    }
    self->grid = default_grid();
    self->a = (tropic_sparse_matrix){
        self->offsets, self->indices, NULL, TROPIC_F64, TROPIC_I32, TROPIC_HOST, 0, MOST, n,
        2L * MOST};
    self->b = tropic_view(self->times[0], TROPIC_F64, TROPIC_HOST, MOST, 1);
    self->c = tropic_view(self->times[1], TROPIC_F64, TROPIC_HOST, MOST, 1);
    return 0;
}

static int free_ring(void **state)
{
    tropic_mpi_grid_destroy(((ring *)*state)->grid);
    free(*state);
    return 0;
}

static tropic_status plan_ring(ring *self, const tropic_sparse_matrix *a, int64_t b_rows,
                               tropic_mpi_spmm_plan **plan)
{
    return tropic_mpi_spmm_plan_create(self->grid, NULL, TROPIC_MAX_PLUS, a, b_rows, 1, plan);
}

static void a_step_sends_only_what_neighbours_need(void **state)
{
    ring *self = *state;
    tropic_mpi_spmm_plan *plan = NULL;
    assert_ok(plan_ring(self, &self->a, MOST, &plan));
    self->times[0][MOST - 1] = world.rank;
    probes = (probe_set){0};
    assert_ok(tropic_mpi_spmm(plan, self->values, &self->b, TROPIC_OVERWRITE, &self->c, NULL));
    assert_int_equal(probes.bytes_sent, world.ranks > 1 ? sizeof(double) : 0);
    assert_int_equal(probes.allocations.calls, 0);
    assert_true(self->times[1][0] == 1 + (world.rank + world.ranks - 1) % world.ranks);
    tropic_mpi_spmm_plan_destroy(plan);
}

static void one_rank_that_fails_fails_all(void **state)
{
    ring *self = *state;
    const tropic_status invalid = TROPIC_INVALID_ARGUMENT;
    const bool is_victim = world.rank == world.ranks - 1;
    tropic_mpi_spmm_plan *plan = NULL;
    tropic_sparse_matrix spoiled = self->a;
    assert_all_refuse(plan_ring(self, &self->a, MOST + is_victim, &plan), invalid, "b_rows add up");
    assert_all_refuse(plan_ring(self, is_victim ? NULL : &self->a, MOST, &plan), invalid,
                      "a is NULL");
    spoiled.by_columns = is_victim;
    assert_all_refuse(plan_ring(self, &spoiled, MOST, &plan), TROPIC_UNSUPPORTED, "CSC");
    self->indices[5] -= is_victim ? 1000 : 0;
    assert_all_refuse(plan_ring(self, &self->a, MOST, &plan), invalid, "indices[5]");
    self->indices[5] = 0;
    tropic_status status = TROPIC_OUT_OF_MEMORY;
    for (int turn = 1; status == TROPIC_OUT_OF_MEMORY; turn++) {
        assert_null(plan);
        probes.allocations.fails_in = is_victim ? turn : 0;
        status = plan_ring(self, &self->a, MOST, &plan);
    }
    probes = (probe_set){0};
    assert_ok(status);

    const tropic_mode mode = TROPIC_OVERWRITE;
    tropic_matrix shorter = self->b;
    shorter.rows -= is_victim;
    assert_all_refuse(tropic_mpi_spmm(plan, self->values, &shorter, mode, &self->c, NULL), invalid,
                      "b is 47 x 1");
    assert_all_refuse(
        tropic_mpi_spmm(plan, is_victim ? NULL : self->values, &self->b, mode, &self->c, NULL),
        invalid, "values");
    assert_all_refuse(tropic_mpi_spmm(plan, self->values, &self->c, mode, &self->c, NULL), invalid,
                      "overlaps b");
    assert_true(self->times[1][1] == 0);
    assert_ok(tropic_mpi_spmm(plan, self->values, &self->b, mode, &self->c, NULL));
    assert_true(self->times[1][1] == 1);
    tropic_mpi_spmm_plan_destroy(plan);
}

int run_sparse_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(row_blocks_give_the_whole_product),
        cmocka_unit_test_setup_teardown(a_step_sends_only_what_neighbours_need, make_ring,
                                        free_ring),
        cmocka_unit_test_setup_teardown(one_rank_that_fails_fails_all, make_ring, free_ring)};
    return cmocka_run_group_tests_name("sparse", tests, NULL, NULL);
}
