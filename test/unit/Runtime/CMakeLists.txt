find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(amp-runtime-tests
  AttentionTest.cpp
  BlockedProductTest.cpp
  CallTest.cpp
  ConvolutionBackwardTest.cpp
  ConvolutionTest.cpp
  FakeQuantTest.cpp
  Fixture.cpp
  GradientTest.cpp
  LayerNormTest.cpp
  LossScalingTest.cpp
  MatmulTest.cpp
  NormalizationTest.cpp
  PoolingTest.cpp
  ReorderTest.cpp
  Tensor.cpp)
target_link_libraries(amp-runtime-tests PRIVATE
  AmpRuntime GTest::gtest_main OpenMP::OpenMP_CXX)
target_compile_options(amp-runtime-tests PRIVATE $<$<CONFIG:Release>:-O1>)

# oneDNN reads its limit once, so each weaker CPU needs a process of its own.
function(add_runtime_test name)
  add_test(NAME ${name} COMMAND amp-runtime-tests)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

add_runtime_test(runtime)
add_runtime_test(runtime-avx2 ONEDNN_MAX_CPU_ISA=AVX2)
add_runtime_test(runtime-avx512 ONEDNN_MAX_CPU_ISA=AVX512_CORE)
add_runtime_test(runtime-avx512-forced
  ONEDNN_MAX_CPU_ISA=AVX512_CORE AMP_FORCE_NARROW=1)

# The portable copy of the runtime's own vector code.
add_test(NAME runtime-portable
  COMMAND amp-runtime-tests --gtest_filter=AttentionTest.*:BlockedProductTest.*:FakeQuantTest.*:GradientTest.*:LayerNormTest.*)
set_tests_properties(runtime-portable PROPERTIES
  ENVIRONMENT ONEDNN_MAX_CPU_ISA=SSE41)
