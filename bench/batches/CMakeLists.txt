tropic_bench_suite(batches batches.c)
