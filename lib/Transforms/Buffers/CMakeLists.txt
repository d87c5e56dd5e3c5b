target_sources(AmpTransforms PRIVATE
  Bufferize.cpp
  HoistPrepare.cpp
  PlanBuffers.cpp
  TileBatch.cpp
)
