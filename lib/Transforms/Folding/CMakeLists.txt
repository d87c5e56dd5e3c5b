target_sources(AmpTransforms PRIVATE
  ChannelIndex.cpp
  DnnModel.cpp
  FoldConvBN.cpp
  FoldingModel.cpp
  Formula.cpp
  LinalgModel.cpp
  Norm.cpp
  Origin.cpp
  TensorModel.cpp
  Tracer.cpp
  Weights.cpp
)
