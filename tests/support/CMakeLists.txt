# The oracle and the data. They need no cmocka, so benchmarks and cross builds can use them.
add_library(tropic_reference STATIC data.c matrix.c reference.c)
tropic_configure_target(tropic_reference)
target_include_directories(tropic_reference PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tropic_reference PRIVATE OpenMP::OpenMP_C m)
# Otherwise gcc inlines no public function of position-independent code.
target_compile_options(tropic_reference PRIVATE -fno-semantic-interposition)
set_source_files_properties(data.c PROPERTIES
  COMPILE_DEFINITIONS DEFAULT_DATA_FOLDER="${PROJECT_SOURCE_DIR}/../shared/data")

# tropic_add_test(<name> COMMAND <word>... [LABELS <label>...] [ENVIRONMENT <name=value>...])
# A CTest test that shows as skipped when it exits with 77.
function(tropic_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;LABELS;ENVIRONMENT")
  if(TROPIC_SANITIZE MATCHES address)
    # Tests ask for impossible amounts of memory, and expect a status.
    # Stacks of two frames keep the suppression from matching our allocations on OpenMP's threads.
    list(PREPEND arg_ENVIRONMENT ASAN_OPTIONS=allocator_may_return_null=1:malloc_context_size=2
      LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/foreign_leaks.txt)
  endif()
  # An Open MPI job that ends removes the session folder under another that is starting.
  list(PREPEND arg_ENVIRONMENT
    OMPI_MCA_orte_tmpdir_base=${PROJECT_BINARY_DIR}/tests/sessions/${name})
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()

# tropic_add_test_program(<target> <source>...)
# A cmocka program in <build>/tests/bin, linked with the core and all of this folder.
function(tropic_add_test_program target)
  add_executable(${target} ${ARGN})
  tropic_configure_target(${target})
  target_link_libraries(${target} PRIVATE tropic_test_support)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

# tropic_add_backend_tests(<name> <target> [<label>...])
# The tests <name>.cpu, <name>.cuda and <name>.cuda-host, for a program that calls fixture_open.
function(tropic_add_backend_tests name target)
  tropic_add_test(${name}.cpu COMMAND ${target} cpu LABELS ${ARGN})
  foreach(backend cuda cuda-host)
    tropic_add_test(${name}.${backend} COMMAND ${target} ${backend} LABELS gpu ${ARGN})
  endforeach()
endfunction()

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT TROPIC_BUILD_TESTS OR NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  return()
endif()

add_library(tropic_test_support STATIC fixture.c testing.c)
tropic_configure_target(tropic_test_support)
target_include_directories(tropic_test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(tropic_test_support PUBLIC
  tropic_reference Tropic::core ${CMOCKA_LIBRARY} OpenMP::OpenMP_C m)
if(TARGET Tropic::cuda)
  target_compile_definitions(tropic_test_support PRIVATE FIXTURE_HAS_CUDA)
  target_link_libraries(tropic_test_support PUBLIC Tropic::cuda)
endif()
