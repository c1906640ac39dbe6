cmake_minimum_required(VERSION 3.22)
project(CudaGraph LANGUAGES CXX)

find_package(CUDAToolkit REQUIRED)
find_package(Tropic 1.0 REQUIRED COMPONENTS cuda)

add_executable(cuda_graph cuda_graph.cpp)
target_compile_features(cuda_graph PRIVATE cxx_std_11)
target_link_libraries(cuda_graph PRIVATE Tropic::cuda CUDA::cudart_static)
