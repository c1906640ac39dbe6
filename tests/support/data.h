/* Seeded test data. A seed gives the same values on every machine. */
#ifndef TROPIC_TESTS_DATA_H
#define TROPIC_TESTS_DATA_H

#include "reference.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Start as {seed}. */
typedef struct test_random {
    uint64_t state;
} test_random;

uint64_t random_bits(test_random *random);
int64_t random_between(test_random *random, int64_t low, int64_t high); /* both included */
double random_fraction(test_random *random);                            /* in [0, 1) */

/* For or-and, the flavours differ in how many bits are true. */
typedef enum data_flavour {
    DATA_POSITIVE,   /* up to 1000; floats have full mantissas */
    DATA_NEGATIVE,   /* down to -1000 */
    DATA_MIXED,      /* both signs */
    DATA_TIES,       /* -1, 0, 1 and 2, with both floating-point zeros */
    DATA_HALF_ZEROS, /* positive, with half the entries the semiring's zero */
    DATA_SPARSE,     /* mixed, with nearly all the zero, so that some results are too */
    DATA_FULL_RANGE, /* every magnitude that the type holds, of both signs */
    DATA_EXTREMES,   /* around the type's ends, and where sums and products begin to saturate */
    DATA_NEAR_ZERO,  /* so near the semiring's zero that the winners saturate or overflow */
    DATA_SPECIALS,   /* mixed, with some NaNs and infinities, or the integer's ends */
    DATA_SUBNORMAL,  /* floats whose terms are subnormal or underflow; small integers */
    DATA_FLAVOUR_COUNT
} data_flavour;

const char *data_flavour_name(data_flavour flavour);

ref_value data_value(test_random *random, ref_algebra algebra, data_flavour flavour);
void data_fill(test_random *random, tropic_semiring semiring, data_flavour flavour,
               const tropic_matrix *view);

/* Whole numbers from `low` to `high`, for witnesses, counts and gradients that sum exactly. */
void data_fill_whole(test_random *random, int64_t low, int64_t high, const tropic_matrix *view);

/* Fills A and B so that the only best term in row i of their product is k = (first + i) mod depth.
 * Random data hides a dropped term, since nearly every term loses. */
void data_plant_winners(test_random *random, tropic_semiring semiring, int64_t first,
                        const tropic_matrix *a, const tropic_matrix *b);

/* A value whose terms beat those of ordinary data, for the gaps that no kernel may read. */
ref_value data_poison(ref_algebra algebra);

/* Writes the path of `name` inside the optional data folder, which is $TROPIC_TEST_DATA or else
 * ../shared/data beside the checkout. False if the file cannot be read, and then tests skip. */
bool data_file_path(const char *name, char *path, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
