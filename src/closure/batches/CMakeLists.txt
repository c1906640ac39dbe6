target_sources(tropic PRIVATE batches.c)
tropic_add_kernel_sources(tropic small.c)
