#include "commands/vertices.h"

#include "launch/world.h"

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

outcome vertices_add_zones(vertex_list *list, const input *graph)
{
    int64_t count = 0;
    const int32_t *zones = graph->graph ? tropic_graph_zones(graph->graph, &count) : NULL;
    if (count == 0)
        return agree(DONE);
    int32_t *longer = reallocarray(list->vertices, (size_t)(list->count + count), sizeof *longer);
    if (!longer)
        return agree(FAIL(FAILED, "out of memory for the zones"));
    memcpy(longer + list->count, zones, (size_t)count * sizeof *longer);
    *list = (vertex_list){longer, list->count + count};
    return agree(DONE);
}
