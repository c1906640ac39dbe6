tropic_bench_suite(summa gpu_cases.c peer.c slow_link.c summa.c trial.c)
set_source_files_properties(gpu_cases.c summa.c TARGET_DIRECTORY tropic-bench PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})
target_link_libraries(tropic-bench PRIVATE Tropic::mpi)
if(TARGET Tropic::cuda)
  set_source_files_properties(gpu_cases.c TARGET_DIRECTORY tropic-bench PROPERTIES
    COMPILE_DEFINITIONS SUMMA_HAS_CUDA)
  target_link_libraries(tropic-bench PRIVATE Tropic::cuda)
endif()
