#include "cpu/isa.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const char *tropic_isa_name(int index)
{
#if defined(__x86_64__)
    static const char *const names[] = {"portable", "sse4.1", "avx2", "avx512"};
#else
    static const char *const names[] = {"portable", "neon"};
#endif
    return names[index];
}

static int best_available(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("sse4.1"))
        return 0;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 1;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return 2;
#endif
    return TROPIC_ISA_COUNT - 1;
}

/* A name from another architecture, or none that we know, caps nothing. */
static int choose(void)
{
    const int best = best_available();
    const char *cap = getenv("TROPIC_ISA"); /* NOLINT(concurrency-mt-unsafe): read only */
    for (int index = 0; cap && index < best; index++)
        if (strcmp(cap, tropic_isa_name(index)) == 0)
            return index;
    return best;
}

int tropic_isa_index(void)
{
    static atomic_int chosen = -1;
    int index = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (index < 0) {
        index = choose();
        atomic_store_explicit(&chosen, index, memory_order_relaxed);
    }
    return index;
}

const char *tropic_isa(void)
{
    return tropic_isa_name(tropic_isa_index());
}
