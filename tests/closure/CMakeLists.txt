add_library(tropic_closure_tests OBJECT
  graphs.c main.c oracle.c pitfalls.c questions.c random_graphs.c refusals.c solvers.c stopping.c
  tables.c watch.c ways.c)
tropic_configure_target(tropic_closure_tests)
target_link_libraries(tropic_closure_tests PUBLIC tropic_test_support)
foreach(call tropic_make_solver tropic_take_order tropic_close_dense tropic_host_memory_left
    tropic_resident_bytes tropic_peak_resident_bytes posix_memalign)
  target_link_options(tropic_closure_tests INTERFACE LINKER:--wrap=${call})
endforeach()

tropic_add_test_program(test_closure one_process.c one_process_calls.c)
target_link_libraries(test_closure PRIVATE tropic_closure_tests)
if(TARGET Tropic::cuda)
  target_compile_definitions(test_closure PRIVATE HAS_CUDA)
endif()
tropic_add_backend_tests(closure test_closure)
foreach(isa portable sse4.1 avx2)
  tropic_add_test(closure.${isa} COMMAND test_closure cpu ENVIRONMENT TROPIC_ISA=${isa})
endforeach()
if(TROPIC_BUILD_BENCH)
  tropic_add_test(closure.bench COMMAND tropic-bench closure --smoke)
  tropic_add_test(tables.bench COMMAND tropic-bench tables --smoke)
endif()

tropic_add_test_program(test_batches batches.c graphs.c)
tropic_add_backend_tests(batches test_batches)
foreach(isa portable sse4.1 avx2)
  tropic_add_test(batches.${isa} COMMAND test_batches cpu ENVIRONMENT TROPIC_ISA=${isa})
endforeach()
if(TROPIC_BUILD_BENCH)
  tropic_add_test(batches.bench COMMAND tropic-bench batches --smoke)
endif()

if(NOT TROPIC_HAVE_MPI)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/tests/mpi/MpiTest.cmake)
tropic_add_test_program(test_mpi_closure fake_kernels.c many_ranks.c many_ranks_calls.c
  many_ranks_jobs.c many_ranks_questions.c)
target_link_libraries(test_mpi_closure PRIVATE tropic_closure_tests tropic_mpi_harness)
tropic_add_mpi_test(NAME closure.mpi.cpu RANKS 2 4 COMMAND test_mpi_closure cpu)
tropic_add_mpi_test(NAME closure.mpi.cpu RANKS 1 3 6 COMMAND test_mpi_closure cpu --reduced)
tropic_add_mpi_test(NAME closure.mpi.short-messages RANKS 3 COMMAND test_mpi_closure cpu --reduced
  ENVIRONMENT TROPIC_MPI_MESSAGE_BYTES=28)
foreach(backend fake fake-host)
  tropic_add_mpi_test(NAME closure.mpi.${backend} RANKS 1 4
    COMMAND test_mpi_closure ${backend} --reduced)
endforeach()
if(NOT TROPIC_SANITIZE)
  tropic_add_mpi_test(NAME closure.mpi.fake-nccl RANKS 4 COMMAND test_mpi_closure fake --reduced
    ENVIRONMENT TROPIC_MPI_TRANSPORT=nccl)
endif()
tropic_add_mpi_test(NAME closure.mpi.nccl RANKS 2 3 4 LABELS gpu
  COMMAND ${PROJECT_SOURCE_DIR}/tests/mpi/with_nccl.sh $<TARGET_FILE:test_mpi_closure> cuda --reduced)
foreach(backend cuda cuda-host)
  tropic_add_mpi_test(NAME closure.mpi.${backend} RANKS 1 4
    COMMAND test_mpi_closure ${backend} --reduced LABELS gpu)
endforeach()
if(TROPIC_BUILD_BENCH)
  tropic_add_mpi_test(NAME closure.mpi.bench RANKS 2
    COMMAND $<TARGET_FILE:tropic-bench> distributed-closure --smoke)
endif()
