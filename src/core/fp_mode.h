/* Hosts run with flush-to-zero, other rounding or traps on. Every thread that computes brackets
 * its work with these two, which also hide the exception flags that the work raises. */
#ifndef TROPIC_CORE_FP_MODE_H
#define TROPIC_CORE_FP_MODE_H

#include <stdint.h>

#if defined(__x86_64__)

/* The library uses no x87 arithmetic, so the SSE register is the whole mode. */
typedef uint32_t tropic_fp_mode;

static inline void tropic_fp_restore(tropic_fp_mode mode)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}

static inline tropic_fp_mode tropic_fp_set_default(void)
{
    const uint32_t default_mode = 0x1f80, flags = 0x3f;
    tropic_fp_mode callers;
    __asm__ volatile("stmxcsr %0" : "=m"(callers) : : "memory");
    if ((callers & ~flags) != default_mode)
        tropic_fp_restore(default_mode);
    return callers;
}

#else

#include <fenv.h>

typedef fenv_t tropic_fp_mode;

static inline void tropic_fp_restore(tropic_fp_mode mode)
{
    fesetenv(&mode);
}

static inline tropic_fp_mode tropic_fp_set_default(void)
{
    tropic_fp_mode callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

#endif

#endif
