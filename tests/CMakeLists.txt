# The kernels' own checks need no cmocka, so they also run in a cross build.
add_subdirectory(cpu)

if(NOT TARGET tropic_test_support)
  message(STATUS "Tropic: cmocka was not found, so most tests are not built")
  return()
endif()

add_subdirectory(product)
add_subdirectory(graph)
add_subdirectory(closure)
if(TROPIC_HAVE_CUDA)
  add_subdirectory(cuda)
endif()
if(TROPIC_HAVE_MPI)
  add_subdirectory(mpi)
  add_subdirectory(cli)
endif()
