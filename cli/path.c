/* tropic path: one route out of an earlier result. */
#include "commands.h"
#include "file.h"
#include "identity.h"
#include "numbers.h"
#include "text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct stored_matrix {
    const char *path;
    tropic_npy npy;
    tropic_type type;
    file data;
    stamp mark;
} stored_matrix;

typedef struct query {
    stored_matrix distances, predecessors;
    char *ids_path, *ids;
    const char **names;
    int32_t *row, *route;
} query;

static outcome open_matrix(stored_matrix *matrix, const char *path)
{
    char header[TROPIC_NPY_HEADER_BYTES] = "";
    matrix->path = path;
    TRY(check(tropic_npy_read_header(path, &matrix->npy)));
    TRY(file_open(&matrix->data, path, O_RDONLY));
    if (matrix->npy.data_offset == sizeof header)
        TRY(file_read(&matrix->data, 0, header, sizeof header));
    if (!stamp_read(header, &matrix->mark))
        return FAIL(BAD_INPUT,
                    "the files do not belong together: %s is not from a run of `tropic apsp` with "
                    "--pred",
                    path);
    return check(tropic_npy_choose_type(&matrix->npy, matrix->mark.semiring, &matrix->type));
}

static outcome open_matrices(query *asked, char *const *paths)
{
    const stored_matrix *a = &asked->distances, *b = &asked->predecessors;
    TRY(open_matrix(&asked->distances, paths[0]));
    TRY(open_matrix(&asked->predecessors, paths[1]));
    if (a->mark.job != b->mark.job || a->mark.names != b->mark.names ||
        a->mark.semiring != b->mark.semiring || a->npy.rows != b->npy.rows ||
        a->npy.cols != b->npy.cols)
        return FAIL(BAD_INPUT, "%s and %s do not belong together: they come from different jobs",
                    a->path, b->path);
    if (a->mark.matrix != DISTANCES || b->mark.matrix != PREDECESSORS || b->npy.kind != 'i' ||
        b->npy.item_bytes != 4)
        return FAIL(BAD_INPUT, "%s must hold the distances, and %s the predecessors", a->path,
                    b->path);
    return DONE;
}

static outcome read_names(query *asked)
{
    const stored_matrix *matrix = &asked->distances;
    int64_t bytes, count = 0;
    asked->ids_path = names_path(matrix->path);
    if (!asked->ids_path)
        return FAILED;
    if (read_whole_file(asked->ids_path, &asked->ids, &bytes) != DONE)
        return FAIL(BAD_INPUT, "%s; it holds the names of the vertices", failure_message);
    asked->names = new_array(smaller(matrix->npy.cols, bytes), sizeof *asked->names);
    if (!asked->names)
        return FAILED;
    const bool belongs = checksum(asked->ids, bytes) == matrix->mark.names;
    for (char *rest = asked->ids; belongs && rest && *rest && count < matrix->npy.cols;)
        asked->names[count++] = strsep(&rest, "\n");
    if (!belongs || count != matrix->npy.cols)
        return FAIL(BAD_INPUT,
                    "%s and %s do not belong together: those are not its vertices' names",
                    matrix->path, asked->ids_path);
    return DONE;
}

static outcome find_vertex(const query *asked, const char *name, int64_t *vertex)
{
    for (*vertex = 0; *vertex < asked->distances.npy.cols; ++*vertex)
        if (strcmp(asked->names[*vertex], name) == 0)
            return DONE;
    return FAIL(BAD_INPUT, "%s has no vertex named \"%s\"", asked->ids_path, name);
}

static outcome read_entries(const stored_matrix *matrix, int64_t row, int64_t col, int64_t count,
                            void *entries)
{
    const tropic_npy *npy = &matrix->npy;
    return file_read(&matrix->data, npy->data_offset + (row * npy->cols + col) * npy->item_bytes,
                     entries, count * npy->item_bytes);
}

/* A row's source is its one reachable vertex with no predecessor. Without --sources, the first row
 * tried is the right one. */
static outcome find_row(const query *asked, int64_t source, int64_t *row)
{
    const stored_matrix *distances = &asked->distances;
    const element zero = zero_of(distances->mark.semiring, distances->type);
    for (int64_t tried = 0; tried < distances->npy.rows; tried++) {
        element before = {0}, distance = {0};
        *row = (source + tried) % distances->npy.rows;
        TRY(read_entries(&asked->predecessors, *row, source, 1, &before));
        if (before.i32 == -1)
            TRY(read_entries(distances, *row, source, 1, &distance));
        if (before.i32 == -1 && !is_equal(distance, zero, distances->type))
            return DONE;
    }
    return FAIL(BAD_INPUT, "%s has no row for \"%s\": it was not among the --sources",
                distances->path, asked->names[source]);
}

/* The ends of an integer type stand for its infinities. */
static phrase distance_phrase(element distance, tropic_type type, bool json)
{
    const int64_t wholes[] = {[TROPIC_I16] = distance.i16,
                              [TROPIC_I32] = distance.i32,
                              [TROPIC_I64] = distance.i64,
                              [TROPIC_BOOL] = distance.truth};
    const int64_t whole = wholes[type], highest = INT64_MAX >> (64 - 8 * size_of(type));
    double real = type == TROPIC_F32 ? distance.f32 : distance.f64;
    if (!is_float(type) && whole < highest && whole >= -highest)
        return integer_phrase(whole);
    if (!is_float(type))
        real = whole > 0 ? INFINITY : -INFINITY;
    return json && !isfinite(real) ? (phrase){"null"} : real_phrase(real);
}

static void print_route(const query *asked, const options *given, element distance, int64_t length)
{
    const char *from = given->operands[2], *to = given->operands[3];
    const phrase shown = distance_phrase(distance, asked->distances.type, given->json);
    if (!given->json) {
        for (int64_t i = 0; i < length; i++)
            printf("%s%s", i ? " -> " : "", asked->names[asked->route[i]]);
        if (length)
            printf("\ndistance %s\n", shown.text);
        else
            printf("no path from %s to %s\n", from, to);
        return;
    }
    printf("{\"from\": ");
    print_json_string(from);
    printf(", \"to\": ");
    print_json_string(to);
    printf(", \"distance\": %s, \"path\": [", length ? shown.text : "null");
    for (int64_t i = 0; i < length; i++) {
        printf("%s", i ? ", " : "");
        print_json_string(asked->names[asked->route[i]]);
    }
    printf("]}\n");
}

static outcome answer(query *asked, const options *given)
{
    const stored_matrix *distances = &asked->distances;
    int64_t source, target, row, length;
    TRY(open_matrices(asked, given->operands));
    TRY(read_names(asked));
    TRY(find_vertex(asked, given->operands[2], &source));
    TRY(find_vertex(asked, given->operands[3], &target));
    TRY(find_row(asked, source, &row));
    const int64_t n = distances->npy.cols;
    asked->row = new_array(n, sizeof(int32_t));
    asked->route = new_array(n, sizeof(int32_t));
    if (!asked->row || !asked->route)
        return FAILED;
    element distance = {0};
    TRY(read_entries(distances, row, target, 1, &distance));
    TRY(read_entries(&asked->predecessors, row, 0, n, asked->row));
    const tropic_matrix view = tropic_view(asked->row, TROPIC_I32, TROPIC_HOST, 1, n);
    if (tropic_path(&view, source, target, asked->route, n, &length) != TROPIC_OK)
        return FAIL(BAD_INPUT, "%s is damaged: %s", asked->predecessors.path, library_message());
    const element zero = zero_of(distances->mark.semiring, distances->type);
    if (is_equal(distance, zero, distances->type) != (length == 0))
        return FAIL(BAD_INPUT, "%s and %s do not belong together: only one of them has this path",
                    distances->path, asked->predecessors.path);
    print_route(asked, given, distance, length);
    return DONE;
}

outcome command_path(const options *given)
{
    query asked = {0};
    const outcome result = answer(&asked, given);
    file_close(&asked.distances.data);
    file_close(&asked.predecessors.data);
    free(asked.ids_path);
    free(asked.ids);
    free((void *)asked.names);
    free(asked.row);
    free(asked.route);
    return result;
}
