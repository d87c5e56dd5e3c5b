add_amp_library(AmpCAPI Model.cpp LINK_LIBS AmpEngine)
