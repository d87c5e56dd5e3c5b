add_library(AmpPlugin MODULE Plugin.cpp)
amp_use_mlir(AmpPlugin)
target_link_libraries(AmpPlugin PRIVATE AmpPipelines)
set_target_properties(AmpPlugin PROPERTIES PREFIX "")
set_source_files_properties(Plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS AMP_VERSION="${PROJECT_VERSION}")
