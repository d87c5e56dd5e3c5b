# Helpers that declare amp-mlir's generated files, libraries and tools.

include(TableGen)
include(AddLLVM)
include(AddMLIR)

add_compile_options(-Wall -Wextra -Wno-unused-parameter)
if(AMP_ENABLE_WERROR)
  add_compile_options(-Werror)
endif()

# MLIR 22 deprecates much that MLIR 21 has no other way to write.
if(LLVM_VERSION_MAJOR GREATER 21)
  add_compile_options(-Wno-deprecated-declarations)
endif()

# Every generated header, and every generated reference page.
add_custom_target(amp-headers)
add_custom_target(amp-reference ALL)

# amp_tablegen(<file.td> <output> <flag>...) runs mlir-tblgen. A Markdown output
# is a reference page, and anything else a header.
function(amp_tablegen definitions output)
  set(LLVM_TARGET_DEFINITIONS ${definitions})
  tablegen(MLIR ${output} ${ARGN}
    EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
  file(RELATIVE_PATH path ${PROJECT_BINARY_DIR}
    ${CMAKE_CURRENT_BINARY_DIR}/${output})
  string(MAKE_C_IDENTIFIER ${path} target)
  add_custom_target(${target} DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${output})
  if(output MATCHES "\\.md$")
    add_dependencies(amp-reference ${target})
  else()
    add_dependencies(amp-headers ${target})
  endif()
endfunction()

# Lets a target use MLIR and the project's internal headers.
function(amp_use_mlir target)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  foreach(folder ${PROJECT_BINARY_DIR}/include ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
    target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${folder}>)
  endforeach()
  target_link_libraries(${target} PUBLIC MLIR LLVM)
  # MLIR's classes change their layout with NDEBUG, so it must match MLIR's.
  if(LLVM_ENABLE_ASSERTIONS)
    target_compile_options(${target} PRIVATE -UNDEBUG)
  else()
    target_compile_definitions(${target} PRIVATE NDEBUG)
  endif()
  # Passes spend their time inside MLIR, and -O1 compiles them much sooner.
  target_compile_options(${target} PRIVATE -fno-exceptions
    $<$<CONFIG:Release>:-O1> $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
  add_dependencies(${target} amp-headers)
  # Executables too get -fPIC, since they share the precompiled header.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  if(NOT target STREQUAL "AmpPrecompiled")
    target_precompile_headers(${target} REUSE_FROM AmpPrecompiled)
  endif()
endfunction()

# add_amp_library(<name> <source>... [LINK_LIBS <library>...])
function(add_amp_library name)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  amp_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS})
endfunction()

# add_amp_executable(<name> <source>... [LINK_LIBS <library>...])
function(add_amp_executable name)
  cmake_parse_arguments(ARG "" "" "LINK_LIBS" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  amp_use_mlir(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK_LIBS})
endfunction()
