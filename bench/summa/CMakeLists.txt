tropic_bench_suite(summa peer.c slow_link.c summa.c trial.c)
target_link_libraries(tropic-bench PRIVATE Tropic::mpi)
if(TARGET Tropic::cuda)
  set_source_files_properties(summa.c TARGET_DIRECTORY tropic-bench PROPERTIES
    COMPILE_DEFINITIONS SUMMA_HAS_CUDA)
  target_link_libraries(tropic-bench PRIVATE Tropic::cuda)
endif()
