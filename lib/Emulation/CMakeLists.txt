add_amp_library(AmpEmulation
  Emulate.cpp
  Roles.cpp

  LINK_LIBS AmpPrecision AmpTransforms
)
