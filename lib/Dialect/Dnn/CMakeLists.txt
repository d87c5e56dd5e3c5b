add_amp_library(AmpDnnDialect
  BufferizableOpInterfaceImpl.cpp
  DnnDialect.cpp
  DnnOps.cpp
  DnnTrainingOps.cpp
  Verifiers.cpp
)
