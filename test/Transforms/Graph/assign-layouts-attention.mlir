// RUN: amp-opt %s --amp-assign-layouts | FileCheck %s --implicit-check-not=dnn.reorder --implicit-check-not=linalg.transpose

!tokens = tensor<5x2x8xf32>
!heads = tensor<2x5x8xf32>

// CHECK-LABEL: func @heads_by_strides(
// CHECK: %[[Y:.*]] = dnn.attention ins(%arg0, %arg0, %arg1 :
// CHECK-SAME: {key_permutation = array<i64: 1, 0, 2>, query_permutation = array<i64: 1, 0, 2>,
// CHECK-SAME: result_permutation = array<i64: 1, 0, 2>, scale = 1.000000e+00 : f32} -> tensor<5x2x8xf32>
// CHECK: return %[[Y]]
func.func @heads_by_strides(%x: !tokens, %v: !heads) -> !tokens {
  %split = linalg.transpose ins(%x : !tokens) outs(%v : !heads) permutation = [1, 0, 2]
  %y = dnn.attention ins(%split, %split, %v : !heads, !heads, !heads) outs(%v : !heads) {scale = 1.0 : f32} -> !heads
  %joined = linalg.transpose ins(%y : !heads) outs(%x : !tokens) permutation = [1, 0, 2]
  return %joined : !tokens
}

!columns = tensor<2x8x5xf32>
// CHECK-LABEL: func @features_stay_innermost(
// CHECK: linalg.transpose
// CHECK: dnn.attention {{.*}} {scale = 1.000000e+00 : f32}
// CHECK: linalg.transpose
func.func @features_stay_innermost(%x: !columns, %v: !heads) -> !columns {
  %q = linalg.transpose ins(%x : !columns) outs(%v : !heads) permutation = [0, 2, 1]
  %y = dnn.attention ins(%q, %v, %v : !heads, !heads, !heads) outs(%v : !heads) {scale = 1.0 : f32} -> !heads
  %back = linalg.transpose ins(%y : !heads) outs(%x : !columns) permutation = [0, 2, 1]
  return %back : !columns
}

// CHECK-LABEL: func @pinned_or_shared(
// CHECK: linalg.transpose {{.*}}amp.precision
// CHECK: dnn.attention {{.*}} {scale = 1.000000e+00 : f32}
// CHECK: linalg.transpose
func.func @pinned_or_shared(%x: !tokens, %v: !heads) -> (!heads, !tokens) {
  %q = linalg.transpose ins(%x : !tokens) outs(%v : !heads) permutation = [1, 0, 2] {amp.precision = "f32"}
  %y = dnn.attention ins(%q, %v, %v : !heads, !heads, !heads) outs(%v : !heads) {scale = 1.0 : f32} -> !heads
  %joined = linalg.transpose ins(%y : !heads) outs(%x : !tokens) permutation = [1, 0, 2]
  return %y, %joined : !heads, !tokens
}
