// RUN: amp-opt %s --amp-convert-tosa --split-input-file --verify-diagnostics --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not='tosa.{{[a-z_0-9]+ }}' --implicit-check-not='fused<'

!t = tensor<1x2x2xf32>
!zero = tensor<1xf32>
!matmul = (!t, !t, !zero, !zero) -> !t

// CHECK-LABEL: func @pins(
func.func @pins(%x: !t) -> tensor<4xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // CHECK: arith.constant dense_resource<weights>
  %w = "tosa.const"() <{values = dense_resource<weights> : !t}> : () -> !t
  %flat = tosa.const_shape {values = dense<[4]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // CHECK: linalg.batch_matmul {amp.precision = "f32"} {{.*}} loc("first")
  %0 = tosa.matmul %x, %w, %z, %z {amp.precision = "f32"} : !matmul loc("first")
  // CHECK-NOT: amp.precision
  // CHECK: linalg.batch_matmul ins({{.*}} loc("second")
  %1 = tosa.matmul %0, %w, %z, %z : !matmul loc("second")
  // CHECK: linalg.generic {{.*}} attrs = {amp.precision = "f32"}
  // CHECK-NOT: amp.precision
  %2 = tosa.tanh %1 {amp.precision = "f32"} : (!t) -> !t
  %3 = tosa.reshape %2, %flat : (!t, !tosa.shape<1>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: func @pinned_region(
func.func @pinned_region(%c: tensor<i1>, %x: !t) -> !t {
  // CHECK: scf.if
  // CHECK: } {amp.precision = "f32"}
  %y = "tosa.cond_if"(%c) ({
    %0 = tosa.tanh %x : (!t) -> !t
    tosa.yield %0 : !t
  }, {
    tosa.yield %x : !t
  }) {amp.precision = "f32"} : (tensor<i1>) -> !t
  return %y : !t
}

{-#
  dialect_resources: {builtin: {weights: "0x040000000000803F000000400000404000008040"}}
#-}

// -----

func.func @custom(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{failed to legalize operation 'tosa.custom'}}
  %y = tosa.custom %x {domain_name = "test", implementation_attrs = "", operator_name = "op"} : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
