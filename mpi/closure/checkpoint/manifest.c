#include "mpi/closure/checkpoint/manifest.h"

#include "core/memory.h"
#include "core/view.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <string.h>
#include <zlib.h>

enum {
    NEWEST_FORMAT = 2,
    MAX_SIDE = 1 << 24,
    FIRST_IDENTITY_BYTES = offsetof(tropic_identity, cols)
};
static const char MAGIC[8] = {'T', 'R', 'O', 'P', 'I', 'C', 'C', 'P'};

typedef struct stored_summary {
    int64_t reachable, finite;
    uint64_t sum_low;
    int64_t sum_high, whole_min, whole_max;
    double fraction, remainder; /* real_sum is their sum times 2^exponent */
    int64_t exponent;
    double real_min, real_max;
} stored_summary;

typedef struct stored_head {
    char magic[8];
    int64_t format;
    char identity[FIRST_IDENTITY_BYTES];
    int64_t order_count;
    tropic_saved_core core;
    int64_t rows_done;
    uint64_t row_digests[ORIGINS];
    stored_summary figures;
    /* Format 2 goes on. */
    char more_identity[sizeof(tropic_identity) - FIRST_IDENTITY_BYTES];
    int64_t method;
    uint64_t more_digests[MATRICES - ORIGINS];
} stored_head;

enum { FIRST_HEAD_BYTES = offsetof(stored_head, more_identity) };

_Static_assert(FIRST_HEAD_BYTES == 240 && sizeof(stored_head) == 384,
               "the formats start with 30 and 48 words");

static int64_t head_bytes(const stored_head *head)
{
    return head->format == 1 ? FIRST_HEAD_BYTES : (int64_t)sizeof *head;
}

/* A job that format 1 can hold gets that, so that version 1.0 can resume it too. */
static int64_t format_for(const tropic_manifest *contents)
{
    bool is_plain = contents->method == TROPIC_METHOD_AUTO && contents->job.matrices < 1 << ORIGINS;
    for (int i = 0; i < ASKS; i++)
        is_plain &= contents->job.asks[i] == 0;
    return is_plain ? 1 : NEWEST_FORMAT;
}

static tropic_identity identity_in(const stored_head *head)
{
    tropic_identity job;
    memcpy(mempcpy(&job, head->identity, sizeof head->identity), head->more_identity,
           sizeof head->more_identity);
    job.cols = head->format == 1 ? job.vertices : job.cols;
    return job;
}

static stored_summary pack_summary(const tropic_summary *figures)
{
    int exponent;
    const long double fraction = frexpl(figures->real_sum, &exponent);
    return (stored_summary){figures->reachable,
                            figures->finite,
                            (uint64_t)figures->whole_sum,
                            (int64_t)(figures->whole_sum >> 64),
                            figures->whole_min,
                            figures->whole_max,
                            (double)fraction,
                            (double)(fraction - (double)fraction),
                            exponent,
                            figures->real_min,
                            figures->real_max};
}

static tropic_summary unpack_summary(const stored_summary *stored)
{
    const unsigned __int128 sum = (unsigned __int128)stored->sum_high << 64 | stored->sum_low;
    return (tropic_summary){
        stored->reachable,
        stored->finite,
        (__int128)sum,
        stored->whole_min,
        stored->whole_max,
        ldexpl((long double)stored->fraction + stored->remainder, (int)stored->exponent),
        stored->real_min,
        stored->real_max};
}

static int64_t digest_bytes(const tropic_saved_core *core)
{
    return core->grid_rows * core->grid_cols * (int64_t)sizeof(uint64_t);
}

static int64_t total_bytes(const stored_head *head)
{
    return head_bytes(head) + digest_bytes(&head->core) +
           head->order_count * (int64_t)sizeof(int32_t) + (int64_t)sizeof(uint64_t);
}

static char *put(char *at, const void *data, int64_t bytes)
{
    return bytes ? mempcpy(at, data, (size_t)bytes) : at;
}

tropic_status tropic_encode_manifest(const tropic_manifest *contents, char **bytes, int64_t *count)
{
    stored_head head = {.format = format_for(contents),
                        .order_count = contents->order_count,
                        .core = contents->core,
                        .rows_done = contents->rows.count,
                        .figures = pack_summary(&contents->rows.figures),
                        .method = contents->method};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    memcpy(head.row_digests, contents->rows.digests, sizeof head.row_digests);
    memcpy(head.more_digests, contents->rows.digests + ORIGINS, sizeof head.more_digests);
    memcpy(head.identity, &contents->job, sizeof head.identity);
    memcpy(head.more_identity, (const char *)&contents->job + sizeof head.identity,
           sizeof head.more_identity);
    *count = total_bytes(&head);
    *bytes = tropic_host_array(*count, 1, "a manifest");
    if (!*bytes)
        return TROPIC_OUT_OF_MEMORY;
    char *at = put(*bytes, &head, head_bytes(&head));
    at = put(at, contents->share_digests, digest_bytes(&head.core));
    at = put(at, contents->order, head.order_count * (int64_t)sizeof(int32_t));
    const uint64_t sum = crc32_z(0, (const Bytef *)*bytes, (size_t)(at - *bytes));
    put(at, &sum, sizeof sum);
    return TROPIC_OK;
}

static bool within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

static bool makes_sense(const stored_head *head)
{
    const tropic_identity whole = identity_in(head), *job = &whole;
    const tropic_saved_core *core = &head->core;
    const int64_t least = core->generation != 0, most = least * MAX_SIDE;
    return within(job->vertices, 0, INT32_MAX) && within(job->rows, 0, INT32_MAX) &&
           within(job->semiring, 0, TROPIC_SEMIRING_COUNT - 1) &&
           within(job->type, 0, TROPIC_TYPE_COUNT - 1) && within(job->cols, 0, INT32_MAX) &&
           within(job->zones, 0, job->vertices) &&
           (head->method == TROPIC_METHOD_AUTO ||
            within(head->method, TROPIC_METHOD_TREE, TROPIC_METHOD_DIJKSTRA)) &&
           within(head->order_count, 0, job->vertices + job->zones) &&
           within(head->rows_done, 0, job->rows) && within(core->generation, 0, INT64_MAX / 2) &&
           within(core->block, least, most) &&
           within(core->pivots_done, 0, least * (job->vertices + job->zones - head->order_count)) &&
           within(core->grid_rows, least, most) && within(core->grid_cols, least, most) &&
           core->grid_rows * core->grid_cols <= MAX_SIDE;
}

static tropic_status read_head(const char *bytes, int64_t count, stored_head *head)
{
    uint64_t sum;
    if (count < FIRST_HEAD_BYTES + (int64_t)sizeof sum)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is damaged: its manifest is cut off");
    *head = (stored_head){0};
    memcpy(head, bytes, FIRST_HEAD_BYTES);
    memcpy(&sum, bytes + count - sizeof sum, sizeof sum);
    if (memcmp(head->magic, MAGIC, sizeof MAGIC) != 0)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is damaged: its manifest does not start like one");
    if (sum != crc32_z(0, (const Bytef *)bytes, (size_t)count - sizeof sum))
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is damaged: its manifest fails its checksum");
    if (!within(head->format, 1, NEWEST_FORMAT))
        return TROPIC_FAIL(TROPIC_BAD_FILE,
                           "has format %" PRId64 ", and this version reads formats 1 to %d",
                           head->format, NEWEST_FORMAT);
    memcpy(head, bytes, (size_t)(count < head_bytes(head) ? count : head_bytes(head)));
    if (!makes_sense(head) || total_bytes(head) != count)
        return TROPIC_FAIL(TROPIC_BAD_FILE, "is damaged: its manifest contradicts itself");
    return TROPIC_OK;
}

tropic_status tropic_decode_manifest(const char *bytes, int64_t count, tropic_manifest *contents)
{
    stored_head head;
    TROPIC_TRY(read_head(bytes, count, &head));
    const char *digests = bytes + head_bytes(&head);
    *contents =
        (tropic_manifest){.job = identity_in(&head),
                          .order = (const int32_t *)(digests + digest_bytes(&head.core)),
                          .order_count = head.order_count,
                          .core = head.core,
                          .share_digests = (const uint64_t *)digests,
                          .rows = {head.rows_done,
                                   {head.row_digests[DISTANCES], head.row_digests[PREDECESSORS]},
                                   unpack_summary(&head.figures)},
                          .method = (tropic_method)head.method};
    memcpy(contents->rows.digests + ORIGINS, head.more_digests, sizeof head.more_digests);
    return TROPIC_OK;
}

uint64_t tropic_digest_rows(const tropic_comm *comm, const tropic_matrix *rows, int64_t first)
{
    const size_t row_bytes = (size_t)rows->cols * tropic_type_size(rows->type);
    const int threads = rows->rows > 1 ? tropic_context_threads(&comm->host) : 1;
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(threads) if (threads > 1)
    for (int64_t i = 0; i < rows->rows; i++)
        sum += tropic_mix((uint64_t)(first + i) << 32 |
                          crc32_z(0, tropic_view_at(rows, i, 0), row_bytes));
    return sum;
}
