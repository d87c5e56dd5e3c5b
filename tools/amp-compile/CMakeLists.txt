# Each generated header holds a copy of the types that all of them share.
set(types_header ${PROJECT_SOURCE_DIR}/include/amp/Runtime/LibraryTypes.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${types_header})
file(READ ${types_header} types)
file(CONFIGURE OUTPUT LibraryTypes.inc CONTENT "R\"text(@types@)text\"\n" @ONLY)

add_amp_executable(amp-compile
  Header.cpp
  Image.cpp
  Linker.cpp
  Weights.cpp
  amp-compile.cpp

  LINK_LIBS AmpEngine ${CMAKE_DL_LIBS}
)
target_include_directories(amp-compile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
