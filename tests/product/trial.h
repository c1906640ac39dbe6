/* One product of seeded data: made, run on the fixture, and compared with the reference. */
#ifndef TROPIC_TESTS_PRODUCT_TRIAL_H
#define TROPIC_TESTS_PRODUCT_TRIAL_H

#include "data.h"
#include "fixture.h"
#include "testing.h"

/* The outputs come first. */
typedef enum operand { C, WITNESS, C_COUNTS, A, B, A_COUNTS, B_COUNTS, OPERANDS } operand;
enum { OUTPUTS = A };

typedef struct recipe {
    ref_algebra algebra;
    int64_t m, n, k, batch;
    bool one_a, one_b; /* the factor has a batch of 1 */
    test_layout layouts[OPERANDS];
    data_flavour a_flavour, b_flavour;
    bool planted; /* replaces the flavours, as data_plant_winners */
    int64_t first_winner;
    bool outlier; /* one element of A, B or the old C is unlike all others */
    tropic_mode mode;
    bool witness, merge_witness;
    int64_t witness_offset;
    bool counts, a_counts, b_counts;
    tropic_prune prune;
    uint64_t seed;
} recipe;

typedef struct trial {
    recipe recipe;
    test_matrix matrices[OPERANDS]; /* zeroed where absent */
    test_matrix expected[OUTPUTS];
    tropic_matrix placed[OPERANDS];
} trial;

/* A single contiguous product of mixed signs, in a random mode. */
recipe recipe_of(test_random *random, ref_algebra algebra, int64_t m, int64_t n, int64_t k);

/* Each of these redraws one part of a recipe. */
void vary_data(test_random *random, recipe *plan);
void vary_layouts(test_random *random, recipe *plan);
void vary_witness(test_random *random, recipe *plan); /* turns it on, where the type has one */
void vary_counts(test_random *random, recipe *plan);  /* likewise */
void vary_all(test_random *random, recipe *plan);

ref_algebra random_algebra(test_random *random);
bool random_choice(test_random *random);

/* Whether to run the next of many cases; a reduced run leaves most out. */
bool is_sampled(void);

/* Makes the operands and the expected outputs, and places the operands. */
void trial_begin(trial *run, const recipe *plan);
/* The options for `views`, which are indexed by operand. */
tropic_gemm_options trial_options(const recipe *plan, const tropic_matrix *views);
/* Asserts nothing, so any thread may call it. */
tropic_status trial_multiply(const trial *run, tropic_context *context);
/* Fails the test unless the outputs are as expected and all guards intact. Frees the trial. */
void trial_end(trial *run);

/* All three steps on the fixture's context, if the case is sampled. */
void check_product(const recipe *plan);

#endif
