#include "packed/selection.cuh"

#include "packed/product.cuh"

const tropic_cuda_packed tropic_cuda_bottleneck_f32 = packed_kernels<BottleneckAlgebra<float>>;
const tropic_cuda_packed tropic_cuda_bottleneck_i16 = packed_kernels<BottleneckAlgebra<int16_t>>;
const tropic_cuda_packed tropic_cuda_bottleneck_i32 = packed_kernels<BottleneckAlgebra<int32_t>>;
const tropic_cuda_packed tropic_cuda_logic_bool = packed_kernels<LogicAlgebra<uint8_t>>;
const tropic_cuda_packed tropic_cuda_logic_u32 = packed_kernels<LogicAlgebra<uint32_t>>;
