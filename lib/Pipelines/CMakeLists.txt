add_amp_library(AmpPipelines
  Dialects.cpp
  Pipelines.cpp

  LINK_LIBS AmpConversion AmpPrecision AmpTransforms
)
