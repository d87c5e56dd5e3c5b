find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 2 REQUIRED CONFIG)

set(package ${CMAKE_CURRENT_BINARY_DIR}/amp_mlir)

nanobind_add_module(AmpPython NB_SUPPRESS_WARNINGS
  Accuracy.cpp Arrays.cpp
  BlockedProduct.cpp Fingerprint.cpp Formats.cpp Interruption.cpp
  Model.cpp Native.cpp TensorFunction.cpp WeightStates.cpp)
# The libraries' symbols stay visible. Where another compiler built MLIR, a trait
# has the same TypeID on both sides only because the loader merges its symbol.
target_link_libraries(AmpPython PRIVATE AmpCAPI AmpFormats)
set_source_files_properties(Native.cpp PROPERTIES
  COMPILE_DEFINITIONS AMP_VERSION="${PROJECT_VERSION}")
set_target_properties(AmpPython PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package})

# A wheel builds this as it needs it. The target is for the lint.
add_library(AmpCallTerminate OBJECT EXCLUDE_FROM_ALL bundle/CallTerminate.cpp)

# Links, so that an edit to the Python source needs no build.
file(MAKE_DIRECTORY ${package})
# A folder changes when a file is added. The glob's own CONFIGURE_DEPENDS would
# make the build look stale for ever.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS amp_mlir)
file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/amp_mlir
  amp_mlir/*.py amp_mlir/*.pyi amp_mlir/py.typed)
foreach(entry ${entries} torch)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/amp_mlir/${entry}
    ${package}/${entry} SYMBOLIC)
endforeach()

# What pip would install from pyproject.toml, so that torch.compile finds the
# backend wherever the package is importable.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/amp_mlir.dist-info)
file(CONFIGURE OUTPUT ${metadata}/METADATA CONTENT
  "Metadata-Version: 2.1\nName: amp-mlir\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${metadata}/entry_points.txt CONTENT
  "[torch_dynamo_backends]\namp = amp_mlir.torch:backend\n")
