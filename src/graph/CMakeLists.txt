tropic_add_component(tropic_graph graph
  graph.c
  common/weight.c
  edge_list/columns.c edge_list/direction.c edge_list/edge_list.c edge_list/header.c
  edge_list/leading_rows.c edge_list/rows.c edge_list/weight_column.c
  edges/edge_arrays.c edges/edge_set.c edges/names.c edges/row_table.c edges/sort.c
  formats/choose.c formats/declared.c formats/dimacs.c formats/foreign.c formats/metis.c
  formats/mtx.c formats/npy.c formats/table.c formats/tntp.c
  matrix/matrix.c matrix/shape.c
  npy/block.c npy/convert.c npy/header.c
  parse/along.c parse/delimiter.c parse/headings.c parse/name_table.c parse/reader.c
  parse/sample.c parse/vertex_list.c
  text/dictionary.c text/excerpt.c text/fields.c text/input.c text/number.c text/source.c
  text/spacing.c text/weight_text.c)
target_link_libraries(tropic_graph PUBLIC Tropic::core PRIVATE ZLIB::ZLIB m)
