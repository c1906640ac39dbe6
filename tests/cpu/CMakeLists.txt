add_executable(test_cpu_kernels kernels.c)
tropic_configure_target(test_cpu_kernels)
target_link_libraries(test_cpu_kernels PRIVATE tropic_reference Tropic::core)
set_target_properties(test_cpu_kernels PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# One test for each instruction set, which is skipped if the processor lacks it.
set(rounds 3)
if(TROPIC_SANITIZE OR CMAKE_CROSSCOMPILING)
  set(rounds 1)
endif()
get_target_property(isas tropic TROPIC_ISAS)
list(TRANSFORM isas REPLACE " .*" "")
list(TRANSFORM isas REPLACE sse41 sse4.1)
if(CMAKE_CROSSCOMPILING)
  list(GET isas -1 isas) # Emulation is slow, and the portable kernels run everywhere else.
endif()
foreach(isa IN LISTS isas)
  tropic_add_test(cpu.kernels.${isa} COMMAND test_cpu_kernels ${isa} ${rounds})
endforeach()

if(NOT TROPIC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  tropic_add_test(cpu.fortified COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/fortified.sh
    ${CMAKE_C_COMPILER} ${CMAKE_CURRENT_BINARY_DIR}/fortified.o)
endif()

if(TARGET tropic_test_support)
  tropic_add_test_program(test_cpu_resources resources.c)
  target_link_options(test_cpu_resources PRIVATE LINKER:--wrap=posix_memalign)
  tropic_add_test(cpu.resources COMMAND test_cpu_resources ENVIRONMENT TROPIC_ISA=avx2)
  tropic_add_test(cpu.resources.portable COMMAND test_cpu_resources ENVIRONMENT TROPIC_ISA=portable)
  tropic_add_test_program(test_cpu_spans spans.c ../product/trial.c)
  target_include_directories(test_cpu_spans PRIVATE ../product)
  foreach(isa IN LISTS isas)
    tropic_add_test(cpu.spans.${isa} COMMAND test_cpu_spans ENVIRONMENT TROPIC_ISA=${isa})
  endforeach()
  if(NOT TROPIC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    tropic_add_test_program(test_cpu_pruning pruning.c)
    tropic_add_test(cpu.pruning COMMAND test_cpu_pruning ENVIRONMENT TROPIC_PRUNE=auto)
    tropic_add_test(cpu.pruning.portable COMMAND test_cpu_pruning
      ENVIRONMENT TROPIC_PRUNE=auto TROPIC_ISA=portable)
  endif()
endif()
