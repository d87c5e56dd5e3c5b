add_library(AmpFormats STATIC BlockFormat.cpp)
target_include_directories(AmpFormats PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
set_target_properties(AmpFormats PROPERTIES CXX_VISIBILITY_PRESET hidden)
