# The kernels' own checks need no cmocka, so they also run in a cross build.
add_subdirectory(cpu)

if(NOT TARGET tropic_test_support)
  message(STATUS "Tropic: cmocka was not found, so most tests are not built")
  return()
endif()

add_subdirectory(product)
if(TROPIC_HAVE_GRAPH)
  add_subdirectory(graph)
  add_subdirectory(closure)
endif()
if(TROPIC_HAVE_CUDA)
  add_subdirectory(cuda)
endif()
if(TROPIC_HAVE_MPI)
  add_subdirectory(mpi)
  add_subdirectory(cli)
endif()
# Other projects would have to link the sanitizers' runtimes too.
if(TROPIC_INSTALL AND NOT TROPIC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(package)
endif()
