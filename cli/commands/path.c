/* tropic path: one path out of an earlier result. */
#include "base/numbers.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/outputs.h"
#include "commands/result.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct query {
    stored_matrix distances, predecessors;
    char ids_path[PATH_MAX], *ids;
    const char **names;
    int32_t *row, *path;
} query;

/* One distance of any type. */
typedef union element {
    int64_t i64;
    int32_t i32;
    int16_t i16;
    uint8_t truth;
    double f64;
    float f32;
} element;

static long double value_of(element distance, tropic_type type)
{
    switch (type) {
    case TROPIC_F32:
        return distance.f32;
    case TROPIC_F64:
        return distance.f64;
    case TROPIC_I16:
        return distance.i16;
    case TROPIC_I32:
    case TROPIC_U32:
        return distance.i32;
    case TROPIC_I64:
    case TROPIC_U64:
        break;
    case TROPIC_BOOL:
        return distance.truth;
    }
    return (long double)distance.i64;
}

static bool is_no_path(element distance, const stored_matrix *matrix)
{
    element zero = {0};
    tropic_semiring_zero(matrix->semiring, matrix->type, &zero);
    return value_of(distance, matrix->type) == value_of(zero, matrix->type);
}

static outcome find_vertex(const query *asked, const char *name, int64_t *vertex)
{
    for (*vertex = 0; *vertex < asked->distances.npy.cols; ++*vertex)
        if (strcmp(asked->names[*vertex], name) == 0)
            return DONE;
    return FAIL(BAD_INPUT, "%s has no vertex named \"%s\"", asked->ids_path, name);
}

/* A row's source is its one reachable vertex with no predecessor. Without --sources, the first row
 * tried is the right one. */
static outcome find_row(const query *asked, int64_t source, int64_t *row)
{
    const stored_matrix *distances = &asked->distances;
    for (int64_t tried = 0; tried < distances->npy.rows; tried++) {
        element before = {0}, distance = {0};
        *row = (source + tried) % distances->npy.rows;
        TRY(result_read(&asked->predecessors, *row, source, 1, &before));
        if (before.i32 == -1)
            TRY(result_read(distances, *row, source, 1, &distance));
        if (before.i32 == -1 && !is_no_path(distance, distances))
            return DONE;
    }
    return FAIL(BAD_INPUT, "%s has no row for \"%s\": it was not among the --sources",
                distances->path, asked->names[source]);
}

/* The ends of an integer type stand for its infinities. */
static phrase distance_phrase(element distance, tropic_type type, bool json)
{
    const long double highest = (long double)(INT64_MAX >> (64 - 8 * size_of(type)));
    long double real = value_of(distance, type);
    if (!is_float(type) && real < highest && real >= -highest)
        return integer_phrase((int64_t)real);
    if (!is_float(type))
        real = real > 0 ? INFINITY : -INFINITY;
    return json && !isfinite(real) ? (phrase){"null"} : real_phrase(real);
}

static bool is_vertex(const void *asked, const char *name)
{
    return find_vertex(asked, name, &(int64_t){0}) == DONE;
}

static void print_path(const query *asked, const options *given, element distance, int64_t length)
{
    const char *from = given->operands[2], *to = given->operands[3];
    const phrase shown = distance_phrase(distance, asked->distances.type, given->json);
    if (!given->json) {
        for (int64_t i = 0; i < length; i++)
            printf("%s%s", i ? " -> " : "", asked->names[asked->path[i]]);
        if (length)
            printf("\ndistance %s\n", shown.text);
        else
            printf("no path from %s to %s\n", from, to);
        return;
    }
    printf("{\"from\": ");
    print_json_name(from, is_vertex, asked);
    printf(", \"to\": ");
    print_json_name(to, is_vertex, asked);
    printf(", \"distance\": %s, \"path\": [", length ? shown.text : "null");
    for (int64_t i = 0; i < length; i++) {
        printf("%s", i ? ", " : "");
        print_json_name(asked->names[asked->path[i]], is_vertex, asked);
    }
    printf("]}\n");
}

static outcome answer(query *asked, const options *given)
{
    const stored_matrix *distances = &asked->distances;
    int64_t source, target, row, length;
    TRY(result_open(&asked->distances, &asked->predecessors, given->operands));
    names_path(distances->path, COLUMN_NAMES_SUFFIX, asked->ids_path);
    TRY(result_read_names(distances, asked->ids_path, &asked->ids, &asked->names));
    TRY(find_vertex(asked, given->operands[2], &source));
    TRY(find_vertex(asked, given->operands[3], &target));
    TRY(find_row(asked, source, &row));
    const int64_t n = distances->npy.cols;
    asked->row = new_array(n, sizeof(int32_t));
    asked->path = new_array(n, sizeof(int32_t));
    if (!asked->row || !asked->path)
        return FAILED;
    element distance = {0};
    TRY(result_read(distances, row, target, 1, &distance));
    TRY(result_read(&asked->predecessors, row, 0, n, asked->row));
    const tropic_matrix view = tropic_view(asked->row, TROPIC_I32, TROPIC_HOST, 1, n);
    if (tropic_path(&view, source, target, asked->path, n, &length) != TROPIC_OK)
        return FAIL(BAD_INPUT, "%s is damaged: %s", asked->predecessors.path, library_message());
    if (is_no_path(distance, distances) != (length == 0))
        return FAIL(BAD_INPUT, "%s and %s do not belong together: only one of them has this path",
                    distances->path, asked->predecessors.path);
    print_path(asked, given, distance, length);
    return DONE;
}

outcome command_path(const options *given)
{
    query asked = {0};
    const outcome result = answer(&asked, given);
    free(asked.ids);
    free((void *)asked.names);
    free(asked.row);
    free(asked.path);
    return result;
}
