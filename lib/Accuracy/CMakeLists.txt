include(Page/Embed.cmake)

add_amp_library(AmpAccuracy
  Comparison.cpp
  ComparisonJson.cpp
  ComparisonText.cpp
  PolicyCopy.cpp
  Shares.cpp
  Page.cpp
  Page/NodeMatcher.cpp
  ResultError.cpp
  ErrorGroups.cpp
  OpObserver.cpp
  SwitchedModel.cpp
  Tuning.cpp
  Tuning/Candidates.cpp
  Tuning/Judge.cpp
  Tuning/Measuring.cpp
  Tuning/PolicyWriter.cpp
  Tuning/Search.cpp
  Tuning/Source.cpp
  Tuning/Summary.cpp
  Tuning/TimeModel.cpp
  Tuning/Units.cpp

  LINK_LIBS AmpEngine
)
