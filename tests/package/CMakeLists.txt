# These use Tropic as other projects do: from an install that has been moved, or as a subproject.
# Each script skips when a tool that it needs is missing.

find_package(Python3 COMPONENTS Interpreter)
set(TROPIC_NEWEST_CMAKE ${CMAKE_COMMAND} CACHE FILEPATH "The cmake of the FetchContent test")

set(environment
  SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} WORK=${CMAKE_CURRENT_BINARY_DIR}/work
  CMAKE=${CMAKE_COMMAND} NEWEST_CMAKE=${TROPIC_NEWEST_CMAKE} CPACK=${CMAKE_CPACK_COMMAND}
  CC=${CMAKE_C_COMPILER} PYTHON=${Python3_EXECUTABLE} MPIEXEC=${MPIEXEC_EXECUTABLE}
  LIBDIR=${CMAKE_INSTALL_LIBDIR} VERSION=${PROJECT_VERSION})
if(TROPIC_HAVE_MPI)
  # The projects under test must find this build's MPI, which need not be the machine's default.
  cmake_path(GET MPIEXEC_EXECUTABLE PARENT_PATH mpi_programs)
  cmake_path(GET mpi_programs PARENT_PATH mpi_home)
  list(APPEND environment MPI_HOME=${mpi_home})
endif()
if(TROPIC_HAVE_CUDA)
  list(APPEND environment CUDACXX=${CMAKE_CUDA_COMPILER})
endif()

function(add_package_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "RUN;LABELS")
  tropic_add_test(package.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${arg_RUN}
    LABELS package ${arg_LABELS} ENVIRONMENT ${environment})
  if(name STREQUAL "install")
    set_tests_properties(package.install PROPERTIES FIXTURES_SETUP tropic_install)
  else()
    set_tests_properties(package.${name} PROPERTIES FIXTURES_REQUIRED tropic_install)
  endif()
endfunction()

add_package_test(install RUN install.sh)
foreach(name symbols headers pkg_config find_package add_subdirectory cpack fortran fortran_abi)
  add_package_test(${name} RUN ${name}.sh)
endforeach()
foreach(name old_cuda cuda_architectures spack)
  tropic_add_test(package.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh
    LABELS package ENVIRONMENT ${environment})
endforeach()
add_package_test(example.viterbi RUN example.sh viterbi)
if(TROPIC_HAVE_MPI)
  add_package_test(fortran_mpi RUN fortran_mpi.sh LABELS mpi)
  add_package_test(example.timetable RUN example.sh timetable 1 3 4 LABELS mpi)
  add_package_test(example.shortest_paths RUN example.sh shortest_paths 1 3 LABELS mpi)
  add_package_test(example.checkpoint RUN example.sh checkpoint 1 4 LABELS mpi)
endif()
if(TROPIC_HAVE_CUDA)
  # Without a GPU it is built, and then shows as skipped.
  add_package_test(example.cuda_graph RUN example.sh cuda_graph LABELS gpu)
endif()
if(TROPIC_TEST_REBUILDS)
  add_package_test(fetch_content RUN fetch_content.sh)
  add_package_test(readme RUN readme.sh LABELS mpi)
  set_tests_properties(package.fetch_content package.readme PROPERTIES TIMEOUT 2400)
endif()
