/* What apsp prints on standard output. */
#include "job.h"
#include "numbers.h"
#include "text.h"
#include "world.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const double SHORTEST_ESTIMATE = 0.01; /* anything less would print as no time at all */

static const char *device_name(const job *run)
{
    return run->planned.on.on_gpu ? "cuda" : "cpu";
}

static void print_job(const job *run, bool knows_edges)
{
    const workload *work = &run->work;
    const machine *on = &run->planned.on;
    const char *semiring = tropic_semiring_name(run->graph.semiring);
    const char *type = tropic_type_name(work->type);
    const int ranks = on->grid_rows * on->grid_cols;
    const phrase edges = integer_phrase(run->graph.pairs);
    if (run->given->json) {
        printf("{\"vertices\": %" PRId64 ", \"edges\": %s, \"rows\": %" PRId64
               ", \"semiring\": \"%s\", \"type\": \"%s\", \"ranks\": %d, \"grid\": [%d, %d], "
               "\"threads\": %d, \"device\": \"%s\", \"core\": %" PRId64 ", \"block\": %" PRId64,
               work->vertices, knows_edges ? edges.text : "null", work->rows, semiring, type, ranks,
               on->grid_rows, on->grid_cols, world.place->threads, device_name(run), work->core,
               run->planned.block);
        return;
    }
    printf("graph      %" PRId64 " vertices, %s edges; %s in %s\n", work->vertices,
           knows_edges ? edges.text : "dense", semiring, type);
    printf("method     %" PRId64 " vertices eliminated, a core of %" PRId64 " in blocks of %" PRId64
           "\n",
           work->vertices - work->core, work->core, run->planned.block);
    printf("ranks      %d in a %dx%d grid, on %s, with %d thread(s) each\n", ranks, on->grid_rows,
           on->grid_cols, device_name(run), world.place->threads);
}

static void print_json_sources(const job *run)
{
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    if (!run->sources.vertices)
        return;
    printf(", \"sources\": [");
    for (int64_t row = 0; row < run->sources.count; row++) {
        printf("%s", row ? ", " : "");
        print_json_string(input_vertex_name(&run->graph, run->sources.vertices[row], buffer));
    }
    printf("]");
}

void report_result(const job *run)
{
    if (world.rank != 0)
        return;
    const summary *figures = &run->store.state.figures;
    const timings *seconds = &run->seconds;
    const bool real = is_float(run->work.type);
    phrase sum = real ? real_phrase(figures->real_sum) : integer_phrase(figures->whole_sum);
    phrase least = real ? real_phrase(figures->real_min) : integer_phrase(figures->whole_min);
    phrase most = real ? real_phrase(figures->real_max) : integer_phrase(figures->whole_max);
    if (figures->finite == 0)
        sum = least = most = (phrase){"null"};
    print_job(run, true);
    if (run->given->json) {
        print_json_sources(run);
        printf(", \"reachable_pairs\": %" PRId64 ", \"distance_sum\": %s, \"distance_min\": %s, "
               "\"distance_max\": %s, \"seconds\": {\"read\": %.6f, \"solve\": %.6f, "
               "\"write\": %.6f, \"checkpoint\": %.6f}}\n",
               figures->reachable, sum.text, least.text, most.text, seconds->read, seconds->solve,
               seconds->write, seconds->checkpoint);
        return;
    }
    printf("reachable  %" PRId64 " of %" PRId64 " pairs\n", figures->reachable,
           run->work.rows * run->work.vertices);
    if (figures->finite)
        printf("distances  from %s to %s, sum %s\n", least.text, most.text, sum.text);
    printf("seconds    read %.3f, solve %.3f, write %.3f\n", seconds->read, seconds->solve,
           seconds->write);
}

void report_plan(const job *run, const char *obstacle)
{
    if (world.rank != 0)
        return;
    const plan *planned = &run->planned;
    const double bytes = run->outputs[DISTANCES].bytes + run->outputs[PREDECESSORS].bytes;
    const double result =
        bytes ? bytes : npy_bytes(run->work.rows, run->work.vertices, run->work.type);
    /* The elimination has just been timed, and more ranks do not shorten it. */
    const double seconds =
        run->seconds.solve + plan_seconds(&run->work, planned, run->graph.semiring);
    print_job(run, !run->work.dense);
    if (run->given->json) {
        printf(", \"host_bytes_per_rank\": %.0f, \"gpu_bytes_per_rank\": %.0f, "
               "\"output_bytes\": %.0f, \"estimated_seconds\": %s, \"fits\": %s, \"obstacle\": ",
               planned->host_bytes, planned->gpu_bytes, result,
               isfinite(seconds) ? real_phrase(seconds).text : "null", obstacle ? "false" : "true");
        if (obstacle)
            print_json_string(obstacle);
        printf("%s}\n", obstacle ? "" : "null");
        return;
    }
    printf("memory     %s for each rank", bytes_phrase(planned->host_bytes).text);
    if (planned->on.on_gpu)
        printf(", and %s on its GPU%s", bytes_phrase(planned->gpu_bytes).text,
               planned->core_memory == TROPIC_HOST ? ", through which the core streams" : "");
    printf("\noutput     %s%s\n", bytes_phrase(result).text, bytes ? "" : ", if -o were given");
    printf("time       %s %s, and the time to read and write\n",
           seconds < SHORTEST_ESTIMATE ? "under" : "roughly",
           time_phrase(fmax(seconds, SHORTEST_ESTIMATE)).text);
    printf("fits here  %s%s\n", obstacle ? "no: " : "yes", obstacle ? obstacle : "");
}
