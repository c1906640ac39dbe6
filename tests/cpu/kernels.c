/* Walks the kernel table: every kernel of every instruction set that this processor can run, for
 * every semiring and type, against the triple loop. It needs no cmocka, so it also runs emulated.
 *
 *     test_cpu_kernels [ISA [ROUNDS]]      ISA may be "all"; each round has fresh data
 */
#include "cpu/isa.h"
#include "cpu/product/serial.h"
#include "cpu/tuning.h"
#include "data.h"
#include "matrix.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { C, WITNESS, C_COUNTS, A, B, A_COUNTS, B_COUNTS, OPERANDS, OUTPUTS = A };
enum { PLANTED = DATA_FLAVOUR_COUNT, RANGES, DATA_KINDS };
enum { SKIPPED = 77, FENCE = 0x5a, FENCE_BYTES = 64 };

typedef struct walk {
    tropic_kernel_choice choice;
    ref_algebra algebra;
    test_random random;
    int64_t batch; /* of each operand */
    int64_t checked;
} walk;

typedef struct kernel_case {
    int64_t m, n, k;
    int data;
    bool witness, counts;
} kernel_case;

static bool one_in(walk *w, int64_t odds)
{
    return random_between(&w->random, 1, odds) == 1;
}

/* A magnitude at which some coding of the integers begins or ends. */
static int64_t critical_magnitude(walk *w)
{
    const int64_t top = ref_highest(w->algebra.type).integer;
    const int64_t root = INT64_C(1) << (4 * ref_size(w->algebra.type) - 1);
    const int64_t marks[] = {1, 1, 9, root, root / 100 * 141, top / 6, top / 4, top / 2, top - 1};
    return marks[random_between(&w->random, 0, COUNT_OF(marks) - 1)] +
           random_between(&w->random, -1, 1);
}

/* Bands of rows, each filled from the ends of a range of its own, so that neighbouring blocks need
 * different codings. Many zeros let the worst real sum be the result. */
static void fill_ranges(walk *w, tropic_matrix view, int64_t band)
{
    int64_t ends[2] = {0, 0}, real_odds = 1;
    for (int64_t i = 0; i < view.rows; i++) {
        if (i % band == 0) {
            ends[0] = one_in(w, 2) ? 0 : -critical_magnitude(w);
            ends[1] = critical_magnitude(w);
            real_odds = one_in(w, 4) ? 1 : 2 + view.cols / 8;
        }
        for (int64_t p = 0; p < view.cols; p++)
            ref_set(&view, 0, i, p,
                    one_in(w, real_odds) ? (ref_value){.integer = ends[one_in(w, 2)]}
                                         : ref_zero(w->algebra));
    }
}

static void fill_operands(walk *w, const kernel_case *c, const test_matrix *x)
{
    const tropic_semiring semiring = w->algebra.semiring;
    const tropic_kernels *kernels = tropic_kernels_of(w->choice.isa, w->algebra.type);
    const data_flavour flavour = c->data < PLANTED ? (data_flavour)c->data : DATA_TIES;
    if (c->data == PLANTED) {
        data_plant_winners(&w->random, semiring,
                           one_in(w, 2) ? c->k - 1 : random_between(&w->random, 0, c->k),
                           &x[A].view, &x[B].view);
    } else if (c->data == RANGES && tropic_type_is_integer(w->algebra.type)) {
        fill_ranges(w, x[A].view, (int64_t)kernels->tile_rows * TROPIC_GROUP_TILES);
        fill_ranges(w, tropic_view_transposed(x[B].view), kernels->tile_cols);
    } else {
        data_fill(&w->random, semiring, flavour, &x[A].view);
        data_fill(&w->random, semiring, flavour, &x[B].view);
    }
    data_fill(&w->random, semiring, one_in(w, 2) ? flavour : DATA_SPARSE, &x[C].view);
    if (x[WITNESS].view.data)
        data_fill_whole(&w->random, -1, c->k + 8, &x[WITNESS].view);
    for (int role = 0; role < OPERANDS; role++)
        if (x[role].view.data && (role == C_COUNTS || role >= A_COUNTS))
            data_fill_whole(&w->random, 1, 9, &x[role].view);
}

static bool is_skinny(const walk *w)
{
    return w->choice.kind == TROPIC_LONG_ROWS || w->choice.kind == TROPIC_LONG_BATCH;
}

/* Column-major, with the long axis's stride often padded to a power of two. No margin follows, so a
 * sanitizer sees a read of the last record's padding. */
static test_matrix records_of(walk *w, tropic_type type, int64_t rows, int64_t cols)
{
    const bool by_batch = w->choice.kind == TROPIC_LONG_BATCH;
    int64_t width = by_batch ? rows * cols : rows;
    for (const bool padded = one_in(w, 2); padded && width & (width - 1);)
        width++;
    tropic_matrix shape = tropic_view(NULL, type, TROPIC_HOST, rows, cols);
    shape.row_stride = 1;
    shape.col_stride = by_batch ? rows : width;
    return test_matrix_shaped(tropic_view_batched(shape, w->batch, by_batch ? width : width * cols),
                              0);
}

/* Mostly the layout for which kernels have their fast paths. */
static test_matrix operand_of(walk *w, tropic_type type, int64_t rows, int64_t cols)
{
    if (is_skinny(w) && one_in(w, 2))
        return records_of(w, type, rows, cols);
    const test_layout layout =
        one_in(w, 3) ? (test_layout)random_between(&w->random, 0, LAYOUT_OUTPUT_COUNT - 1)
                     : LAYOUT_TIGHT;
    return test_matrix_create(type, rows, cols, w->batch, layout);
}

static void create_operands(walk *w, const kernel_case *c, test_matrix *x)
{
    x[A] = operand_of(w, w->algebra.type, c->m, c->k);
    x[B] = operand_of(w, w->algebra.type, c->k, c->n);
    x[C] = operand_of(w, w->algebra.type, c->m, c->n);
    test_matrix_poison(&x[A], data_poison(w->algebra));
    test_matrix_poison(&x[B], data_poison(w->algebra));
    if (c->witness)
        x[WITNESS] = operand_of(w, TROPIC_I32, c->m, c->n);
    if (c->counts)
        x[C_COUNTS] = operand_of(w, TROPIC_F64, c->m, c->n);
    if (c->counts && one_in(w, 2))
        x[A_COUNTS] = operand_of(w, TROPIC_F64, c->m, c->k);
    if (c->counts && one_in(w, 2))
        x[B_COUNTS] = operand_of(w, TROPIC_F64, c->k, c->n);
}

static const tropic_matrix *if_present(const test_matrix *matrix)
{
    return matrix->view.data ? &matrix->view : NULL;
}

/* False if the kernel wrote past the workspace that it asked for. */
static bool run_fenced(const tropic_kernel_choice *choice, const tropic_product *product)
{
    const size_t bytes = (tropic_choice_bytes(choice, product) + 63) / 64 * 64;
    unsigned char *workspace = aligned_alloc(64, bytes + FENCE_BYTES);
    if (!workspace)
        return false;
    memset(workspace, FENCE, bytes + FENCE_BYTES);
    tropic_choice_run(choice, product, workspace);
    bool intact = true;
    for (size_t i = 0; i < FENCE_BYTES; i++)
        intact = intact && workspace[bytes + i] == FENCE;
    free(workspace);
    return intact;
}

static bool agrees_with_reference(walk *w, const test_matrix *x)
{
    tropic_product product = {.semiring = w->algebra.semiring,
                              .accumulate = one_in(w, is_skinny(w) ? 4 : 2),
                              .a = x[A].view,
                              .b = x[B].view,
                              .c = x[C].view,
                              .witness = x[WITNESS].view,
                              .a_counts = x[A_COUNTS].view,
                              .b_counts = x[B_COUNTS].view,
                              .c_counts = x[C_COUNTS].view};
    product.merge_witness = product.witness.data && product.accumulate && one_in(w, 2);
    product.witness_offset = product.witness.data ? (int32_t)random_between(&w->random, 0, 5) : 0;
    test_matrix want[OUTPUTS];
    for (int role = 0; role < OUTPUTS; role++)
        want[role] = x[role].view.data ? test_matrix_clone(&x[role]) : x[role];
    const tropic_gemm_options options = {sizeof options,
                                         if_present(&want[WITNESS]),
                                         product.witness_offset,
                                         product.merge_witness,
                                         if_present(&x[A_COUNTS]),
                                         if_present(&x[B_COUNTS]),
                                         if_present(&want[C_COUNTS]),
                                         TROPIC_PRUNE_AUTO};
    ref_gemm(product.semiring, &product.a, &product.b,
             product.accumulate ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE, &want[C].view, &options);
    bool right = run_fenced(&w->choice, &product);
    static const char *const names[] = {"c", "witness", "c_counts"};
    for (int role = 0; role < OUTPUTS; role++) {
        if (x[role].view.data)
            right = right && ref_same(names[role], &x[role].view, &want[role].view) &&
                    test_matrix_guards_intact(names[role], &x[role]);
        test_matrix_free(&want[role]);
    }
    return right;
}

static void check(walk *w, kernel_case c)
{
    test_matrix x[OPERANDS];
    memset(x, 0, sizeof x);
    c.witness = c.witness && !ref_is_bitwise(w->algebra.type);
    w->choice.fused = one_in(w, 2);
    create_operands(w, &c, x);
    fill_operands(w, &c, x);
    if (!agrees_with_reference(w, x)) {
        fprintf(stderr,
                "FAILED: %s, kernel %d, %s %s, m %" PRId64 ", n %" PRId64 ", k %" PRId64
                ", data %d\n",
                tropic_isa_name(w->choice.isa), (int)w->choice.kind,
                tropic_semiring_name(w->algebra.semiring), tropic_type_name(w->algebra.type), c.m,
                c.n, c.k, c.data);
        exit(1);
    }
    for (int role = 0; role < OPERANDS; role++)
        test_matrix_free(&x[role]);
    w->checked++;
}

static int any_data(walk *w)
{
    return one_in(w, 4) ? PLANTED : (int)random_between(&w->random, 0, DATA_KINDS - 1);
}

static bool can_count(const walk *w)
{
    return tropic_product_of(w->algebra.semiring) == TROPIC_OP_PLUS;
}

/* Below, at and above each tile, vector, unrolling and chunk. */
static void check_edges(walk *w, int64_t rows, int64_t cols)
{
    const int64_t lanes = tropic_kernels_of(w->choice.isa, w->algebra.type)->lanes;
    const int64_t heights[] = {1, rows - 1, rows, rows + 1};
    const int64_t widths[] = {1, cols / 2, cols / 2 + 1, cols - 1, cols, cols + 1, 2 * cols + 1};
    const int64_t depths[] = {1,  3,  4,  5,  lanes - 1, lanes, lanes + 1,
                              31, 32, 33, 64, 67,        128,   129};
    const bool counts =
        (w->choice.kind == TROPIC_STRIPS || w->choice.kind == TROPIC_PACKED) && can_count(w);
    int64_t turn = random_between(&w->random, 0, COUNT_OF(depths));
    for (int i = 0; i < COUNT_OF(heights); i++)
        for (int j = 0; j < COUNT_OF(widths); j++)
            for (int result = 0; result < (counts ? 3 : 2); result++)
                check(w, (kernel_case){heights[i], widths[j], depths[turn++ % COUNT_OF(depths)],
                                       any_data(w), result == 1 || (result == 2 && one_in(w, 2)),
                                       result == 2});
}

/* Past each buffer and block that a kernel holds. */
static void check_long_shapes(walk *w, const tropic_kernels *kernels)
{
    const int64_t held = 32768 / (int64_t)ref_size(w->algebra.type), lanes = kernels->lanes;
    const int64_t group = (int64_t)kernels->tile_rows * TROPIC_GROUP_TILES;
    const int64_t shapes[][3][3] = {
        [TROPIC_STRIPS] = {{257, 3, 20}, {9, lanes, 300}, {40, lanes + 1, 17}},
        [TROPIC_DOTS] = {{1, 1, held + 1}, {2, 2, held / 2 + 3}, {1, 17, held / 16 + 1}},
        [TROPIC_AXPYS] = {{1, held + 1, 2},
                          {9, held / 8 + 1, 1},
                          {1, lanes, lanes > 8 ? 33000 / lanes * 8 : 300}},
        [TROPIC_PACKED] = {{group * TROPIC_MAX_GROUPS + 1, 2, 2}, {2, 2049, 3}, {2, 2, 16385}}};
    for (int i = 0; i < 3; i++) {
        const int64_t *size = shapes[w->choice.kind][i];
        check(w, (kernel_case){size[0], size[1], size[2], any_data(w), one_in(w, 2), false});
    }
}

/* Several groups of A by several blocks of B, so that each is packed, coded and coded again. */
static void check_blocks(walk *w, const tropic_kernels *kernels)
{
    const int64_t m = (int64_t)kernels->tile_rows * TROPIC_GROUP_TILES + 2,
                  n = kernels->tile_cols + 3;
    const tropic_operation times = tropic_product_of(w->algebra.semiring);
    const bool coded = tropic_type_is_integer(w->algebra.type) &&
                       (times == TROPIC_OP_PLUS || times == TROPIC_OP_TIMES);
    for (int round = 0; round < (coded ? 24 : 2); round++)
        check(w, (kernel_case){m, n, coded && round > 1 ? 3 : 35, round > 1 ? RANGES : any_data(w),
                               round % 2, false});
    for (int round = 0; can_count(w) && round < (coded ? 24 : 4); round++)
        check(w, (kernel_case){m, n, coded && round > 1 ? 3 : 67, round > 1 ? RANGES : DATA_TIES,
                               false, true});
}

/* A long axis of whole vectors and ragged ones, and of several runs; every width of a record. */
static void check_skinny(walk *w, int64_t lanes)
{
    static const int64_t sides[] = {1, 1, 2, 2, 3, 4, 4, 8, 9};
    const int64_t lengths[] = {lanes - 1, lanes, lanes + 1, 3 * lanes, 5 * lanes - 1};
    const bool by_batch = w->choice.kind == TROPIC_LONG_BATCH;
    for (int round = 0; round < 48; round++) {
        int64_t size[3];
        for (int i = 0; i < 3; i++)
            size[i] = sides[random_between(&w->random, 0, round < 3 ? 3 : COUNT_OF(sides) - 1)];
        const int64_t length =
            round < 3 ? TROPIC_SKINNY_RUN + lanes + 1 : lengths[round % COUNT_OF(lengths)];
        w->batch = by_batch ? length : random_between(&w->random, 1, 2);
        const int data = (int)random_between(&w->random, 0, DATA_FLAVOUR_COUNT - 1);
        check(w, (kernel_case){size[0], by_batch ? size[1] : length, size[2], data, round % 3 == 1,
                               round % 3 == 2 && can_count(w)});
    }
    w->batch = 1;
}

static void check_algebra(walk *w)
{
    const tropic_kernels *kernels = tropic_kernels_of(w->choice.isa, w->algebra.type);
    for (tropic_kernel_kind kind = TROPIC_STRIPS; kind <= TROPIC_PACKED; kind++) {
        w->choice.kind = kind;
        /* Ordinary caches, then ones so small that every block is one chunk of one tile. */
        w->choice.caches = (tropic_caches){32768, 524288};
        if (is_skinny(w)) {
            check_skinny(w, kernels->lanes);
            continue;
        }
        check_long_shapes(w, kernels);
        if (kind != TROPIC_PACKED) {
            check_edges(w, kind == TROPIC_STRIPS ? 8 : 4, kind == TROPIC_DOTS ? 2 : kernels->lanes);
            continue;
        }
        const tropic_kernels *tiles =
            kernels->packed ? kernels : tropic_kernels_of(w->choice.isa, TROPIC_U32);
        check_edges(w, tiles->tile_rows, tiles->tile_cols);
        w->choice.caches = (tropic_caches){1, 1};
        check_blocks(w, tiles);
    }
}

/* The reference keeps its own count, so a pair that it lacks would go untested. */
static bool reference_has_every_pair(void)
{
    int pairs = 0;
    for (tropic_semiring semiring = 0; tropic_semiring_name(semiring); semiring++)
        for (tropic_type type = 0; tropic_type_name(type); type++)
            pairs += tropic_semiring_takes(semiring, type);
    if (pairs != REF_ALGEBRA_COUNT)
        fprintf(stderr, "FAILED: REF_ALGEBRA_COUNT should be %d\n", pairs);
    return pairs == REF_ALGEBRA_COUNT;
}

int main(int argc, char **argv)
{
    const int64_t rounds = argc > 2 ? strtoll(argv[2], NULL, 10) : 1;
    if (!reference_has_every_pair())
        return 1;
    int walked = 0;
    for (int isa = 0; isa <= tropic_isa_index() && rounds > 0; isa++) {
        if (argc > 1 && strcmp(argv[1], "all") != 0 && strcmp(argv[1], tropic_isa_name(isa)) != 0)
            continue;
        walk w = {.choice = {.isa = isa}, .batch = 1, .random = {(uint64_t)isa}};
        for (int index = 0; index < REF_ALGEBRA_COUNT * rounds; index++) {
            w.algebra = ref_algebra_at(index % REF_ALGEBRA_COUNT);
            check_algebra(&w);
        }
        printf("%s: %" PRId64 " products agree\n", tropic_isa_name(isa), w.checked);
        walked++;
    }
    return walked ? 0 : SKIPPED;
}
