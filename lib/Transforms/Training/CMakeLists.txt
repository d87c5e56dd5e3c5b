target_sources(AmpTransforms PRIVATE
  LossScale.cpp
)
