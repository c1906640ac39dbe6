function(add_graph_test_program target)
  tropic_add_test_program(${target} samples.c ${ARGN})
  target_link_libraries(${target} PRIVATE Tropic::graph ZLIB::ZLIB)
endfunction()

add_graph_test_program(test_graph
  main.c test_along.c test_columns.c test_csv.c test_edge_list.c test_formats.c test_input.c
  test_matrix.c test_npy.c test_other_formats.c test_scale.c test_vertex_list.c test_weights.c)
tropic_add_test(graph.readers COMMAND test_graph)

add_graph_test_program(test_graph_files test_real_files.c)
tropic_add_test(graph.real-files COMMAND test_graph_files)

# Few machines have such a locale installed, so the test compiles its own where it can.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/tr_TR/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i tr_TR -f ISO-8859-9 ${locales}/tr_TR
    OUTPUT_QUIET ERROR_QUIET)
endif()
add_graph_test_program(test_graph_locale test_locale.c)
tropic_add_test(graph.locale COMMAND test_graph_locale tr_TR ENVIRONMENT LOCPATH=${locales})

if(NOT TROPIC_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(fuzz)
endif()
