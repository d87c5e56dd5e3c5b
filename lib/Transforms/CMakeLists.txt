add_amp_library(AmpTransforms LINK_LIBS AmpDialect AmpDnnDialect AmpSupport)
add_subdirectory(Buffers)
add_subdirectory(Folding)
add_subdirectory(Graph)
