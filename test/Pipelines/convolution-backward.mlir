// RUN: amp-opt %s --amp-to-onednn=type=bf16 | FileCheck %s -DT=bf16 --implicit-check-not=dnn.reorder
// RUN: amp-opt %s --amp-to-onednn=type=f16 | FileCheck %s -DT=f16 --implicit-check-not=dnn.reorder

!image = tensor<8x64x100xf32>
!filter = tensor<64x64x1xf32>
!vector = tensor<64xf32>

// Images are narrow and channels-last, with one reorder for each argument. The
// gradients of the parameters are the f32 accumulators, in their own layout.
// CHECK-LABEL: func @two_layers(
// CHECK-COUNT-2: dnn.reorder {{.*}} -> tensor<8x100x64x[[T]]>
// CHECK: %[[DX:.*]] = dnn.convolution_backward_data <channels_last> ins({{.*}} : tensor<8x100x64x[[T]]>, tensor<64x64x1x[[T]]>) {{.*}} -> tensor<8x100x64x[[T]]>
// CHECK: %[[DW:.*]]:2 = dnn.convolution_backward_weights <channels_last> ins(%[[DX]], {{.*}} : tensor<8x100x64x[[T]]>, tensor<8x100x64x[[T]]>) {{.*}} -> tensor<64x64x1xf32>, tensor<64xf32>
// CHECK: return %[[DW]]#0, %[[DW]]#1
func.func @two_layers(%dy: !image, %x: !image, %w: !filter) -> (!filter, !vector) {
  %image = tensor.empty() : !image
  %filter = tensor.empty() : !filter
  %vector = tensor.empty() : !vector
  %dx = dnn.convolution_backward_data <channels_first> ins(%dy, %w : !image, !filter) outs(%image : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %dw, %db = dnn.convolution_backward_weights <channels_first> ins(%dx, %x : !image, !image) outs(%filter : !filter) bias(%vector : !vector)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !filter, !vector
  return %dw, %db : !filter, !vector
}
