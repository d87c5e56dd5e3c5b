add_amp_library(AmpPipelines
  Dialects.cpp
  Lowering.cpp
  Pipelines.cpp

  LINK_LIBS AmpConversion AmpEmulation AmpPrecision AmpTransforms
)
