# The built-in policy is compiled in as text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS BuiltinPolicy.yaml)
file(READ BuiltinPolicy.yaml policy)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/amp/Precision/BuiltinPolicy.inc
  CONTENT "R\"yaml(@policy@)yaml\"\n" @ONLY)

add_amp_library(AmpPrecision
  ApplyPolicy.cpp
  AssignPrecision.cpp
  Assignment.cpp
  Classification.cpp
  CostModel.cpp
  Explanation.cpp
  FlowGraph.cpp
  Gradients.cpp
  HoistCasts.cpp
  InsertCasts.cpp
  InsertSwitches.cpp
  MarkProbes.cpp
  MinCut.cpp
  ModelRegistry.cpp
  Models/Amp.cpp
  Models/Arith.cpp
  Models/ControlFlow.cpp
  Models/Dnn.cpp
  Models/DnnTraining.cpp
  Models/Func.cpp
  Models/Linalg.cpp
  Models/Math.cpp
  Models/Models.cpp
  Models/Scf.cpp
  Models/StableHlo.cpp
  Models/StableHloElementwise.cpp
  Models/StableHloProducts.cpp
  Models/StableHloRegions.cpp
  Models/Tensor.cpp
  Models/Tosa.cpp
  Models/TosaPiecewise.cpp
  NarrowWeights.cpp
  Placement.cpp
  Policy.cpp
  PolicyFile.cpp
  PortGraph.cpp
  Reason.cpp
  Records.cpp
  ReportPasses.cpp
  Safety.cpp
  Selection.cpp
  ValueAnalysis.cpp
  Yaml.cpp

  LINK_LIBS AmpDialect AmpDnnDialect AmpSupport
)
