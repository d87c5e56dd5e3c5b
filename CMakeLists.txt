cmake_minimum_required(VERSION 3.24)
project(AmpMlir VERSION 0.1.0 LANGUAGES C CXX)

option(AMP_ENABLE_PYTHON "Build the Python package (needs nanobind)" OFF)
option(AMP_ENABLE_TESTS "Build the tests (needs lit and GoogleTest)" OFF)
option(AMP_ENABLE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(MLIR REQUIRED CONFIG)
find_package(dnnl 3 REQUIRED CONFIG)

list(APPEND CMAKE_MODULE_PATH
  ${PROJECT_SOURCE_DIR}/cmake ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(AddAmp)

add_subdirectory(include/amp)
add_subdirectory(lib)
add_subdirectory(tools)
if(AMP_ENABLE_PYTHON)
  add_subdirectory(python)
endif()
if(AMP_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(benchmarks)
  add_subdirectory(test)
endif()
