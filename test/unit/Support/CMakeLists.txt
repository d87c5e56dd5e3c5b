add_amp_executable(amp-support-tests
  ConstantsTest.cpp
  NarrowFloatsTest.cpp

  LINK_LIBS AmpSupport GTest::gtest_main
)
add_test(NAME support COMMAND amp-support-tests)
