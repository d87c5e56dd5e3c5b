add_amp_executable(amp-capi-tests
  AccuracyTest.cpp
  ServerTest.cpp
  TrainingTest.cpp

  LINK_LIBS AmpCAPI GTest::gtest_main
)
add_test(NAME capi COMMAND amp-capi-tests)
