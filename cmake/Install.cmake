# Installs the archives, headers, command and package files. Every path in the package files is
# relative to their own, so the install can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tropic)
set(generated ${PROJECT_BINARY_DIR}/package)

# Turns a list of libraries into -L and -l flags.
function(tropic_link_flags result)
  set(flags "")
  foreach(library IN LISTS ARGN)
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(GET library FILENAME name)
    string(REGEX REPLACE "^lib(.+)\\.(so|a)(\\..*)?$" "\\1" name ${name})
    if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND flags -L${folder})
    endif()
    list(APPEND flags -l${name})
  endforeach()
  list(REMOVE_DUPLICATES flags)
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

function(tropic_install_component component target)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DESCRIPTION;REQUIRES" "HEADERS;LIBS;CFLAGS")
  install(TARGETS ${target} ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
  list(TRANSFORM arg_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/include/tropic/)
  install(FILES ${arg_HEADERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tropic)
  set(TROPIC_COMPONENTS ${TROPIC_COMPONENTS} ${component} PARENT_SCOPE)

  string(REPLACE _ - name ${target})
  file(RELATIVE_PATH to_includedir
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(JOIN arg_LIBS " " libs)
  list(JOIN arg_CFLAGS " " cflags)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tropic.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

tropic_link_flags(openmp_flags ${OpenMP_C_LIBRARIES})
tropic_install_component(core tropic
  DESCRIPTION "${PROJECT_DESCRIPTION}" HEADERS tropic.h tropic.f90 LIBS ${openmp_flags} -lm)

if(TARGET tropic_graph)
  tropic_link_flags(zlib_flags ${ZLIB_LIBRARIES})
  tropic_install_component(graph tropic_graph
    DESCRIPTION "Tropic's graph and .npy readers" REQUIRES tropic HEADERS graph.h
    LIBS ${zlib_flags})
endif()

if(TARGET tropic_cuda)
  tropic_install_component(cuda tropic_cuda
    DESCRIPTION "Tropic's CUDA back end" REQUIRES tropic HEADERS cuda.h
    LIBS -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lstdc++ -ldl -lrt -lpthread)
endif()

if(TARGET tropic_mpi)
  tropic_link_flags(mpi_flags ${MPI_C_LIBRARIES})
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
  file(GLOB mpi_headers RELATIVE ${PROJECT_SOURCE_DIR}/include/tropic include/tropic/*mpi*)
  tropic_install_component(mpi tropic_mpi
    DESCRIPTION "Tropic across MPI ranks" REQUIRES tropic-graph HEADERS ${mpi_headers}
    LIBS ${mpi_flags} CFLAGS ${mpi_includes})
endif()

if(TARGET tropic-cli)
  # On a cluster, MPI and OpenMP often lie outside the loader's default path.
  set_target_properties(tropic-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tropic-cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
endif()

list(JOIN TROPIC_COMPONENTS ", " TROPIC_COMPONENTS_TEXT)
configure_package_config_file(cmake/TropicConfig.cmake.in ${generated}/TropicConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${generated}/TropicConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/TropicConfig.cmake ${generated}/TropicConfigVersion.cmake
  DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tropic)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_NAME tropic)
  set(CPACK_PACKAGE_FILE_NAME
    tropic-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME tropic-${PROJECT_VERSION})
  set(CPACK_VERBATIM_VARIABLES ON)
  string(REGEX REPLACE "[][+.*?^$()|]" "\\\\\\0" source_pattern ${PROJECT_SOURCE_DIR})
  set(CPACK_SOURCE_IGNORE_FILES
    "^${source_pattern}/(build[^/]*/|\\.git(/|$))" "/__pycache__/" "/\\.[a-z]+_cache/")
  include(CPack)
endif()
