# The project that scikit-build-core builds to make a wheel.

cmake_minimum_required(VERSION 3.24)
project(AmpMlirWheel LANGUAGES C CXX)

set(AMP_BUILD_DIR "" CACHE PATH "A finished build to pack, in place of a new one")
option(AMP_PORTABLE "Refuse a wheel that is unfit for manylinux_2_35" OFF)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "amp-mlir runs only on Linux")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
find_program(PATCHELF patchelf REQUIRED)

if(NOT AMP_BUILD_DIR)
  set(AMP_BUILD_DIR ${PROJECT_BINARY_DIR}/amp)
  set(AMP_ENABLE_PYTHON ON CACHE BOOL "" FORCE)
  add_subdirectory(../.. ${AMP_BUILD_DIR})
endif()

install(FILES amp_mlir_tools.py DESTINATION . COMPONENT Wheel)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  [[${Python_EXECUTABLE}]] -B [[${PROJECT_SOURCE_DIR}/assemble.py]]
  --build [[${AMP_BUILD_DIR}]] --package [[${SKBUILD_PLATLIB_DIR}/amp_mlir]]
  --notices [[${SKBUILD_METADATA_DIR}/licenses]] $<$<BOOL:${AMP_PORTABLE}>:--portable>
  --cmake [[${CMAKE_COMMAND}]] --compiler [[${CMAKE_CXX_COMPILER}]]
  --patchelf [[${PATCHELF}]] --readelf [[${CMAKE_READELF}]])"
  COMPONENT Wheel)
