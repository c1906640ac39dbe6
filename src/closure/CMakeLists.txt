target_sources(tropic PRIVATE
  algebra.c closure.c options.c path.c routes.c heap.c edges.c
  # Dense
  bands.c dense.c dense_edges.c dense_routes.c floyd_warshall.c overflow.c share.c solo.c
  # Sparse
  elimination.c rows.c shrinking_graph.c solver.c sweeper.c sweeps.c
  cpu/kernels.c)
tropic_add_kernel_sources(tropic cpu/loops.c)
