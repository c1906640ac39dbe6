# The library's own distributed code, compiled once more against SimGrid's MPI. smpirun loads it.
find_path(SMPI_INCLUDE_DIR smpi_main.h PATH_SUFFIXES smpi REQUIRED)
find_library(SIMGRID_LIBRARY simgrid REQUIRED)

get_target_property(sources tropic_mpi SOURCES)
list(FILTER sources INCLUDE REGEX "^(comm/|summa/|closure/closure)")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/mpi/)
add_library(tropic-simulation MODULE cliques.c device.c host.c main.c ${sources})
tropic_configure_target(tropic-simulation)
set_target_properties(tropic-simulation PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(tropic-simulation PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tropic-simulation SYSTEM PRIVATE ${SMPI_INCLUDE_DIR})
target_link_libraries(tropic-simulation PRIVATE
  Tropic::core ${SIMGRID_LIBRARY} OpenMP::OpenMP_C ZLIB::ZLIB m)
foreach(name sched_yield omp_get_wtime tropic_name_call MPI_Test MPI_Wait MPI_Iprobe MPI_Iallreduce
    MPI_Iallgather MPI_Ibcast MPI_Comm_split_type)
  target_link_options(tropic-simulation PRIVATE LINKER:--wrap=${name})
endforeach()
