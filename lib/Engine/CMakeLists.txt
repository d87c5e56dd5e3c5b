add_amp_library(AmpEngine
  Array.cpp
  Frontend.cpp
  Invocation.cpp
  Jit.cpp
  Model.cpp

  LINK_LIBS AmpPipelines AmpRuntime
)
