include_guard(GLOBAL)

# What lets Open MPI 4 and 5 run as root, and with more ranks than cores. MPICH needs none of it.
set_property(GLOBAL PROPERTY TROPIC_MPI_TEST_ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0 OMP_WAIT_POLICY=passive
  # MPI libraries keep memory until the process ends.
  ASAN_OPTIONS=detect_leaks=0:protect_shadow_gap=0:allocator_may_return_null=1)

# tropic_add_mpi_test(NAME name RANKS 1 4 COMMAND target args... [LABELS gpu] [ENVIRONMENT A=b])
# adds the tests name.1 and name.4, with the label mpi. Exit status 77 means skipped.
function(tropic_add_mpi_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" NAME "RANKS;COMMAND;LABELS;ENVIRONMENT")
  list(POP_FRONT arg_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  get_property(environment GLOBAL PROPERTY TROPIC_MPI_TEST_ENVIRONMENT)
  list(APPEND environment ${arg_ENVIRONMENT})
  list(APPEND arg_LABELS mpi)
  foreach(ranks IN LISTS arg_RANKS)
    add_test(NAME ${arg_NAME}.${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
              ${program} ${MPIEXEC_POSTFLAGS} ${arg_COMMAND})
    set_tests_properties(${arg_NAME}.${ranks} PROPERTIES
      ENVIRONMENT "${environment}" LABELS "${arg_LABELS}" PROCESSORS ${ranks}
      SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endfunction()
