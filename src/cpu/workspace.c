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
