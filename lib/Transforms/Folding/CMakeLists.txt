target_sources(AmpTransforms PRIVATE
  ChannelIndex.cpp
  DecomposeDnn.cpp
  DecomposeNorms.cpp
  Decomposer.cpp
  DnnModel.cpp
  FoldConvBN.cpp
  FoldingModel.cpp
  Formula.cpp
  LinalgModel.cpp
  Norm.cpp
  Origin.cpp
  ScalarMath.cpp
  TensorModel.cpp
  TosaModel.cpp
  Tracer.cpp
  Weights.cpp
)
