# The sources of amp-run and the engine are compiled again, so that fuzzing does
# not wait for the whole compiler to be built.
set(readers ${PROJECT_SOURCE_DIR}/tools/amp-run)
set(engine ${PROJECT_SOURCE_DIR}/lib/Engine)

find_package(ZLIB REQUIRED)
add_amp_executable(amp-fuzz
  Binary.cpp
  Fuzz.cpp
  Mutation.cpp
  Text.cpp
  ${engine}/Array.cpp
  ${engine}/CompiledCode.cpp
  ${engine}/Elements.cpp
  ${readers}/Npy.cpp
  ${readers}/NpyHeader.cpp
  ${readers}/Npz.cpp

  LINK_LIBS AmpPrecision ZLIB::ZLIB
)
target_include_directories(amp-fuzz PRIVATE ${readers})

if(NOT AMP_ENABLE_SANITIZERS)
  target_sources(amp-fuzz PRIVATE Replay.cpp)
  return()
endif()
target_link_options(amp-fuzz PRIVATE -fsanitize=fuzzer)

# Only the targets and the parsers guide the fuzzer. In the other programs, the sanitizers'
# runtime ignores these counters.
set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
foreach(target amp-fuzz AmpDialect AmpDnnDialect AmpFormats AmpSupport)
  target_compile_options(${target} PRIVATE ${coverage})
endforeach()
foreach(name Models/StableHloProducts PolicyFile Selection Yaml)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/lib/Precision/${name}.cpp
    TARGET_DIRECTORY AmpPrecision PROPERTY COMPILE_OPTIONS ${coverage})
endforeach()
