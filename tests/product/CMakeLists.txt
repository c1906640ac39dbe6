tropic_add_test_program(test_product
  backward.c companions.c guest.c interface.c main.c refusals.c shapes.c sweeps.c trial.c values.c)
tropic_add_backend_tests(product test_product)

# The whole suite runs on the best kernels that the processor has, and a sample on each of the rest.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(lesser_isas portable sse4.1 avx2)
else()
  set(lesser_isas portable)
endif()
foreach(isa ${lesser_isas})
  tropic_add_test(product.${isa} COMMAND test_product --reduced ENVIRONMENT TROPIC_ISA=${isa})
endforeach()

tropic_add_test_program(test_product_huge huge.c trial.c)
tropic_add_backend_tests(product.huge test_product_huge huge)
set_tests_properties(product.huge.cpu product.huge.cuda product.huge.cuda-host PROPERTIES
  RUN_SERIAL ON)
