add_amp_executable(amp-opt Help.cpp amp-opt.cpp LINK_LIBS AmpPipelines)
