// RUN: amp-opt %s --amp-to-onednn --verify-diagnostics | FileCheck %s -DT=bf16 -DSUM=bf16 --implicit-check-not=dnn.reorder
// RUN: amp-opt %s --amp-to-onednn=type=f16 | FileCheck %s -DT=f16 -DSUM=f32 --implicit-check-not=dnn.reorder

// Images stay channels-last and narrow, though the statistics are returned.
// Under f16 the convolution hands its accumulator to the norm.

// CHECK-COUNT-2: dnn.reorder
// CHECK: dnn.convolution <channels_last> {{.*}} -> tensor<2x8x4x[[SUM]]>
// CHECK: dnn.batch_norm_training <channels_last> {{.*}} -> tensor<2x8x4x[[T]]>, tensor<4xf32>, tensor<4xf32>
// CHECK: dnn.convolution_backward_data <channels_last>
// CHECK: dnn.pool_backward <max> <channels_last> {{.*}} source({{.*}} : tensor<2x8x4x[[T]]>)
// CHECK: dnn.batch_norm_backward <channels_last> {{.*}} gate({{.*}} : tensor<2x8x4x[[T]]>) {{.*}} -> tensor<2x8x4x[[T]]>, tensor<4xf32>, tensor<4xf32>
// CHECK: dnn.convolution_backward_weights <channels_last> {{.*}} -> tensor<4x4x1xf32>

!x = tensor<2x4x8xf32>
!w = tensor<4x4x1xf32>
!v = tensor<4xf32>
func.func @main(%x: !x, %dz: !x, %w: !w, %v: !v) -> (!w, !v, !v, !v, !v) {
  %image = tensor.empty() : !x
  %vector = tensor.empty() : !v
  %weights = tensor.empty() : !w
  %c = dnn.convolution <channels_first> ins(%x, %w : !x, !w) outs(%image : !x)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !x
  %y:3 = dnn.batch_norm_training <channels_first> ins(%c : !x) affine(%v, %v : !v, !v)
      outs(%image, %vector, %vector : !x, !v, !v) {epsilon = 0.1 : f32, relu} -> !x, !v, !v
  %dp = dnn.convolution_backward_data <channels_first> ins(%dz, %w : !x, !w) outs(%image : !x)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !x
  %dy = dnn.pool_backward <max> <channels_first> ins(%dp : !x) source(%y#0 : !x) outs(%image : !x)
      {window = array<i64: 3>, strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 1>} -> !x
  %inverse = math.rsqrt %y#2 : !v
  %dc:3 = dnn.batch_norm_backward <channels_first> ins(%dy, %c : !x, !x) gate(%y#0 : !x) scale(%v : !v)
      statistics(%y#1, %inverse : !v, !v) outs(%image, %vector, %vector : !x, !v, !v) -> !x, !v, !v
  %dw = dnn.convolution_backward_weights <channels_first> ins(%dc#0, %x : !x, !x) outs(%weights : !w)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !w
  return %dw, %y#1, %y#2, %dc#1, %dc#2 : !w, !v, !v, !v, !v
}
