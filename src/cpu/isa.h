/* The instruction sets that kernels are compiled for, and the one that this process uses. */
#ifndef TROPIC_CPU_ISA_H
#define TROPIC_CPU_ISA_H

#include "core/semiring.h"

/* X(isa, ...) for each instruction set of this build, from the plainest to the best. */
#if defined(__x86_64__)
#define TROPIC_FOR_EACH_ISA(X, name) X(portable, name) X(sse41, name) X(avx2, name) X(avx512, name)
enum { TROPIC_ISA_COUNT = 4 };
#elif defined(__aarch64__)
#define TROPIC_FOR_EACH_ISA(X, name) X(portable, name) X(neon, name)
enum { TROPIC_ISA_COUNT = 2 };
#else
#define TROPIC_FOR_EACH_ISA(X, name) X(portable, name)
enum { TROPIC_ISA_COUNT = 1 };
#endif

/* For objects that TROPIC_TYPED names, in the order of tropic_type:
 *     extern const T TROPIC_OF_EACH_TYPE(, tropic_x);
 *     const T *const table[TROPIC_TYPE_COUNT] = {TROPIC_OF_EACH_TYPE(&, tropic_x)};
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define TROPIC_OF_EACH_TYPE(prefix, name)                                                          \
    prefix name##_f32, prefix name##_f64, prefix name##_i16, prefix name##_i32, prefix name##_i64, \
        prefix name##_b8, prefix name##_u32, prefix name##_u64

/* For objects that TROPIC_KERNEL names: declares them, and defines
 *     static const T *const table[TROPIC_ISA_COUNT][TROPIC_TYPE_COUNT];
 */
#define TROPIC_KERNEL_TABLE(T, table, name)                              \
    typedef const T name##_entry;                                        \
    TROPIC_FOR_EACH_ISA(TROPIC_DECLARE_KERNELS_, name)                   \
    static const T *const table[TROPIC_ISA_COUNT][TROPIC_TYPE_COUNT] = { \
        TROPIC_FOR_EACH_ISA(TROPIC_LIST_KERNELS_, name)}
#define TROPIC_DECLARE_KERNELS_(isa, name) extern name##_entry TROPIC_OF_EACH_TYPE(, name##_##isa);
#define TROPIC_LIST_KERNELS_(isa, name) {TROPIC_OF_EACH_TYPE(&, name##_##isa)},
/* NOLINTEND(bugprone-macro-parentheses) */

/* The best instruction set that the processor has and TROPIC_ISA allows. It can run every one
 * with a lower index too. */
int tropic_isa_index(void);

const char *tropic_isa_name(int index);

#endif
