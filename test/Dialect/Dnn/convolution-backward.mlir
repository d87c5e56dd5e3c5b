// RUN: amp-opt %s --split-input-file --verify-diagnostics | amp-opt --split-input-file | FileCheck %s

// CHECK: dnn.convolution_backward_data <channels_first> {{.*}} groups = 2 {{.*}} -> tensor<?x4x8xbf16>
// CHECK: dnn.convolution_backward_weights <channels_first> {{.*}} bias(%arg3 : tensor<6xf32>) {{.*}} -> tensor<6x2x3xf32>, tensor<6xf32>
func.func @valid(%dy: tensor<?x6x4xbf16>, %x: tensor<?x4x8xbf16>, %w: tensor<6x2x3xf32>, %v: tensor<6xf32>) {
  %dx = dnn.convolution_backward_data <channels_first> ins(%dy, %w : tensor<?x6x4xbf16>, tensor<6x2x3xf32>) outs(%x : tensor<?x4x8xbf16>)
      {groups = 2, strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 0>} -> tensor<?x4x8xbf16>
  %dw:2 = dnn.convolution_backward_weights <channels_first> ins(%dy, %x : tensor<?x6x4xbf16>, tensor<?x4x8xbf16>) outs(%w : tensor<6x2x3xf32>) bias(%v : tensor<6xf32>)
      {groups = 2, strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 0>} -> tensor<6x2x3xf32>, tensor<6xf32>
  return
}

// -----

func.func @gradient_size(%dy: tensor<1x6x5xf32>, %x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>) {
  // expected-error @below {{a gradient}}
  %dx = dnn.convolution_backward_data <channels_first> ins(%dy, %w : tensor<1x6x5xf32>, tensor<6x4x3xf32>) outs(%x : tensor<1x4x8xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x4x8xf32>
  return
}

// -----

func.func @channels(%dy: tensor<1x6x6xf32>, %x: tensor<1x4x8xf32>, %w: tensor<6x3x3xf32>) {
  // expected-error @below {{has 4 source channels per group, but weights for 3}}
  %dw = dnn.convolution_backward_weights <channels_first> ins(%dy, %x : tensor<1x6x6xf32>, tensor<1x4x8xf32>) outs(%w : tensor<6x3x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<6x3x3xf32>
  return
}

// -----

func.func @bias(%dy: tensor<1x6x6xf32>, %x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>, %v: tensor<4xf32>) {
  // expected-error @below {{a bias}}
  %dw:2 = dnn.convolution_backward_weights <channels_first> ins(%dy, %x : tensor<1x6x6xf32>, tensor<1x4x8xf32>) outs(%w : tensor<6x4x3xf32>) bias(%v : tensor<4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<6x4x3xf32>, tensor<4xf32>
  return
}
