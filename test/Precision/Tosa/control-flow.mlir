// MLIR 21 cannot read its own short form of a tosa.cond_if with arguments.
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 %validate | FileCheck %s -DT=bf16 %pure
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 --mlir-print-op-generic -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 --mlir-print-op-generic | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 %validate | FileCheck %s -DT=f16 %pure
// RUN: amp-opt %s --amp-mixed-precision=type=f16 --mlir-print-op-generic -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 --mlir-print-op-generic | diff %t -

!t = tensor<1x8x8xf32>
!zero = tensor<1xf32>
!count = tensor<i32>
!matmul = (!t, !t, !zero, !zero) -> !t

// The weights are cast once, and the sum keeps its type.
// CHECK-LABEL: func @loop(
func.func @loop(%x: !t, %w: !t, %n: !count) -> !t {
  // CHECK: %[[W:.*]] = tosa.cast %arg1
  // CHECK: tosa.while_loop ({{.*}} = %[[W]], {{.*}}) : (tensor<1x8x8xf32>, tensor<1x8x8x[[T]]>, tensor<i32>)
  %y:3 = tosa.while_loop (%sum = %x, %weights = %w, %i = %n) : (!t, !t, !count) -> (!t, !t, !count) {
    %none = "tosa.const"() <{values = dense<0> : !count}> : () -> !count
    %more = tosa.greater %i, %none : (!count, !count) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  // CHECK: ^bb0(%[[SUM:.*]]: tensor<1x8x8xf32>, %[[WEIGHTS:.*]]: tensor<1x8x8x[[T]]>,
  ^bb0(%sum: !t, %weights: !t, %i: !count):
    %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
    %one = "tosa.const"() <{values = dense<1> : !count}> : () -> !count
    // CHECK: %[[ROUNDED:.*]] = tosa.cast %[[SUM]]
    // CHECK: %[[STEP:.*]] = tosa.matmul %[[ROUNDED]], %[[WEIGHTS]]
    %step = tosa.matmul %sum, %weights, %z, %z : !matmul
    // CHECK-NEXT: tosa.add %[[SUM]], %[[STEP]]
    %next = tosa.add %sum, %step : (!t, !t) -> !t
    %left = tosa.sub %i, %one : (!count, !count) -> !count
    tosa.yield %next, %weights, %left : !t, !t, !count
  }
  return %y#0 : !t
}

// CHECK-LABEL: func @loop_bound(
func.func @loop_bound(%x: tensor<1x1x1xf32>) -> !count {
  // CHECK-NOT: x[[T]]>
  // CHECK: return
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %scalar = tosa.const_shape {values = dense<> : tensor<0xindex>} : () -> !tosa.shape<0>
  %0 = tosa.matmul %x, %x, %z, %z : (tensor<1x1x1xf32>, tensor<1x1x1xf32>, !zero, !zero) -> tensor<1x1x1xf32>
  %1 = tosa.reshape %0, %scalar : (tensor<1x1x1xf32>, !tosa.shape<0>) -> tensor<f32>
  %n = tosa.cast %1 : (tensor<f32>) -> !count
  %y = tosa.while_loop (%i = %n) : (!count) -> !count {
    %none = "tosa.const"() <{values = dense<0> : !count}> : () -> !count
    %more = tosa.greater %i, %none : (!count, !count) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: !count):
    %one = "tosa.const"() <{values = dense<1> : !count}> : () -> !count
    %left = tosa.sub %i, %one : (!count, !count) -> !count
    tosa.yield %left : !count
  }
  return %y : !count
}

// One branch returns its argument, which therefore stays exact.
// CHECK-LABEL: func @branch(
func.func @branch(%c: tensor<i1>, %x: !t, %w: !t) -> !t {
  // CHECK: tosa.cond_if
  %y = "tosa.cond_if"(%c, %x, %w) ({
  ^bb0(%a: !t, %b: !t):
    %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
    // CHECK: tosa.matmul {{.*}} : (tensor<1x8x8x[[T]]>, tensor<1x8x8x[[T]]>,
    %product = tosa.matmul %a, %b, %z, %z : !matmul
    tosa.yield %product : !t
  }, {
  ^bb0(%a: !t, %b: !t):
    // CHECK: else
    // CHECK-NOT: tosa.cast
    // CHECK: tosa.yield %arg{{.*}} : tensor<1x8x8xf32>
    tosa.yield %a : !t
  }) : (tensor<i1>, !t, !t) -> !t
  return %y : !t
}

// Casts at a call are in TOSA too.
// CHECK-LABEL: func private @layer(
// CHECK-SAME: tensor<1x8x8x[[T]]>) -> tensor<1x8x8xf32>
func.func private @layer(%x: !t, %w: !t) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %y = tosa.matmul %x, %w, %z, %z : !matmul
  return %y : !t
}

// CHECK-LABEL: func @calls(
func.func @calls(%x: !t, %w: !t) -> !t {
  // CHECK: tosa.cast %arg1
  %0 = call @layer(%x, %w) : (!t, !t) -> !t
  %1 = call @layer(%0, %w) : (!t, !t) -> !t
  return %1 : !t
}

tosa.variable @state = dense<0.0> : !t

// A variable keeps its type, and each read has its own cast.
// CHECK-LABEL: func @variable(
func.func @variable() -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  // CHECK: %[[OLD:.*]] = tosa.variable_read @state : tensor<1x8x8xf32>
  // CHECK-NEXT: tosa.cast %[[OLD]]
  %old = tosa.variable_read @state : !t
  %0 = tosa.matmul %old, %old, %z, %z : !matmul
  // CHECK: tosa.variable_write @state, %{{.*}} : tensor<1x8x8xf32>
  tosa.variable_write @state, %0 : !t
  // CHECK-NEXT: %[[NEW:.*]] = tosa.variable_read
  // CHECK-NEXT: tosa.cast %[[NEW]]
  %new = tosa.variable_read @state : !t
  %1 = tosa.matmul %old, %new, %z, %z : !matmul
  return %1 : !t
}
