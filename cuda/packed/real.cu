#include "packed/real.cuh"

#include "packed/product.cuh"

const tropic_cuda_packed tropic_cuda_plus_f32 = packed_kernels<RealAlgebra<float, false>>;
const tropic_cuda_packed tropic_cuda_plus_f64 = packed_kernels<RealAlgebra<double, false>>;
const tropic_cuda_packed tropic_cuda_times_f32 = packed_kernels<RealAlgebra<float, true>>;
const tropic_cuda_packed tropic_cuda_times_f64 = packed_kernels<RealAlgebra<double, true>>;
