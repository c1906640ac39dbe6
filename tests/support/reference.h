/* The specification as plain loops over host views. It shares no code with the library, and needs
 * only the types of the public header. */
#ifndef TROPIC_TESTS_REFERENCE_H
#define TROPIC_TESTS_REFERENCE_H

#include <tropic/tropic.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One element: `real` for f32 and f64, and `integer` for the other types. */
typedef union ref_value {
    double real;
    int64_t integer;
} ref_value;

typedef struct ref_algebra {
    tropic_semiring semiring;
    tropic_type type;
} ref_algebra;

/* Every supported pair of semiring and type. */
enum { REF_ALGEBRA_COUNT = 33 };
ref_algebra ref_algebra_at(int index);

/* ---- Elements ---- */

bool ref_is_float(tropic_type type);
bool ref_is_bitwise(tropic_type type); /* u32 and u64, which have no order and no witness */
size_t ref_size(tropic_type type);

/* The type's ends, which are the infinities for floats. */
ref_value ref_lowest(tropic_type type);
ref_value ref_highest(tropic_type type);

/* Rounds to the type; an integer type truncates, and saturates at its ends. */
ref_value ref_number(tropic_type type, double number);
double ref_as_double(tropic_type type, ref_value value);

/* As ==, except that NaN equals NaN. */
bool ref_equal(tropic_type type, ref_value x, ref_value y);

/* Element (row, col) of one matrix of the batch. A batch of 1 serves every `matrix`. */
ref_value ref_get(const tropic_matrix *view, int64_t matrix, int64_t row, int64_t col);
void ref_set(const tropic_matrix *view, int64_t matrix, int64_t row, int64_t col, ref_value value);

/* ---- Semirings. Operands may be NaN, or any non-zero byte; results never are. ---- */

ref_value ref_zero(ref_algebra algebra);
ref_value ref_one(ref_algebra algebra);
ref_value ref_plus(ref_algebra algebra, ref_value x, ref_value y);
ref_value ref_times(ref_algebra algebra, ref_value x, ref_value y);
bool ref_is_zero(ref_algebra algebra, ref_value x);
/* Whether x strictly beats y. Not for u32 or u64. */
bool ref_better(ref_algebra algebra, ref_value x, ref_value y);

/* ---- Matrices. Arguments mean what they do in the public calls, and are not checked. ---- */

typedef struct ref_entry {
    ref_value value;
    int64_t witness; /* -1 when no term beats the zero */
    double count;
} ref_entry;

/* One entry of the product, for sampled checks. `options` may be NULL; only its input counts are
 * read. */
ref_entry ref_dot(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *b,
                  const tropic_gemm_options *options, int64_t matrix, int64_t row, int64_t col);

void ref_gemm(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *b,
              tropic_mode mode, const tropic_matrix *c, const tropic_gemm_options *options);

/* Sums in the order of grad_c's elements, rounding each step to the type. */
void ref_backward(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *b,
                  const tropic_matrix *witness, const tropic_matrix *grad_c, tropic_mode mode,
                  const tropic_matrix *grad_a, const tropic_matrix *grad_b);

void ref_add(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *a_witness,
             const tropic_matrix *c, const tropic_matrix *c_witness);

void ref_fill(const tropic_matrix *view, ref_value value);
void ref_copy(const tropic_matrix *from, const tropic_matrix *to);

/* Compares by ref_equal. Where they differ, prints `what` and the first difference to stderr. */
bool ref_same(const char *what, const tropic_matrix *got, const tropic_matrix *want);

#ifdef __cplusplus
}
#endif

#endif
