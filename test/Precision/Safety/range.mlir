// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s --check-prefixes=CHECK,BF16
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s --check-prefixes=CHECK,F16
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// No finite constant becomes infinite, and no guard becomes zero.

!t = tensor<8x8xf32>

// CHECK-LABEL: func @beyond_f16(
func.func @beyond_f16(%x: !t, %w: !t, %out: !t) -> !t {
  %big = arith.constant dense<70000.5> : !t
  // BF16: linalg.matmul {{.*}}"allowed"
  // F16: linalg.matmul {{.*}}"out-of-range"
  %a = linalg.matmul ins(%x, %big : !t, !t) outs(%out : !t) -> !t
  // BF16: dnn.matmul {{.*}}"allowed"
  // F16: dnn.matmul {{.*}}"out-of-range"
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// This rounds down to the largest f16.
// CHECK-LABEL: func @just_within_f16(
func.func @just_within_f16(%x: !t, %w: !t, %out: !t) -> !t {
  %big = arith.constant dense<65519.5> : !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %a = linalg.matmul ins(%x, %big : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %b = dnn.matmul ins(%x, %big : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @vanishes_in_f16(
func.func @vanishes_in_f16(%x: !t, %w: !t, %out: !t) -> !t {
  %tiny = arith.constant dense<1.0e-9> : !t
  // BF16: dnn.matmul {{.*}}"allowed"
  // F16: dnn.matmul {{.*}}"out-of-range"
  %a = dnn.matmul ins(%x, %tiny : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @one_tiny_weight(
func.func @one_tiny_weight(%x: tensor<1x2xf32>, %out: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %w = arith.constant dense<[[1.0e-9], [0.5]]> : tensor<2x1xf32>
  // CHECK: linalg.matmul {{.*}}"allowed"
  %a = linalg.matmul ins(%x, %w : tensor<1x2xf32>, tensor<2x1xf32>) outs(%out : tensor<1x1xf32>) -> tensor<1x1xf32>
  return %a : tensor<1x1xf32>
}

// CHECK-LABEL: func @mask_until_softmax(
func.func @mask_until_softmax(%x: !t, %w: !t, %out: !t, %visible: tensor<8x8xi1>) -> !t {
  %lowest = arith.constant dense<-3.40282347E+38> : !t
  %zero = arith.constant dense<0.0> : !t
  // CHECK: arith.select {{.*}}"out-of-range"
  %mask = arith.select %visible, %zero, %lowest : tensor<8x8xi1>, !t
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %scores = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.add {{.*}}"out-of-range"
  %masked = linalg.add ins(%scores, %mask : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.softmax {{.*}}operands = array<i32: 1>, results = array<i32: 0>, type = {{.*}}"cheaper"
  %weights = dnn.softmax ins(%masked : !t) outs(%out : !t) {axis = 1} -> !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %y = linalg.matmul ins(%weights, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @mask_as_addend(
func.func @mask_as_addend(%x: !t, %w: !t, %out: !t) -> !t {
  %lowest = arith.constant dense<-3.40282347E+38> : !t
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%lowest : !t) post_ops [sum] -> !t
  // CHECK: dnn.matmul {{.*}}"out-of-range"
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @infinity_fits(
func.func @infinity_fits(%x: !t, %w: !t, %out: !t) -> !t {
  %lowest = arith.constant dense<0xFF800000> : !t
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.max {{.*}}"cheaper"
  %b = linalg.max ins(%a, %lowest : !t, !t) outs(%out : !t) -> !t
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// The bound must not become infinite, but it bounds nothing that is narrow.
// CHECK-LABEL: func @clamp_at_largest_f32(
func.func @clamp_at_largest_f32(%x: !t, %w: !t, %out: !t) -> !t {
  %highest = arith.constant dense<3.40282347E+38> : !t
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) post_ops [clip(0.0, 3.40282347E+38)] -> !t
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.min {{.*}}"out-of-range"
  %c = linalg.min ins(%b, %highest : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %d = linalg.matmul ins(%c, %w : !t, !t) outs(%out : !t) -> !t
  return %d : !t
}

// CHECK-LABEL: func @guard(
func.func @guard(%x: !t, %w: !t, %out: !t) -> !t {
  %epsilon = arith.constant dense<1.0e-12> : !t
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %size = linalg.abs ins(%a : !t) outs(%out : !t) -> !t
  // BF16: linalg.add {{.*}}"cheaper"
  // F16: linalg.add {{.*}}"out-of-range"
  %guarded = linalg.add ins(%size, %epsilon : !t, !t) outs(%out : !t) -> !t
  // BF16: linalg.div {{.*}}"cheaper"
  // F16: linalg.div {{.*}}"out-of-range"
  %b = linalg.div ins(%a, %guarded : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %c = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %c : !t
}

// CHECK-LABEL: func @guard_that_fits(
func.func @guard_that_fits(%x: !t, %w: !t, %out: !t) -> !t {
  %epsilon = arith.constant dense<1.0e-3> : !t
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %size = linalg.abs ins(%a : !t) outs(%out : !t) -> !t
  // CHECK: linalg.max {{.*}}"cheaper"
  %guarded = linalg.max ins(%size, %epsilon : !t, !t) outs(%out : !t) -> !t
  %b = dnn.matmul ins(%guarded, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}
