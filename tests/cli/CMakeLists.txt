include(${PROJECT_SOURCE_DIR}/tests/mpi/MpiTest.cmake)

tropic_add_test_program(test_cli_parts test_parts.c)
target_link_libraries(test_cli_parts PRIVATE tropic_cli_parts)
tropic_add_test(cli.parts COMMAND test_cli_parts ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/memory)

# The command, with faults between it and the system.
add_executable(tropic-faulty faults.c ${PROJECT_SOURCE_DIR}/cli/main.c)
tropic_configure_target(tropic-faulty)
target_link_libraries(tropic-faulty PRIVATE tropic_cli_parts)
foreach(call pwrite fsync rename renameat link unlinkat
    signals_stop_request progress_begin gpu_count gpu_make_current)
  target_link_options(tropic-faulty PRIVATE LINKER:--wrap=${call})
endforeach()
set_target_properties(tropic-faulty PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Tropic: Python was not found, so the command's tests are left out")
  return()
endif()

get_property(environment GLOBAL PROPERTY TROPIC_MPI_TEST_ENVIRONMENT)
list(APPEND environment TROPIC_TEST_BUILD=${PROJECT_BINARY_DIR}
  TROPIC_TEST_MPIEXEC=${MPIEXEC_EXECUTABLE})
set(run ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py)

foreach(topic apsp checkpoints files kills launch outputs plans questions real_graphs refusals
    signals slurm tools walkthrough)
  tropic_add_test(cli.${topic} COMMAND ${run} test_${topic}.py
    LABELS mpi ENVIRONMENT ${environment})
endforeach()
foreach(topic apsp checkpoints kills questions real_graphs signals tools)
  tropic_add_test(cli.${topic}.cuda COMMAND ${run} test_${topic}.py
    LABELS gpu mpi ENVIRONMENT ${environment} TROPIC_TEST_DEVICE=cuda)
endforeach()
tropic_add_test(cli.nccl COMMAND ${run} test_nccl.py
  LABELS gpu mpi ENVIRONMENT ${environment} TROPIC_TEST_DEVICE=cuda)
