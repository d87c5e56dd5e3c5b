add_amp_executable(amp-accuracy-tests
  SwitchedModelTest.cpp

  LINK_LIBS AmpAccuracy GTest::gtest_main
)
add_test(NAME accuracy COMMAND amp-accuracy-tests)
