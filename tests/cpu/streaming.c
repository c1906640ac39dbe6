/* Rows that go past the caches, as those of a large table do. */
#include "cpu/elementwise/loops.h"
#include "data.h"
#include "matrix.h"
#include "testing.h"

static void rows_of_any_length_and_alignment_arrive_whole(void **state)
{
    (void)state;
    enum { LANES = 32 };
    test_random random = {1};
    for (int i = 0; i < REF_ALGEBRA_COUNT; i++)
        for (int round = 0; round < 12; round++) {
            const ref_algebra algebra = ref_algebra_at(i);
            const int64_t rows = round % 2 ? LANES : random_between(&random, 1, LANES);
            const int64_t cols = random_between(&random, 1, 100) + (int64_t)round * 30;
            test_matrix lanes = test_matrix_create(algebra.type, cols, LANES, 1, LAYOUT_TIGHT);
            test_matrix to = test_matrix_create(algebra.type, rows, cols, 1,
                                                round % 3 ? LAYOUT_ODD_ROWS : LAYOUT_UPSIDE_DOWN);
            data_fill(&random, algebra.semiring, DATA_POSITIVE, &lanes.view);
            const tropic_matrix from =
                tropic_view_block(tropic_view_transposed(lanes.view), 0, 0, rows, cols);
            tropic_loops_of(algebra.type)->stream_transposed(&from, &to.view);
            assert_true(ref_same("rows", &to.view, &from));
            assert_true(test_matrix_guards_intact("rows", &to));
            test_matrix_free(&lanes);
            test_matrix_free(&to);
        }
}

/* A one-way ring, whose results take 36 MB each. */
static void a_large_table_in_used_memory_is_right(void **state)
{
    (void)state;
    enum { N = 3001 };
    static int32_t from[N], to[N], weights[N];
    for (int32_t v = 0; v < N; v++) {
        from[v] = v;
        to[v] = (v + 1) % N;
        weights[v] = 3;
    }
    const tropic_edges ring = {N, N, from, to, weights, TROPIC_I32};
    const tropic_method methods[] = {TROPIC_METHOD_TREE, TROPIC_METHOD_ELIMINATION};
    for (int i = 0; i < 2; i++) {
        test_matrix distances = test_matrix_create(TROPIC_I32, N, N, 1, LAYOUT_TIGHT);
        test_matrix before = test_matrix_create(TROPIC_I32, N, N, 1, LAYOUT_TIGHT);
        tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
        options.method = methods[i];
        options.predecessors = &before.view;
        assert_ok(tropic_sparse_closure(NULL, TROPIC_MIN_PLUS, &ring, &distances.view, &options));
        const int32_t *distance = distances.view.data, *predecessor = before.view.data;
        int64_t wrong = 0;
        for (int32_t u = 0; u < N; u++)
            for (int32_t v = 0; v < N; v++, distance++, predecessor++)
                wrong +=
                    *distance != (v - u + N) % N * 3 || (u != v && *predecessor != (v + N - 1) % N);
        assert_int_equal(wrong, 0);
        test_matrix_free(&distances);
        test_matrix_free(&before);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_any_length_and_alignment_arrive_whole),
        cmocka_unit_test(a_large_table_in_used_memory_is_right)};
    return cmocka_run_group_tests_name("streaming", tests, NULL, NULL) != 0;
}
