target_sources(AmpTransforms PRIVATE
  FuseLookups.cpp
  FuseBatchNorm.cpp
  FuseUpdates.cpp
  GroupParameters.cpp
  LossScale.cpp
  SaveAsStored.cpp
  PlaceGradients.cpp
)
