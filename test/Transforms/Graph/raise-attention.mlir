// RUN: amp-opt %s --inline --amp-raise-to-dnn | FileCheck %s --implicit-check-not=dnn.attention
// Integration/raised-layers.mlir checks the numbers.

!t = tensor<2x4x4xf32>
!flags = tensor<2x4x4xi1>
!row_flags = tensor<2x4xi1>

func.func private @product(%a: !t, %b: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %0 = linalg.batch_matmul ins(%a, %b : !t, !t) outs(%zeros : !t) -> !t
  return %0 : !t
}

func.func private @softmax(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %0 = linalg.softmax dimension(2) ins(%x : !t) outs(%empty : !t) -> !t
  return %0 : !t
}

func.func private @attend(%scores: !t, %v: !t) -> !t {
  %p = call @softmax(%scores) : (!t) -> !t
  %0 = call @product(%p, %v) : (!t, !t) -> !t
  return %0 : !t
}

// Sets the rows of `%p` to 0 where all of `%x` is -inf.
func.func private @zero_masked_rows(%p: !t, %x: !t) -> !t {
  %lowest = arith.constant dense<0xFF800000> : !t
  %masked = arith.cmpf oeq, %x, %lowest : !t
  %true = arith.constant dense<true> : !row_flags
  %all = linalg.reduce { arith.andi } ins(%masked : !flags) outs(%true : !row_flags) dimensions = [2]
  %empty = tensor.empty() : !flags
  %wide = linalg.broadcast ins(%all : !row_flags) outs(%empty : !flags) dimensions = [2]
  %zeros = arith.constant dense<0.0> : !t
  %0 = arith.select %wide, %zeros, %p : !flags, !t
  return %0 : !t
}

!tokens = tensor<?x5x12xf32>
!split = tensor<?x5x3x4xf32>
!heads = tensor<?x3x5x4xf32>
!flat = tensor<?x5x4xf32>
!scores = tensor<?x5x5xf32>
#all = affine_map<(b, h, q, k) -> (b, h, q, k)>
#per_key = affine_map<(b, h, q, k) -> (b, k)>
#map = ["parallel", "parallel", "parallel", "parallel"]

func.func private @split_heads(%x: !tokens, %n: index) -> !flat {
  %0 = tensor.expand_shape %x [[0], [1], [2, 3]] output_shape [%n, 5, 3, 4] : !tokens into !split
  %empty = tensor.empty(%n) : !heads
  %1 = linalg.transpose ins(%0 : !split) outs(%empty : !heads) permutation = [0, 2, 1, 3]
  %2 = tensor.collapse_shape %1 [[0, 1], [2], [3]] : !heads into !flat
  return %2 : !flat
}

// CHECK-LABEL: func @collapsed_heads(
// CHECK-NOT: linalg.
// CHECK: dnn.attention ins({{.*}} : tensor<?x5x3x4xf32>, tensor<?x5x3x4xf32>, tensor<?x5x3x4xf32>)
// CHECK-SAME: mask(%{{.*}} : tensor<?x1x1x5xf32>)
// CHECK-SAME: key_permutation = array<i64: 0, 2, 1, 3>, query_permutation = array<i64: 0, 2, 1, 3>
// CHECK-SAME: result_permutation = array<i64: 0, 2, 1, 3>, scale = 5.000000e-01 : f32
// CHECK-SAME: value_permutation = array<i64: 0, 2, 1, 3>
// CHECK-NOT: linalg.
// CHECK: return
func.func @collapsed_heads(%q: !tokens, %k: !tokens, %v: !tokens, %mask: tensor<?x5xf32>) -> !tokens {
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %c0 = arith.constant 0 : index
  %n = tensor.dim %q, %c0 : !tokens
  %qs = call @split_heads(%q, %n) : (!tokens, index) -> !flat
  %ks = call @split_heads(%k, %n) : (!tokens, index) -> !flat
  %vs = call @split_heads(%v, %n) : (!tokens, index) -> !flat
  %batch = tensor.dim %qs, %c0 : !flat
  %e0 = tensor.empty(%batch) : !scores
  %z0 = linalg.fill ins(%zero : f32) outs(%e0 : !scores) -> !scores
  %s = linalg.batch_matmul
      indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%qs, %ks : !flat, !flat) outs(%z0 : !scores) -> !scores
  %by_head = tensor.expand_shape %s [[0, 1], [2], [3]] output_shape [%n, 3, 5, 5] : !scores into tensor<?x3x5x5xf32>
  %e1 = tensor.empty(%n) : tensor<?x3x5x5xf32>
  %masked = linalg.generic {indexing_maps = [#all, #per_key, #all], iterator_types = #map}
      ins(%by_head, %mask : tensor<?x3x5x5xf32>, tensor<?x5xf32>) outs(%e1 : tensor<?x3x5x5xf32>) {
  ^bb0(%in: f32, %m: f32, %out: f32):
    %0 = arith.divf %in, %two : f32
    %1 = arith.addf %m, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<?x3x5x5xf32>
  %p = linalg.softmax dimension(3) ins(%masked : tensor<?x3x5x5xf32>) outs(%e1 : tensor<?x3x5x5xf32>) -> tensor<?x3x5x5xf32>
  %ps = tensor.collapse_shape %p [[0, 1], [2], [3]] : tensor<?x3x5x5xf32> into !scores
  %again = tensor.dim %ps, %c0 : !scores
  %e2 = tensor.empty(%again) : !flat
  %z2 = linalg.fill ins(%zero : f32) outs(%e2 : !flat) -> !flat
  %o = linalg.batch_matmul ins(%ps, %vs : !scores, !flat) outs(%z2 : !flat) -> !flat
  %heads = tensor.expand_shape %o [[0, 1], [2], [3]] output_shape [%n, 3, 5, 4] : !flat into !heads
  %e3 = tensor.empty(%n) : !split
  %merged = linalg.transpose ins(%heads : !heads) outs(%e3 : !split) permutation = [0, 2, 1, 3]
  %y = tensor.collapse_shape %merged [[0], [1], [2, 3]] : !split into !tokens
  return %y : !tokens
}

!any = tensor<?x?xf32>

// Both products are transposed, and no size is static.
// CHECK-LABEL: func @value_on_the_left(
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: {scale = 1.000000e+00 : f32}
func.func @value_on_the_left(%q: !any, %k: !any, %v: !any) -> !any {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%q : !any) -> !any
  %s = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%k, %q : !any, !any) outs(%zeros : !any) -> !any
  %p = linalg.softmax dimension(0) ins(%s : !any) outs(%q : !any) -> !any
  %o = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%v, %p : !any, !any) outs(%zeros : !any) -> !any
  %y = linalg.transpose ins(%o : !any) outs(%q : !any) permutation = [1, 0]
  return %y : !any
}

// CHECK-LABEL: func @grouped_queries(
// CHECK-NOT: linalg.
// CHECK: dnn.attention ins({{.*}} : tensor<2x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x4xf32>)
func.func @grouped_queries(%q: !t, %key: tensor<4x4xf32>, %value: tensor<4x4xf32>) -> !t {
  %empty = tensor.empty() : !t
  %k = linalg.broadcast ins(%key : tensor<4x4xf32>) outs(%empty : !t) dimensions = [0]
  %v = linalg.broadcast ins(%value : tensor<4x4xf32>) outs(%empty : !t) dimensions = [0]
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %y = call @attend(%s, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @scaled_query_and_key(
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: scale = 2.500000e-01
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @scaled_query_and_key(%q: !t, %k: !t, %v: !t) -> !t {
  %half = arith.constant dense<0.5> : !t
  %qs = arith.mulf %q, %half : !t
  %ks = arith.mulf %half, %k : !t
  %s = call @product(%qs, %ks) : (!t, !t) -> !t
  %y = call @attend(%s, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @scaled_key_returned(
// CHECK: %[[K:.*]] = arith.mulf
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %[[K]], %arg2 :
// CHECK-SAME: scale = 1.000000e+00
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @scaled_key_returned(%q: !t, %k: !t, %v: !t) -> (!t, !t) {
  %half = arith.constant dense<0.5> : !t
  %ks = arith.mulf %half, %k : !t
  %s = call @product(%q, %ks) : (!t, !t) -> !t
  %y = call @attend(%s, %v) : (!t, !t) -> !t
  return %y, %ks : !t, !t
}

// CHECK-LABEL: func @mask_before_scale(
// CHECK: %[[MASK:.*]] = linalg.generic
// CHECK: arith.mulf
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: mask(%[[MASK]] :
// CHECK-SAME: scale = 5.000000e-01
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @mask_before_scale(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %half = arith.constant dense<0.5> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.addf %s, %mask : !t
  %scaled = arith.mulf %masked, %half : !t
  %y = call @attend(%scaled, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @mask_in_outs(
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: mask(%arg3 :
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @mask_in_outs(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %s = linalg.batch_matmul ins(%q, %k : !t, !t) outs(%mask : !t) -> !t
  %y = call @attend(%s, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @kept_where_true(
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: mask(%arg3 : tensor<2x4x4xi1>)
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @kept_where_true(%q: !t, %k: !t, %v: !t, %flags: !flags) -> !t {
  %hidden = arith.constant dense<0xFF800000> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.select %flags, %s, %hidden : !flags, !t
  %y = call @attend(%masked, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @hidden_where_true(
// CHECK: arith.xori
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: mask(%{{.*}} : tensor<2x4x4xi1>)
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @hidden_where_true(%q: !t, %k: !t, %v: !t, %flags: !flags) -> !t {
  %hidden = arith.constant dense<0xFF800000> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.select %flags, %hidden, %s : !flags, !t
  %y = call @attend(%masked, %v) : (!t, !t) -> !t
  return %y : !t
}

// A row that is wholly hidden is uniform here, not NaN.
// CHECK-LABEL: func @hidden_by_finite_score(
// CHECK: arith.select
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: mask(%{{.*}} : tensor<2x4x4xf32>)
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @hidden_by_finite_score(%q: !t, %k: !t, %v: !t, %flags: !flags) -> !t {
  %hidden = arith.constant dense<-1.0e9> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.select %flags, %s, %hidden : !flags, !t
  %y = call @attend(%masked, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @two_masks(
// CHECK: arith.select
// CHECK: arith.addf
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: mask(%{{.*}} : tensor<2x4x4xf32>)
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @two_masks(%q: !t, %k: !t, %v: !t, %flags: !flags, %mask: !t) -> !t {
  %hidden = arith.constant dense<-3.40282347E+38> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.select %flags, %s, %hidden : !flags, !t
  %both = arith.addf %masked, %mask : !t
  %y = call @attend(%both, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @safe_softmax(
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: zero_masked_rows
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @safe_softmax(%q: !t, %k: !t, %v: !t, %flags: !flags) -> !t {
  %hidden = arith.constant dense<0xFF800000> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.select %flags, %s, %hidden : !flags, !t
  %p = call @softmax(%masked) : (!t) -> !t
  %safe = call @zero_masked_rows(%p, %masked) : (!t, !t) -> !t
  %y = call @product(%safe, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @safe_softmax_by_any(
// CHECK-NOT: dnn.
// CHECK: dnn.attention ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: zero_masked_rows
// CHECK-NOT: {{dnn|linalg}}.
// CHECK: return
func.func @safe_softmax_by_any(%q: !t, %k: !t, %v: !t, %flags: !flags) -> !t {
  %hidden = arith.constant dense<0xFF800000> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.select %flags, %s, %hidden : !flags, !t
  %p = call @softmax(%masked) : (!t) -> !t
  %visible = arith.cmpf une, %masked, %hidden : !t
  %false = arith.constant dense<false> : !row_flags
  %true = arith.constant dense<true> : !row_flags
  %any = linalg.reduce { arith.ori } ins(%visible : !flags) outs(%false : !row_flags) dimensions = [2]
  %none = arith.xori %any, %true : !row_flags
  %wide = linalg.broadcast ins(%none : !row_flags) outs(%flags : !flags) dimensions = [2]
  %zeros = arith.constant dense<0.0> : !t
  %safe = arith.select %wide, %zeros, %p : !flags, !t
  %y = call @product(%safe, %v) : (!t, !t) -> !t
  return %y : !t
}

// The rest are near misses.

// CHECK-LABEL: func @softmax_over_queries(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @softmax_over_queries(%q: !t, %k: !t, %v: !t) -> !t {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %p = linalg.softmax dimension(1) ins(%s : !t) outs(%q : !t) -> !t
  %y = call @product(%p, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @log_softmax(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @log_softmax(%q: !t, %k: !t, %v: !t) -> !t {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %empty = tensor.empty() : !t
  %p = dnn.softmax ins(%s : !t) outs(%empty : !t) {axis = 2, log} -> !t
  %y = call @product(%p, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @softmax_pinned(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @softmax_pinned(%q: !t, %k: !t, %v: !t) -> !t {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %p = linalg.softmax {amp.precision = "f32"} dimension(2) ins(%s : !t) outs(%q : !t) -> !t
  %y = call @product(%p, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @probabilities_returned(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @probabilities_returned(%q: !t, %k: !t, %v: !t) -> (!t, !t) {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %p = call @softmax(%s) : (!t) -> !t
  %y = call @product(%p, %v) : (!t, !t) -> !t
  return %y, %p : !t, !t
}

// CHECK-LABEL: func @scores_returned(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @scores_returned(%q: !t, %k: !t, %v: !t) -> (!t, !t) {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %y = call @attend(%s, %v) : (!t, !t) -> !t
  return %y, %s : !t, !t
}

// CHECK-LABEL: func @scale_of_each_score(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @scale_of_each_score(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %scaled = arith.mulf %s, %mask : !t
  %y = call @attend(%scaled, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @replaced_by_small_score(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @replaced_by_small_score(%q: !t, %k: !t, %v: !t, %flags: !flags) -> !t {
  %hidden = arith.constant dense<-1.0> : !t
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %masked = arith.select %flags, %s, %hidden : !flags, !t
  %y = call @attend(%masked, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @rows_zeroed_by_another(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @rows_zeroed_by_another(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %p = call @softmax(%s) : (!t) -> !t
  %safe = call @zero_masked_rows(%p, %mask) : (!t, !t) -> !t
  %y = call @product(%safe, %v) : (!t, !t) -> !t
  return %y : !t
}

// CHECK-LABEL: func @accumulated_result(
// CHECK: dnn.matmul
// CHECK: dnn.softmax
// CHECK: dnn.matmul
func.func @accumulated_result(%q: !t, %k: !t, %v: !t, %mask: !t) -> !t {
  %s = call @product(%q, %k) : (!t, !t) -> !t
  %p = call @softmax(%s) : (!t) -> !t
  %y = linalg.batch_matmul ins(%p, %v : !t, !t) outs(%mask : !t) -> !t
  return %y : !t
}
