add_amp_library(AmpConversion
  AmpToRuntime.cpp
  CheckLimits.cpp
  ConvertToLlvm.cpp
  ConvertTosa.cpp
  DnnToRuntime.cpp
  EntryPoints.cpp
  ExpandMath.cpp
  ExpandViews.cpp
  Extremum.cpp
  FenceCommit.cpp
  IndexRange.cpp
  InsertPolls.cpp
  InsertRuntimeChecks.cpp
  LiftBranches.cpp
  LinalgToTasks.cpp
  LoopNest.cpp
  LoopSchedule.cpp
  OutlineSwitches.cpp
  Outlining.cpp
  RuntimeBuilder.cpp
  TasksToRuntime.cpp

  LINK_LIBS AmpDialect AmpDnnDialect AmpSupport
)
