include(MpiTest.cmake)

add_library(tropic_mpi_harness STATIC fake_collectives.c fake_device.c harness.c)
tropic_configure_target(tropic_mpi_harness)
target_include_directories(tropic_mpi_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tropic_mpi_harness PUBLIC tropic_test_support Tropic::mpi)
target_link_options(tropic_mpi_harness INTERFACE LINKER:--wrap=tropic_mpi_grid_destroy)

tropic_add_test_program(test_mpi main.c probes.c
  test_faults.c test_files.c test_layouts.c test_moves.c test_nodes.c test_plans.c test_products.c
  test_graphs.c test_sparse.c test_transports.c)
target_link_libraries(test_mpi PRIVATE tropic_mpi_harness)
target_link_options(test_mpi PRIVATE
  LINKER:--wrap=posix_memalign LINKER:--wrap=MPIX_Query_cuda_support)
if(TARGET Tropic::cuda)
  target_compile_definitions(test_mpi PRIVATE TEST_HAS_CUDA)
endif()

if(TROPIC_SANITIZE)
  tropic_add_mpi_test(NAME mpi.cpu RANKS 1 3 6 COMMAND test_mpi cpu --reduced)
else()
  tropic_add_mpi_test(NAME mpi.cpu RANKS 1 2 3 4 COMMAND test_mpi cpu)
  tropic_add_mpi_test(NAME mpi.cpu RANKS 6 7 8 COMMAND test_mpi cpu --reduced)
  tropic_add_mpi_test(NAME mpi.fake-nccl RANKS 3 COMMAND test_mpi fake --reduced
    ENVIRONMENT TROPIC_MPI_TRANSPORT=nccl)
  tropic_add_mpi_test(NAME mpi.fake-host-nccl RANKS 2 COMMAND test_mpi fake-host --reduced
    ENVIRONMENT TROPIC_MPI_TRANSPORT=nccl)
endif()
tropic_add_mpi_test(NAME mpi.fake RANKS 1 4 COMMAND test_mpi fake --reduced)
tropic_add_mpi_test(NAME mpi.fake-host RANKS 2 COMMAND test_mpi fake-host --reduced)
tropic_add_mpi_test(NAME mpi.fake-nccl RANKS 4 COMMAND test_mpi fake --reduced
  ENVIRONMENT TROPIC_MPI_TRANSPORT=nccl)
tropic_add_mpi_test(NAME mpi.nccl RANKS 2 3 4 LABELS gpu
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_nccl.sh $<TARGET_FILE:test_mpi> cuda --reduced)
foreach(backend cuda cuda-host)
  tropic_add_mpi_test(NAME mpi.${backend} RANKS 1 4 COMMAND test_mpi ${backend} --reduced LABELS gpu)
endforeach()

tropic_add_test_program(test_mpi_huge test_huge.c)
target_link_libraries(test_mpi_huge PRIVATE tropic_mpi_harness)
tropic_add_mpi_test(NAME mpi.huge RANKS 2 COMMAND test_mpi_huge LABELS huge)

# ScaLAPACK has to be built for the MPI in use.
include(CheckSymbolExists)
include(CMakePushCheckState)
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
set(CMAKE_REQUIRED_QUIET ON)
check_symbol_exists(OPEN_MPI mpi.h TROPIC_MPI_IS_OPEN_MPI)
cmake_pop_check_state()
if(TROPIC_MPI_IS_OPEN_MPI)
  find_library(SCALAPACK_LIBRARY scalapack-openmpi)
else()
  find_library(SCALAPACK_LIBRARY scalapack-mpich)
endif()
if(SCALAPACK_LIBRARY)
  tropic_add_test_program(test_scalapack test_scalapack.c)
  target_link_libraries(test_scalapack PRIVATE tropic_mpi_harness ${SCALAPACK_LIBRARY})
  tropic_add_mpi_test(NAME mpi.scalapack RANKS 6 COMMAND test_scalapack
    ENVIRONMENT OPENBLAS_NUM_THREADS=1)
else()
  tropic_add_test(mpi.scalapack COMMAND sh -c "echo skipped: no ScaLAPACK && exit 77" LABELS mpi)
endif()

if(TROPIC_BUILD_BENCH)
  tropic_add_mpi_test(NAME mpi.bench RANKS 2 COMMAND $<TARGET_FILE:tropic-bench> summa --smoke)
  tropic_add_mpi_test(NAME steps.bench RANKS 2 COMMAND $<TARGET_FILE:tropic-bench> steps --smoke)
endif()
