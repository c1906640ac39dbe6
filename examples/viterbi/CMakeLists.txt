cmake_minimum_required(VERSION 3.22)
project(Viterbi LANGUAGES C)

find_package(Tropic 1.0 REQUIRED COMPONENTS core)

add_executable(viterbi viterbi.c)
target_link_libraries(viterbi PRIVATE Tropic::core m)
