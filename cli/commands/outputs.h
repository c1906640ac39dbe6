/* The files that a command was asked to write. */
#ifndef TROPIC_CLI_OUTPUTS_H
#define TROPIC_CLI_OUTPUTS_H

#include "base/outcome.h"

#include <limits.h>
#include <tropic/mpi.h>

enum { MAX_OUTPUTS = 6 + TROPIC_MPI_MAX_SKIMS };

/* In the order of their names. NULL where there is none. */
extern tropic_mpi_output *outputs[MAX_OUTPUTS];

/* Collective. Checks that each name can be written, and is neither another of them nor an input.
 * It creates nothing. Names and inputs may be NULL. */
outcome outputs_check(const char *const *names, int count, const char *const *inputs,
                      int input_count);

/* Collective. Until outputs_close, a fatal signal removes what is unfinished. */
outcome outputs_open(const char *const *names, int count);

void outputs_close(void);

#define COLUMN_NAMES_SUFFIX ".ids.txt"
#define ROW_NAMES_SUFFIX ".rows.txt"

/* A file of names beside a matrix. */
void names_path(const char *matrix_path, const char *suffix, char path[PATH_MAX]);

#endif
