add_subdirectory(Embedding)
add_subdirectory(fuzz)
add_subdirectory(unit)

# Gives the linter a compile command for this file in builds without sanitizers.
add_library(AmpSanitizerOptionsLint OBJECT EXCLUDE_FROM_ALL SanitizerOptions.cpp)

find_package(Python REQUIRED COMPONENTS Interpreter)
find_program(AMP_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(AMP_FILECHECK FileCheck REQUIRED
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check-amp
  COMMAND ${AMP_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS amp-compile amp-fuzz amp-opt amp-run AmpC AmpPlugin AmpRuntime
  USES_TERMINAL)
