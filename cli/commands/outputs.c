#include "commands/outputs.h"

#include "base/text.h"
#include "launch/signals.h"
#include "launch/world.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

tropic_mpi_output *outputs[MAX_OUTPUTS];

static outcome check_replaceable(const char *name, const char *const *inputs, int input_count)
{
    struct stat old, input;
    if (stat(name, &old) != 0)
        return errno == ENOENT ? DONE : SYSTEM_FAIL(BAD_INPUT, "write", name);
    if (!S_ISREG(old.st_mode))
        return FAIL(BAD_INPUT, "cannot write %s: it is %s", name,
                    S_ISDIR(old.st_mode) ? "a directory" : "not a regular file");
    for (int i = 0; i < input_count; i++)
        if (inputs[i] && stat(inputs[i], &input) == 0 && old.st_dev == input.st_dev &&
            old.st_ino == input.st_ino)
            return FAIL(BAD_INPUT, "the output %s would replace the input %s", name, inputs[i]);
    return access(name, W_OK) == 0 ? DONE : SYSTEM_FAIL(BAD_INPUT, "write", name);
}

/* The absolute name of a file that need not exist yet, in a directory that takes new files. */
static outcome resolve(const char *name, char path[PATH_MAX])
{
    char copy[PATH_MAX], directory[PATH_MAX];
    if (!realpath(name, path))
        snprintf(path, PATH_MAX, "%s", name);
    memcpy(copy, path, sizeof copy);
    const char *slash = strrchr(copy, '/'), *last = slash ? slash + 1 : copy;
    if (!*last || !realpath(dirname(path), directory) || access(directory, W_OK | X_OK) != 0)
        return SYSTEM_FAIL(BAD_INPUT, "write", name);
    if (snprintf(path, PATH_MAX, "%s/%s", directory, last) >= PATH_MAX)
        return FAIL(BAD_INPUT, "cannot write %s: %s", name, strerror(ENAMETOOLONG));
    return DONE;
}

static bool is_partial_of(const char *path, const char *other)
{
    return strncmp(path, other, strlen(other)) == 0 &&
           strncmp(path + strlen(other), ".partial", strlen(".partial")) == 0;
}

static outcome check_all(const char *const *names, int count, const char *const *inputs,
                         int input_count)
{
    char paths[MAX_OUTPUTS][PATH_MAX];
    for (int i = 0; i < count; i++) {
        if (!names[i])
            continue;
        TRY(check_replaceable(names[i], inputs, input_count));
        TRY(resolve(names[i], paths[i]));
        for (int j = 0; j < i; j++) {
            if (names[j] && strcmp(paths[i], paths[j]) == 0)
                return FAIL(BAD_INPUT, "two outputs are both named %s", names[i]);
            if (names[j] &&
                (is_partial_of(paths[i], paths[j]) || is_partial_of(paths[j], paths[i])))
                return FAIL(BAD_INPUT,
                            "of the outputs %s and %s, one has the name that the other has until "
                            "it is complete",
                            names[j], names[i]);
        }
    }
    return DONE;
}

outcome outputs_check(const char *const *names, int count, const char *const *inputs,
                      int input_count)
{
    return agree(world.rank == 0 ? check_all(names, count, inputs, input_count) : DONE);
}

static void abandon(void)
{
    for (int i = 0; i < MAX_OUTPUTS; i++)
        tropic_mpi_output_abandon(outputs[i]);
}

outcome outputs_open(const char *const *names, int count)
{
    char path[PATH_MAX];
    signals_on_death(abandon);
    for (int i = 0; i < count; i++)
        if (names[i]) /* A link stays a link, to the new file. */
            TRY(check_together(tropic_mpi_output_open(
                world.grid, realpath(names[i], path) ? path : names[i], &outputs[i])));
    return DONE;
}

void outputs_close(void)
{
    abandon();
    signals_on_death(NULL);
    for (int i = 0; i < MAX_OUTPUTS; i++)
        tropic_mpi_output_close(outputs[i]);
}

void names_path(const char *matrix_path, const char *suffix, char path[PATH_MAX])
{
    const size_t stem = strlen(matrix_path) - (has_suffix(matrix_path, ".npy") ? 4 : 0);
    snprintf(path, PATH_MAX, "%.*s%s", (int)stem, matrix_path, suffix);
}
