target_sources(tropic PRIVATE
  algebra.c edges.c heap.c policy.c
  calls/closure.c calls/options.c calls/path.c calls/solver.c
  dense/convert.c dense/dense.c dense/floyd_warshall.c dense/overflow.c dense/product.c
  dense/predecessors.c dense/share.c
  predecessors/repair.c
  sparse/batch.c sparse/elimination.c sparse/matrix.c sparse/rows.c sparse/shrinking_graph.c
  sparse/solver.c sparse/sweeps.c
  cpu/kernels.c)
tropic_add_kernel_sources(tropic cpu/loops.c)
add_subdirectory(batches)
