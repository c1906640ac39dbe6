tropic_add_component(tropic_cuda cuda
  context.c settings.c
  runtime/device.c runtime/driver.c runtime/launch.c runtime/memory.c runtime/pointers.c
  runtime/pools.c
  kernels/direct.cu kernels/elementwise.cu kernels/multiply.c kernels/thin.cu
  backward/backward.cu pruned/pruned.cu skinny/skinny.cu sparse/sparse.cu
  transfer/copy.c transfer/nccl.c transfer/out_of_core.c
  closure/dense.cu closure/lanes.cu closure/table.c closure/tree.cu
  packed/integer.cu packed/real.cu packed/selection.cu)
target_include_directories(tropic_cuda PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tropic_cuda PUBLIC Tropic::core PRIVATE CUDA::cudart_static)

# The flags of every .cu file in the project. The host side needs no C++ runtime, and the kernels
# must keep their bits under a parent's fast-math flags.
function(tropic_configure_cuda_target target)
  set_target_properties(${target} PROPERTIES
    CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON CUDA_RUNTIME_LIBRARY Static)
  set(flags --ftz=false --fmad=false -Xfatbin=-compress-all
    -Xcompiler=-fno-exceptions,-fno-rtti,-fno-threadsafe-statics,-Wall,-Wextra)
  if(TROPIC_WERROR)
    list(APPEND flags -Werror=all-warnings -Xcompiler=-Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
endfunction()

tropic_configure_cuda_target(tropic_cuda)

# nvcc exports what is in an unnamed namespace, under names that are unique to each file.
if(CMAKE_OBJCOPY)
  add_custom_command(TARGET tropic_cuda POST_BUILD VERBATIM
    COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=*_GLOBAL__N_* $<TARGET_FILE:tropic_cuda>)
endif()
