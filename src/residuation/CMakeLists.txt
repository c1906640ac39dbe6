target_sources(tropic PRIVATE residuate.c)
tropic_add_typed_sources(tropic loops.c)
