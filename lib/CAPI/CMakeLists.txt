add_amp_library(AmpCAPI Accuracy.cpp Model.cpp LINK_LIBS AmpAccuracy)
