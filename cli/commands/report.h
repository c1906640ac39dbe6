/* What apsp prints on standard output. */
#ifndef TROPIC_CLI_REPORT_H
#define TROPIC_CLI_REPORT_H

#include "commands/vertices.h"

#include <tropic/mpi.h>

/* One run of apsp. */
typedef struct job {
    const options *given;
    input graph;
    vertex_list sources, targets, zones;
    tropic_mpi_apsp_report report;
    bool on_gpu;
} job;

void report_result(const job *run);

/* `obstacle` is why the job would be refused here, or NULL. */
void report_plan(const job *run, const char *obstacle);

#endif
