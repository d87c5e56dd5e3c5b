// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// A value that a loop updates from itself keeps its type.

!t = tensor<8x8xf32>

// CHECK-LABEL: func @sum_of_products(
func.func @sum_of_products(%x: !t, %w: !t, %out: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %x) -> !t {
    // CHECK: linalg.matmul {{.*}}"allowed"
    %update = linalg.matmul ins(%partial, %w : !t, !t) outs(%out : !t) -> !t
    // CHECK: linalg.add {{.*}}"loop-accumulator"
    %next = linalg.add ins(%partial, %update : !t, !t) outs(%out : !t) -> !t
    scf.yield %next : !t
  // CHECK: } {amp.reason = "loop-accumulator"}
  }
  %y = linalg.matmul ins(%sum, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @sum_post_op(
func.func @sum_post_op(%x: !t, %w: !t, %out: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %x) -> !t {
    // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
    %next = dnn.matmul ins(%partial, %w : !t, !t) outs(%partial : !t) post_ops [sum] -> !t
    scf.yield %next : !t
  // CHECK: } {amp.reason = "loop-accumulator"}
  }
  %y = dnn.matmul ins(%sum, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @decay_over_branches(
func.func @decay_over_branches(%x: !t, %w: !t, %out: !t, %again: i1) -> !t {
  %decay = arith.constant dense<0.999> : !t
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  cf.br ^loop(%a : !t)
^loop(%state: !t):
  // CHECK: arith.mulf {{.*}}"loop-accumulator"
  %next = arith.mulf %state, %decay : !t
  cf.cond_br %again, ^loop(%next : !t), ^exit
^exit:
  // CHECK: dnn.matmul {{.*}}"allowed"
  %y = dnn.matmul ins(%next, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// The state comes back only through a product, which rounds it anyway.
// CHECK-LABEL: func @recurrent_state(
func.func @recurrent_state(%x: !t, %w: !t, %out: !t, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> !t {
    // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
    %next = dnn.matmul ins(%state, %w : !t, !t) outs(%out : !t) post_ops [tanh] -> !t
    scf.yield %next : !t
  // CHECK: } {amp.narrow = {arguments = array<i32: 1>, operands = array<i32: 3>, results = array<i32: 0>
  }
  %y = dnn.matmul ins(%last, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}
