add_amp_executable(amp-count-casts CountCasts.cpp LINK_LIBS AmpPipelines)
