#include "samples.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DATA_AT = TROPIC_NPY_HEADER_BYTES, ROWS = 19, COLS = 8200 };

static char image[DATA_AT + 8 * ROWS * COLS];

static size_t make_image(const char *dictionary, const void *data, size_t bytes)
{
    static const char prefix[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, DATA_AT - 10, 0};
    memcpy(image, prefix, sizeof prefix);
    snprintf(image + sizeof prefix, DATA_AT, "%-117.117s\n", dictionary);
    memcpy(image + DATA_AT, data, bytes);
    return DATA_AT + bytes;
}

static const char *npy_file(const char *descr, const char *order, int rows, int cols,
                            const void *data)
{
    char dictionary[DATA_AT];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%s', 'fortran_order': %s, 'shape': (%d, %d), }", descr, order, rows, cols);
    const size_t bytes = (size_t)rows * (size_t)cols * (size_t)(descr[2] - '0');
    return write_bytes("a.npy", image, make_image(dictionary, data, bytes));
}

static const char *square(const char *descr, const void *data)
{
    return npy_file(descr, "False", 2, 2, data);
}

static void every_dtype_and_byte_order(void **state)
{
    (void)state;
    assert_graph(square("|b1", "\0\1\2\0"), NULL, "i32 n=2 0>1:1 1>0:1");
    assert_graph(square("|i1", "\0\x7f\x80\1"), NULL, "i32 n=2 0>0:0 0>1:127 1>0:-128 1>1:1");
    assert_graph(square("|u1", "\0\xff\x80\1"), NULL, "i32 n=2 0>0:0 0>1:255 1>0:128 1>1:1");
    assert_graph(square(">i2", "\x7f\xff\1\2\xff\xfe\x7f\xff"), NULL, "i16 n=2 0>1:258 1>0:-2");
    assert_graph(square("<u2", "\0\0\1\2\xff\xff\0\0"), OPTIONS(.semiring = TROPIC_OR_AND),
                 "bool n=2 0>1:1 1>0:1");
    assert_graph(square("<f2", "\0\x7c\0\xbe\1\0\1\x7e"), NULL,
                 "f32 n=2 nan=1 0>1:-1.5 1>0:5.960464478e-08");
    assert_graph(square(">f4", "\x7f\x80\0\0\x3f\xc0\0\0\x7f\xc0\0\0\xff\x80\0\0"), NULL,
                 "f32 n=2 nan=1 0>1:1.5 1>1:-inf");
    assert_graph(square("=u4", (uint32_t[]){0, UINT32_MAX, 1, 2}), NULL,
                 "i64 n=2 0>0:0 0>1:4294967295 1>0:1 1>1:2");
    assert_graph(npy_file("=i8", "True", 2, 2, (int64_t[]){INT64_MAX, 5, INT64_MAX - 1, INT64_MAX}),
                 NULL, "i64 n=2 0>1:9223372036854775806 1>0:5");
    assert_bad_file(square("=u8", (uint64_t[]){0, 0, UINT64_MAX, 0}), NULL, "element [1, 0]");
}

static void options_apply_to_dense_files(void **state)
{
    (void)state;
    const char *path = square("=i4", (int32_t[]){INT32_MAX, 70000, INT32_MAX, 0});
    assert_graph(path, OPTIONS(.has_type = 1, .type = TROPIC_I64), "i64 n=2 0>1:70000 1>1:0");
    assert_graph(path, OPTIONS(.has_type = 1, .type = TROPIC_F32), "f32 n=2 0>1:70000 1>1:0");
    assert_graph(path, OPTIONS(.has_type = 1, .type = TROPIC_I16, .undirected = 1, .unweighted = 1),
                 "i16 n=2 0>1:1 1>0:1 1>1:1");
    assert_bad_file(path, OPTIONS(.has_type = 1, .type = TROPIC_I16),
                    "element [0, 1]: the weight 70000 does not fit type i16");
    path = write_gzip("a.npy.gz", image, DATA_AT + 16);
    assert_false(tropic_npy_is_file(path));
    assert_graph(path, NULL, "i32 n=2 0>1:70000 1>1:0");
    assert_bad_file(npy_file("|u1", "False", 1, 2, "ab"), NULL, "not square");
}

static void assert_bad_header(const char *path, const char *message)
{
    tropic_npy npy;
    assert_refused(tropic_npy_read_header(path, &npy), TROPIC_BAD_FILE, message);
    assert_bad_file(path, NULL, message);
}

static void bad_headers_and_sizes_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'descr': '<c16', 'fortran_order': False, 'shape': (1, 1)}", "dtype '<c16'"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (1, 1)}", "dtype '|O'"},
        {"{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (1, 1)}", "records"},
        {"{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}", "1-dimensional"},
        {"{'descr': '|u1', 'fortran_order': False, 'shape': (1, 1, 1)}", "3-dimensional"},
        {"{'descr': '|u1', 'fortran_order': False, 'shape': (-1, 1)}", "malformed shape"},
        {"{'descr': '<f8', 'fortran_order': False, 'shape': (8589934592, 2147483648)}",
         "too large"},
        {"{'descr': '|u1', 'shape': (1, 1)}", "lacks"},
        {"{'descr': '|u1', 'fortran_order': False, 'shape': (0, 0)}", "goes on after its matrix"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_bad_header(write_bytes("a.npy", image, make_image(cases[i][0], "x", 1)),
                          cases[i][1]);
    assert_true(tropic_npy_is_file(square("|u1", "abcd")));
    for (size_t cut = 0; cut < DATA_AT + 4; cut++)
        assert_bad_header(write_bytes("a.npy", image, cut), cut < 6 ? "does not start" : "cut off");
}

static void a_formatted_header_reads_back(void **state)
{
    (void)state;
    tropic_npy npy;
    for (tropic_type type = TROPIC_F32; type <= TROPIC_U64; type++) {
        tropic_type chosen;
        assert_ok(tropic_npy_format_header(type, 3, 5, image));
        const char *path = write_bytes("a.npy", image, DATA_AT + 15 * tropic_type_size(type));
        assert_ok(tropic_npy_read_header(path, &npy));
        assert_true(npy.rows == 3 && npy.cols == 5 && npy.data_offset == DATA_AT);
        assert_int_equal(npy.kind, "ffiiibuu"[type]);
        assert_ok(tropic_npy_choose_type(&npy, TROPIC_MIN_PLUS, &chosen));
        assert_true(chosen == type || type >= TROPIC_BOOL);
    }
    assert_ok(tropic_npy_format_header(TROPIC_F64, INT64_MAX, INT64_MAX, image));
    assert_int_equal(image[DATA_AT - 1], '\n');
}

static void assert_block(const char *path, tropic_type type, int transposed)
{
    enum { ROW = 1, COL = 2, HEIGHT = ROWS - 2, WIDTH = COLS - 3 };
    static double memory[HEIGHT * WIDTH];
    const tropic_matrix block =
        transposed ? tropic_view_transposed(tropic_view(memory, type, TROPIC_HOST, WIDTH, HEIGHT))
                   : tropic_view(memory, type, TROPIC_HOST, HEIGHT, WIDTH);
    const tropic_edges values = {.weights = memory, .type = type};
    tropic_npy npy;
    int64_t nans = 10;
    memset(memory, 0, sizeof memory);
    assert_ok(tropic_npy_read_header(path, &npy));
    assert_ok(tropic_npy_read_block(path, &npy, ROW, COL, TROPIC_MAX_TIMES, &block, &nans));
    assert_int_equal(nans, 11);
    for (int64_t i = 0; i < HEIGHT; i++)
        for (int64_t j = 0; j < WIDTH; j++)
            assert_int_equal(weight_of(&values, i * block.row_stride + j * block.col_stride),
                             i + j ? (ROW + i) * COLS + COL + j : 0);
    assert_refused(tropic_npy_read_block(path, &npy, 3, 0, TROPIC_MIN_PLUS, &block, NULL),
                   TROPIC_INVALID_ARGUMENT, "lies outside");
}

static void blocks_are_read_in_either_order(void **state)
{
    (void)state;
    static float data[ROWS * COLS];
    for (int fortran = 0; fortran < 2; fortran++) {
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < COLS; j++)
                data[fortran ? j * ROWS + i : i * COLS + j] =
                    i == 1 && j == 2 ? NAN : (float)(i * COLS + j);
        const char *path = npy_file("=f4", fortran ? "True" : "False", ROWS, COLS, data);
        for (int transposed = 0; transposed < 2; transposed++) {
            assert_block(path, TROPIC_F32, transposed);
            assert_block(path, TROPIC_F64, transposed);
            assert_block(path, TROPIC_I32, transposed);
        }
    }
}

static void runs_convert_in_place(void **state)
{
    (void)state;
    const tropic_npy npy = {.rows = 2, .cols = 2, .kind = 'u', .item_bytes = 8, .big_endian = 1};
    uint64_t word;
    memcpy(&word, "\xff\0\0\0\0\0\0\1", sizeof word);
    assert_ok(tropic_npy_convert("a", &npy, 3, 1, &word, TROPIC_OR_AND, TROPIC_U64, &word, NULL));
    assert_true(word == 0xff00000000000001);
    assert_refused(
        tropic_npy_convert("a", &npy, 3, 2, &word, TROPIC_OR_AND, TROPIC_U64, &word, NULL),
        TROPIC_INVALID_ARGUMENT, "has 4 elements");
}

int run_npy_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dtype_and_byte_order),
        cmocka_unit_test(options_apply_to_dense_files),
        cmocka_unit_test(bad_headers_and_sizes_are_refused),
        cmocka_unit_test(a_formatted_header_reads_back),
        cmocka_unit_test(blocks_are_read_in_either_order),
        cmocka_unit_test(runs_convert_in_place),
    };
    return cmocka_run_group_tests_name("npy", tests, open_scratch, close_scratch);
}
