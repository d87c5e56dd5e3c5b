cmake_minimum_required(VERSION 3.24)
project(CApi LANGUAGES C)

find_package(AmpMlir REQUIRED COMPONENTS C)
add_executable(c-api main.c)
target_link_libraries(c-api PRIVATE AmpMlir::C)

# Each C header stands alone, and as no system header gets every warning.
get_target_property(include AmpMlir::C INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers RELATIVE ${include} ${include}/amp-c/*.h ${include}/amp/Runtime/*.h)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.c CONTENT "#include \"${header}\"\n")
  target_sources(c-api PRIVATE ${PROJECT_BINARY_DIR}/${header}.c)
endforeach()
set_target_properties(c-api PROPERTIES NO_SYSTEM_FROM_IMPORTED ON)
target_compile_options(c-api PRIVATE
  -std=c99 -pedantic -Wall -Wextra -Wstrict-prototypes -Werror)
