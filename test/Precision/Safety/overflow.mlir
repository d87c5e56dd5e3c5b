// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s --check-prefixes=CHECK,BF16
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s --check-prefixes=CHECK,F16
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Under f16, a contraction hands its accumulator to a norm, a softmax, a scale or a residual sum.

!t = tensor<8x8xf32>
!row = tensor<8xf32>

// CHECK-LABEL: func @softmax(
func.func @softmax(%x: !t, %w: !t, %out: !t) -> !t {
  // BF16: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  // F16: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // BF16: linalg.transpose {{.*}}"cheaper"
  // F16: linalg.transpose {{.*}}"may-overflow"
  %b = linalg.transpose ins(%a : !t) outs(%out : !t) permutation = [1, 0]
  // BF16: dnn.softmax {{.*}}operands = array<i32: 0, 1>, results = array<i32: 0>, type = {{.*}}"cheaper"
  // F16: dnn.softmax {{.*}}operands = array<i32: 1>, results = array<i32: 0>, type = {{.*}}"cheaper"
  %c = dnn.softmax ins(%b : !t) outs(%out : !t) {axis = 1} -> !t
  %d = dnn.matmul ins(%c, %w : !t, !t) outs(%out : !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @norm(
func.func @norm(%x: !t, %w: !t, %out: !t, %v: !row) -> !t {
  // BF16: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  // F16: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %b = dnn.batch_norm <channels_first> ins(%a : !t) affine(%v, %v : !row, !row)
      statistics(%v, %v : !row, !row) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @scale(
func.func @scale(%x: !t, %w: !t, %out: !t) -> !t {
  %eighth = arith.constant dense<0.125> : !t
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // BF16: linalg.mul {{.*}}"cheaper"
  // F16: linalg.mul {{.*}}"may-overflow"
  %b = linalg.mul ins(%a, %eighth : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @residual_sum(
func.func @residual_sum(%x: !t, %w: !t, %out: !t) -> !t {
  // BF16: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  // F16: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // BF16: linalg.add {{.*}}"cheaper"
  // F16: linalg.add {{.*}}"may-overflow"
  %b = linalg.add ins(%a, %x : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @residual_post_op(
func.func @residual_post_op(%x: !t, %w: !t, %out: !t) -> !t {
  // BF16: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  // F16: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%x : !t) post_ops [sum, relu] -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @bias_and_relu(
func.func @bias_and_relu(%x: !t, %w: !t, %out: !t) -> !t {
  %bias = arith.constant dense<0.5> : !t
  %zero = arith.constant dense<0.0> : !t
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.map {{.*}}"cheaper"
  %b = linalg.map { arith.addf } ins(%a, %bias : !t, !t) outs(%out : !t)
  // CHECK: linalg.max {{.*}}"cheaper"
  %c = linalg.max ins(%b, %zero : !t, !t) outs(%out : !t) -> !t
  %d = dnn.matmul ins(%c, %w : !t, !t) outs(%out : !t) -> !t
  return %d : !t
}
