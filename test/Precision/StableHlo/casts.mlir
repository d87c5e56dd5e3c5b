// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=bf16 -o %t
// RUN: FileCheck %s --implicit-check-not=stablehlo.convert --implicit-check-not=linalg. --implicit-check-not=arith. < %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt --allow-unregistered-dialect %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt --allow-unregistered-dialect %t --amp-mixed-precision=type=f16 | diff %t -

!t = tensor<8x8xf32>
!s = tensor<f32>
!i = tensor<i32>

// CHECK-LABEL: func @accumulator_and_uses(
func.func @accumulator_and_uses(%x: !t, %w: !t) -> (!t, !t) {
  // CHECK-DAG: %[[X:.*]] = "stablehlo.convert"(%arg0) : (tensor<8x8xf32>) -> tensor<8x8xbf16>
  // CHECK-DAG: %[[W:.*]] = "stablehlo.convert"(%arg1)
  // CHECK: %[[A:.*]] = "stablehlo.dot"(%[[X]], %[[W]]) : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
  %a = "stablehlo.dot"(%x, %w) : (!t, !t) -> !t
  // CHECK: %[[NARROW:.*]] = "stablehlo.convert"(%[[A]])
  // CHECK: %[[B:.*]] = "stablehlo.dot"(%[[NARROW]], %[[W]])
  %b = "stablehlo.dot"(%a, %w) : (!t, !t) -> !t
  // CHECK: return %[[A]], %[[B]]
  return %a, %b : !t, !t
}

// CHECK-LABEL: func @user_casts(
func.func @user_casts(%x: !t, %w: tensor<8x8xbf16>) -> !t {
  // CHECK: %[[ROUNDED:.*]] = "stablehlo.convert"(%arg0) : (tensor<8x8xf32>) -> tensor<8x8xf16>
  %rounded = "stablehlo.convert"(%x) : (!t) -> tensor<8x8xf16>
  // CHECK: %[[BACK:.*]] = "stablehlo.convert"(%[[ROUNDED]]) : (tensor<8x8xf16>) -> tensor<8x8xf32>
  %back = "stablehlo.convert"(%rounded) : (tensor<8x8xf16>) -> !t
  // CHECK: %[[FEWER:.*]] = "stablehlo.reduce_precision"(%[[BACK]]) {{.*}} -> tensor<8x8xf32>
  %fewer = "stablehlo.reduce_precision"(%back) <{exponent_bits = 5 : i32, mantissa_bits = 2 : i32}> : (!t) -> !t
  // CHECK: "stablehlo.convert"(%[[FEWER]])
  // CHECK: "stablehlo.dot"{{.*}} : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
  %a = "stablehlo.dot"(%fewer, %w) : (!t, tensor<8x8xbf16>) -> !t
  return %a : !t
}

// CHECK-LABEL: func @constants(
func.func @constants() -> tensor<2x2xf32> {
  // CHECK-NEXT: "stablehlo.constant"() <{value = dense<{{.*}}> : tensor<2x2xbf16>}> : () -> tensor<2x2xbf16>
  %dense = "stablehlo.constant"() <{value = dense<[[0.5, 1.5], [2.5, 3.5]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  // CHECK-NEXT: "stablehlo.constant"() {value = dense_resource<weights{{.*}}> : tensor<2x2xbf16>}
  %resource = "stablehlo.constant"() {value = dense_resource<weights> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  // CHECK-NEXT: %[[ELIDED:.*]] = "stablehlo.constant"() <{value = dense_resource<__elided__> : tensor<2x2xf32>}>
  // CHECK-NEXT: "stablehlo.convert"(%[[ELIDED]])
  %elided = "stablehlo.constant"() <{value = dense_resource<__elided__> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  // CHECK-NEXT: %[[HALF:.*]] = "stablehlo.constant"() {value = dense<5.000000e-01> : tensor<bf16>}
  // CHECK-NEXT: "stablehlo.broadcast_in_dim"(%[[HALF]]) {{.*}} -> tensor<2x2xbf16>
  %half = "stablehlo.constant"() <{value = dense<0.5> : !s}> : () -> !s
  %splat = "stablehlo.broadcast_in_dim"(%half) <{broadcast_dimensions = array<i64>}> : (!s) -> tensor<2x2xf32>
  %a = "stablehlo.dot"(%dense, %resource) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = "stablehlo.dot"(%elided, %splat) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %b : tensor<2x2xf32>
}

// CHECK-LABEL: func @dynamic_shapes(
func.func @dynamic_shapes(%x: tensor<?x8xf32>, %w: tensor<8x8xbf16>, %shape: tensor<2xi32>) -> (tensor<?x8xf32>, !i) {
  // CHECK: "stablehlo.convert"(%arg0) : (tensor<?x8xf32>) -> tensor<?x8xbf16>
  %zero = "stablehlo.constant"() <{value = dense<0.0> : !s}> : () -> !s
  // CHECK: "stablehlo.dynamic_broadcast_in_dim"{{.*}} : (tensor<bf16>, tensor<2xi32>) -> tensor<?x8xbf16>
  %zeros = "stablehlo.dynamic_broadcast_in_dim"(%zero, %shape) <{broadcast_dimensions = array<i64>}> : (!s, tensor<2xi32>) -> tensor<?x8xf32>
  %a = "stablehlo.maximum"(%x, %zeros) : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  // CHECK: "stablehlo.get_dimension_size"{{.*}} : (tensor<?x8xbf16>)
  %size = "stablehlo.get_dimension_size"(%a) <{dimension = 0 : i64}> : (tensor<?x8xf32>) -> !i
  %b = "stablehlo.dot"(%a, %w) : (tensor<?x8xf32>, tensor<8x8xbf16>) -> tensor<?x8xf32>
  return %b, %size : tensor<?x8xf32>, !i
}

// CHECK-LABEL: func @pool(
func.func @pool(%x: !t, %w: tensor<8x8xbf16>) -> !t {
  // CHECK: "stablehlo.convert"(%arg0)
  // CHECK: dense<0xFF80> : tensor<bf16>
  %none = "stablehlo.constant"() <{value = dense<0xFF800000> : !s}> : () -> !s
  // CHECK: ^bb0(%{{.*}}: tensor<bf16>, %{{.*}}: tensor<bf16>):
  // CHECK-NEXT: "stablehlo.maximum"{{.*}} -> tensor<bf16>
  // CHECK-NEXT: "stablehlo.return"{{.*}} : (tensor<bf16>)
  // CHECK-NEXT: }) : (tensor<8x8xbf16>, tensor<bf16>) -> tensor<8x8xbf16>
  %a = "stablehlo.reduce_window"(%x, %none) <{window_dimensions = array<i64: 1, 3>, padding = dense<[[0, 0], [1, 1]]> : tensor<2x2xi64>}> ({
  ^bb0(%left: !s, %right: !s):
    %both = "stablehlo.maximum"(%left, %right) : (!s, !s) -> !s
    "stablehlo.return"(%both) : (!s) -> ()
  }) : (!t, !s) -> !t
  %b = "stablehlo.dot"(%a, %w) : (!t, tensor<8x8xbf16>) -> !t
  return %b : !t
}

{-# dialect_resources: {builtin: {weights: "0x040000000000003F0000C03F0000204000006040"}} #-}
