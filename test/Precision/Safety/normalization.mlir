// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// A decomposed norm or softmax is f32 from its square or exp to its division.

!t = tensor<8x8xf32>
!row = tensor<8xf32>

// CHECK-LABEL: func @rms_norm(
func.func @rms_norm(%x: !t, %w: !t, %out: !t, %row: !row) -> !t {
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.square {{.*}}"denied"
  %squares = linalg.square ins(%a : !t) outs(%out : !t) -> !t
  // CHECK: linalg.transpose {{.*}}"normalization"
  %moved = linalg.transpose ins(%squares : !t) outs(%out : !t) permutation = [1, 0]
  // CHECK: linalg.reduce {{.*}}"denied"
  %sums = linalg.reduce { arith.addf } ins(%moved : !t) outs(%row : !row) dimensions = [1]
  // CHECK: linalg.broadcast {{.*}}"normalization"
  %spread = linalg.broadcast ins(%sums : !row) outs(%out : !t) dimensions = [1]
  // CHECK: linalg.rsqrt {{.*}}"normalization"
  %inverse = linalg.rsqrt ins(%spread : !t) outs(%out : !t) -> !t
  // CHECK: linalg.mul {{.*}}"normalization"
  %normal = linalg.mul ins(%a, %inverse : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %b = dnn.matmul ins(%normal, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @softmax(
func.func @softmax(%x: !t, %w: !t, %out: !t, %row: !row) -> !t {
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.exp {{.*}}"denied"
  %exp = linalg.exp ins(%a : !t) outs(%out : !t) -> !t
  %sums = linalg.reduce { arith.addf } ins(%exp : !t) outs(%row : !row) dimensions = [1]
  // CHECK: linalg.broadcast {{.*}}"normalization"
  %spread = linalg.broadcast ins(%sums : !row) outs(%out : !t) dimensions = [1]
  // The division reads f32, and may write the narrow type.
  // CHECK: linalg.map {{.*}}operands = array<i32: 2>, results = array<i32: 0>, type = {{.*}}"cheaper"
  %weights = linalg.map { arith.divf } ins(%exp, %spread : !t, !t) outs(%out : !t)
  // CHECK: linalg.matmul {{.*}}"allowed"
  %b = linalg.matmul ins(%weights, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @sum_by_product(
func.func @sum_by_product(%x: !t, %w: !t, %out: !t) -> (!t, !t) {
  %ones = arith.constant dense<1.0> : !t
  %squares = linalg.mul ins(%x, %x : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.matmul {{.*}}"normalization"
  %a = linalg.matmul ins(%squares, %ones : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"normalization"
  %b = dnn.matmul ins(%squares, %ones : !t, !t) outs(%out : !t) -> !t
  %c = linalg.rsqrt ins(%a : !t) outs(%out : !t) -> !t
  %d = linalg.rsqrt ins(%b : !t) outs(%out : !t) -> !t
  return %c, %d : !t, !t
}

// CHECK-LABEL: func @square_without_division(
func.func @square_without_division(%x: !t, %w: !t, %out: !t) -> !t {
  %squares = linalg.square ins(%x : !t) outs(%out : !t) -> !t
  // CHECK: linalg.transpose {{.*}}"cheaper"
  %moved = linalg.transpose ins(%squares : !t) outs(%out : !t) permutation = [1, 0]
  // CHECK: linalg.matmul {{.*}}"allowed"
  %a = linalg.matmul ins(%moved, %w : !t, !t) outs(%out : !t) -> !t
  return %a : !t
}

// A squared activation, and a norm two layers on.
// CHECK-LABEL: func @square_far_from_division(
func.func @square_far_from_division(%x: !t, %w: !t, %out: !t, %row: !row) -> !t {
  %squares = linalg.square ins(%x : !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}"allowed"
  %a = dnn.matmul ins(%squares, %w : !t, !t) outs(%out : !t) -> !t
  %variance = linalg.square ins(%a : !t) outs(%out : !t) -> !t
  %sums = linalg.reduce { arith.addf } ins(%variance : !t) outs(%row : !row) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : !row) outs(%out : !t) dimensions = [1]
  %b = linalg.div ins(%a, %spread : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}
