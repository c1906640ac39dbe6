#include "testing.h"

#include <string.h>

void check_status(tropic_status got, tropic_status want, const char *text, const char *file,
                  int line)
{
    if (got == want && strstr(tropic_last_error(), text))
        return;
    print_error("expected %s \"%s\", but got %s \"%s\"\n", tropic_status_name(want), text,
                tropic_status_name(got), got == TROPIC_OK ? "" : tropic_last_error());
    _fail(file, line);
}
