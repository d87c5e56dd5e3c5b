# Builds all targets under AddressSanitizer and UBSan, with each finding fatal.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "AMP_ENABLE_SANITIZERS needs Clang")
endif()

# The check of function types reads the bytes before a function, and those of
# code from the JIT may not be mapped. Outlined checks compile sooner.
add_compile_options(-fsanitize=address,undefined -fno-sanitize=function
  -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only
  -fsanitize-address-outline-instrumentation)
add_link_options(-fsanitize=address,undefined)

# Each program carries the options, so that it can also be run by hand.
add_library(AmpSanitizerOptions INTERFACE)
target_sources(AmpSanitizerOptions INTERFACE
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${PROJECT_SOURCE_DIR}/test/SanitizerOptions.cpp>)
link_libraries($<BUILD_INTERFACE:AmpSanitizerOptions>)

# A program that is not sanitized must preload this to load our libraries.
execute_process(COMMAND ${CMAKE_CXX_COMPILER}
  -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE AMP_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
