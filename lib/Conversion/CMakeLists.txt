add_amp_library(AmpConversion
  ../Support/TypeNames.cpp

  LINK_LIBS AmpDialect AmpDnnDialect AmpSupport
)
