/* Reads each file of the data folder's expected.tsv, and compares its shortest paths with the row.
 */
#include "data.h"
#include "samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_NAME, OPTION_TEXT = 3, VERTICES, SOURCES, PAIRS, SUM, MAX, MIN, COLUMNS };
enum { ROWS_AT_ONCE = 256 };

typedef struct summary {
    double pairs, max, min;
    long double sum;
} summary;

static tropic_graph_options parse_options(const char *text)
{
    tropic_graph_options options = *OPTIONS(.has_type = 1, .type = TROPIC_F64);
    const char *columns = strstr(text, "cols=");
    options.undirected = strstr(text, "undirected") != NULL;
    options.unweighted = strstr(text, "unit") != NULL;
    if (columns) { /* single digits that count from 0 */
        options.from_column = columns[5] - '0' + 1;
        options.to_column = columns[7] - '0' + 1;
        options.weight_column = columns[8] == ',' ? columns[9] - '0' + 1 : 0;
    }
    return options;
}

static void add_distances(const double *distances, int64_t count, summary *total)
{
    summary part = *total;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        if (isinf(distances[i]))
            continue;
        part.pairs++;
        sum += distances[i];
        part.max = distances[i] > part.max ? distances[i] : part.max;
        part.min = distances[i] < part.min ? distances[i] : part.min;
    }
    part.sum += sum;
    *total = part;
}

static tropic_status add_rows(tropic_solver *solver, int64_t n, int32_t sources, summary *total)
{
    tropic_solver_info info = TROPIC_SOLVER_INFO_INIT;
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    int32_t batch[ROWS_AT_ONCE];
    assert_ok(tropic_solver_describe(solver, &info));
    const int64_t core_size = info.core_count * info.core_count;
    double *memory = malloc((size_t)(core_size + ROWS_AT_ONCE * n) * sizeof *memory);
    const tropic_matrix core =
        tropic_view(memory, TROPIC_F64, TROPIC_HOST, info.core_count, info.core_count);
    tropic_status status = tropic_solver_close_core(solver, &core, NULL);
    options.sources = batch;
    for (int32_t source = 0; source < sources && status == TROPIC_OK;) {
        int count = 0;
        while (count < ROWS_AT_ONCE && source < sources)
            batch[count++] = source++;
        const tropic_matrix rows =
            tropic_view(memory + core_size, TROPIC_F64, TROPIC_HOST, count, n);
        status = tropic_solver_rows(solver, &core, &rows, &options);
        if (status == TROPIC_OK)
            add_distances(rows.data, count * n, total);
    }
    free(memory);
    return status;
}

static void assert_close(double got, const char *text)
{
    const double want = strtod(text, NULL);
    if (!(fabs(got - want) <= (want == floor(want) ? 0 : 1e-9 * fabs(want))))
        fail_msg("%.15g is not %s", got, text);
}

static void check_row(char *const *cell)
{
    char path[4096];
    tropic_graph *graph;
    tropic_solver *solver = NULL;
    summary total = {.max = -INFINITY, .min = INFINITY};
    const tropic_graph_options options = parse_options(cell[OPTION_TEXT]);
    print_message("%s %s\n", cell[FILE_NAME], cell[OPTION_TEXT]);
    assert_true(data_file_path(cell[FILE_NAME], path, sizeof path));
    if (strcmp(cell[PAIRS], "not-square") == 0) {
        assert_bad_file(path, &options, "not square");
        return;
    }
    assert_ok(tropic_graph_read(path, &options, &graph));
    const int64_t n = tropic_graph_edges(graph)->vertices;
    assert_close((double)n, cell[VERTICES]);
    tropic_status status =
        tropic_solver_create(NULL, TROPIC_MIN_PLUS, tropic_graph_edges(graph), NULL, &solver);
    if (status == TROPIC_OK)
        status = add_rows(solver, n, strcmp(cell[SOURCES], "all") == 0 ? (int32_t)n : 1, &total);
    tropic_solver_destroy(solver);
    tropic_graph_destroy(graph);
    if (strcmp(cell[PAIRS], "negative-cycle") == 0) {
        assert_int_equal(status, TROPIC_IMPROVING_CYCLE);
        return;
    }
    assert_ok(status);
    assert_close(total.pairs, cell[PAIRS]);
    assert_close((double)total.sum, cell[SUM]);
    assert_close(total.max, cell[MAX]);
    assert_close(total.min, cell[MIN]);
}

static void every_file_gives_its_row(void **state)
{
    char line[1024];
    int rows = 0;
    FILE *table = fopen(*state, "r");
    assert_non_null(table);
    for (; fgets(line, sizeof line, table); rows++) {
        char *cell[COLUMNS], *rest = line;
        for (int i = 0; i < COLUMNS; i++)
            cell[i] = strsep(&rest, "\t\n");
        assert_non_null(cell[COLUMNS - 1]);
        if (rows > 0)
            check_row(cell);
    }
    fclose(table);
    assert_true(rows > 1);
}

int main(void)
{
    char table[4096];
    if (!data_file_path("expected.tsv", table, sizeof table)) {
        puts("skipped: no data folder; set TROPIC_TEST_DATA");
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(every_file_gives_its_row, table)};
    return cmocka_run_group_tests_name("real files", tests, NULL, NULL);
}
