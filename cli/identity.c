#include "identity.h"

#include "numbers.h"
#include "outcome.h"
#include "text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

/* A Python comment, "#tropic M S JJJJJJJJJJJJJJJJ NNNNNNNN", in the padding before the newline. */
enum { STAMP_BYTES = 37, STAMP_AT = TROPIC_NPY_HEADER_BYTES - 1 - STAMP_BYTES };
static const char STAMP_MARK[] = "#tropic ";

uint64_t checksum(const void *data, int64_t bytes)
{
    return crc32_z(0, data, (size_t)bytes);
}

static void format_stamp(const stamp *mark, char text[STAMP_BYTES + 1])
{
    snprintf(text, STAMP_BYTES + 1, "%s%x %x %016" PRIx64 " %08" PRIx32, STAMP_MARK,
             (unsigned)mark->matrix & 15, (unsigned)mark->semiring & 15, mark->job,
             (uint32_t)mark->names);
}

void identity_header(const identity *job, int matrix, char header[TROPIC_NPY_HEADER_BYTES])
{
    tropic_npy_format_header(type_of(job, matrix), job->rows, job->vertices, header);
    if (!writes(job, PREDECESSORS))
        return;
    const stamp mark = {matrix, (tropic_semiring)job->semiring,
                        mix(mix(mix(job->graph) ^ job->sources) ^ (uint64_t)job->type), job->names};
    char text[STAMP_BYTES + 1];
    format_stamp(&mark, text);
    memcpy(header + STAMP_AT, text, STAMP_BYTES);
}

bool stamp_read(const char header[TROPIC_NPY_HEADER_BYTES], stamp *found)
{
    char text[STAMP_BYTES + 1] = "", again[STAMP_BYTES + 1], *at = text + strlen(STAMP_MARK);
    memcpy(text, header + STAMP_AT, STAMP_BYTES);
    found->matrix = (int)(strtoull(at, &at, 16) & 15);
    found->semiring = (tropic_semiring)(strtoull(at, &at, 16) & 15);
    found->job = strtoull(at, &at, 16);
    found->names = strtoull(at, &at, 16);
    format_stamp(found, again);
    return strcmp(text, again) == 0 && tropic_semiring_name(found->semiring);
}

char *names_path(const char *matrix_path)
{
    const size_t stem = strlen(matrix_path) - (has_suffix(matrix_path, ".npy") ? 4 : 0);
    return new_text("%.*s.ids.txt", (int)stem, matrix_path);
}
