cmake_minimum_required(VERSION 3.22)
project(ShortestPaths LANGUAGES C)

find_package(Tropic 1.0 REQUIRED COMPONENTS mpi)

add_executable(shortest_paths shortest_paths.c)
target_link_libraries(shortest_paths PRIVATE Tropic::mpi)
