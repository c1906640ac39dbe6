#include "mpi/closure/checkpoint/identity.h"

#include "closure/edges.h"
#include "core/view.h"
#include "cpu/team.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

/* Of the weight's own bytes, with zeros above them. */
static inline uint64_t hash_edge(const tropic_algebra *algebra, int64_t from, int64_t to,
                                 tropic_weight weight)
{
    tropic_scalar stored = {0};
    uint64_t bits;
    tropic_store_weight(algebra, &stored, 0, weight);
    memcpy(&bits, &stored, sizeof bits);
    return tropic_is_zero(algebra, weight)
               ? 0
               : tropic_mix(tropic_mix((uint64_t)from << 32 | (uint64_t)to) ^ bits);
}

uint64_t tropic_hash_edges(const tropic_comm *comm, const tropic_algebra *algebra,
                           const tropic_edges *edges)
{
    uint64_t sum = 0;
    const int64_t end = tropic_part_start(edges->count, 1, comm->group.ranks, comm->group.rank + 1);
    for (int64_t e = tropic_part_start(edges->count, 1, comm->group.ranks, comm->group.rank);
         e < end; e++)
        sum +=
            hash_edge(algebra, edges->from[e], edges->to[e], tropic_edge_weight(algebra, edges, e));
    return sum;
}

typedef struct block_hash {
    tropic_algebra algebra;
    tropic_matrix block;
    int64_t row, col;
    bool transposed;
    uint64_t *sum;
} block_hash;

static void hash_row(const void *argument, int64_t i, int thread)
{
    (void)thread;
    const block_hash job = *(const block_hash *)argument;
    const void *weights = tropic_view_at(&job.block, i, 0);
    uint64_t sum = 0;
    for (int64_t j = 0; j < job.block.cols; j++)
        sum += hash_edge(&job.algebra, job.transposed ? job.col + j : job.row + i,
                         job.transposed ? job.row + i : job.col + j,
                         tropic_weight_at(&job.algebra, weights, j));
#pragma omp atomic
    *job.sum += sum;
}

uint64_t tropic_hash_block(const tropic_comm *comm, const tropic_algebra *algebra,
                           const tropic_matrix *block, int64_t row, int64_t col, bool transposed)
{
    enum { CYCLES_PER_EDGE = 8 };
    uint64_t sum = 0;
    const block_hash job = {*algebra, *block, row, col, transposed, &sum};
    tropic_team_run(
        tropic_team_size(&comm->host, (double)(block->rows * block->cols) * CYCLES_PER_EDGE),
        block->rows, hash_row, &job);
    return sum;
}

static tropic_status list_names(const tropic_graph *graph, const int32_t *targets, int64_t count,
                                char **text, size_t *bytes)
{
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    FILE *stream = open_memstream(text, bytes);
    bool complete = stream != NULL;
    for (int64_t j = 0; complete && j < count; j++) {
        const int64_t v = targets ? targets[j] : j;
        complete = (graph ? fprintf(stream, "%s\n", tropic_graph_vertex_name(graph, v, buffer))
                          : fprintf(stream, "%" PRId64 "\n", v)) > 0;
    }
    complete = stream && fclose(stream) == 0 && complete;
    return complete ? TROPIC_OK
                    : TROPIC_FAIL(TROPIC_OUT_OF_MEMORY, "out of memory for the vertices' names");
}

char *tropic_name_vertices(tropic_comm *comm, const tropic_graph *graph, const int32_t *targets,
                           tropic_identity *job, size_t *bytes)
{
    char *text = NULL;
    *bytes = 0;
    if (comm->group.rank == 0)
        TROPIC_DO(comm, list_names(graph, targets, job->cols, &text, bytes));
    job->names = crc32_z(0, (const Bytef *)text, *bytes);
    tropic_broadcast_bytes(comm, 0, &job->names, sizeof job->names);
    return text;
}

/* The stamp is a Python comment in the padding before the newline. `tropic path` reads it. */
void tropic_result_header(const tropic_identity *job, int matrix,
                          char header[TROPIC_NPY_HEADER_BYTES])
{
    enum { STAMP_BYTES = 37, STAMP_AT = TROPIC_NPY_HEADER_BYTES - 1 - STAMP_BYTES };
    tropic_npy_format_header(tropic_result_type(job, matrix), job->rows,
                             tropic_result_cols(job, matrix), header);
    if (!tropic_writes(job, PREDECESSORS) || matrix > PREDECESSORS)
        return;
    const uint64_t asked = job->sources ^ job->asks[ASKS_ZONES] ^ job->asks[ASKS_CUTOFF];
    char text[STAMP_BYTES + 1];
    snprintf(text, sizeof text, "#tropic %x %x %016" PRIx64 " %08" PRIx32, (unsigned)matrix & 15,
             (unsigned)job->semiring & 15,
             tropic_mix(tropic_mix(tropic_mix(job->graph) ^ asked) ^ (uint64_t)job->type),
             (uint32_t)job->names);
    memcpy(header + STAMP_AT, text, STAMP_BYTES);
}
