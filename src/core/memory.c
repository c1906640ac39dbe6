#include "core/memory.h"

#include "core/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void *tropic_host_array(int64_t count, size_t item_bytes, const char *what)
{
    ptrdiff_t bytes;
    if (count < 0 || __builtin_mul_overflow(count, item_bytes, &bytes)) {
        tropic_record_error("out of host memory: %s needs %" PRId64 " items of %zu bytes", what,
                            count, item_bytes);
        return NULL;
    }
    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    void *data = NULL;
    if (posix_memalign(&data, alignment, bytes ? (size_t)bytes : 1) != 0) {
        tropic_record_error("out of host memory: %s needs %td bytes", what, bytes);
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE)
        madvise(data, (size_t)bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return data;
}

void *tropic_host_zeros(int64_t count, size_t item_bytes, const char *what)
{
    void *data = tropic_host_array(count, item_bytes, what);
    return data ? memset(data, 0, (size_t)count * item_bytes) : NULL;
}

bool tropic_is_resident(const void *address)
{
    char *page = (char *)address - (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
    unsigned char state;
    return mincore(page, 1, &state) == 0 && state & 1;
}
