/* The layout of a tensor in a "dltensor" capsule, as the DLPack standard fixes it. */
#ifndef TROPIC_PYTHON_DLPACK_H
#define TROPIC_PYTHON_DLPACK_H

#include <stdint.h>

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_CUDA_HOST = 3, DLPACK_CUDA_MANAGED = 13 };
enum { DLPACK_INT = 0, DLPACK_UINT = 1, DLPACK_FLOAT = 2, DLPACK_BOOL = 6 };

typedef struct dlpack_tensor {
    char *data;
    int32_t device_kind, device;
    int32_t axes;
    uint8_t type_code, type_bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL for C order */
    uint64_t byte_offset;
} dlpack_tensor;

#endif
