target_sources(AmpTransforms PRIVATE
  Access.cpp
  Activations.cpp
  AssignLayouts.cpp
  FusePostOps.cpp
  LayoutMap.cpp
  ScalarProgram.cpp
  Tensors.cpp
)
