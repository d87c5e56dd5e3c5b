# The runtime ships with compiled models, so it uses no part of LLVM or MLIR.

if(NOT DNNL_CPU_RUNTIME STREQUAL "OMP")
  message(FATAL_ERROR "amp-mlir shares oneDNN's threads, so it needs a oneDNN "
    "built with DNNL_CPU_RUNTIME=OMP, not ${DNNL_CPU_RUNTIME}")
endif()

add_library(AmpRuntime SHARED
  BatchTile.cpp
  Blocked/BlockedProduct.cpp
  BufferPool.cpp
  Call.cpp
  Capabilities.cpp
  Context.cpp
  Copy.cpp
  Formats/FakeQuant.cpp
  Invocation.cpp
  Kernel.cpp
  Layout.cpp
  Library/Checks.cpp
  Library/Loader.cpp
  LossScaling.cpp
  PackedWeights.cpp
  Panels/Multiply.cpp
  Panels/Packing.cpp
  Panels/Unpacked.cpp
  Parallel.cpp
  Plan.cpp
  PlanCache.cpp
  Polling.cpp
  Primitives/Attention.cpp
  Primitives/AttentionKernel.cpp
  Primitives/BatchNorm.cpp
  Primitives/BatchNormTraining.cpp
  Primitives/Convolution.cpp
  Primitives/ConvolutionBackward.cpp
  Primitives/Depthwise.cpp
  Primitives/FakeQuantOp.cpp
  Primitives/LayerNorm.cpp
  Primitives/LayerNormBackward.cpp
  Primitives/Matmul.cpp
  Primitives/PanelMatmul.cpp
  Primitives/PanelWeightsGradient.cpp
  Primitives/Pooling.cpp
  Primitives/PoolingBackward.cpp
  Primitives/Reorder.cpp
  Primitives/Softmax.cpp
  Primitives/WidthFolding.cpp
  Primitives/Window.cpp
  Probe.cpp
  Problem.cpp
  Scaler.cpp
  Selection.cpp)
target_include_directories(AmpRuntime
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# It names no OpenMP library, so that it gets the one that oneDNN brings.
target_link_libraries(AmpRuntime PRIVATE AmpFormats DNNL::dnnl)
target_compile_options(AmpRuntime PRIVATE -fopenmp-simd)
target_compile_options(AmpRuntime PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
set_target_properties(AmpRuntime PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
