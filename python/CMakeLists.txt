find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 2 REQUIRED CONFIG)

set(package ${CMAKE_CURRENT_BINARY_DIR}/amp_mlir)

nanobind_add_module(AmpPython NB_SUPPRESS_WARNINGS Native.cpp)
# The libraries' symbols stay visible. Where another compiler built MLIR, a trait
# has the same TypeID on both sides only because the loader merges its symbol.
target_link_libraries(AmpPython PRIVATE AmpCAPI)
set_target_properties(AmpPython PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package})

# Links, so that an edit to the Python source needs no build.
file(MAKE_DIRECTORY ${package})
foreach(entry __init__.py _arrays.py _model.py _native.pyi py.typed torch)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/amp_mlir/${entry}
    ${package}/${entry} SYMBOLIC)
endforeach()
