add_amp_library(AmpPrecision
  AssignPrecision.cpp
  Assignment.cpp
  Classification.cpp
  CostModel.cpp
  FlowGraph.cpp
  InsertCasts.cpp
  MinCut.cpp
  ModelRegistry.cpp
  Models/Arith.cpp
  Models/ControlFlow.cpp
  Models/Dnn.cpp
  Models/Func.cpp
  Models/Linalg.cpp
  Models/Math.cpp
  Models/Models.cpp
  Models/Scf.cpp
  Models/Tensor.cpp
  Placement.cpp
  Policy.cpp
  PortGraph.cpp
  Reason.cpp
  Records.cpp
  Safety.cpp
  ValueAnalysis.cpp

  LINK_LIBS AmpDialect AmpDnnDialect AmpSupport
)
