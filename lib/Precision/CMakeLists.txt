add_amp_library(AmpPrecision
  ../Support/TypeNames.cpp

  LINK_LIBS AmpDialect AmpDnnDialect AmpSupport
)
