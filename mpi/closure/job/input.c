/* A job's graph: as edges on every rank, or as a dense matrix that they share. */
#include "closure/dense/convert.h"
#include "closure/dense/share.h"
#include "closure/policy.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/view.h"
#include "mpi/closure/job/job.h"

#include <inttypes.h>
#include <stdlib.h>

static void share_edges(tropic_job *job, tropic_semiring semiring)
{
    tropic_comm *comm = job->comm;
    tropic_edges *edges = &job->edges;
    if (comm->group.rank == 0) {
        const tropic_edges *given =
            job->options.graph ? tropic_graph_edges(job->options.graph) : job->options.edges;
        TROPIC_DO(comm, tropic_check_edges(semiring, given));
        if (tropic_works(comm))
            *edges = *given;
    }
    if (!tropic_broadcast_bytes(comm, 0, edges, sizeof *edges))
        return;
    edges->from = tropic_share_array(comm, edges->from, edges->count, sizeof *edges->from);
    edges->to = tropic_share_array(comm, edges->to, edges->count, sizeof *edges->to);
    edges->weights =
        tropic_share_array(comm, edges->weights, edges->count, tropic_type_size(edges->type));
    job->algebra = tropic_algebra_of(semiring, edges->type);
}

static tropic_status read_header(const tropic_graph_options *callers, tropic_npy_reader *reader)
{
    const tropic_npy *npy = &reader->npy;
    tropic_graph_options how;
    TROPIC_TRY(tropic_read_options("npy_options", callers, &how, sizeof how));
    if (how.undirected || how.unweighted || how.zeros == TROPIC_ZEROS_NONE || how.along_count)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                           "npy_options change the edges; use tropic_graph_read");
    TROPIC_TRY(tropic_npy_read_header(reader->path, &reader->npy));
    if (npy->rows != npy->cols)
        return TROPIC_FAIL(TROPIC_BAD_FILE,
                           "%s: the matrix is %" PRId64 " x %" PRId64 ", not square", reader->path,
                           npy->rows, npy->cols);
    reader->type = how.type;
    if (!how.has_type)
        TROPIC_TRY(tropic_npy_choose_type(npy, reader->semiring, &reader->type));
    return tropic_check_semiring(reader->semiring, reader->type);
}

typedef struct sparsity_probe {
    tropic_job *job;
    int64_t limit;
} sparsity_probe;

/* Collects edges until there are too many, which a dense file shows within its first lines. */
static bool extract_edges(void *visitor, const tropic_npy_piece *piece)
{
    enum { EVIDENCE = 1 << 22 };
    const sparsity_probe *probe = visitor;
    tropic_job *job = probe->job;
    tropic_comm *comm = job->comm;
    tropic_edge_array *edges = &job->extracted;
    const int64_t before = edges->count;
    const int64_t count =
        before + tropic_reduced(comm, TROPIC_REDUCE_SUM,
                                tropic_scan(comm, job->algebra.semiring, &piece->lines).count);
    job->is_dense = count > probe->limit || (probe->limit < INT64_MAX && count > EVIDENCE &&
                                             2 * count > piece->read_so_far);
    if (job->is_dense)
        return false;
    const tropic_dist_matrix mine = {
        tropic_distribution_on(comm->group.rank, piece->lines.rows, piece->lines.cols),
        piece->lines};
    tropic_matrix_to_edges(comm, &job->algebra, &mine, NULL, 0, edges);
    for (int64_t e = before; e < edges->count; e++) {
        const int32_t line = edges->from[e] + (int32_t)piece->line,
                      place = edges->to[e] + (int32_t)piece->place;
        edges->from[e] = job->npy.npy.fortran_order ? place : line;
        edges->to[e] = job->npy.npy.fortran_order ? line : place;
    }
    tropic_allgather_edges(comm, job->algebra.type, before, edges);
    return true;
}

/* The most entries with which the matrix is taken as edges. */
static int64_t sparse_limit(const tropic_job *job, int64_t n)
{
    const tropic_mpi_apsp_options *options = &job->options;
    const tropic_mpi_checkpoint *store = options->checkpoint;
    const bool resumes = store && store->encoded && store->saved.job.vertices == n;
    const int64_t usual = tropic_sparse_limit(TROPIC_METHOD_AUTO, n);
    if (job->no_through_count || options->nearest ||
        (resumes && store->saved.method != TROPIC_METHOD_AUTO))
        return INT64_MAX;
    /* A checkpoint of this graph with vertices eliminated goes on that way. */
    if (resumes && store->saved.order_count > 0)
        return options->method == TROPIC_METHOD_AUTO ? tropic_max(usual, tropic_min(n * n, 1 << 16))
                                                     : INT64_MAX;
    if (options->method != TROPIC_METHOD_AUTO)
        return tropic_sparse_limit(options->method, n);
    return !resumes && job->source_count >= 0 &&
                   tropic_prefers_searching(n, job->source_count, &job->resources)
               ? INT64_MAX
               : usual;
}

static void open_npy(tropic_job *job, tropic_semiring semiring)
{
    tropic_comm *comm = job->comm;
    job->npy = (tropic_npy_reader){.path = job->options.npy_path, .semiring = semiring};
    TROPIC_DO(comm, read_header(job->options.npy_options, &job->npy));
    if (!tropic_agree(comm))
        return;
    const int64_t n = job->npy.npy.rows;
    sparsity_probe probe = {job, sparse_limit(job, n)};
    tropic_npy_reader reader = job->npy;
    reader.visit = extract_edges;
    reader.visitor = &probe;
    job->algebra = tropic_algebra_of(semiring, reader.type);
    job->is_dense = probe.limit < 0;
    if (!job->is_dense)
        tropic_read_npy(comm, &reader, NULL);
    if (!tropic_agree(comm) && comm->status == TROPIC_OUT_OF_MEMORY && probe.limit == INT64_MAX)
        tropic_reword(comm, "",
                      ". Zones, the nearest source and every method but dense take a matrix "
                      "as a list of edges, which each rank holds whole");
    if (job->is_dense)
        tropic_free_edges(&job->extracted);
    else
        job->report.nan_count = reader.nan_count;
    job->edges = tropic_edges_in(&job->extracted, reader.type, n);
    TROPIC_DO(comm, tropic_check_edges(semiring, &job->edges));
}

void tropic_open_input(tropic_job *job, tropic_semiring semiring)
{
    tropic_comm *comm = job->comm;
    const tropic_mpi_apsp_options *options = &job->options;
    tropic_share_counts(job);
    if (tropic_agree(comm))
        (options->npy_path ? open_npy : share_edges)(job, semiring);
    tropic_share_question(job);
    if (!tropic_agree(comm))
        return;
    job->identity.vertices = job->report.vertices = job->report.core = job->edges.vertices;
    job->identity.semiring = semiring;
    job->identity.type = job->report.type = job->edges.type;
    job->report.edges = job->is_dense ? -1 : 0;
    for (int64_t e = 0; e < job->edges.count && tropic_works(comm); e++)
        job->report.edges += job->edges.from[e] != job->edges.to[e];
}

/* Only stamps and checkpoints need the hash. */
static bool needs_hash(const tropic_job *job)
{
    return job->checkpoints || tropic_writes(&job->identity, PREDECESSORS);
}

static bool count_and_hash(void *visitor, const tropic_npy_piece *piece)
{
    tropic_job *job = visitor;
    const tropic_matrix *lines = &piece->lines;
    const int64_t first = tropic_max(piece->line, piece->place);
    const int64_t end = tropic_min(piece->line + lines->rows, piece->place + lines->cols);
    const tropic_entry_range range = tropic_scan(job->comm, job->algebra.semiring, lines);
    tropic_merge_ranges(lines->type, &job->dense_range, &range);
    job->report.edges += range.count;
    for (int64_t v = first; v < end; v++)
        job->report.edges -= !tropic_is_zero(
            &job->algebra,
            tropic_weight_at(&job->algebra,
                             tropic_view_at(lines, v - piece->line, v - piece->place), 0));
    if (needs_hash(job))
        job->identity.graph += tropic_hash_block(job->comm, &job->algebra, lines, piece->line,
                                                 piece->place, job->npy.npy.fortran_order);
    return true;
}

void tropic_read_dense(tropic_job *job)
{
    tropic_comm *comm = job->comm;
    const bool keeps_weights = tropic_writes(&job->identity, PREDECESSORS);
    job->weights = keeps_weights ? tropic_take_dist(comm, job->core.distribution, job->algebra.type,
                                                    TROPIC_HOST)
                                 : job->core;
    job->npy.visit = count_and_hash;
    job->npy.visitor = job;
    job->report.edges = 0;
    tropic_read_npy(comm, &job->npy, &job->weights);
    tropic_move(comm, comm->context, job->weights.local, job->core.local);
    tropic_allreduce(comm, TROPIC_REDUCE_SUM, 1, &job->report.edges);
    job->report.nan_count = job->npy.nan_count;
    const tropic_algebra *algebra = &job->algebra;
    const tropic_entry_range *range = &job->dense_range;
    const bool improves =
        range->count > 0 &&
        tropic_beats(algebra, tropic_plus(algebra, range->low, range->high), algebra->one);
    TROPIC_DO(comm, tropic_check_question(algebra, improves, &job->question));
}

void tropic_identify(tropic_job *job)
{
    tropic_comm *comm = job->comm;
    tropic_identity *identity = &job->identity;
    if (!tropic_agree(comm) || comm->dry)
        return;
    if (needs_hash(job))
        identity->graph += tropic_hash_edges(comm, &job->algebra, &job->edges);
    tropic_allreduce(comm, TROPIC_REDUCE_SUM, 1, (int64_t *)&identity->graph);
    tropic_identify_question(job);
    if (job->options.names || needs_hash(job)) {
        size_t bytes;
        char *text = tropic_name_vertices(comm, job->options.npy_path ? NULL : job->options.graph,
                                          job->question.targets, identity, &bytes);
        if (job->options.names)
            tropic_writer_append(comm, &job->options.names->partial, text, (int64_t)bytes);
        free(text);
    }
    if (job->checkpoints)
        tropic_match_checkpoint(comm, job->options.checkpoint, identity, job->is_dense);
}
