tropic_bench_suite(cpu measure.c peers.c suite.c)
tropic_add_kernel_sources(tropic-bench limit.c)
target_link_libraries(tropic-bench PRIVATE tropic_reference ${CMAKE_DL_LIBS})
