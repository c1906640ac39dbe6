#include "cpu/sparse/csr.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/memory.h"
#include "cpu/sparse/kernels.h"
#include "cpu/team.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

/* ---- Checks. A fast scan only finds that there is a fault, and a slow one names it. ---- */

typedef struct scan {
    const tropic_csr *csr;
    int64_t lines, depth, parts;
    atomic_bool *faulty;
} scan;

static void scan_part(const void *argument, int64_t part, int thread)
{
    (void)thread;
    const scan *job = argument;
    const tropic_csr *csr = job->csr;
    const int64_t top = tropic_part_start(job->lines, 1, job->parts, part);
    const int64_t lines = tropic_part_start(job->lines, 1, job->parts, part + 1) - top;
    const int64_t skipped = tropic_part_start(csr->count, 1, job->parts, part);
    const int64_t count = tropic_part_start(csr->count, 1, job->parts, part + 1) - skipped;
    const int64_t first = tropic_index_at(csr->begins, csr->wide, 0) + skipped;
    const size_t size = csr->wide ? sizeof(int64_t) : sizeof(int32_t);
    const tropic_sparse_kernels *kernels =
        tropic_sparse_kernels_of(csr->wide ? TROPIC_I64 : TROPIC_I32);
    const char *offsets = (const char *)csr->begins + (size_t)top * size;
    const tropic_scalar most =
        csr->wide ? (tropic_scalar){.i64 = job->depth - 1}
                  : (tropic_scalar){.i32 = (int32_t)tropic_min(job->depth - 1, INT32_MAX)};
    if (kernels->any_outside(offsets, lines, offsets + size, 1) ||
        (count &&
         kernels->any_outside((const char *)csr->indices + (size_t)first * size, count, &most, 0)))
        *job->faulty = true;
}

static tropic_status name_fault(const scan *job, int64_t count)
{
    const tropic_csr *csr = job->csr;
    int64_t least = 0;
    for (int64_t i = 0; i <= job->lines; i++) {
        const int64_t offset = tropic_index_at(csr->begins, csr->wide, i);
        if (offset < least || offset > count)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "sparse->offsets[%" PRId64 "] is %" PRId64
                               ", but must be from %" PRId64 " to the count of %" PRId64,
                               i, offset, least, count);
        least = offset;
    }
    for (int64_t e = tropic_index_at(csr->begins, csr->wide, 0); e < least; e++) {
        const int64_t index = tropic_index_at(csr->indices, csr->wide, e);
        if (index < 0 || index >= job->depth)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "sparse->indices[%" PRId64 "] is %" PRId64
                               ", but must be at least 0 and below %" PRId64,
                               e, index, job->depth);
    }
    return TROPIC_OK;
}

tropic_status tropic_csr_read(const tropic_context *context, const tropic_sparse_matrix *sparse,
                              tropic_csr *csr)
{
    static const int32_t no_lines = 0;
    atomic_bool faulty = false;
    scan job = {csr, sparse->by_columns ? sparse->cols : sparse->rows,
                sparse->by_columns ? sparse->rows : sparse->cols, 1, &faulty};
    const bool wide = job.lines && sparse->index_type == TROPIC_I64;
    const char *offsets = job.lines ? sparse->offsets : &no_lines;
    *csr = (tropic_csr){.begins = offsets,
                        .ends = offsets + (wide ? sizeof(int64_t) : sizeof(int32_t)),
                        .indices = sparse->indices,
                        .values = sparse->values,
                        .wide = wide};
    const int64_t first = tropic_index_at(offsets, wide, 0);
    const int64_t end = tropic_index_at(offsets, wide, job.lines);
    if (first < 0 || end < first || end > sparse->count)
        return name_fault(&job, sparse->count);
    csr->count = end - first;
    const int threads = tropic_team_size(context, (double)(job.lines + csr->count));
    job.parts = threads;
    tropic_team_run(threads, job.parts, scan_part, &job);
    return faulty ? name_fault(&job, sparse->count) : TROPIC_OK;
}

bool tropic_csr_is_sorted(const tropic_csr *csr, int64_t lines)
{
    const bool wide = csr->wide;
    for (int64_t i = 0; i < lines; i++) {
        const int64_t end = tropic_index_at(csr->ends, wide, i);
        for (int64_t e = tropic_index_at(csr->begins, wide, i) + 1; e < end; e++)
            if (tropic_index_at(csr->indices, wide, e) < tropic_index_at(csr->indices, wide, e - 1))
                return false;
    }
    return true;
}

/* ---- Transposition, by a counting sort ---- */

static inline void move_value(char *to, const char *from, size_t size)
{
    if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else
        memcpy(to, from, size);
}

tropic_status tropic_csr_transpose(tropic_csr from, tropic_type type, int64_t lines, int64_t depth,
                                   tropic_csr *to, void **memory)
{
    const size_t size = tropic_type_size(type);
    const int64_t value_words = tropic_ceil_div(from.count, (int64_t)(sizeof(int64_t) / size));
    int64_t *offsets = tropic_host_array(depth + 2 + from.count + value_words, sizeof *offsets,
                                         "a sorted copy of the sparse factor");
    if (!offsets)
        return TROPIC_OUT_OF_MEMORY;
    int64_t *indices = offsets + depth + 2;
    char *values = (char *)(indices + from.count);
    memset(offsets, 0, (size_t)(depth + 2) * sizeof *offsets);
    for (int64_t i = 0; i < lines; i++) {
        const int64_t end = tropic_index_at(from.ends, from.wide, i);
        for (int64_t e = tropic_index_at(from.begins, from.wide, i); e < end; e++)
            offsets[tropic_index_at(from.indices, from.wide, e) + 2]++;
    }
    for (int64_t j = 0; j < depth; j++)
        offsets[j + 2] += offsets[j + 1];
    for (int64_t i = 0; i < lines; i++) {
        const int64_t end = tropic_index_at(from.ends, from.wide, i);
        for (int64_t e = tropic_index_at(from.begins, from.wide, i); e < end; e++) {
            const int64_t place = offsets[tropic_index_at(from.indices, from.wide, e) + 1]++;
            indices[place] = i;
            move_value(values + (size_t)place * size, (const char *)from.values + (size_t)e * size,
                       size);
        }
    }
    *to = (tropic_csr){.begins = offsets,
                       .ends = offsets + 1,
                       .indices = indices,
                       .values = values,
                       .wide = true,
                       .count = from.count};
    *memory = offsets;
    return TROPIC_OK;
}
