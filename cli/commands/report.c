#include "commands/report.h"

#include "base/numbers.h"
#include "base/text.h"
#include "launch/world.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double SHORTEST_ESTIMATE = 0.01; /* anything less would print as no time at all */

static const char *device_name(const job *run)
{
    return run->on_gpu ? "cuda" : "cpu";
}

/* The semiring's zero. JSON has no infinities, so there they are strings. */
static phrase no_path_phrase(tropic_semiring semiring, tropic_type type, bool json)
{
    double zero = 0;
    tropic_semiring_zero(semiring, TROPIC_F64, &zero);
    if (zero == 0)
        return type == TROPIC_BOOL ? (phrase){"false"} : (phrase){"0"};
    const int64_t highest = INT64_MAX >> (64 - 8 * size_of(type));
    if (!is_float(type))
        return integer_phrase(zero > 0 ? highest : -highest - 1);
    phrase result;
    snprintf(result.text, sizeof result.text, json ? "\"%g\"" : "%g", zero);
    return result;
}

static void print_reading(const job *run)
{
    tropic_graph_info info = {.size = sizeof info, .format = TROPIC_FORMAT_NPY, .directed = 1};
    if (run->graph.graph)
        tropic_graph_describe(run->graph.graph, &info);
    static const char *const roles[] = {"from", "to", "weight", "direction", "reverse"};
    const tropic_graph_column columns[] = {info.from, info.to, info.weight, info.direction,
                                           info.reverse};
    const bool json = run->given->json;
    const char *format = tropic_format_name(info.format);
    if (json)
        printf(", \"read_as\": {\"format\": \"%s\", \"directed\": %s", format,
               info.directed ? "true" : "false");
    else
        printf("read as    %s, %s", format, info.directed ? "directed" : "undirected");
    for (int i = 0; info.from.number && i < COUNT_OF(roles); i++) {
        if (!columns[i].number && strcmp(roles[i], "weight") != 0)
            continue;
        printf(json ? ", \"%s\": " : ", %s ", roles[i]);
        if (columns[i].name)
            print_json_string(columns[i].name);
        else if (columns[i].number)
            printf(json ? "%d" : "column %d", columns[i].number);
        else
            fputs(json ? "null" : "1 for each edge", stdout);
    }
    printf(json ? ", \"no_path\": %s}" : "\nno path    %s\n",
           no_path_phrase(run->given->graph.semiring, run->report.type, json).text);
}

static void print_table(const job *run)
{
    const options *given = run->given;
    if (!given->sources && !given->targets && !given->has_cutoff)
        return;
    printf("table      %" PRId64 " x %" PRId64, run->report.rows, run->report.columns);
    if (given->nearest)
        printf(", from the nearest of %" PRId64 " source(s)", run->sources.count);
    if (given->has_cutoff)
        printf(", cut off at %s", real_phrase(given->cutoff).text);
    printf("\n");
}

static void print_method(const job *run)
{
    const tropic_mpi_apsp_report *work = &run->report;
    printf("method     %s", tropic_method_name(work->method));
    if (work->core > 0 || work->method == TROPIC_METHOD_ELIMINATION)
        printf(": %" PRId64 " vertices eliminated, a core of %" PRId64 " in blocks of %" PRId64
               "%s",
               work->vertices + run->zones.count - work->core, work->core, work->block,
               run->zones.count > 0 ? "; each zone counts twice" : "");
    printf("\n");
}

static void print_job(const job *run)
{
    const tropic_mpi_apsp_report *work = &run->report;
    const char *semiring = tropic_semiring_name(run->given->graph.semiring);
    const char *type = tropic_type_name(work->type);
    const int ranks = work->grid_rows * work->grid_cols;
    const phrase edges = integer_phrase(work->edges);
    if (run->given->json) {
        printf("{\"vertices\": %" PRId64 ", \"edges\": %s, \"rows\": %" PRId64
               ", \"semiring\": \"%s\", \"type\": \"%s\", \"ranks\": %d, \"grid\": [%d, %d], "
               "\"threads\": %d, \"device\": \"%s\", \"core\": %" PRId64 ", \"block\": %" PRId64,
               work->vertices, work->edges >= 0 ? edges.text : "null", work->rows, semiring, type,
               ranks, work->grid_rows, work->grid_cols, world.place->threads, device_name(run),
               work->core, work->block);
        printf(", \"columns\": %" PRId64 ", \"zones\": %" PRId64 ", \"method\": \"%s\"",
               work->columns, run->zones.count, tropic_method_name(work->method));
        print_reading(run);
        return;
    }
    printf("graph      %" PRId64 " vertices", work->vertices);
    if (run->zones.count > 0)
        printf(" (%" PRId64 " zone%s)", run->zones.count, run->zones.count > 1 ? "s" : "");
    printf(", %s edges; %s in %s\n", work->edges >= 0 ? edges.text : "dense", semiring, type);
    print_reading(run);
    print_table(run);
    print_method(run);
    printf("ranks      %d in a %dx%d grid, on %s, with %d thread(s) each\n", ranks, work->grid_rows,
           work->grid_cols, device_name(run), world.place->threads);
}

static bool is_vertex(const void *graph, const char *name)
{
    return tropic_graph_find_vertex(graph, name, &(int32_t){0}) == TROPIC_OK;
}

static void print_json_sources(const job *run)
{
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    if (!run->sources.vertices)
        return;
    printf(", \"sources\": [");
    for (int64_t row = 0; row < run->sources.count; row++) {
        printf("%s", row ? ", " : "");
        print_json_name(input_vertex_name(&run->graph, run->sources.vertices[row], buffer),
                        is_vertex, run->graph.graph);
    }
    printf("]");
}

void report_result(const job *run)
{
    if (world.rank != 0)
        return;
    const tropic_mpi_apsp_report *figures = &run->report;
    const __int128 integer_sum =
        (__int128)figures->sum_high * ((__int128)1 << 64) + figures->sum_low;
    const bool real = is_float(run->report.type);
    phrase sum = real ? real_phrase(figures->real_sum) : integer_phrase(integer_sum);
    phrase least = real ? real_phrase(figures->real_min) : integer_phrase(figures->integer_min);
    phrase most = real ? real_phrase(figures->real_max) : integer_phrase(figures->integer_max);
    if (figures->finite_pairs == 0)
        sum = least = most = (phrase){"null"};
    print_job(run);
    if (run->given->json) {
        print_json_sources(run);
        printf(", \"reachable_pairs\": %" PRId64 ", \"distance_sum\": %s, \"distance_min\": %s, "
               "\"distance_max\": %s, \"seconds\": {\"read\": %.6f, \"solve\": %.6f, "
               "\"write\": %.6f, \"checkpoint\": %.6f}}\n",
               figures->reachable_pairs, sum.text, least.text, most.text, figures->read_seconds,
               figures->solve_seconds, figures->write_seconds, figures->checkpoint_seconds);
        return;
    }
    printf("reachable  %" PRId64 " of %" PRId64 " pairs\n", figures->reachable_pairs,
           run->report.rows * run->report.columns);
    if (figures->finite_pairs)
        printf("distances  from %s to %s, sum %s\n", least.text, most.text, sum.text);
    printf("seconds    read %.3f, solve %.3f, write %.3f\n", figures->read_seconds,
           figures->solve_seconds, figures->write_seconds);
}

void report_plan(const job *run, const char *obstacle)
{
    if (world.rank != 0)
        return;
    const tropic_mpi_apsp_report *planned = &run->report;
    const options *given = run->given;
    const double distances = npy_bytes(planned->rows, planned->columns, planned->type);
    const double bytes =
        (given->output ? distances : 0) +
        (given->pred || given->origins ? npy_bytes(planned->rows, planned->columns, TROPIC_I32)
                                       : 0) +
        (given->per_source ? npy_bytes(planned->rows, 3, TROPIC_F64) : 0) +
        (double)given->graph.along_count * npy_bytes(planned->rows, planned->columns, TROPIC_F64);
    const double result = bytes ? bytes : distances, seconds = planned->predicted_seconds;
    print_job(run);
    if (run->given->json) {
        printf(", \"host_bytes_per_rank\": %.0f, \"gpu_bytes_per_rank\": %.0f, "
               "\"output_bytes\": %.0f, \"estimated_seconds\": %s, \"fits\": %s, \"obstacle\": ",
               planned->host_bytes, planned->device_bytes, result,
               isfinite(seconds) ? real_phrase(seconds).text : "null", obstacle ? "false" : "true");
        if (obstacle)
            print_json_string(obstacle);
        printf("%s}\n", obstacle ? "" : "null");
        return;
    }
    printf("memory     %s for each rank", bytes_phrase(planned->host_bytes).text);
    if (run->on_gpu)
        printf(", and %s on its GPU%s", bytes_phrase(planned->device_bytes).text,
               planned->core_memory == TROPIC_HOST ? ", through which the core streams" : "");
    printf("\noutput     %s%s\n", bytes_phrase(result).text, bytes ? "" : ", if -o were given");
    printf("time       %s %s, and the time to read and write\n",
           seconds < SHORTEST_ESTIMATE ? "under" : "roughly",
           time_phrase(fmax(seconds, SHORTEST_ESTIMATE)).text);
    printf("fits here  %s%s\n", obstacle ? "no: " : "yes", obstacle ? obstacle : "");
}
