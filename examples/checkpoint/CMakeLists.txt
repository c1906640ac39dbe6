cmake_minimum_required(VERSION 3.22)
project(Checkpoint LANGUAGES C)

find_package(Tropic 1.1 REQUIRED COMPONENTS mpi)

add_executable(checkpoint checkpoint.c)
target_link_libraries(checkpoint PRIVATE Tropic::mpi)
