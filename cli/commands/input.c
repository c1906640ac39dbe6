#include "commands/input.h"

#include "base/numbers.h"
#include "launch/progress.h"
#include "launch/signals.h"
#include "launch/world.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void warn_of_nans(const char *path, int64_t count, const char *meaning)
{
    if (count > 0)
        say("warning: %s: %" PRId64 " %s NaN, which means %s", path, count,
            count == 1 ? "weight is" : "weights are", meaning);
}

/* Static, since a stopped job leaves the thread behind. */
static struct {
    const char *path;
    tropic_graph_options how;
    int threads;
    tropic_graph *graph;
    outcome result;
    char message[MESSAGE_BYTES];
} reader;

static void *read_graph(void *unused)
{
    omp_set_num_threads(reader.threads);
    reader.result = check(tropic_graph_read(reader.path, &reader.how, &reader.graph));
    memcpy(reader.message, failure_message, MESSAGE_BYTES);
    return unused;
}

/* A thread reads, so that even a stalled pipe or file server cannot delay a stop. */
static outcome read_or_stop(void)
{
    enum { POLL_NANOSECONDS = 50000000, NANOSECONDS = 1000000000 };
    pthread_t thread;
    if (pthread_create(&thread, NULL, read_graph, NULL) != 0)
        return FAIL(FAILED, "cannot start a thread to read %s", reader.path);
    for (struct timespec next; !signals_stop_request();) {
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += (next.tv_nsec + POLL_NANOSECONDS) / NANOSECONDS;
        next.tv_nsec = (next.tv_nsec + POLL_NANOSECONDS) % NANOSECONDS;
        if (pthread_timedjoin_np(thread, NULL, &next) == 0)
            return DONE;
    }
    world.has_stray_thread = true;
    return STOPPED;
}

/* The graph reader's rule, on evenly spaced lines of a matrix that no rank will see whole. */
static outcome warn_of_zeros(const char *path, const tropic_npy *npy, tropic_semiring semiring)
{
    enum { SAMPLED_ENTRIES = 1 << 20, FEWEST_LINES = 16 };
    const int64_t n = npy->rows, step = 1 + smaller(n * n / SAMPLED_ENTRIES, n / FEWEST_LINES);
    const bool down = npy->fortran_order;
    double zero, *line = new_array(n, sizeof *line);
    const tropic_matrix view =
        tropic_view(line, TROPIC_F64, TROPIC_HOST, down ? n : 1, down ? 1 : n);
    bool readable = line && tropic_semiring_zero(semiring, TROPIC_F64, &zero) == TROPIC_OK;
    int64_t excess = 0; /* of zeros over absent edges */
    for (int64_t i = 0; readable && i < n; i += step) {
        readable =
            !tropic_npy_read_block(path, npy, down ? 0 : i, down ? i : 0, semiring, &view, NULL);
        for (int64_t j = 0; readable && j < n; j++)
            excess += j == i ? 0 : (line[j] == 0) - (line[j] == zero);
    }
    if (excess > 0)
        say("warning: %s: the zeros off the diagonal were read as edges; give --zeros none if they "
            "mean no edge, or --zeros edge",
            path);
    const outcome result = line ? DONE : FAILED;
    free(line);
    return result;
}

/* One reader spares the file system, and lets the input be a pipe. */
static outcome read_on_root(input *opened, const options *given)
{
    tropic_npy npy;
    if (opened->by_blocks) {
        TRY(check(tropic_npy_read_header(opened->path, &npy)));
        opened->vertices = npy.rows;
        const bool in_doubt = given->graph.zeros == TROPIC_ZEROS_AUTO && npy.rows == npy.cols;
        return in_doubt ? warn_of_zeros(opened->path, &npy, given->graph.semiring) : DONE;
    }
    reader.path = opened->path;
    reader.how = given->graph;
    reader.threads = world.place->threads;
    if (given->checkpoint)
        TRY(read_or_stop());
    else
        read_graph(NULL);
    if (reader.result != DONE)
        return FAIL(reader.result, "%s", reader.message);
    opened->graph = reader.graph;
    opened->vertices = tropic_graph_edges(opened->graph)->vertices;
    for (int i = 0; tropic_graph_warning(opened->graph, i); i++)
        say("warning: %s", tropic_graph_warning(opened->graph, i));
    return DONE;
}

static bool suits_blocks(const char *path, const tropic_graph_options *how)
{
    const bool as_stored = !how->undirected && !how->unweighted && !how->has_skip_rows &&
                           !how->from_column && !how->from_name && !how->weight_column &&
                           !how->weight_name && !how->delimiter && !how->decimal_mark &&
                           !how->along_count && how->zeros != TROPIC_ZEROS_NONE;
    return as_stored && (how->format == TROPIC_FORMAT_AUTO || how->format == TROPIC_FORMAT_NPY) &&
           tropic_npy_is_file(path);
}

outcome input_open(input *opened, const options *given)
{
    *opened = (input){.path = given->operands[0]};
    const bool suits = world.rank == 0 && suits_blocks(opened->path, &given->graph);
    opened->by_blocks = agree(suits || world.rank != 0 ? DONE : BAD_INPUT) == DONE;
    return agree(world.rank == 0 ? read_on_root(opened, given) : DONE);
}

const char *input_vertex_name(const input *opened, int64_t vertex,
                              char buffer[TROPIC_GRAPH_NAME_BYTES])
{
    if (opened->graph)
        return tropic_graph_vertex_name(opened->graph, vertex, buffer);
    snprintf(buffer, TROPIC_GRAPH_NAME_BYTES, "%" PRId64, vertex);
    return buffer;
}
