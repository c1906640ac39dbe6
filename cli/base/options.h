/* The command line. */
#ifndef TROPIC_CLI_OPTIONS_H
#define TROPIC_CLI_OPTIONS_H

#include "base/outcome.h"

#include <stdbool.h>
#include <tropic/mpi.h>

/* Bits, so that an option can name the commands that take it. */
typedef enum command_id { APSP = 1, PATH = 2, GEMM = 4, GENERATE = 8, INFO = 16 } command_id;

typedef enum device_choice { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA } device_choice;

/* What is not given is NULL or 0, except for the two times, which are then infinite. */
typedef struct options {
    char **operands;
    int operand_count;
    const char *output, *pred, *witness, *sources, *checkpoint, *weight;
    const char *targets, *no_through, *origins, *per_source;
    const char *along[TROPIC_MPI_MAX_SKIMS],
        *sums[TROPIC_MPI_MAX_SKIMS]; /* graph.along_count of each */
    bool help, json, dry_run, nearest, has_cutoff;
    double cutoff;
    tropic_method method;
    tropic_graph_options graph; /* also every command's semiring, type and format */
    char column_names[1024];    /* which `graph` points into */
    char along_names[TROPIC_MPI_MAX_SKIMS][1024];
    device_choice device;
    const char *transport;
    int grid_rows, grid_cols;
    int64_t ranks, block;
    double checkpoint_every, time_limit;
    int64_t seed, degree, max_weight;
} options;

/* argv[0] is the command's name. */
outcome options_parse(command_id command, int argc, char **argv, options *parsed);

#endif
