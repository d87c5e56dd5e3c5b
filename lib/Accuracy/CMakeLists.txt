include(Page/Embed.cmake)

add_amp_library(AmpAccuracy
  Page.cpp
  Page/NodeMatcher.cpp
  ResultError.cpp
  OpObserver.cpp
  SwitchedModel.cpp

  LINK_LIBS AmpEngine
)
