add_amp_executable(amp-run
  Inputs.cpp
  Npy.cpp
  NpyHeader.cpp
  Outputs.cpp
  Results.cpp
  Steps.cpp
  Timing.cpp
  amp-run.cpp

  LINK_LIBS AmpAccuracy
)
