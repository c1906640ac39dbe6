/* Between run-time weights and the elements of a source that is compiled for each type. */
#ifndef TROPIC_CLOSURE_CPU_WEIGHTS_H
#define TROPIC_CLOSURE_CPU_WEIGHTS_H

#include "closure/kernels.h"
#include "cpu/simd/scalar.h"

TROPIC_INLINE tropic_weight widened(element x)
{
    return ELEMENT_IS_FLOAT ? (tropic_weight){.real = (double)x}
                            : (tropic_weight){.whole = (int64_t)x};
}

TROPIC_INLINE element narrowed(tropic_weight x)
{
    return ELEMENT_IS_FLOAT ? (element)x.real : (element)x.whole;
}

#endif
