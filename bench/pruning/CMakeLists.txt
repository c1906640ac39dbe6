tropic_bench_suite(pruning operands.c pruning.c sparse.c)
target_link_libraries(tropic-bench PRIVATE Tropic::graph)
