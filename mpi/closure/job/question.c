/* What a job asks of its graph. Rank 0 is given that, and all ranks need it. */
#include "core/arithmetic.h"
#include "core/check.h"
#include "mpi/closure/job/job.h"

#include <string.h>

const void *tropic_share_array(tropic_comm *comm, const void *array, int64_t count,
                               size_t item_bytes)
{
    const bool leads = comm->group.rank == 0;
    if (!tropic_reduced(comm, TROPIC_REDUCE_MAX, leads && array))
        return NULL;
    void *mine =
        leads ? (void *)array : tropic_take(comm, TROPIC_HOST, count * (int64_t)item_bytes);
    tropic_broadcast_bytes(comm, 0, mine, count * (int64_t)item_bytes);
    return mine;
}

/* A list that is not there has a count of -1. */
void tropic_share_counts(tropic_job *job)
{
    tropic_mpi_apsp_options *options = &job->options;
    int64_t counts[] = {options->sources ? options->source_count : -1,
                        options->targets ? options->target_count : -1,
                        options->no_through ? options->no_through_count : 0, options->nearest != 0,
                        options->method};
    tropic_broadcast_bytes(job->comm, 0, counts, sizeof counts);
    job->source_count = counts[0];
    job->question.cols = counts[1];
    job->no_through_count = counts[2];
    options->nearest = (int)counts[3];
    options->method = (tropic_method)counts[4];
}

static tropic_status check_question(const tropic_job *job)
{
    const tropic_mpi_apsp_options *options = &job->options;
    const int64_t n = job->edges.vertices;
    TROPIC_TRY(tropic_check_vertices("sources", options->sources, options->source_count, n));
    TROPIC_TRY(tropic_check_vertices("targets", options->targets, options->target_count, n));
    TROPIC_TRY(
        tropic_check_vertices("no_through", options->no_through, options->no_through_count, n));
    if (tropic_writes(&job->identity, PREDECESSORS) && (options->targets || options->nearest))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "predecessors cannot go with %s",
                           options->targets ? "targets" : "nearest");
    if (tropic_writes(&job->identity, ORIGINS) && !options->nearest)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "origins need nearest");
    if (options->nearest && (options->sources ? options->source_count : n) == 0)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "nearest needs a source");
    if (options->cutoff && isnan(*options->cutoff))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "cutoff is NaN");
    if (options->skims > 0 && options->npy_path)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "skims need edges, and npy_path is a matrix");
    return options->skims > 0 && job->edges.count > 0
               ? tropic_check_present("along", options->along)
               : TROPIC_OK;
}

void tropic_share_question(tropic_job *job)
{
    tropic_comm *comm = job->comm;
    const tropic_mpi_apsp_options *options = &job->options;
    tropic_question *question = &job->question;
    tropic_identity *identity = &job->identity;
    if (comm->group.rank == 0)
        TROPIC_DO(comm, check_question(job));
    if (!tropic_agree(comm))
        return;
    const int64_t n = job->edges.vertices;
    job->source_count = job->source_count < 0 ? n : job->source_count;
    question->cols = question->cols < 0 ? n : question->cols;
    job->sources = tropic_share_array(comm, options->sources, job->source_count, sizeof(int32_t));
    job->no_through =
        tropic_share_array(comm, options->no_through, job->no_through_count, sizeof(int32_t));
    question->targets = tropic_share_array(comm, options->targets, question->cols, sizeof(int32_t));
    question->along =
        tropic_share_array(comm, options->along, options->skims * job->edges.count, sizeof(double));
    if (comm->group.rank == 0)
        question->cutoff = tropic_cutoff_at(&job->algebra, options->cutoff);
    tropic_broadcast_bytes(comm, 0, &question->cutoff, sizeof question->cutoff);
    question->nearest_of = options->nearest ? job->source_count : 0;
    question->skims = options->skims;
    question->predecessors = tropic_writes(identity, PREDECESSORS);
    question->distances = question->predecessors || tropic_writes(identity, DISTANCES);
    question->tallies = true;
    identity->rows = job->report.rows = options->nearest ? 1 : job->source_count;
    identity->cols = job->report.columns = question->cols;
    question->rows = tropic_ceil_div(identity->rows, job->resources.ranks);
    TROPIC_DO(comm, tropic_check_question(&job->algebra, false, question));
}

/* Never 0, unless the list is NULL or is for format 1's hash of no sources. */
static uint64_t hash_list(const int32_t *list, int64_t count, uint64_t hash)
{
    for (int64_t i = 0; list && i < count; i++)
        hash = tropic_mix(hash ^ (uint64_t)list[i]);
    return list ? hash : 0;
}

/* Like the graph's, whatever the order of the edges. */
static uint64_t hash_along(const tropic_job *job)
{
    const tropic_edges *edges = &job->edges;
    uint64_t sum = (uint64_t)job->question.skims;
    for (int64_t k = 0, at = 0; k < job->question.skims; k++)
        for (int64_t e = 0; e < edges->count; e++, at++) {
            const tropic_weight value = {.real = job->question.along[at]};
            const uint64_t ends = (uint64_t)edges->from[e] << 32 | (uint64_t)edges->to[e];
            sum += tropic_mix(tropic_mix(tropic_mix(ends) ^ (uint64_t)k) ^ (uint64_t)value.whole);
        }
    return sum;
}

void tropic_identify_question(tropic_job *job)
{
    const tropic_question *question = &job->question;
    tropic_identity *identity = &job->identity;
    const tropic_zones *zones = job->solver ? &job->solver->zones : NULL;
    identity->sources = hash_list(job->sources, job->source_count, 0);
    identity->asks[ASKS_TARGETS] = hash_list(question->targets, question->cols, 1);
    if (zones && zones->count) {
        identity->zones = zones->count;
        identity->asks[ASKS_ZONES] =
            hash_list(zones->split.to + zones->given.count, zones->count, 2);
    }
    identity->asks[ASKS_CUTOFF] =
        question->cutoff.applies ? tropic_mix((uint64_t)question->cutoff.limit.whole) : 0;
    identity->asks[ASKS_NEAREST] = question->nearest_of > 0;
    identity->asks[ASKS_ALONG] = job->checkpoints ? hash_along(job) : 0;
}
