tropic_bench_suite(files files.c)
target_link_libraries(tropic-bench PRIVATE Tropic::graph ZLIB::ZLIB)
