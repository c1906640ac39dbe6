tropic_add_component(tropic core
  core/arena.c core/backward.c core/call.c core/check.c core/collective.c core/comm.c
  core/companions.c core/context.c core/distribution.c core/error.c core/file.c core/gemm.c
  core/memory.c core/memory_limit.c core/product.c core/semiring.c core/spmm.c
  core/version.c core/view.c)
target_link_libraries(tropic PRIVATE OpenMP::OpenMP_C m)
set_source_files_properties(core/version.c PROPERTIES
  COMPILE_DEFINITIONS TROPIC_VERSION_TEXT="${PROJECT_VERSION}")

add_subdirectory(cpu)
add_subdirectory(closure)
add_subdirectory(cycles)
add_subdirectory(residuation)
if(TROPIC_HAVE_GRAPH)
  add_subdirectory(graph)
endif()
