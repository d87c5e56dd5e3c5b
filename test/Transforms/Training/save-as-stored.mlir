// RUN: amp-opt %s --amp-save-as-stored | FileCheck %s --check-prefix=MOVED
// RUN: amp-opt %s --amp-to-onednn | FileCheck %s
// RUN: amp-opt %s --amp-to-onednn --amp-to-onednn | FileCheck %s

// MOVED-LABEL: func @forward
// MOVED-SAME:    -> (tensor<?x6x5x4xf32> {amp.saved = 0 : i64})
// MOVED-LABEL: func @backward
// MOVED-SAME:    (%[[H:.*]]: tensor<?x6x5x4xf32> {amp.saved = 0 : i64})
// MOVED:         dnn.reorder ins(%[[H]] {{.*}} -> tensor<?x4x6x5xf32>

// Only the argument of the forward function is reordered.
// CHECK-LABEL: func @forward
// CHECK-SAME:    -> (tensor<?x6x5x4xbf16> {amp.saved = 0 : i64})
// CHECK:         %[[H:.*]] = dnn.convolution <channels_last>
// CHECK-NEXT:    return %[[H]]
// CHECK-LABEL: func @backward
// CHECK-SAME:    (%[[H:.*]]: tensor<?x6x5x4xbf16> {amp.saved = 0 : i64})
// CHECK-NOT:     dnn.reorder
// CHECK:         dnn.convolution_backward_weights <channels_last> ins(%{{.*}}, %[[H]] :
// CHECK-NOT:     dnn.reorder
func.func @forward(%x: tensor<?x3x6x5xf32>, %w: tensor<4x3x1x1xf32>) -> (tensor<?x4x6x5xf32> {amp.saved = 0}) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x3x6x5xf32>
  %init = tensor.empty(%n) : tensor<?x4x6x5xf32>
  %h = dnn.convolution <channels_first> ins(%x, %w : tensor<?x3x6x5xf32>, tensor<4x3x1x1xf32>)
      outs(%init : tensor<?x4x6x5xf32>)
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 0, 0>, pads_end = array<i64: 0, 0>} -> tensor<?x4x6x5xf32>
  return %h : tensor<?x4x6x5xf32>
}

func.func @backward(%h: tensor<?x4x6x5xf32> {amp.saved = 0}) -> tensor<4x4x1x1xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %h, %c0 : tensor<?x4x6x5xf32>
  %image = tensor.empty(%n) : tensor<?x4x6x5xf32>
  %g = linalg.tanh ins(%h : tensor<?x4x6x5xf32>) outs(%image : tensor<?x4x6x5xf32>) -> tensor<?x4x6x5xf32>
  %init = tensor.empty() : tensor<4x4x1x1xf32>
  %dw = dnn.convolution_backward_weights <channels_first> ins(%g, %h : tensor<?x4x6x5xf32>, tensor<?x4x6x5xf32>)
      outs(%init : tensor<4x4x1x1xf32>)
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 0, 0>, pads_end = array<i64: 0, 0>} -> tensor<4x4x1x1xf32>
  return %dw : tensor<4x4x1x1xf32>
}
