/* The memory that a CPU context keeps between calls. */
#ifndef TROPIC_CPU_WORKSPACE_H
#define TROPIC_CPU_WORKSPACE_H

#include "core/backend.h"

/* A context's state is NULL or one of these, and free() releases it. */
typedef struct tropic_workspace {
    size_t bytes;
    _Alignas(64) char data[];
} tropic_workspace;

/* Gives at least `bytes`, aligned to a cache line, until the next call. The workspace only grows,
 * and does not keep its contents. Asking for nothing allocates nothing. */
tropic_status tropic_workspace_reserve(tropic_context *context, size_t bytes, char **data);

/* The same, but a failure gives NULL and leaves the workspace as it was. */
char *tropic_workspace_try(tropic_context *context, size_t bytes);

/* Takes `count` items from `space` after its first `*used` bytes, in whole cache lines. With NULL
 * it only counts. */
void *tropic_carve(char *space, size_t *used, int64_t count, size_t item_bytes);

#endif
