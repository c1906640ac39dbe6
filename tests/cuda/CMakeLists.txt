tropic_add_test_program(test_cuda
  errors.c gpu.c host_operands.c integers.c kernels.c main.c memory.c pruning.c streams.c
  ../product/trial.c)
target_include_directories(test_cuda PRIVATE ../product ${PROJECT_SOURCE_DIR}/cuda)
target_link_libraries(test_cuda PRIVATE CUDA::cudart_static)
tropic_add_test(cuda.device COMMAND test_cuda cuda LABELS gpu)

# These run on any machine: the first hides the GPUs, and the second finds an old driver's stand-in.
tropic_add_test_program(test_cuda_absent absent.c)
tropic_add_test(cuda.no-gpu COMMAND test_cuda_absent ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)

add_library(tropic_old_driver SHARED old_driver.c)
tropic_configure_target(tropic_old_driver)
set_target_properties(tropic_old_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old-driver)
add_dependencies(test_cuda_absent tropic_old_driver)
tropic_add_test(cuda.old-driver COMMAND test_cuda_absent old
  ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:tropic_old_driver>)

# These compile a kernel for each family of GPUs, and run nothing. The second needs nvdisasm.
foreach(check loops instructions)
  tropic_add_test(cuda.${check} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/instructions.sh ${check}
    ${CMAKE_CUDA_COMPILER} ${CMAKE_CURRENT_BINARY_DIR}/${check})
endforeach()
