// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s --check-prefixes=CHECK,BF16
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s --check-prefixes=CHECK,F16
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Hazards that are one step removed from their plain form.

!t = tensor<8x8xf32>

// CHECK-LABEL: func @constant_divisors(
func.func @constant_divisors(%x: !t, %w: !t, %out: !t) -> (!t, !t, !t) {
  %small = arith.constant dense<1.0e-6> : !t
  %huge = arith.constant dense<1.0e10> : !t
  %count = arith.constant dense<7.0e4> : !t
  %grown = arith.divf %x, %small : !t
  // BF16: linalg.matmul {{.*}}"allowed"
  // F16: linalg.matmul {{.*}}"out-of-range"
  %a = linalg.matmul ins(%grown, %w : !t, !t) outs(%out : !t) -> !t
  %shrunk = arith.divf %x, %huge : !t
  // BF16: linalg.matmul {{.*}}"allowed"
  // F16: linalg.matmul {{.*}}"out-of-range"
  %b = linalg.matmul ins(%shrunk, %w : !t, !t) outs(%out : !t) -> !t
  %mean = arith.divf %x, %count : !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %c = linalg.matmul ins(%mean, %w : !t, !t) outs(%out : !t) -> !t
  return %a, %b, %c : !t, !t, !t
}

// The guard fits f16, and its reciprocal does not.
// CHECK-LABEL: func @weak_guard(
func.func @weak_guard(%x: !t, %w: !t, %out: !t) -> !t {
  %guard = arith.constant dense<1.0e-6> : !t
  %size = math.absf %x : !t
  // F16: arith.addf {{.*}}"out-of-range"
  %guarded = arith.addf %size, %guard : !t
  // F16: linalg.reciprocal {{.*}}"out-of-range"
  %inverse = linalg.reciprocal ins(%guarded : !t) outs(%out : !t) -> !t
  %sign = arith.mulf %x, %inverse : !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %a = linalg.matmul ins(%sign, %w : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// This is no maximum: it picks another constant than the one it compares with.
// CHECK-LABEL: func @mask_by_sign(
func.func @mask_by_sign(%x: !t, %w: !t, %out: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %lowest = arith.constant dense<-3.40282347E+38> : !t
  %positive = arith.cmpf ogt, %x, %zero : !t
  %masked = arith.select %positive, %x, %lowest : tensor<8x8xi1>, !t
  // CHECK: linalg.matmul {{.*}}"out-of-range"
  %a = linalg.matmul ins(%masked, %w : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// CHECK-LABEL: func @distances(
func.func @distances(%offsets: tensor<8x8xi32>, %w: !t, %out: !t) -> (!t, !t) {
  %x = arith.sitofp %offsets : tensor<8x8xi32> to !t
  %distance = math.absf %x : !t
  // CHECK: linalg.matmul {{.*}}"integer"
  %a = linalg.matmul ins(%distance, %w : !t, !t) outs(%out : !t) -> !t
  %square = arith.mulf %x, %x : !t
  // CHECK: linalg.matmul {{.*}}"integer"
  %b = linalg.matmul ins(%square, %w : !t, !t) outs(%out : !t) -> !t
  return %a, %b : !t, !t
}

// CHECK-LABEL: func @scale_after_relu(
func.func @scale_after_relu(%x: !t, %w: !t, %out: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %scale = arith.constant dense<1.0e-3> : !t
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // BF16: arith.maximumf {{.*}}"cheaper"
  // F16: arith.maximumf {{.*}}"may-overflow"
  %relu = arith.maximumf %a, %zero : !t
  %scaled = arith.mulf %relu, %scale : !t
  %b = dnn.matmul ins(%scaled, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @square_of_twins(
func.func @square_of_twins(%x: !t, %w: !t, %out: !t) -> !t {
  %first = math.absf %x : !t
  %second = math.absf %x : !t
  // CHECK: arith.mulf {{.*}}"denied"
  %square = arith.mulf %first, %second : !t
  %y = linalg.matmul ins(%square, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @scaled_bytes(
func.func @scaled_bytes(%bytes: tensor<8x8xi8>, %w: !t, %out: !t) -> !t {
  %factor = arith.constant dense<255.0> : !t
  %small = arith.uitofp %bytes : tensor<8x8xi8> to !t
  %large = arith.mulf %small, %factor : !t
  // CHECK: linalg.matmul {{.*}}"integer"
  %y = linalg.matmul ins(%large, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @post_op_before_norm(
func.func @post_op_before_norm(%x: !t, %w: !t, %out: !t) -> !t {
  // BF16: post_ops [relu] {{.*}}results = array<i32: 0>
  // F16: post_ops [relu] {amp.narrow = {operands = array<i32: 0, 1>, type = f16}
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) post_ops [relu] -> !t
  %b = dnn.layer_norm ins(%a : !t) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %y = dnn.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %y : !t
}
