// Each product is blocked along the axis that it sums over.
// RUN: amp-opt %s --allow-unregistered-dialect --amp-emulate="weights=mxfp4 activations=mxint8" --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// RUN: amp-opt %t --allow-unregistered-dialect --amp-emulate=format=mxfp4 2> %t.warnings | diff %t -

// CHECK-LABEL: @matmul
// CHECK: %[[X:.*]] = amp.fake_quant %arg0 {axis = 1 : i64, format = "mxint8", role = "activations"} : tensor<?x64xf32>
// CHECK: %[[W:.*]] = amp.fake_quant %arg1 {axis = 0 : i64, format = "mxfp4", role = "weights"}
// CHECK: linalg.matmul ins(%[[X]], %[[W]] :
func.func @matmul(%x: tensor<?x64xf32>, %w: tensor<64x8xf32>, %c: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %y = linalg.matmul ins(%x, %w : tensor<?x64xf32>, tensor<64x8xf32>) outs(%c : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL: @permuted
// CHECK: amp.fake_quant %arg0 {axis = 0 : i64, format = "mxfp4", role = "weights"}
// CHECK: amp.fake_quant %arg1 {axis = 1 : i64, format = "mxint8", role = "activations"}
func.func @permuted(%w: tensor<64x4xf32> {amp.frozen}, %x: tensor<8x64xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %y = dnn.matmul ins(%w, %x : tensor<64x4xf32>, tensor<8x64xf32>) outs(%c : tensor<4x8xf32>)
      {source_permutation = array<i64: 1, 0>, weights_permutation = array<i64: 1, 0>} -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// CHECK-LABEL: @grouped
// CHECK: amp.fake_quant %arg0 {axis = 3 : i64, format = "mxint8", groups = 2 : i64,
// CHECK: amp.fake_quant %arg1 {axis = 1 : i64, format = "mxfp4", role
func.func @grouped(%x: tensor<1x5x5x12xf32>, %w: tensor<4x6x3x3xf32>, %c: tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32> {
  %y = dnn.convolution <channels_last> ins(%x, %w : tensor<1x5x5x12xf32>, tensor<4x6x3x3xf32>) outs(%c : tensor<1x3x3x4xf32>)
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads_begin = array<i64: 0, 0>, pads_end = array<i64: 0, 0>, groups = 2 : i64} -> tensor<1x3x3x4xf32>
  return %y : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: @linalg_convolutions
// CHECK: amp.fake_quant %arg0 {axis = 3 : i64, format = "mxint8"
// CHECK: amp.fake_quant %arg1 {axis = 2 : i64, format = "mxfp4"
// CHECK: amp.fake_quant %arg0 {block_size = 1 : i64, format = "mxint8"
// CHECK: amp.fake_quant %arg2 {block_size = 1 : i64, format = "mxfp4"
func.func @linalg_convolutions(%x: tensor<1x5x5x4xf32>, %w: tensor<3x3x4x4xf32>, %d: tensor<3x3x4xf32>, %c: tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32> {
  %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x5x5x4xf32>, tensor<3x3x4x4xf32>) outs(%c : tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32>
  %z = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %d : tensor<1x5x5x4xf32>, tensor<3x3x4xf32>) outs(%y : tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32>
  return %z : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: @attention
// CHECK: amp.fake_quant %arg0 {axis = 2 : i64, format = "mxint8"
// CHECK: amp.fake_quant %arg1 {axis = 2 : i64, format = "mxint8"
// CHECK: dnn.matmul
// CHECK: math.exp
// CHECK: amp.fake_quant %{{[0-9]+}} {axis = 2 : i64, format = "mxint8"{{.*}} : tensor<2x4x6xf32>
// CHECK: amp.fake_quant %arg2 {axis = 1 : i64, format = "mxint8"
// CHECK: dnn.matmul
func.func @attention(%q: tensor<2x4x8xf32>, %k: tensor<2x6x8xf32>, %v: tensor<2x6x5xf32>, %c: tensor<2x4x5xf32>) -> tensor<2x4x5xf32> {
  %y = dnn.attention ins(%q, %k, %v : tensor<2x4x8xf32>, tensor<2x6x8xf32>, tensor<2x6x5xf32>) outs(%c : tensor<2x4x5xf32>) {scale = 0.5 : f32} -> tensor<2x4x5xf32>
  return %y : tensor<2x4x5xf32>
}

// CHECK-LABEL: @tosa
// CHECK: amp.fake_quant %arg0 {axis = 3 : i64, format = "mxint8"
// CHECK: amp.fake_quant %arg1 {axis = 3 : i64, format = "mxfp4"
// CHECK: amp.fake_quant %arg3 {axis = 2 : i64, format = "mxint8"
// CHECK: amp.fake_quant %arg3 {axis = 1 : i64, format = "mxint8"
func.func @tosa(%x: tensor<1x5x5x4xf32>, %w: tensor<2x3x3x4xf32>, %b: tensor<2xf32>, %m: tensor<2x4x4xf32>) -> (tensor<1x3x3x2xf32>, tensor<2x4x4xf32>) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %b, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<1x5x5x4xf32>, tensor<2x3x3x4xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x2xf32>
  %z = tosa.matmul %m, %m, %zero, %zero : (tensor<2x4x4xf32>, tensor<2x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x4xf32>
  return %y, %z : tensor<1x3x3x2xf32>, tensor<2x4x4xf32>
}

// CHECK-LABEL: @stablehlo
// CHECK: amp.fake_quant %arg0 {axis = 0 : i64, format = "mxint8"
// CHECK: amp.fake_quant %arg1 {axis = 1 : i64, format = "mxfp4"
// CHECK: amp.fake_quant %arg2 {axis = 3 : i64, format = "mxint8", groups = 2 : i64
// CHECK: amp.fake_quant %arg3 {axis = 2 : i64, format = "mxfp4"
func.func @stablehlo(%a: tensor<8x4xf32>, %b: tensor<2x8xf32>, %x: tensor<1x5x5x4xf32>, %w: tensor<3x3x2x6xf32>) -> (tensor<4x2xf32>, tensor<1x3x3x6xf32>) {
  %y = "stablehlo.dot_general"(%a, %b) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [1]>}
      : (tensor<8x4xf32>, tensor<2x8xf32>) -> tensor<4x2xf32>
  %z = "stablehlo.convolution"(%x, %w) {batch_group_count = 1 : i64, feature_group_count = 2 : i64,
      dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>}
      : (tensor<1x5x5x4xf32>, tensor<3x3x2x6xf32>) -> tensor<1x3x3x6xf32>
  return %y, %z : tensor<4x2xf32>, tensor<1x3x3x6xf32>
}

// CHECK-LABEL: @already_narrowed
// CHECK: amp.fake_quant %arg0 {{.*}} : tensor<4x4xf32> -> tensor<4x4xbf16>
func.func @already_narrowed(%x: tensor<4x4xf32>, %w: tensor<4x4xbf16>) -> tensor<4x4xf32> {
  %narrow = arith.truncf %x : tensor<4x4xf32> to tensor<4x4xbf16>
  %y = linalg.matmul ins(%narrow, %w : tensor<4x4xbf16>, tensor<4x4xbf16>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: @left_alone
// CHECK-NOT: amp.fake_quant
func.func @left_alone(%x: tensor<4x4xf32>, %d: tensor<4x4xf64>) -> (tensor<4x4xf32>, tensor<4x4xf64>) {
  %y = linalg.matmul {amp.precision = "f32"} ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-warning @below {{'linalg.matmul' is not emulated, because operand 0 is no ranked tensor of f32, bf16 or f16}}
  %z = linalg.matmul ins(%d, %d : tensor<4x4xf64>, tensor<4x4xf64>) outs(%d : tensor<4x4xf64>) -> tensor<4x4xf64>
  return %y, %z : tensor<4x4xf32>, tensor<4x4xf64>
}
