add_amp_library(AmpAccuracy
  ResultError.cpp
  SwitchedModel.cpp

  LINK_LIBS AmpEngine
)
