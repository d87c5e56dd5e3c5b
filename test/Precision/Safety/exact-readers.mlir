// RUN: amp-opt %s --amp-assign-precision=type=bf16 | FileCheck %s
// RUN: amp-opt %s --amp-assign-precision=type=f16 | FileCheck %s
// RUN: amp-opt %s --amp-mixed-precision=type=bf16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=bf16 | diff %t -
// RUN: amp-opt %s --amp-mixed-precision=type=f16 -o %t
// RUN: amp-opt %t --amp-mixed-precision=type=f16 | diff %t -

// Results and discrete decisions read the accumulator of the nearest allowed op, and no further back.

!t = tensor<8x8xf32>
!row = tensor<8xf32>
#same = affine_map<(i, j) -> (i, j)>
#first = affine_map<(i, j) -> (i)>

// CHECK-LABEL: func @result(
func.func @result(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NOT: amp.narrow
  // CHECK: linalg.tanh {{.*}}"exact-reader"
  %c = linalg.tanh ins(%b : !t) outs(%out : !t) -> !t
  // CHECK: dnn.softmax {{.*}}"exact-reader"
  %d = dnn.softmax ins(%c : !t) outs(%out : !t) {axis = 1} -> !t
  return %d : !t
}

// CHECK-LABEL: func @comparison(
func.func @comparison(%x: !t, %w: !t, %out: !t) -> (tensor<8x8xi1>, !t) {
  %a = linalg.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.abs {{.*}}"exact-reader"
  %b = linalg.abs ins(%a : !t) outs(%out : !t) -> !t
  %greater = arith.cmpf ogt, %b, %x : !t
  // CHECK: linalg.matmul {{.*}}"allowed"
  %c = linalg.matmul ins(%b, %w : !t, !t) outs(%out : !t) -> !t
  return %greater, %c : tensor<8x8xi1>, !t
}

// CHECK-LABEL: func @argmax(
func.func @argmax(%x: !t, %w: !t, %out: !t, %row: !row, %places: tensor<8xindex>) -> tensor<8xindex> {
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %b = dnn.matmul ins(%a, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK-NOT: amp.narrow
  %best:2 = linalg.generic {indexing_maps = [#same, #first, #first], iterator_types = ["parallel", "reduction"]}
      ins(%b : !t) outs(%row, %places : !row, tensor<8xindex>) {
  ^bb0(%in: f32, %max: f32, %place: index):
    %here = linalg.index 1 : index
    %wins = arith.cmpf ogt, %in, %max : f32
    %new_max = arith.maximumf %in, %max : f32
    %new_place = arith.select %wins, %here, %place : index
    linalg.yield %new_max, %new_place : f32, index
  } -> (!row, tensor<8xindex>)
  // CHECK: return
  return %best#1 : tensor<8xindex>
}

// CHECK-LABEL: func @maximum_is_no_decision(
func.func @maximum_is_no_decision(%x: !t, %w: !t, %out: !t) -> !t {
  %lowest = arith.constant dense<0xFF800000> : !row
  // CHECK: dnn.matmul {{.*}}results = array<i32: 0>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.reduce {{.*}}"cheaper"
  %max = linalg.reduce { arith.maximumf } ins(%a : !t) outs(%lowest : !row) dimensions = [1]
  %spread = linalg.broadcast ins(%max : !row) outs(%out : !t) dimensions = [1]
  %b = dnn.matmul ins(%spread, %w : !t, !t) outs(%out : !t) -> !t
  return %b : !t
}

// CHECK-LABEL: func @rounding(
func.func @rounding(%x: !t, %w: !t, %out: !t) -> !t {
  // CHECK: dnn.matmul {{.*}}operands = array<i32: 0, 1>, type = {{.*}}"allowed"
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  // CHECK: linalg.floor {{.*}}"denied"
  %b = linalg.floor ins(%a : !t) outs(%out : !t) -> !t
  return %b : !t
}
