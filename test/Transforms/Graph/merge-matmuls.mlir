// RUN: amp-opt %s --amp-merge-matmuls | FileCheck %s
// RUN: amp-opt %s --amp-to-onednn | FileCheck %s --check-prefix=WHOLE

!x = tensor<?x8xf32>
!w = tensor<4x8xf32>
!y = tensor<?x4xf32>

// The second has no bias and other columns, and its weights are computed late.
// CHECK-LABEL: func @siblings(
// CHECK: %[[SQUARE:.*]] = arith.mulf %arg2, %arg2
// CHECK: %[[W:.*]] = tensor.concat dim(0) %arg1, %[[SQUARE]]
// CHECK: %[[ZEROS:.*]] = arith.constant dense<0.0{{.*}}> : tensor<2xf32>
// CHECK: %[[B:.*]] = tensor.concat dim(0) %arg3, %[[ZEROS]]
// CHECK: %[[ALL:.*]] = dnn.matmul ins(%arg0, %[[W]] : {{.*}} bias(%[[B]]
// CHECK: tensor.extract_slice %[[ALL]][0, 0] [%{{.*}}, 4]
// CHECK: tensor.extract_slice %[[ALL]][0, 4] [%{{.*}}, 2]
// CHECK-NOT: dnn.matmul
// WHOLE-LABEL: func @siblings(
// WHOLE-NOT: tensor.concat
// WHOLE: dnn.matmul {{.*}} !dnn.packed<8x6xbf16>
func.func @siblings(%x: !x, %q: !w {amp.frozen}, %k: tensor<2x8xf32> {amp.frozen},
                    %b: tensor<4xf32> {amp.frozen}) -> (!y, tensor<?x2xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !x
  %e = tensor.empty(%rows) : !y
  %0 = dnn.matmul ins(%x, %q : !x, !w) bias(%b : tensor<4xf32>) outs(%e : !y) {weights_permutation = array<i64: 1, 0>} -> !y
  %1 = arith.negf %0 : !y
  %square = arith.mulf %k, %k : tensor<2x8xf32>
  %f = tensor.empty(%rows) : tensor<?x2xf32>
  %2 = dnn.matmul ins(%x, %square : !x, tensor<2x8xf32>) outs(%f : tensor<?x2xf32>) {weights_permutation = array<i64: 1, 0>} -> tensor<?x2xf32>
  return %1, %2 : !y, tensor<?x2xf32>
}

!m = tensor<4x4xf32>

// CHECK-LABEL: func @transposed_results(
// CHECK: tensor.concat dim(1)
// CHECK: %[[ALL:.*]] = dnn.matmul {{.*}} post_ops [relu] {{.*}} -> tensor<8x4xf32>
// CHECK: tensor.extract_slice %[[ALL]][4, 0] [4, 4]
func.func @transposed_results(%x: !m, %a: !m {amp.frozen}, %b: !m {amp.frozen}) -> (!m, !m) {
  %e = tensor.empty() : !m
  %0 = dnn.matmul ins(%x, %a : !m, !m) outs(%e : !m) post_ops [relu] {result_permutation = array<i64: 1, 0>} -> !m
  %1 = dnn.matmul ins(%x, %b : !m, !m) outs(%e : !m) post_ops [relu] {result_permutation = array<i64: 1, 0>} -> !m
  return %0, %1 : !m, !m
}

// Each differs from the first in one way.
// CHECK-LABEL: func @near_misses(
// CHECK-NOT: tensor.concat
func.func @near_misses(%x: !m, %v: !m, %bias: tensor<4xf32>, %a: !m {amp.frozen}, %b: !m {amp.frozen})
    -> (!m, !m, !m, !m, !m, !m, !m, !m, !m, !m) {
  %e = tensor.empty() : !m
  %0 = dnn.matmul ins(%x, %a : !m, !m) outs(%e : !m) -> !m
  %1 = dnn.matmul ins(%x, %v : !m, !m) outs(%e : !m) -> !m
  %2 = dnn.matmul ins(%x, %b : !m, !m) bias(%bias : tensor<4xf32>) outs(%e : !m) -> !m
  %3 = dnn.matmul ins(%x, %b : !m, !m) outs(%e : !m) post_ops [tanh] -> !m
  %4 = dnn.matmul ins(%x, %b : !m, !m) outs(%e : !m) {source_permutation = array<i64: 1, 0>} -> !m
  %5 = dnn.matmul ins(%x, %b : !m, !m) outs(%e : !m) {amp.precision = "f32"} -> !m
  %6 = dnn.matmul ins(%x, %a : !m, !m) outs(%v : !m) post_ops [sum] -> !m
  %7 = dnn.matmul ins(%x, %b : !m, !m) outs(%x : !m) post_ops [sum] -> !m
  %8 = dnn.matmul ins(%v, %b : !m, !m) outs(%e : !m) -> !m
  %9 = dnn.matmul ins(%x, %b : !m, !m) outs(%e : !m) -> !m
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
}

!rows = tensor<2x3x4xf32>
!batched = tensor<1x4x4xf32>

// WHOLE-LABEL: func @batch_of_one(
// WHOLE: dnn.matmul {{.*}} !dnn.packed<4x8xbf16>
// WHOLE: dnn.matmul {{.*}} !dnn.packed<2x4x4xbf16>
func.func @batch_of_one(%x: !rows, %a: !batched {amp.frozen}, %b: !batched {amp.frozen},
                        %c: tensor<2x4x4xf32> {amp.frozen}) -> (!rows, !rows, !rows) {
  %e = tensor.empty() : !rows
  %0 = dnn.matmul ins(%x, %a : !rows, !batched) outs(%e : !rows) {weights_permutation = array<i64: 0, 2, 1>} -> !rows
  %1 = dnn.matmul ins(%x, %b : !rows, !batched) outs(%e : !rows) {weights_permutation = array<i64: 0, 2, 1>} -> !rows
  %2 = dnn.matmul ins(%x, %c : !rows, tensor<2x4x4xf32>) outs(%e : !rows) -> !rows
  return %0, %1, %2 : !rows, !rows, !rows
}
