tropic_add_component(tropic_mpi mpi
  agree.c broadcast.c grid.c job.c matrix.c node.c placement.c stream.c)
target_include_directories(tropic_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tropic_mpi PUBLIC Tropic::core MPI::MPI_C PRIVATE OpenMP::OpenMP_C m)

add_subdirectory(closure)
add_subdirectory(checkpoint)
