add_amp_library(AmpDialect
  AmpDialect.cpp
  AmpOps.cpp
  BufferizableOpInterfaceImpl.cpp
  FormatOps.cpp
  Groups.cpp
  Probe.cpp
  SavedValues.cpp
  Scaler.cpp
  TrainingAttributes.cpp
  WeightOnly.cpp

  LINK_LIBS AmpFormats AmpSupport
)
