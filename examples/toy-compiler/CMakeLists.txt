# A framework's compiler, built against an installed amp-mlir.
cmake_minimum_required(VERSION 3.24)
project(ToyCompiler LANGUAGES C CXX)

find_package(AmpMlir 0.1 REQUIRED COMPONENTS Passes)
add_executable(toy-compiler ToyDialect.cpp ToyModels.cpp toy-compiler.cpp)
target_link_libraries(toy-compiler PRIVATE AmpMlir::Pipelines)

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

include_directories(SYSTEM ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})
set(LLVM_TARGET_DEFINITIONS ToyOps.td)
mlir_tablegen(ToyDialect.h.inc -gen-dialect-decls)
mlir_tablegen(ToyDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(ToyOps.h.inc -gen-op-decls)
mlir_tablegen(ToyOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(toy-headers)
add_dependencies(toy-compiler toy-headers)
