add_amp_executable(amp-opt amp-opt.cpp LINK_LIBS AmpPipelines)
