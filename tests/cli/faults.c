/* Wrappers that make the command's system calls misbehave. TROPIC_FAULT is "KIND COUNT RANK":
 *
 *   short           every write is interrupted once, and then takes only a part
 *   full            the COUNTth write takes a part, and later ones find the disk full
 *   fsync, rename   the COUNTth such call fails
 *   link            no link can be made, as between file systems
 *   steal           starting MPI installs a handler of its own for SIGUSR1
 *   trace           each write is listed in the file trace.RANK, on every rank
 *   kill, term, usr1  that signal comes in the middle of the COUNTth call of any kind
 *   poll            SIGTERM comes at the COUNTth time that the job looks for a signal
 *   rows, evict     SIGUSR1, or SIGTERM, comes during the first chunk of rows
 *   gpus            there seem to be COUNT GPUs, and making one current is reported
 */
#include "launch/world.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t __real_pwrite(int file, const void *data, size_t bytes, off_t offset);
int __real_signals_stop_request(void);
void __real_progress_begin(const char *units, int64_t done, int64_t total);
outcome __real_gpu_count(int *count);
int __real_fsync(int file);
int __real_renameat(int from_directory, const char *from, int to_directory, const char *to);
int __real_link(const char *from, const char *to);
int __real_unlinkat(int directory, const char *name, int flags);

/* The fault's COUNT, if it is of this kind and for this rank, and otherwise 0. */
static long count_for(const char *kind)
{
    char *fault = getenv("TROPIC_FAULT");
    if (!fault || strncmp(fault, kind, strlen(kind)) != 0)
        return 0;
    const long count = strtol(fault + strlen(kind), &fault, 10);
    return strtol(fault, NULL, 10) == world.rank ? count : 0;
}

/* The signal that is due at this call, or 0. */
static int signal_due(void)
{
    static long calls;
    calls++;
    if (calls == count_for("kill"))
        return SIGKILL;
    if (calls == count_for("term"))
        return SIGTERM;
    return calls == count_for("usr1") ? SIGUSR1 : 0;
}

static void raise_if_due(void)
{
    const int number = signal_due();
    if (number)
        raise(number);
}

static int fail(int reason)
{
    errno = reason;
    return -1;
}

static void swallow_signal(int number)
{
    (void)number;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    const struct sigaction swallow = {.sa_handler = swallow_signal};
    if (count_for("steal"))
        sigaction(SIGUSR1, &swallow, NULL);
    return PMPI_Init_thread(argc, argv, required, provided);
}

static void trace(int file, size_t bytes, off_t offset)
{
    const char *fault = getenv("TROPIC_FAULT");
    char name[32];
    struct stat facts;
    if (!fault || strncmp(fault, "trace", strlen("trace")) != 0 || fstat(file, &facts) != 0)
        return;
    snprintf(name, sizeof name, "trace.%d", world.rank);
    FILE *log = fopen(name, "ae");
    fprintf(log, "%ju %jd %zu\n", (uintmax_t)facts.st_ino, (intmax_t)offset, bytes);
    fclose(log);
}

ssize_t __wrap_pwrite(int file, const void *data, size_t bytes, off_t offset)
{
    trace(file, bytes, offset);
    static long calls;
    const long full_at = count_for("full");
    const int number = signal_due();
    calls++;
    if (count_for("short") && calls % 2)
        return fail(EINTR);
    if (full_at && calls > full_at)
        return fail(ENOSPC);
    const bool in_part = number || count_for("short") || calls == full_at;
    const ssize_t written = __real_pwrite(file, data, in_part ? bytes / 2 + 1 : bytes, offset);
    if (number)
        raise(number);
    return written;
}

int __wrap_fsync(int file)
{
    static long calls;
    raise_if_due();
    return ++calls == count_for("fsync") ? fail(EIO) : __real_fsync(file);
}

int __wrap_renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    static long calls;
    raise_if_due();
    return ++calls == count_for("rename") ? fail(EIO)
                                          : __real_renameat(from_directory, from, to_directory, to);
}

int __wrap_rename(const char *from, const char *to)
{
    return __wrap_renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int __wrap_link(const char *from, const char *to)
{
    raise_if_due();
    return count_for("link") ? fail(EXDEV) : __real_link(from, to);
}

int __wrap_unlinkat(int directory, const char *name, int flags)
{
    raise_if_due();
    return __real_unlinkat(directory, name, flags);
}

/* The job looks once more as the rows begin, and then after each chunk. */
static int polls_until_signal;

int __wrap_signals_stop_request(void)
{
    static long calls;
    if (polls_until_signal && --polls_until_signal == 0)
        raise(count_for("rows") ? SIGUSR1 : SIGTERM);
    if (++calls == count_for("poll"))
        raise(SIGTERM);
    return __real_signals_stop_request();
}

void __wrap_progress_begin(const char *units, int64_t done, int64_t total)
{
    if ((count_for("rows") || count_for("evict")) && strcmp(units, "rows") == 0)
        polls_until_signal = 2;
    __real_progress_begin(units, done, total);
}

outcome __wrap_gpu_count(int *count)
{
    *count = (int)count_for("gpus");
    return *count ? DONE : __real_gpu_count(count);
}

void __wrap_gpu_make_current(int index)
{
    int started;
    MPI_Initialized(&started);
    fprintf(stderr, "GPU %d is current %s MPI_Init\n", index, started ? "after" : "before");
}
