target_sources(AmpTransforms PRIVATE
  Bufferize.cpp
  CommitState.cpp
  HoistPrepare.cpp
  PlanBuffers.cpp
  TileBatch.cpp
)
