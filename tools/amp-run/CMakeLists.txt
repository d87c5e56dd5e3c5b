find_package(ZLIB REQUIRED)

add_amp_executable(amp-run
  ArgumentNames.cpp
  Flags.cpp
  InputFile.cpp
  InputSources.cpp
  Inputs.cpp
  Npy.cpp
  NpyHeader.cpp
  Npz.cpp
  Progress.cpp
  Results.cpp
  Run.cpp
  Steps.cpp
  Timing.cpp
  Tune.cpp
  amp-run.cpp

  LINK_LIBS AmpAccuracy ZLIB::ZLIB
)
