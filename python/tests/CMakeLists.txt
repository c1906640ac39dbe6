# python.<name> runs the tests that the marker expression selects. The option turns a run whose
# tests were all skipped into one that CTest shows as skipped.
function(add_python_test name markers)
  tropic_add_test(python.${name}
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider --exit-77-if-all-skipped
      -m ${markers} ${CMAKE_CURRENT_SOURCE_DIR}
    LABELS python ${ARGN} ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endfunction()

add_python_test(numpy "not gpu and not torch")
add_python_test(torch "torch and not gpu")
add_python_test(cuda gpu gpu)
