#include <tropic/tropic.h>

const char *tropic_version(void)
{
    return TROPIC_VERSION_TEXT;
}
