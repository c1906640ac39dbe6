#include "manifest.h"

#include "numbers.h"

#include <inttypes.h>
#include <math.h>

enum { FORMAT = 1, MAX_SIDE = 1 << 24 };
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
    identity job;
    int64_t order_count;
    saved_core core;
    int64_t rows_done;
    uint64_t row_digests[MATRICES];
    stored_summary figures;
} stored_head;

_Static_assert(sizeof(stored_head) == 240, "format 1 starts with 30 words");

static stored_summary pack_summary(const summary *figures)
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

static summary unpack_summary(const stored_summary *stored)
{
    const unsigned __int128 sum = (unsigned __int128)stored->sum_high << 64 | stored->sum_low;
    return (summary){
        stored->reachable,
        stored->finite,
        (__int128)sum,
        stored->whole_min,
        stored->whole_max,
        ldexpl((long double)stored->fraction + stored->remainder, (int)stored->exponent),
        stored->real_min,
        stored->real_max};
}

static int64_t digest_bytes(const saved_core *core)
{
    return core->grid_rows * core->grid_cols * (int64_t)sizeof(uint64_t);
}

static int64_t total_bytes(const stored_head *head)
{
    return (int64_t)sizeof *head + digest_bytes(&head->core) +
           head->order_count * (int64_t)sizeof(int32_t) + (int64_t)sizeof(uint64_t);
}

static char *put(char *at, const void *data, int64_t bytes)
{
    return bytes ? mempcpy(at, data, (size_t)bytes) : at;
}

outcome manifest_encode(const manifest *contents, char **bytes, int64_t *count)
{
    stored_head head = {.format = FORMAT,
                        .job = contents->job,
                        .order_count = contents->order_count,
                        .core = contents->core,
                        .rows_done = contents->rows_done,
                        .figures = pack_summary(&contents->figures)};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    memcpy(head.row_digests, contents->row_digests, sizeof head.row_digests);
    *count = total_bytes(&head);
    *bytes = new_array(*count, 1);
    if (!*bytes)
        return FAILED;
    char *at = put(*bytes, &head, sizeof head);
    at = put(at, contents->share_digests, digest_bytes(&head.core));
    at = put(at, contents->order, head.order_count * (int64_t)sizeof(int32_t));
    const uint64_t sum = checksum(*bytes, at - *bytes);
    put(at, &sum, sizeof sum);
    return DONE;
}

static bool within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

static bool makes_sense(const stored_head *head)
{
    const identity *job = &head->job;
    const saved_core *core = &head->core;
    const int64_t least = core->generation != 0, most = least * MAX_SIDE;
    return within(job->vertices, 0, INT32_MAX) && within(job->rows, 0, INT32_MAX) &&
           within(job->semiring, 0, TROPIC_OR_AND) && within(job->type, 0, TROPIC_BOOL) &&
           within(head->order_count, 0, job->vertices) && within(head->rows_done, 0, job->rows) &&
           within(core->generation, 0, INT64_MAX / 2) && within(core->block, least, most) &&
           within(core->pivots_done, 0, least * (job->vertices - head->order_count)) &&
           within(core->grid_rows, least, most) && within(core->grid_cols, least, most) &&
           core->grid_rows * core->grid_cols <= MAX_SIDE;
}

static outcome read_head(const char *bytes, int64_t count, stored_head *head)
{
    uint64_t sum;
    if (count < (int64_t)(sizeof *head + sizeof sum))
        return FAIL(BAD_INPUT, "is damaged: its manifest is cut off");
    memcpy(head, bytes, sizeof *head);
    memcpy(&sum, bytes + count - sizeof sum, sizeof sum);
    if (memcmp(head->magic, MAGIC, sizeof MAGIC) != 0)
        return FAIL(BAD_INPUT, "is damaged: its manifest does not start like one");
    if (sum != checksum(bytes, count - (int64_t)sizeof sum))
        return FAIL(BAD_INPUT, "is damaged: its manifest fails its checksum");
    if (head->format != FORMAT)
        return FAIL(BAD_INPUT, "has format %" PRId64 ", and this version reads format %d",
                    head->format, FORMAT);
    if (!makes_sense(head) || total_bytes(head) != count)
        return FAIL(BAD_INPUT, "is damaged: its manifest contradicts itself");
    return DONE;
}

outcome manifest_decode(const char *bytes, int64_t count, manifest *contents)
{
    stored_head head;
    TRY(read_head(bytes, count, &head));
    *contents = (manifest){.job = head.job,
                           .order = new_array(head.order_count, sizeof(int32_t)),
                           .order_count = head.order_count,
                           .core = head.core,
                           .share_digests = new_array(digest_bytes(&head.core), 1),
                           .rows_done = head.rows_done,
                           .figures = unpack_summary(&head.figures)};
    if (!contents->order || !contents->share_digests)
        return FAIL(FAILED, "does not fit in memory");
    memcpy(contents->row_digests, head.row_digests, sizeof head.row_digests);
    bytes += sizeof head;
    memcpy(contents->share_digests, bytes, (size_t)digest_bytes(&head.core));
    memcpy(contents->order, bytes + digest_bytes(&head.core),
           (size_t)head.order_count * sizeof(int32_t));
    return DONE;
}

uint64_t digest_rows(const tropic_matrix *rows, int64_t first)
{
    const int64_t row_bytes = rows->cols * size_of(rows->type);
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (rows->rows > 1)
    for (int64_t i = 0; i < rows->rows; i++)
        sum += mix((uint64_t)(first + i) << 32 | checksum(row_of(rows, i), row_bytes));
    return sum;
}
