# Builds the package into <build>/python, from where it can be imported, and for pip installs it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tropic)
Python_add_library(tropic_python MODULE
  native/calls.c native/contexts.c native/files.c native/graphs.c native/module.c
  native/operand.c native/slices.c)
tropic_configure_target(tropic_python)
set_target_properties(tropic_python PROPERTIES
  OUTPUT_NAME _native SUFFIX .${Python_SOABI}.so LIBRARY_OUTPUT_DIRECTORY ${package}
  C_VISIBILITY_PRESET hidden)
target_link_libraries(tropic_python PRIVATE Tropic::core OpenMP::OpenMP_C)
target_link_options(tropic_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
if(TARGET Tropic::graph)
  target_compile_definitions(tropic_python PRIVATE TROPIC_PYTHON_HAS_GRAPH)
  target_link_libraries(tropic_python PRIVATE Tropic::graph)
endif()
if(TARGET Tropic::cuda)
  target_compile_definitions(tropic_python PRIVATE TROPIC_PYTHON_HAS_CUDA)
  target_link_libraries(tropic_python PRIVATE Tropic::cuda)
endif()

# The buffer protocol joined the stable ABI in 3.11.
if(SKBUILD_SABI_COMPONENT OR (NOT SKBUILD AND Python_VERSION VERSION_GREATER_EQUAL 3.11))
  target_compile_definitions(tropic_python PRIVATE Py_LIMITED_API=0x030B0000)
  set_target_properties(tropic_python PROPERTIES SUFFIX .abi3.so)
endif()

if(SKBUILD)
  install(TARGETS tropic_python LIBRARY DESTINATION tropic)
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS tropic/*.py tropic/*.pyi tropic/py.typed)
foreach(module ${modules})
  configure_file(${module} ${package} COPYONLY)
endforeach()

if(TROPIC_BUILD_TESTS)
  add_subdirectory(tests)
endif()
