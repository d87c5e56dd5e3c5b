add_amp_library(AmpSupport
  Constants.cpp
  Locations.cpp
  TypeNames.cpp
)
