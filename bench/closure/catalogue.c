/* The graphs that cases name: files under the --data folder, and generated ones. */
#include "workloads.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef enum recipe {
    AS_READ,
    UNDIRECTED,
    NUMBERED_ROWS, /* undirected, and each line starts with the edge's number */
    AS_I32,        /* the distances fit, though the reader cannot know it and would take i64 */
    ONE_WAY,
    GRID,
    GRID_WITH_ZEROS,
    RANDOM,
    PREFERENTIAL
} recipe;

static const struct entry {
    const char *name, *file;
    recipe recipe;
    int size; /* a grid's side, or else the degree */
} catalogue[] = {{"Rome", "rome99.gr", AS_READ, 0},
                 {"Oldenburg", "OL.cedge", NUMBERED_ROWS, 0},
                 {"fe_4elt2", "fe_4elt2.mtx", AS_READ, 0},
                 {"power grid", "inf-power.edges", UNDIRECTED, 0},
                 {"co-authors", "CA-GrQc.txt", AS_READ, 0},
                 {"airlines", "openflights.txt", AS_READ, 0},
                 {"grid 80", NULL, GRID, 80},
                 {"zeros", NULL, GRID_WITH_ZEROS, 80},
                 {"random 4", NULL, RANDOM, 4},
                 {"random 10", NULL, RANDOM, 10},
                 {"preferential", NULL, PREFERENTIAL, 3},
                 {"copter2", "copter2.mtx.gz", AS_READ, 0},
                 {"Luxembourg", "road-luxembourg-osm.mtx", AS_READ, 0},
                 {"New York", "USA-road-d.NY.gr.gz", AS_I32, 0},
                 {"New York in i64", "USA-road-d.NY.gr.gz", AS_READ, 0},
                 {"railways", "world_railways.gr.gz", AS_I32, 0},
                 {"Florida", "road-FLA-unweighted.mtx.gz", ONE_WAY, 0},
                 {"grid 1000", NULL, GRID, 1000},
                 {NULL, NULL, AS_READ, 0}};

enum { SMOKE_SIDE = 10, RANDOM_VERTICES = 6000 };

const char *workload_name(int index)
{
    return catalogue[index].name;
}

static workload generate(const struct entry *entry)
{
    const int vertices = bench.smoke ? SMOKE_SIDE * SMOKE_SIDE : RANDOM_VERTICES;
    if (entry->recipe == RANDOM)
        return workload_random(vertices, entry->size);
    if (entry->recipe == PREFERENTIAL)
        return workload_preferential(vertices, entry->size);
    workload grid = workload_grid(bench.smoke ? SMOKE_SIDE : entry->size);
    if (entry->recipe == GRID_WITH_ZEROS)
        workload_zero_some(&grid, 0.3);
    return grid;
}

static bool read_file(const struct entry *entry, workload *graph)
{
    static const char *const folders[] = {".", "graphs", "large"};
    tropic_graph_options options = TROPIC_GRAPH_OPTIONS_INIT;
    options.undirected = entry->recipe == UNDIRECTED || entry->recipe == NUMBERED_ROWS;
    options.has_type = entry->recipe == AS_I32;
    options.type = TROPIC_I32;
    if (entry->recipe == NUMBERED_ROWS) {
        options.from_column = 2;
        options.to_column = 3;
        options.weight_column = 4;
    }
    for (size_t i = 0; i < sizeof folders / sizeof *folders && bench.data; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s/%s", bench.data, folders[i], entry->file);
        if (access(path, R_OK) != 0)
            continue;
        bench_check(tropic_graph_read(path, &options, &graph->file));
        graph->edges = *tropic_graph_edges(graph->file);
        return true;
    }
    return false;
}

bool workload_open(const char *case_name, const char *name, workload *graph)
{
    const struct entry *entry = catalogue;
    while (entry->name && strcmp(entry->name, name) != 0)
        entry++;
    bench_require(entry->name != NULL, "a graph of that name");
    if (!bench_wanted(case_name))
        return false;
    if (!entry->file || bench.smoke) {
        *graph = generate(entry);
    } else if (!read_file(entry, graph)) {
        bench_case("%s", case_name);
        bench_note("skipped: --data lacks", entry->file);
        return false;
    }
    if (entry->recipe == ONE_WAY) {
        workload unweighted = *graph;
        *graph = workload_one_way(&unweighted.edges);
        workload_free(&unweighted);
    }
    return true;
}
