target_sources(tropic_mpi PRIVATE closure.c grid_exchange.c whole_rows.c)
