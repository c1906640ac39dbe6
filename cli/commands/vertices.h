/* The lists of vertices that apsp was given. */
#ifndef TROPIC_CLI_VERTICES_H
#define TROPIC_CLI_VERTICES_H

#include "commands/input.h"

#include <tropic/mpi.h>

typedef struct vertex_list {
    int32_t *vertices; /* for free(); NULL if none was given */
    int64_t count;
} vertex_list;

/* Collective. `given` is the flag's value, or NULL. Only rank 0 gets the list. */
outcome vertices_read(vertex_list *list, const char *flag, const char *given, const input *graph);

/* Collective. Adds the zones of the graph's own file, and drops repeats. */
outcome vertices_add_zones(vertex_list *list, const input *graph);

/* Collective. Appends the names of all the graph's vertices, one a line. */
outcome vertices_write_all(tropic_mpi_output *output, const input *graph);

/* The file that such a value names, or NULL. */
static inline const char *vertices_file(const char *given)
{
    return given && *given == '@' ? given + 1 : NULL;
}

#endif
