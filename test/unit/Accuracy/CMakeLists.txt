add_amp_executable(amp-accuracy-tests
  SearchTest.cpp
  SwitchedModelTest.cpp
  TimedTuningTest.cpp
  TuningSummaryTest.cpp

  LINK_LIBS AmpAccuracy GTest::gtest_main
)
target_compile_definitions(amp-accuracy-tests PRIVATE
  AMP_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
add_test(NAME accuracy COMMAND amp-accuracy-tests)
