// RUN: amp-opt %s --amp-convert-tosa --amp-raise-to-dnn | FileCheck %s
// Integration/raised-layers.mlir checks the numbers.

!t = tensor<2x4x4xf32>
!one = tensor<1x1x1xf32>
!shift = tensor<1xi8>

// CHECK-LABEL: func @one_sum_per_axis(
// CHECK-NOT: linalg.
// CHECK: dnn.layer_norm ins(%{{[^ ]*}} : tensor<2x16xf32>) addend(%{{[^ ]*}} : tensor<2x16xf32>)
// CHECK-SAME: scale(%{{[^ ]*}} : tensor<16xf32>) shift(%{{[^ ]*}} : tensor<16xf32>)
// CHECK-NOT: linalg.
// CHECK: return
func.func @one_sum_per_axis(%p: !t, %q: !t, %scale: tensor<1x4x4xf32>, %shift: tensor<1x4x4xf32>) -> !t {
  %none = "tosa.const"() {values = dense<0> : !shift} : () -> !shift
  %count = "tosa.const"() {values = dense<16.0> : !one} : () -> !one
  %epsilon = "tosa.const"() {values = dense<0.125> : !one} : () -> !one
  %share = tosa.reciprocal %count : (!one) -> !one
  %x = tosa.add %p, %q : (!t, !t) -> !t
  %0 = tosa.reduce_sum %x {axis = 2 : i32} : (!t) -> tensor<2x4x1xf32>
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<2x4x1xf32>) -> tensor<2x1x1xf32>
  %mean = tosa.mul %1, %share, %none : (tensor<2x1x1xf32>, !one, !shift) -> tensor<2x1x1xf32>
  %centered = tosa.sub %x, %mean : (!t, tensor<2x1x1xf32>) -> !t
  %squares = tosa.mul %centered, %centered, %none : (!t, !t, !shift) -> !t
  %2 = tosa.reduce_sum %squares {axis = 1 : i32} : (!t) -> tensor<2x1x4xf32>
  %3 = tosa.reduce_sum %2 {axis = 2 : i32} : (tensor<2x1x4xf32>) -> tensor<2x1x1xf32>
  %variance = tosa.mul %3, %share, %none : (tensor<2x1x1xf32>, !one, !shift) -> tensor<2x1x1xf32>
  %guarded = tosa.add %variance, %epsilon : (tensor<2x1x1xf32>, !one) -> tensor<2x1x1xf32>
  %inverse = tosa.rsqrt %guarded : (tensor<2x1x1xf32>) -> tensor<2x1x1xf32>
  %4 = tosa.mul %centered, %inverse, %none : (!t, tensor<2x1x1xf32>, !shift) -> !t
  %5 = tosa.mul %4, %scale, %none : (!t, tensor<1x4x4xf32>, !shift) -> !t
  %y = tosa.add %5, %shift : (!t, tensor<1x4x4xf32>) -> !t
  return %y : !t
}

// CHECK-LABEL: func @attention(
// CHECK-NOT: linalg.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 : {{.*}}) mask(%arg3 : tensor<2x1x4xf32>)
// CHECK-SAME: {scale = 5.000000e-01 : f32}
// CHECK-NEXT: return
func.func @attention(%q: !t, %k: !t, %v: !t, %mask: tensor<2x1x4xf32>) -> !t {
  %none = "tosa.const"() {values = dense<0> : !shift} : () -> !shift
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %depth = "tosa.const"() {values = dense<4.0> : !one} : () -> !one
  %scale = tosa.rsqrt %depth : (!one) -> !one
  %keys = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (!t) -> !t
  %0 = tosa.matmul %q, %keys, %zero, %zero : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t
  %1 = tosa.mul %0, %scale, %none : (!t, !one, !shift) -> !t
  %scores = tosa.add %1, %mask : (!t, tensor<2x1x4xf32>) -> !t
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!t) -> tensor<2x4x1xf32>
  %2 = tosa.sub %scores, %max : (!t, tensor<2x4x1xf32>) -> !t
  %exp = tosa.exp %2 : (!t) -> !t
  %sum = tosa.reduce_sum %exp {axis = 2 : i32} : (!t) -> tensor<2x4x1xf32>
  %inverse = tosa.reciprocal %sum : (tensor<2x4x1xf32>) -> tensor<2x4x1xf32>
  %p = tosa.mul %exp, %inverse, %none : (!t, tensor<2x4x1xf32>, !shift) -> !t
  %y = tosa.matmul %p, %v, %zero, %zero : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t
  return %y : !t
}
