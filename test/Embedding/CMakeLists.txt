# The tests build other projects as this one is built.
set(settings "")
foreach(name CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_C_FLAGS CMAKE_CXX_FLAGS
    CMAKE_CXX_COMPILER_LAUNCHER CMAKE_EXE_LINKER_FLAGS CMAKE_LINKER_TYPE
    CMAKE_PREFIX_PATH LLVM_DIR MLIR_DIR)
  if(${name})
    string(APPEND settings "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT Settings.cmake CONTENT "@settings@" @ONLY)

# The example is built against the installed tree. This is for the lint.
set(toy ${PROJECT_SOURCE_DIR}/examples/toy-compiler)
amp_tablegen(${toy}/ToyOps.td ToyDialect.h.inc -gen-dialect-decls)
amp_tablegen(${toy}/ToyOps.td ToyDialect.cpp.inc -gen-dialect-defs)
amp_tablegen(${toy}/ToyOps.td ToyOps.h.inc -gen-op-decls)
amp_tablegen(${toy}/ToyOps.td ToyOps.cpp.inc -gen-op-defs)
add_library(ToyCompiler OBJECT EXCLUDE_FROM_ALL
  ${toy}/ToyDialect.cpp ${toy}/ToyModels.cpp ${toy}/toy-compiler.cpp)
amp_use_mlir(ToyCompiler)
target_include_directories(ToyCompiler SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
