cmake_minimum_required(VERSION 3.22)
project(FortranChecks LANGUAGES Fortran)

if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-std=f2018 -Wall -Werror -fcheck=all)
endif()

if(WITH_MPI)
  find_package(Tropic REQUIRED COMPONENTS mpi)
  add_executable(check_distributed
    check_distributed.f90 checks.f90 ${Tropic_FORTRAN_SOURCE} ${Tropic_FORTRAN_MPI_SOURCE})
  target_link_libraries(check_distributed PRIVATE Tropic::mpi)
  return()
endif()

find_package(Tropic REQUIRED COMPONENTS core OPTIONAL_COMPONENTS cuda)
add_executable(check_arrays check_arrays.F90 checks.f90 ${Tropic_FORTRAN_SOURCE})
target_link_libraries(check_arrays PRIVATE Tropic::core)
if(Tropic_cuda_FOUND)
  target_compile_definitions(check_arrays PRIVATE USE_CUDA)
  target_link_libraries(check_arrays PRIVATE Tropic::cuda)
endif()
