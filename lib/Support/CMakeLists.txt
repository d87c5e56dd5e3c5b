add_amp_library(AmpSupport
  BytecodeNesting.cpp
  CompilerFlags.cpp
  Constants.cpp
  LargeStack.cpp
  Locations.cpp
  OldSyntax.cpp
  OutputFile.cpp
  Outputs.cpp
  Overrides.cpp
  Report.cpp
  Spelling.cpp
  Table.cpp
  TextNesting.cpp
  Text.cpp
  Tool.cpp
  ToolHelp.cpp
  TypeNames.cpp
)
target_link_libraries(AmpSupport PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(ToolHelp.cpp PROPERTIES
  COMPILE_DEFINITIONS AMP_VERSION="${PROJECT_VERSION}")
# It catches a lack of memory.
set_source_files_properties(LargeStack.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)
