set(types f32 f64 i16 i32 i64 b8 u32 u64)

# Compiles each source into the core archive once for each element type: see element.h.
function(tropic_add_typed_sources)
  get_target_property(targets tropic TROPIC_TYPED_TARGETS)
  foreach(target IN LISTS targets)
    target_sources(${target} PRIVATE ${ARGN})
  endforeach()
endfunction()

function(tropic_add_variant target type property)
  string(TOUPPER ${type} upper)
  add_library(${target} OBJECT)
  tropic_configure_target(${target})
  target_compile_definitions(${target} PRIVATE TROPIC_ELEMENT=${type} TROPIC_ELEMENT_${upper})
  target_sources(tropic PRIVATE $<TARGET_OBJECTS:${target}>)
  set_property(TARGET tropic APPEND PROPERTY ${property} ${target})
endfunction()

foreach(type IN LISTS types)
  tropic_add_variant(tropic_${type} ${type} TROPIC_TYPED_TARGETS)
endforeach()

target_sources(tropic PRIVATE backend.c backward.c elementwise.c isa.c multiply.c team.c)
tropic_add_typed_sources(loops.c)
