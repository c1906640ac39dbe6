target_sources(tropic PRIVATE
  algebra.c edges.c heap.c policy.c workers.c
  calls/closure.c calls/options.c calls/path.c calls/solver.c
  calls/steps.c
  dense/convert.c dense/dense.c dense/floyd_warshall.c dense/overflow.c dense/product.c
  dense/predecessors.c dense/share.c
  predecessors/repair.c
  sparse/choice.c sparse/lanes.c sparse/matrix.c sparse/range.c sparse/solver.c sparse/weights.c
  sparse/zones.c
  sparse/elimination/batch.c sparse/elimination/core.c sparse/elimination/elimination.c
  sparse/elimination/rows.c sparse/elimination/shrinking_graph.c sparse/elimination/sweeps.c
  sparse/search/bellman_ford.c sparse/search/clusters.c sparse/search/rows.c
  sparse/table/adapters.c sparse/table/answer.c sparse/table/finish.c sparse/table/question.c
  sparse/table/table.c
  sparse/tree/descent.c sparse/tree/factor.c sparse/tree/order.c
  sparse/tree/path.c sparse/tree/rows.c sparse/tree/skims.c sparse/tree/tree.c
  cpu/kernels.c)
tropic_add_typed_sources(tropic sparse/search/loops.c)
tropic_add_kernel_sources(tropic cpu/loops.c cpu/tree_loops.c)
add_subdirectory(batches)
