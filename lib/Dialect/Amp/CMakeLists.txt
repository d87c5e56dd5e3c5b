add_amp_library(AmpDialect
  AmpDialect.cpp
  AmpOps.cpp
  BufferizableOpInterfaceImpl.cpp
  Scaler.cpp
  TrainingAttributes.cpp
  WeightOnly.cpp
)
