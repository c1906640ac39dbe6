#ifndef TROPIC_CPU_VECTOR_AVX512_H
#define TROPIC_CPU_VECTOR_AVX512_H

#include <immintrin.h>

#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#define VECTOR_FUSES ELEMENT_IS_FLOAT
#define X86(name) _mm512_##name
#define X86_REGISTER __m512

#include "cpu/vector/x86.h"

#endif
