cmake_minimum_required(VERSION 3.22)
project(Timetable LANGUAGES Fortran)

find_package(MPI REQUIRED COMPONENTS Fortran)
find_package(Tropic 1.1 REQUIRED COMPONENTS mpi)

add_executable(timetable timetable.f90 ${Tropic_FORTRAN_SOURCE} ${Tropic_FORTRAN_MPI_SOURCE})
target_link_libraries(timetable PRIVATE Tropic::mpi MPI::MPI_Fortran)
