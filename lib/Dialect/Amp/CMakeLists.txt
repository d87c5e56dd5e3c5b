add_amp_library(AmpDialect AmpDialect.cpp WeightOnly.cpp)
