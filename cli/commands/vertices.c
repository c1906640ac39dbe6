#include "commands/vertices.h"

#include "launch/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static outcome read_on_root(vertex_list *list, const char *flag, const char *given,
                            const input *opened)
{
    if (*given == '@' && access(given + 1, R_OK) != 0)
        return SYSTEM_FAIL(BAD_INPUT, "open", given + 1);
    const tropic_status status =
        *given == '@' ? tropic_graph_read_vertices(opened->graph, opened->vertices, given + 1,
                                                   &list->vertices, &list->count)
                      : tropic_graph_parse_vertices(opened->graph, opened->vertices, given,
                                                    &list->vertices, &list->count);
    const outcome result = check(status);
    if (result != DONE)
        return FAIL(result, "%s: %s", flag, failure_message);
    return list->count ? DONE : FAIL(BAD_INPUT, "%s %s names no vertex", flag, given);
}

outcome vertices_read(vertex_list *list, const char *flag, const char *given, const input *graph)
{
    *list = (vertex_list){0};
    return agree(given && world.rank == 0 ? read_on_root(list, flag, given, graph) : DONE);
}

static int ascending(const void *x, const void *y)
{
    return *(const int32_t *)x - *(const int32_t *)y;
}

static outcome add_zones(vertex_list *list, const tropic_graph *graph)
{
    int64_t count = 0;
    const int32_t *zones = graph ? tropic_graph_zones(graph, &count) : NULL;
    const int64_t total = list->count + count;
    if (total == 0)
        return DONE;
    int32_t *all = reallocarray(list->vertices, (size_t)total, sizeof *all);
    if (!all)
        return FAIL(FAILED, "out of memory for the zones");
    if (count > 0)
        memcpy(all + list->count, zones, (size_t)count * sizeof *all);
    qsort(all, (size_t)total, sizeof *all, ascending);
    *list = (vertex_list){all, 1};
    for (int64_t i = 1; i < total; i++)
        if (all[i] != all[list->count - 1])
            all[list->count++] = all[i];
    return DONE;
}

outcome vertices_add_zones(vertex_list *list, const input *graph)
{
    return agree(add_zones(list, graph->graph));
}

static outcome list_names(const input *graph, char **text, size_t *bytes)
{
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    FILE *stream = open_memstream(text, bytes);
    bool complete = stream != NULL;
    for (int64_t v = 0; complete && v < graph->vertices; v++)
        complete = fprintf(stream, "%s\n", input_vertex_name(graph, v, buffer)) > 0;
    complete = stream && fclose(stream) == 0 && complete;
    return complete ? DONE : FAIL(FAILED, "out of memory for the vertices' names");
}

outcome vertices_write_all(tropic_mpi_output *output, const input *graph)
{
    char *text = NULL;
    size_t bytes = 0;
    outcome result = agree(world.rank == 0 ? list_names(graph, &text, &bytes) : DONE);
    if (result == DONE)
        result = check_together(tropic_mpi_output_append(output, text, (int64_t)bytes));
    free(text);
    return result;
}
