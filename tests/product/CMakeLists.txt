tropic_add_test_program(test_product
  backward.c companions.c guest.c interface.c main.c refusals.c shapes.c sparse.c sweeps.c trial.c
  values.c)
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

tropic_add_test_program(test_product_huge huge.c trial.c)
tropic_add_backend_tests(product.huge test_product_huge huge)
set_tests_properties(product.huge.cpu product.huge.cuda product.huge.cuda-host PROPERTIES
  RUN_SERIAL ON)
