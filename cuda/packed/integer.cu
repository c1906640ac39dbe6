#include "packed/integer.cuh"

#include "packed/product.cuh"

const tropic_cuda_packed tropic_cuda_plus_i16 = packed_kernels<IntegerAlgebra<int16_t>>;
const tropic_cuda_packed tropic_cuda_plus_i32 = packed_kernels<IntegerAlgebra<int32_t>>;
const tropic_cuda_packed tropic_cuda_plus_i64 = packed_kernels<IntegerAlgebra<int64_t>>;
