#include "cpu/workspace.h"

#include "core/memory.h"

#include <stdlib.h>

tropic_status tropic_workspace_reserve(tropic_context *context, size_t bytes, char **data)
{
    tropic_workspace *workspace = context->state;
    if (bytes > (workspace ? workspace->bytes : 0)) {
        free(workspace);
        workspace = tropic_host_array(1, sizeof *workspace + bytes, "the product's workspace");
        context->state = workspace;
        if (!workspace)
            return TROPIC_OUT_OF_MEMORY;
        workspace->bytes = bytes;
    }
    *data = workspace ? workspace->data : NULL;
    return TROPIC_OK;
}

char *tropic_workspace_try(tropic_context *context, size_t bytes)
{
    tropic_workspace *workspace = context->state;
    if (workspace && bytes <= workspace->bytes)
        return workspace->data;
    tropic_context grown = tropic_cpu_context(0);
    char *data;
    if (tropic_workspace_reserve(&grown, bytes, &data) != TROPIC_OK)
        return NULL;
    free(workspace);
    context->state = grown.state;
    return data;
}

void *tropic_carve(char *space, size_t *used, int64_t count, size_t item_bytes)
{
    char *start = space ? space + *used : NULL;
    *used += ((size_t)count * item_bytes + 63) / 64 * 64;
    return start;
}
