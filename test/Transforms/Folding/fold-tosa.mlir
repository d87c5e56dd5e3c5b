// RUN: amp-opt %s --amp-fold-conv-bn --verify-diagnostics -o %t
// RUN: FileCheck %s --implicit-check-not='{{(arith|linalg|tensor)\.}}' < %t
// RUN: amp-opt %t --amp-fold-conv-bn | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 | FileCheck %s --check-prefix=F16

// Integration/tosa-folding.mlir checks the numbers for each kind of convolution.

!image = tensor<1x2x2x2xf32>
!filter = tensor<2x1x1x2xf32>
!bias = tensor<2xf32>
!channels = tensor<1x1x1x2xf32>
!zero = tensor<1xf32>
!conv = (!image, !filter, !bias, !zero, !zero) -> !image
!scale = (!image, !channels, tensor<1xi8>) -> !image
#conv = {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}

// CHECK-LABEL: func @shared_weights(
func.func @shared_weights(%x: !image) -> (!image, !image) {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK-DAG: %[[OLD:.*]] = "tosa.const"() <{values = dense<1.000000e+00> : tensor<2x1x1x2xf32>}>
  // CHECK-DAG: %[[W:.*]] = "tosa.const"() <{values = dense<{{\[+}}2.000000e+00, 2.000000e+00{{\]+}}, {{\[+}}3.000000e+00, 3.000000e+00{{\]+}}>
  // CHECK-DAG: %[[B:.*]] = "tosa.const"() <{values = dense<[3.000000e+00, 4.500000e+00]> : tensor<2xf32>}>
  // CHECK: %[[FOLDED:.*]] = tosa.conv2d %arg0, %[[W]], %[[B]]
  // CHECK-NEXT: %[[PLAIN:.*]] = tosa.conv2d %arg0, %[[OLD]]
  // CHECK-NEXT: return %[[FOLDED]], %[[PLAIN]]
  %w = "tosa.const"() <{values = dense<1.0> : !filter}> : () -> !filter
  %b = "tosa.const"() <{values = dense<0.5> : !bias}> : () -> !bias
  %k = "tosa.const"() <{values = dense<[[[[2.0, 3.0]]]]> : !channels}> : () -> !channels
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %1 = tosa.mul %0, %k, %shift : !scale
  %2 = tosa.add %k, %1 : (!channels, !image) -> !image
  %3 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  return %2, %3 : !image, !image
}

// Ranges are checked on the folded weights.
// F16-LABEL: func @leaves_f16(
func.func @leaves_f16(%x: !image) -> !image {
  // F16-NOT: xf16>
  // F16: return
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense<300.5> : !filter}> : () -> !filter
  %b = "tosa.const"() <{values = dense<0.5> : !bias}> : () -> !bias
  %k = "tosa.const"() <{values = dense<[[[[2.0, 300.5]]]]> : !channels}> : () -> !channels
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %1 = tosa.mul %0, %k, %shift : !scale
  %2 = tosa.tanh %1 : (!image) -> !image
  %3 = "tosa.conv2d"(%2, %w, %b, %z, %z) <#conv> : !conv
  return %3 : !image
}

// Frozen weights are scaled by TOSA ops, in f32, and rounded once.
// CHECK-LABEL: func @frozen(
// F16-LABEL: func @frozen(
func.func @frozen(%x: !image, %w: !filter {amp.frozen}, %b: !bias {amp.frozen}, %k: !channels {amp.frozen}) -> !image {
  // CHECK: %[[W:.*]] = tosa.mul %arg1, {{.*}} {amp.precision = "f32"} : (tensor<2x1x1x2xf32>, tensor<2x1x1x1xf32>,
  // CHECK: %[[Y:.*]] = tosa.conv2d %arg0, %[[W]]
  // CHECK-NEXT: tosa.conv2d %[[Y]], %arg1, %arg2
  // F16: %[[W:.*]] = tosa.mul %arg1, {{.*}} -> tensor<2x1x1x2xf32>
  // F16-NEXT: tosa.cast %[[W]]
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %1 = tosa.mul %0, %k, %shift : !scale
  %2 = "tosa.conv2d"(%1, %w, %b, %z, %z) <#conv> : !conv
  return %2 : !image
}

// CHECK-LABEL: func @skipped(
func.func @skipped(%x: !image, %runtime: !channels) -> (!image, !image, !image, !image, !image, tensor<1x2x2x4xf32>) {
  // CHECK-COUNT-5: tosa.mul
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense<1.0> : !filter}> : () -> !filter
  %elided = "tosa.const"() <{values = dense_resource<__elided__> : !filter}> : () -> !filter
  %b = "tosa.const"() <{values = dense<0.5> : !bias}> : () -> !bias
  %k = "tosa.const"() <{values = dense<[[[[2.0, 3.0]]]]> : !channels}> : () -> !channels
  %four = "tosa.const"() <{values = dense<[[[[2.0, 3.0, 4.0, 5.0]]]]> : tensor<1x1x1x4xf32>}> : () -> tensor<1x1x1x4xf32>

  // expected-remark @below {{the convolution's result has another user}}
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %shared = tosa.mul %0, %k, %shift : !scale

  // expected-remark @below {{statistics must be constant or marked 'amp.frozen'}}
  %1 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %centered = tosa.sub %1, %runtime : (!image, !channels) -> !image
  %training = tosa.mul %centered, %k, %shift : !scale

  // expected-remark @below {{the data of the weights is elided}}
  %2 = "tosa.conv2d"(%x, %elided, %b, %z, %z) <#conv> : !conv
  %unread = tosa.mul %2, %k, %shift : !scale

  // expected-remark @below {{the norm is pinned}}
  %3 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %pinned = tosa.mul %3, %k, %shift {amp.precision = "f32"} : !scale

  // expected-remark @below {{the norm also applies to other parts of a concatenation}}
  %4 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %joined = tosa.concat %x, %4 {axis = 3 : i32} : (!image, !image) -> tensor<1x2x2x4xf32>
  %dense = tosa.mul %joined, %four, %shift : (tensor<1x2x2x4xf32>, tensor<1x1x1x4xf32>, tensor<1xi8>) -> tensor<1x2x2x4xf32>
  return %0, %shared, %training, %unread, %pinned, %dense : !image, !image, !image, !image, !image, tensor<1x2x2x4xf32>
}

// Each scale has as many elements as there are channels, but along another axis.
// CHECK-LABEL: func @no_norms(
func.func @no_norms(%x: !image) -> (!image, !image, tensor<1x2x2x2xf32>, !image) {
  // CHECK-COUNT-4: tosa.mul
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w = "tosa.const"() <{values = dense<1.0> : !filter}> : () -> !filter
  %single = "tosa.const"() <{values = dense<1.0> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %b = "tosa.const"() <{values = dense<0.5> : !bias}> : () -> !bias
  %k = "tosa.const"() <{values = dense<[[[[2.0, 3.0]]]]> : !channels}> : () -> !channels
  %columns = "tosa.const"() <{values = dense<[[[[2.0], [3.0]]]]> : tensor<1x1x2x1xf32>}> : () -> tensor<1x1x2x1xf32>

  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %by_column = tosa.mul %0, %columns, %shift : (!image, tensor<1x1x2x1xf32>, tensor<1xi8>) -> !image

  %1 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %first = tosa.transpose %1 {perms = array<i32: 0, 3, 1, 2>} : (!image) -> !image
  %transposed = tosa.mul %first, %k, %shift : !scale

  // The scale repeats the one channel.
  %2 = "tosa.conv2d"(%x, %single, %z, %z, %z) <#conv> : (!image, tensor<1x1x1x2xf32>, !zero, !zero, !zero) -> tensor<1x2x2x1xf32>
  %repeated = tosa.mul %2, %k, %shift : (tensor<1x2x2x1xf32>, !channels, tensor<1xi8>) -> !image

  %3 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %relu = tosa.clamp %3 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (!image) -> !image
  %late = tosa.mul %relu, %k, %shift : !scale
  return %by_column, %transposed, %repeated, %late : !image, !image, !image, !image
}
