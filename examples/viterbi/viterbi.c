/* Viterbi decoding: when did the casino swap its fair die for a loaded one?
 * In logarithms, each step is a max-plus vector-matrix product, and its witnesses are the
 * back-pointers. */
#include <tropic/tropic.h>

#include <math.h>
#include <stdio.h>

enum { FAIR, LOADED, STATES };

static const char rolls[] = "315246132453142666366666566661425314235142";
enum { STEPS = sizeof rolls - 1 };

static double log_emission(int state, char roll)
{
    if (state == FAIR)
        return log(1.0 / 6);
    return log(roll == '6' ? 0.5 : 0.1);
}

int main(void)
{
    const double log_transition[STATES][STATES] = {{log(0.95), log(0.05)}, {log(0.1), log(0.9)}};
    double score[STATES] = {log(0.5), log(0.5)}, next[STATES] = {0};
    int32_t came_from[STEPS][STATES] = {{0}};

    const tropic_matrix a = tropic_view(score, TROPIC_F64, TROPIC_HOST, 1, STATES);
    const tropic_matrix b = tropic_view(log_transition, TROPIC_F64, TROPIC_HOST, STATES, STATES);
    const tropic_matrix c = tropic_view(next, TROPIC_F64, TROPIC_HOST, 1, STATES);
    for (int step = 0; step < STEPS; step++) {
        const tropic_matrix witness =
            tropic_view(came_from[step], TROPIC_I32, TROPIC_HOST, 1, STATES);
        tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
        options.witness = &witness;
        if (tropic_gemm(NULL, TROPIC_MAX_PLUS, &a, &b, TROPIC_OVERWRITE, &c, &options) !=
            TROPIC_OK) {
            fprintf(stderr, "%s\n", tropic_last_error());
            return 1;
        }
        for (int state = 0; state < STATES; state++)
            score[state] = next[state] + log_emission(state, rolls[step]);
    }

    int state = score[LOADED] > score[FAIR] ? LOADED : FAIR;
    printf("log probability %.3f\n", score[state]);
    char dice[STEPS + 1] = {0};
    for (int step = STEPS - 1; step >= 0; step--) {
        dice[step] = state == LOADED ? 'L' : '.';
        state = came_from[step][state];
    }
    printf("%s\n%s\n", rolls, dice);
    return 0;
}
