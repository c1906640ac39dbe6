# All of the command but main, which the tests link too. It sees only the public headers.
add_library(tropic_cli_parts STATIC
  base/options.c base/outcome.c base/text.c
  launch/device.c launch/progress.c launch/signals.c launch/world.c
  commands/apsp.c commands/gemm.c commands/generate.c commands/help.c commands/info.c
  commands/input.c commands/outputs.c commands/path.c commands/report.c commands/result.c
  commands/vertices.c)
target_include_directories(tropic_cli_parts PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tropic_cli_parts PUBLIC
  Tropic::mpi Tropic::graph MPI::MPI_C OpenMP::OpenMP_C ZLIB::ZLIB m)
if(TARGET Tropic::cuda)
  target_sources(tropic_cli_parts PRIVATE launch/gpu.c)
  target_include_directories(tropic_cli_parts SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  target_link_libraries(tropic_cli_parts PUBLIC Tropic::cuda)
else()
  target_sources(tropic_cli_parts PRIVATE launch/gpu_absent.c)
endif()

add_executable(tropic-cli main.c)
target_link_libraries(tropic-cli PRIVATE tropic_cli_parts)
set_target_properties(tropic-cli PROPERTIES
  OUTPUT_NAME tropic RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

tropic_configure_target(tropic_cli_parts)
tropic_configure_target(tropic-cli)
