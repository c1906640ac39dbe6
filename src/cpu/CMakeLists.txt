# Sources that are compiled many times over, each variant in an object library of its own.

# Each instruction set has a header simd/<name>.h, its flags here, and an entry in isa.h.
set(isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND isas "sse41 -msse4.1" "avx2 -mavx2 -mfma"
    "avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND isas neon)
endif()

# The element types are the suffixes in the table of types.
set(table ${PROJECT_SOURCE_DIR}/src/core/semiring.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(READ ${table} rows)
string(REGEX MATCHALL "X\\(TROPIC_[A-Z0-9]+, \"[a-z0-9]+\", [a-z0-9]+" types "${rows}")
list(TRANSFORM types REPLACE ".* " "")
set_target_properties(tropic PROPERTIES TROPIC_ISAS "${isas}" TROPIC_TYPES "${types}")

function(tropic_add_variant owner variant type)
  string(TOUPPER ${type} upper)
  add_library(${variant} OBJECT)
  tropic_configure_target(${variant})
  target_compile_definitions(${variant} PRIVATE TROPIC_ELEMENT=${type} TROPIC_ELEMENT_${upper})
  if(TROPIC_SANITIZE)
    target_compile_definitions(${variant} PRIVATE TROPIC_SANITIZED)
    target_compile_options(${variant} PRIVATE -O1)
  endif()
  target_sources(${owner} PRIVATE $<TARGET_OBJECTS:${variant}>)
endfunction()

# Compiles sources into `owner` once for each element type: see simd/element.h.
function(tropic_add_typed_sources owner)
  get_target_property(types tropic TROPIC_TYPES)
  foreach(type IN LISTS types)
    if(NOT TARGET ${owner}_${type})
      tropic_add_variant(${owner} ${owner}_${type} ${type})
    endif()
    target_sources(${owner}_${type} PRIVATE ${ARGN})
  endforeach()
endfunction()

# Compiles sources into `owner` once for each instruction set and element type: see simd/vector.h.
function(tropic_add_kernel_sources owner)
  get_target_property(isas tropic TROPIC_ISAS)
  get_target_property(types tropic TROPIC_TYPES)
  foreach(entry IN LISTS isas)
    separate_arguments(flags UNIX_COMMAND "${entry}")
    list(POP_FRONT flags isa)
    foreach(type IN LISTS types)
      set(variant ${owner}_${isa}_${type})
      if(NOT TARGET ${variant})
        tropic_add_variant(${owner} ${variant} ${type})
        target_compile_options(${variant} PRIVATE ${flags})
        target_compile_definitions(${variant} PRIVATE
          TROPIC_TARGET=${isa} TROPIC_VECTOR_HEADER="cpu/simd/${isa}.h")
      endif()
      target_sources(${variant} PRIVATE ${ARGN})
    endforeach()
  endforeach()
endfunction()

target_sources(tropic PRIVATE
  backend.c isa.c machine.c team.c workspace.c
  elementwise/backward.c elementwise/elementwise.c kernels/table.c
  product/blocking.c product/bools.c product/choice.c product/multiply.c product/serial.c
  product/skinny.c
  prune/block.c prune/prune.c prune/sample.c prune/spans.c
  sparse/csr.c sparse/multiply.c sparse/panels.c)
tropic_add_typed_sources(tropic elementwise/loops.c sparse/columns.c)
tropic_add_kernel_sources(tropic kernels/kernels.c sparse/kernels.c)
