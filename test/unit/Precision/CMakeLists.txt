add_amp_executable(amp-precision-tests
  OpModelTest.cpp
  PlacementTest.cpp
  RandomGraphTest.cpp

  LINK_LIBS AmpPrecision GTest::gtest_main
)
add_test(NAME precision COMMAND amp-precision-tests)
