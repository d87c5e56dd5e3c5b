add_amp_library(AmpAccuracy
  SwitchedModel.cpp

  LINK_LIBS AmpEngine
)
