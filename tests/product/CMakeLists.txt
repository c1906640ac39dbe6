tropic_add_test_program(test_product
  backward.c companions.c guest.c interface.c main.c pruning.c refusals.c shapes.c sparse.c
  sweeps.c trial.c values.c)
tropic_add_backend_tests(product test_product)

# product.cpu takes the best kernels that the processor has, and these tests cap the choice.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(lesser_isas portable sse4.1 avx2)
else()
  set(lesser_isas portable)
endif()
set(extent "")
if(TROPIC_SANITIZE)
  set(extent --reduced)
endif()
foreach(isa ${lesser_isas})
  tropic_add_test(product.${isa} COMMAND test_product ${extent} ENVIRONMENT TROPIC_ISA=${isa})
endforeach()

# Few of the suite's products are large enough to be pruned unless that is forced.
tropic_add_test(product.pruned.cpu COMMAND test_product --reduced ENVIRONMENT TROPIC_PRUNE=force)
tropic_add_test(product.pruned.cuda COMMAND test_product cuda LABELS gpu
  ENVIRONMENT TROPIC_PRUNE=force)

tropic_add_test_program(test_product_huge huge.c trial.c)
tropic_add_backend_tests(product.huge test_product_huge huge)
set_tests_properties(product.huge.cpu product.huge.cuda product.huge.cuda-host PROPERTIES
  RUN_SERIAL ON)
