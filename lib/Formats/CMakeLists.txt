add_library(AmpFormats STATIC BlockFormat.cpp)
target_include_directories(AmpFormats PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
set_target_properties(AmpFormats PROPERTIES CXX_VISIBILITY_PRESET hidden)
