// RUN: amp-opt %s --amp-raise-to-dnn | FileCheck %s
// Integration/raised.mlir checks the numbers.

// All sizes are equal, so that only indexing tells the dimensions apart.
!v = tensor<4xf32>
!m = tensor<4x4xf32>
!b = tensor<4x4x4xf32>
!heads = tensor<4x4x4x4xf32>
#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]}

// CHECK-LABEL: func @linear(
// CHECK-NEXT: %[[INIT:.*]] = tensor.empty
// CHECK-NEXT: %[[Y:.*]] = dnn.matmul ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4x4xf32>) outs(%[[INIT]] : tensor<4x4xf32>) {weights_permutation = array<i64: 1, 0>}
// CHECK-NEXT: return %[[Y]]
func.func @linear(%x: !m, %w: !m {amp.frozen}) -> !m {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !m
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
  %t = linalg.transpose ins(%w : !m) outs(%empty : !m) permutation = [1, 0]
  %y = linalg.matmul ins(%x, %t : !m, !m) outs(%zeros : !m) -> !m
  return %y : !m
}

// CHECK-LABEL: func @transposed_by_maps(
// CHECK: dnn.matmul ins(%arg0, %arg1 : {{.*}}) {source_permutation = array<i64: 1, 0>}
// CHECK: dnn.matmul ins(%arg0, %arg1 : {{.*}}) {weights_permutation = array<i64: 1, 0>}
// CHECK: dnn.matmul ins(%arg1, %arg0 : {{.*}}) {source_permutation = array<i64: 1, 0>, weights_permutation = array<i64: 1, 0>}
func.func @transposed_by_maps(%x: !m, %w: !m) -> (!m, !m, !m) {
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.contract
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (n, m)>]
      ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  return %0, %1, %2 : !m, !m, !m
}

// CHECK-LABEL: func @accumulators(
// CHECK: dnn.matmul {{.*}} bias(%arg2 : tensor<4xf32>)
// CHECK: %[[ROWS:.*]] = linalg.broadcast {{.*}} dimensions = [1]
// CHECK: dnn.matmul ins({{[^)]*}}) outs(%[[ROWS]] : tensor<4x4xf32>) post_ops [sum]
// CHECK: dnn.matmul ins({{[^)]*}}) outs(%arg0 : tensor<4x4xf32>) post_ops [sum]
// CHECK: %[[TWOS:.*]] = arith.constant dense<2.000000e+00> : tensor<4xf32>
// CHECK: dnn.matmul {{.*}} bias(%[[TWOS]] :
func.func @accumulators(%x: !m, %w: !m, %v: !v) -> (!m, !m, !m, !m) {
  %columns = linalg.broadcast ins(%v : !v) outs(%x : !m) dimensions = [0]
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%columns : !m) -> !m
  %rows = linalg.broadcast ins(%v : !v) outs(%x : !m) dimensions = [1]
  %1 = linalg.matmul ins(%x, %w : !m, !m) outs(%rows : !m) -> !m
  %2 = linalg.matmul ins(%x, %w : !m, !m) outs(%x : !m) -> !m
  %twos = arith.constant dense<2.0> : !m
  %3 = linalg.matmul ins(%x, %w : !m, !m) outs(%twos : !m) -> !m
  return %0, %1, %2, %3 : !m, !m, !m, !m
}

// CHECK-LABEL: func @vectors(
// CHECK: dnn.matmul ins(%{{.*}}, %arg0 : tensor<1x4xf32>, tensor<4x4xf32>) bias(%arg1 : {{.*}} {weights_permutation = array<i64: 1, 0>}
// CHECK: dnn.matmul ins(%{{.*}}, %arg0 : tensor<1x4xf32>, tensor<4x4xf32>) bias(%arg1 : {{[^{]*}} -> tensor<1x4xf32>
// CHECK: dnn.matmul {{.*}} -> tensor<4x1x4xf32>
func.func @vectors(%w: !m, %v: !v, %batch: !b) -> (!v, !v, !m) {
  %0 = linalg.matvec ins(%w, %v : !m, !v) outs(%v : !v) -> !v
  %1 = linalg.vecmat ins(%v, %w : !v, !m) outs(%v : !v) -> !v
  %2 = linalg.batch_matvec ins(%batch, %w : !b, !m) outs(%w : !m) -> !m
  return %0, %1, %2 : !v, !v, !m
}

// Only a broadcast along a dimension that is not summed over can be skipped.
// CHECK-LABEL: func @broadcast_weights(
// CHECK: dnn.matmul ins(%arg0, %arg1 : tensor<4x4x4xf32>, tensor<4x4xf32>) {{.*}} {weights_permutation = array<i64: 1, 0>}
// CHECK: %[[W:.*]] = linalg.broadcast {{.*}} dimensions = [1]
// CHECK: dnn.matmul ins(%arg0, %[[W]] :
func.func @broadcast_weights(%x: !b, %w: !m {amp.frozen}) -> (!b, !b) {
  %zeros = arith.constant dense<0.0> : !b
  %t = linalg.transpose ins(%w : !m) outs(%w : !m) permutation = [1, 0]
  %copies = linalg.broadcast ins(%t : !m) outs(%zeros : !b) dimensions = [0]
  %0 = linalg.batch_matmul ins(%x, %copies : !b, !b) outs(%zeros : !b) -> !b
  %deep = linalg.broadcast ins(%w : !m) outs(%zeros : !b) dimensions = [1]
  %1 = linalg.batch_matmul ins(%x, %deep : !b, !b) outs(%zeros : !b) -> !b
  return %0, %1 : !b, !b
}

// CHECK-LABEL: func @attention_heads(
// CHECK-NOT: linalg.
// CHECK: dnn.matmul ins(%arg0, %arg1 : {{.*}} {source_permutation = array<i64: 0, 2, 1, 3>, weights_permutation = array<i64: 0, 2, 3, 1>}
// CHECK-NOT: linalg.
// CHECK: dnn.matmul {{.*}} {result_permutation = array<i64: 0, 2, 1, 3>, weights_permutation = array<i64: 0, 2, 1, 3>}
// CHECK-NEXT: return
func.func @attention_heads(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %zeros = arith.constant dense<0.0> : !heads
  %scores = linalg.contract
      indexing_maps = [affine_map<(b, h, i, j, d) -> (b, i, h, d)>, affine_map<(b, h, i, j, d) -> (b, j, h, d)>,
                       affine_map<(b, h, i, j, d) -> (b, h, i, j)>]
      ins(%q, %k : !heads, !heads) outs(%zeros : !heads) -> !heads
  %y = linalg.contract
      indexing_maps = [affine_map<(b, h, i, j, d) -> (b, j, h, d)>, affine_map<(b, h, i, j, d) -> (b, h, i, j)>,
                       affine_map<(b, h, i, j, d) -> (b, i, h, d)>]
      ins(%v, %scores : !heads, !heads) outs(%zeros : !heads) -> !heads
  return %y : !heads
}

// CHECK-LABEL: func @several_loops_in_a_dimension(
// CHECK: dnn.matmul {{.*}} : tensor<4x16xf32>, tensor<16x4xf32>)
// CHECK: dnn.matmul {{.*}} : tensor<4x4xf32>, tensor<4x16xf32>)
// CHECK: dnn.matmul
// CHECK-NOT: linalg.mmt4d
func.func @several_loops_in_a_dimension(%x: !b, %w: !b, %y: !m, %tiles: !heads) -> (!m, !b, !heads) {
  %0 = linalg.batch_reduce_matmul ins(%x, %w : !b, !b) outs(%y : !m) -> !m
  %1 = linalg.contract
      indexing_maps = [affine_map<(m, h, d, k) -> (m, k)>, affine_map<(m, h, d, k) -> (k, h, d)>, affine_map<(m, h, d, k) -> (m, h, d)>]
      ins(%y, %w : !m, !b) outs(%x : !b) -> !b
  %2 = linalg.mmt4d ins(%tiles, %tiles : !heads, !heads) outs(%tiles : !heads) -> !heads
  return %0, %1, %2 : !m, !b, !heads
}

// A cast and a clone are not looked through.
// CHECK-LABEL: func @copies(
// CHECK: %[[X:.*]] = linalg.copy ins(%arg0
// CHECK: %[[W:.*]] = linalg.copy ins(%arg1
// CHECK: dnn.matmul ins(%[[X]], %[[W]] : tensor<4x4xbf16>, tensor<4x4xbf16>) {{.*}} -> tensor<4x4xf32>
func.func @copies(%x: !m, %w: tensor<4x4xbf16>) -> !m {
  %empty = tensor.empty() : tensor<4x4xbf16>
  %cast = linalg.copy ins(%x : !m) outs(%empty : tensor<4x4xbf16>) -> tensor<4x4xbf16>
  %clone = linalg.copy ins(%w : tensor<4x4xbf16>) outs(%empty : tensor<4x4xbf16>) -> tensor<4x4xbf16>
  %y = linalg.matmul ins(%cast, %clone : tensor<4x4xbf16>, tensor<4x4xbf16>) outs(%x : !m) -> !m
  return %y : !m
}

// CHECK-LABEL: func @pinned(
// CHECK: dnn.matmul {{.*}} {amp.precision = "f32"}
func.func @pinned(%x: !m, %w: !m) -> !m {
  %y = linalg.matmul {amp.precision = "f32"} ins(%x, %w : !m, !m) outs(%x : !m) -> !m
  return %y : !m
}

// A constant cannot be a bias of dynamic size.
// CHECK-LABEL: func @dynamic(
// CHECK: %[[ONES:.*]] = linalg.fill
// CHECK: dnn.matmul ins(%arg0, %arg1 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%[[ONES]] : tensor<?x?xf32>) post_ops [sum]
!any = tensor<?x?xf32>
func.func @dynamic(%x: !any, %w: !any) -> !any {
  %one = arith.constant 1.0 : f32
  %ones = linalg.fill ins(%one : f32) outs(%x : !any) -> !any
  %y = linalg.matmul ins(%x, %w : !any, !any) outs(%ones : !any) -> !any
  return %y : !any
}

// CHECK-LABEL: func @no_rows_or_columns(
// CHECK-NOT: dnn.
func.func @no_rows_or_columns(%x: !m, %v: !v, %start: tensor<f32>) -> (!v, tensor<f32>) {
  %variance = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %x : !m, !m) outs(%v : !v) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !v
  %dot = linalg.dot ins(%v, %v : !v, !v) outs(%start : tensor<f32>) -> tensor<f32>
  return %variance, %dot : !v, tensor<f32>
}

// CHECK-LABEL: func @near_misses(
// CHECK-NOT: dnn.
func.func @near_misses(%x: !m, %w: !m, %v: !v) -> (!m, !m, !m, !m) {
  %distance = linalg.generic #product ins(%x, %w : !m, !m) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.subf %a, %b : f32
    %1 = arith.mulf %0, %0 : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> !m
  %negated = linalg.generic #product ins(%x, %w : !m, !m) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.subf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !m
  %rounded = linalg.generic #product ins(%x, %w : !m, !m) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %narrow = arith.truncf %a : f32 to bf16
    %wide = arith.extf %narrow : bf16 to f32
    %0 = arith.mulf %wide, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !m
  %one_sided = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%x, %v : !m, !v) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !m
  return %distance, %negated, %rounded, %one_sided : !m, !m, !m, !m
}
