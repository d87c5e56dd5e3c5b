add_amp_library(AmpSupport
  Constants.cpp
  Locations.cpp
  OldSyntax.cpp
  OutputFile.cpp
  Outputs.cpp
  Overrides.cpp
  Report.cpp
  Spelling.cpp
  Table.cpp
  ToolHelp.cpp
  TypeNames.cpp
)
target_link_libraries(AmpSupport PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(ToolHelp.cpp PROPERTIES
  COMPILE_DEFINITIONS AMP_VERSION="${PROJECT_VERSION}")
