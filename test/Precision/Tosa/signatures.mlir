// RUN: %spell-tosa %s > %t.mlir
// RUN: amp-opt %t.mlir --amp-mixed-precision=type=bf16 %validate -o %t
// RUN: FileCheck %s -DT=bf16 --check-prefixes=CHECK,BF16 %pure < %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %t.mlir --amp-mixed-precision=type=f16 %validate -o %t
// RUN: FileCheck %s -DT=f16 --check-prefixes=CHECK,F16 %pure < %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Each op gets a signature that the specification lists. A matmul at the end
// keeps the results of the ops before it from being read exactly.

!t = tensor<1x8x8xf32>
!image = tensor<1x8x8x8xf32>
!filter = tensor<8x1x1x8xf32>
!bias = tensor<8xf32>
!zero = tensor<1xf32>
!matmul = (!t, !t, !zero, !zero) -> !t
!conv = (!image, !filter, !bias, !zero, !zero) -> !image
#conv = {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
!unary = (!image) -> !image
!binary = (!image, !image) -> !image

// CHECK-LABEL: func @matmul(
// CHECK-SAME: -> tensor<1x8x8xf32>
func.func @matmul(%x: !t) -> !t {
  // CHECK-DAG: %[[X:.*]] = tosa.cast %arg0 : (tensor<1x8x8xf32>) -> tensor<1x8x8x[[T]]>
  // CHECK-DAG: %[[Z:.*]] = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1x[[T]]>}>
  // CHECK-DAG: %[[W:.*]] = "tosa.const"() <{values = dense<5.000000e-01> : tensor<1x8x8x[[T]]>}>
  // CHECK-NEXT: tosa.matmul %[[X]], %[[W]], %[[Z]], %[[Z]] : {{.*}} -> tensor<1x8x8xf32>
  // CHECK-NEXT: return
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %w = "tosa.const"() <{values = dense<0.5> : !t}> : () -> !t
  %y = tosa.matmul %x, %w, %z, %z : !matmul
  return %y : !t
}

// The last convolution cannot hand over its accumulator, and the zero point is
// needed in both types.
// CHECK-LABEL: func @convolutions(
func.func @convolutions(%x: !image, %w: !filter, %depth: tensor<1x1x8x1xf32>, %cube: tensor<8x1x1x1x8xf32>, %b: !bias) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %five = tosa.const_shape {values = dense<[1, 1, 8, 8, 8]> : tensor<5xindex>} : () -> !tosa.shape<5>
  %four = tosa.const_shape {values = dense<[1, 8, 8, 8]> : tensor<4xindex>} : () -> !tosa.shape<4>
  // CHECK: tosa.conv2d {{.*}}acc_type = f32{{.*}}, tensor<8x[[T]]>, tensor<1x[[T]]>, tensor<1x[[T]]>) -> tensor<1x8x8x8x[[T]]>
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  // CHECK-NEXT: tosa.depthwise_conv2d {{.*}}acc_type = f32{{.*}} -> tensor<1x8x8x8x[[T]]>
  %1 = "tosa.depthwise_conv2d"(%0, %depth, %b, %z, %z) <#conv> : (!image, tensor<1x1x8x1xf32>, !bias, !zero, !zero) -> !image
  // CHECK-NEXT: tosa.transpose_conv2d {{.*}}acc_type = f32{{.*}} -> tensor<1x8x8x8x[[T]]>
  %2 = tosa.transpose_conv2d %1, %w, %b, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : !conv
  %3 = tosa.reshape %2, %five : (!image, !tosa.shape<5>) -> tensor<1x1x8x8x8xf32>
  // CHECK: tosa.conv3d {{.*}}acc_type = f32{{.*}} -> tensor<1x1x8x8x8x[[T]]>
  %4 = tosa.conv3d %3, %cube, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}
      : (tensor<1x1x8x8x8xf32>, tensor<8x1x1x1x8xf32>, !bias, !zero, !zero) -> tensor<1x1x8x8x8xf32>
  %5 = tosa.reshape %4, %four : (tensor<1x1x8x8x8xf32>, !tosa.shape<4>) -> !image
  // CHECK: tosa.conv2d {{.*}}, tensor<1xf32>) -> tensor<1x8x8x8xf32>
  %6 = "tosa.conv2d"(%5, %w, %b, %z, %z) <#conv> : !conv
  return %6 : !image
}

// CHECK-LABEL: func @followers(
func.func @followers(%x: !image, %w: !filter, %b: !bias, %mask: tensor<1x8x8x8xi1>, %at: tensor<1x8xi32>) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %border = "tosa.const"() <{values = dense<0.25> : !zero}> : () -> !zero
  %sides = tosa.const_shape {values = dense<[0, 0, 0, 1, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %start = tosa.const_shape {values = dense<[0, 0, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %half = tosa.const_shape {values = dense<[1, 2, 8, 8]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %twice = tosa.const_shape {values = dense<[1, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %rows = tosa.const_shape {values = dense<[1, 8, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  // CHECK: tosa.conv2d
  // CHECK-NOT: tosa.cast {{.*}}f32
  // CHECK-NOT: xf32>
  // CHECK: tosa.matmul {{.*}} -> tensor<1x8x8xf32>
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  %1 = tosa.tanh %0 : !unary
  %2 = tosa.erf %1 : !unary
  %3 = tosa.sigmoid %2 : !unary
  %4 = tosa.mul %3, %1, %shift : (!image, !image, tensor<1xi8>) -> !image
  %5 = tosa.add %4, %2 : !binary
  %6 = tosa.sub %5, %3 : !binary
  %7 = tosa.negate %6, %z, %z : (!image, !zero, !zero) -> !image
  %8 = tosa.abs %7 : !unary
  %9 = tosa.maximum %8, %1 : !binary
  %10 = tosa.minimum %9, %2 : !binary
  %11 = tosa.select %mask, %10, %1 : (tensor<1x8x8x8xi1>, !image, !image) -> !image
  %12 = tosa.pad %11, %sides, %border : (!image, !tosa.shape<8>, !zero) -> tensor<1x9x9x8xf32>
  %13 = tosa.max_pool2d %12 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x9x9x8xf32>) -> !image
  %14 = tosa.avg_pool2d %13, %z, %z {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (!image, !zero, !zero) -> !image
  %15 = tosa.transpose %14 {perms = array<i32: 0, 2, 1, 3>} : !unary
  %16 = tosa.reverse %15 {axis = 1 : i32} : !unary
  %17 = tosa.slice %16, %start, %half : (!image, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x2x8x8xf32>
  %18 = tosa.tile %17, %twice : (tensor<1x2x8x8xf32>, !tosa.shape<4>) -> tensor<1x4x8x8xf32>
  %19 = tosa.concat %18, %18 {axis = 1 : i32} : (tensor<1x4x8x8xf32>, tensor<1x4x8x8xf32>) -> !image
  %20 = tosa.identity %19 : !unary
  %21 = tosa.reduce_max %20 {axis = 1 : i32} : (!image) -> tensor<1x1x8x8xf32>
  %22 = tosa.reshape %21, %rows : (tensor<1x1x8x8xf32>, !tosa.shape<3>) -> !t
  %23 = tosa.gather %22, %at : (!t, tensor<1x8xi32>) -> !t
  %24 = tosa.scatter %22, %at, %23 : (!t, tensor<1x8xi32>, !t) -> !t
  %y = tosa.matmul %24, %23, %z, %z : !matmul
  return %y : !t
}

// The largest f32 stands for no bound. It becomes neither infinite nor a bound.
// CHECK-LABEL: func @clamps(
func.func @clamps(%x: !image, %w: !filter, %b: !bias) -> !image {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %0 = "tosa.conv2d"(%x, %w, %b, %z, %z) <#conv> : !conv
  // BF16: tosa.clamp {{.*}}max_val = 3.389530e+38 : bf16, min_val = 0.000000e+00 : bf16, nan_mode = {{"?IGNORE"?}}
  // F16: %[[LOW:.*]] = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1x1x1x1xf16>}>
  // F16: tosa.maximum %{{.*}}, %[[LOW]] {nan_mode = {{"?IGNORE"?[}]}}
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32, nan_mode = "IGNORE"} : !unary
  // BF16: tosa.clamp {{.*}}max_val = 2.000000e+00 : bf16, min_val = -3.389530e+38 : bf16
  // F16: %[[HIGH:.*]] = "tosa.const"() <{values = dense<2.000000e+00> : tensor<1x1x1x1xf16>}>
  // F16: tosa.minimum %{{.*}}, %[[HIGH]]
  %2 = tosa.clamp %1 {min_val = -3.40282347E+38 : f32, max_val = 2.0 : f32} : !unary
  // CHECK: tosa.clamp {{.*}}max_val = 6.000000e+00 : [[T]], min_val = 0.000000e+00 : [[T]]
  %3 = tosa.clamp %2 {min_val = 0.0 : f32, max_val = 6.0 : f32} : !unary
  // CHECK: tosa.clamp {{.*}}max_val = 0x7{{F80|C00}} : [[T]], min_val = 0.000000e+00 : [[T]]
  %4 = tosa.clamp %3 {min_val = 0.0 : f32, max_val = 0x7F800000 : f32} : !unary
  %5 = "tosa.conv2d"(%4, %w, %b, %z, %z) <#conv> : !conv
  %6 = "tosa.conv2d"(%5, %w, %b, %z, %z) <#conv> : !conv
  return %6 : !image
}

// CHECK-LABEL: func @only_f32(
func.func @only_f32(%x: !t, %w: !t) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %four = tosa.const_shape {values = dense<[1, 8, 8, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %three = tosa.const_shape {values = dense<[1, 8, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %scale = tosa.const_shape {values = dense<[1, 1, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.matmul %x, %w, %z, %z : !matmul
  // CHECK: tosa.fft2d {{.*}} -> (tensor<1x8x8xf32>, tensor<1x8x8xf32>)
  %1:2 = tosa.fft2d %0, %0 {inverse = false} : (!t, !t) -> (!t, !t)
  %2 = tosa.reshape %1#0, %four : (!t, !tosa.shape<4>) -> tensor<1x8x8x1xf32>
  // CHECK: tosa.resize {{.*}} -> tensor<1x8x8x1xf32>
  %3 = tosa.resize %2, %scale, %none, %none {mode = "BILINEAR"} : (tensor<1x8x8x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x8x8x1xf32>
  %4 = tosa.reshape %3, %three : (tensor<1x8x8x1xf32>, !tosa.shape<3>) -> !t
  // CHECK: tosa.matmul {{.*}} : (tensor<1x8x8x[[T]]>
  %y = tosa.matmul %4, %1#1, %z, %z : !matmul
  return %y : !t
}

// CHECK-LABEL: func @integers(
func.func @integers(%x: tensor<1x8x8xi8>) -> tensor<1x8x8xi32> {
  // CHECK-NOT: tosa.cast
  %z = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.clamp %x {min_val = 0 : i8, max_val = 6 : i8} : (tensor<1x8x8xi8>) -> tensor<1x8x8xi8>
  %y = tosa.matmul %0, %x, %z, %z : (tensor<1x8x8xi8>, tensor<1x8x8xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8xi32>
  return %y : tensor<1x8x8xi32>
}

// A zero point must be a constant, so one that is pinned holds its readers.
// CHECK-LABEL: func @pinned_zero_point(
func.func @pinned_zero_point(%x: !t) -> !t {
  // CHECK-NOT: tosa.cast
  // CHECK: return
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> {amp.precision = "f32"} : () -> !zero
  %y = tosa.matmul %x, %x, %z, %z : !matmul
  return %y : !t
}
