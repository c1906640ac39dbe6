tropic_add_component(tropic_graph graph file.c npy_block.c npy_convert.c npy_header.c weight.c)
target_link_libraries(tropic_graph PUBLIC Tropic::core PRIVATE ZLIB::ZLIB m)
