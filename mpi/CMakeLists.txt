tropic_add_component(tropic_mpi mpi
  comm/broadcast.c comm/cliques.c comm/collectives.c comm/comm.c comm/host_exchange.c comm/matrix.c
  comm/message.c comm/move.c comm/node.c comm/placement.c comm/progress.c comm/queued.c
  comm/redistribution.c comm/setup.c comm/transport.c comm/tree.c comm/turns.c comm/writer.c
  io/claim.c io/npy.c io/output.c
  summa/cost.c summa/estimate.c summa/pipeline.c summa/plan.c summa/prepare.c summa/probe.c
  summa/reduction.c summa/schedule.c summa/search.c summa/summa.c
  sparse/graph.c sparse/halo.c sparse/spmm.c
  closure/closure.c
  closure/checkpoint/calls.c closure/checkpoint/checkpoint.c closure/checkpoint/identity.c
  closure/checkpoint/manifest.c closure/checkpoint/shares.c closure/checkpoint/summary.c
  closure/job/apsp.c closure/job/clock.c closure/job/input.c closure/job/plan.c closure/job/question.c closure/job/rows.c closure/job/solve.c)
target_include_directories(tropic_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tropic_mpi PUBLIC Tropic::core Tropic::graph MPI::MPI_C
  PRIVATE OpenMP::OpenMP_C ZLIB::ZLIB m)
# Lets the compiler vectorise the summary's comparisons of floats.
set_source_files_properties(closure/checkpoint/summary.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
