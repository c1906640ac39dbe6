/* Files that appear under their names only when all of them are complete. */
#ifndef TROPIC_CLI_OUTPUT_H
#define TROPIC_CLI_OUTPUT_H

#include "file.h"

/* A zeroed output is one that was not asked for, and every function here passes over it. */
typedef struct output {
    char *path;      /* the final name, with links resolved */
    char *directory; /* that holds it */
    file partial;    /* open on every rank */
    double bytes;    /* its size, once that is known */
} output;

/* Collective. Checks that each name can be written, and is neither another of them nor an input.
 * It creates nothing. Names and inputs may be NULL. */
outcome outputs_name(output *outputs, const char *const *names, int count,
                     const char *const *inputs, int input_count);

/* Collective. Creates the partial files, or replaces those that a killed run left. */
outcome outputs_create(output *outputs, int count);

/* Collective. Checks that each file system has room for its outputs' `bytes`. */
outcome outputs_check_space(const output *outputs, int count);

/* Collective. Makes a complete file, open on every rank, the output's contents: as a second name
 * for it where the file system allows, and otherwise as a copy. */
outcome output_adopt(output *target, const file *complete);

/* Collective. Flushes all, and then renames them in order. */
outcome outputs_publish(output *outputs, int count);

/* Removes what was not published. */
void outputs_close(output *outputs, int count);

/* The same for a signal handler. */
void outputs_abandon(void);

/* The size of a .npy file that this command writes. */
double npy_bytes(int64_t rows, int64_t cols, tropic_type type);

#endif
