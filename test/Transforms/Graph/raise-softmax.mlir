// RUN: amp-opt %s --inline --amp-raise-to-dnn | FileCheck %s --implicit-check-not=dnn.
// Integration/raised-layers.mlir checks the numbers.

!t = tensor<8x8xf32>
!v = tensor<8xf32>
#all = affine_map<(i, j, k) -> (i, j, k)>
#rows = affine_map<(i, j, k) -> (i, j)>
#kept = affine_map<(i, j, k) -> (i, j, 0)>
#last = affine_map<(i, j, k) -> (k)>
#map = ["parallel", "parallel", "parallel"]
#reduce = ["parallel", "parallel", "reduction"]

// Each of these reduces, and broadcasts the result back.
func.func private @row_max(%x: !t, %start: f32) -> !t {
  %row = tensor.empty() : !v
  %init = linalg.fill ins(%start : f32) outs(%row : !v) -> !v
  %0 = linalg.reduce { arith.maximumf } ins(%x : !t) outs(%init : !v) dimensions = [1]
  %empty = tensor.empty() : !t
  %1 = linalg.broadcast ins(%0 : !v) outs(%empty : !t) dimensions = [1]
  return %1 : !t
}
func.func private @column_max(%x: !t, %start: f32) -> !t {
  %row = tensor.empty() : !v
  %init = linalg.fill ins(%start : f32) outs(%row : !v) -> !v
  %0 = linalg.reduce { arith.maximumf } ins(%x : !t) outs(%init : !v) dimensions = [0]
  %empty = tensor.empty() : !t
  %1 = linalg.broadcast ins(%0 : !v) outs(%empty : !t) dimensions = [0]
  return %1 : !t
}
func.func private @row_sum(%x: !t, %start: f32) -> !t {
  %row = tensor.empty() : !v
  %init = linalg.fill ins(%start : f32) outs(%row : !v) -> !v
  %0 = linalg.reduce { arith.addf } ins(%x : !t) outs(%init : !v) dimensions = [1]
  %empty = tensor.empty() : !t
  %1 = linalg.broadcast ins(%0 : !v) outs(%empty : !t) dimensions = [1]
  return %1 : !t
}
func.func private @column_sum(%x: !t, %start: f32) -> !t {
  %row = tensor.empty() : !v
  %init = linalg.fill ins(%start : f32) outs(%row : !v) -> !v
  %0 = linalg.reduce { arith.addf } ins(%x : !t) outs(%init : !v) dimensions = [0]
  %empty = tensor.empty() : !t
  %1 = linalg.broadcast ins(%0 : !v) outs(%empty : !t) dimensions = [0]
  return %1 : !t
}

!d = tensor<?x2x?xf32>
!rows = tensor<?x2xf32>
!positions = tensor<?x2xi64>
!kept = tensor<?x2x1xf32>

// As torch-mlir writes it.
// CHECK-LABEL: func @max_and_argmax(
// CHECK-NOT: linalg.
// CHECK: dnn.softmax ins(%arg0 : tensor<?x2x?xf32>) {{.*}} {axis = 2 : i64}
// CHECK-NOT: linalg.
// CHECK: return
func.func @max_and_argmax(%x: !d) -> !d {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %first = arith.constant 0 : i64
  %n = tensor.dim %x, %c0 : !d
  %m = tensor.dim %x, %c2 : !d
  %empty = tensor.empty(%n, %m) : !d
  %e0 = tensor.empty(%n) : !rows
  %e1 = tensor.empty(%n) : !positions
  %f0 = linalg.fill ins(%lowest : f32) outs(%e0 : !rows) -> !rows
  %f1 = linalg.fill ins(%first : i64) outs(%e1 : !positions) -> !positions
  %max:2 = linalg.generic {indexing_maps = [#all, #rows, #rows], iterator_types = #reduce}
      ins(%x : !d) outs(%f0, %f1 : !rows, !positions) {
  ^bb0(%in: f32, %best: f32, %at: i64):
    %k = linalg.index 2 : index
    %here = arith.index_cast %k : index to i64
    %larger = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %where = arith.select %wins, %here, %at : i64
    linalg.yield %larger, %where : f32, i64
  } -> (!rows, !positions)
  %kept = tensor.expand_shape %max#0 [[0], [1, 2]] output_shape [%n, 2, 1] : !rows into !kept
  %exp = linalg.generic {indexing_maps = [#all, #kept, #all], iterator_types = #map}
      ins(%x, %kept : !d, !kept) outs(%empty : !d) {
  ^bb0(%in: f32, %top: f32, %out: f32):
    %0 = arith.subf %in, %top : f32
    %1 = math.exp %0 : f32
    linalg.yield %1 : f32
  } -> !d
  %again = tensor.dim %kept, %c0 : !kept
  %e2 = tensor.empty(%again) : !kept
  %f2 = linalg.fill ins(%zero : f32) outs(%e2 : !kept) -> !kept
  %sum = linalg.generic {indexing_maps = [#all, #kept], iterator_types = #reduce}
      ins(%exp : !d) outs(%f2 : !kept) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.addf %in, %out : f32
    linalg.yield %0 : f32
  } -> !kept
  %y = linalg.generic {indexing_maps = [#all, #kept, #all], iterator_types = #map}
      ins(%exp, %sum : !d, !kept) outs(%empty : !d) {
  ^bb0(%in: f32, %total: f32, %out: f32):
    %0 = arith.divf %in, %total : f32
    linalg.yield %0 : f32
  } -> !d
  return %y : !d
}

// CHECK-LABEL: func @columns_and_reciprocal(
// CHECK-NOT: linalg.
// CHECK: dnn.softmax ins(%arg0 : tensor<8x8xf32>) {{.*}} {axis = 0 : i64}
// CHECK-NOT: linalg.
// CHECK: return
func.func @columns_and_reciprocal(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant -3.40282347E+38 : f32
  %max = call @column_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @column_sum(%exp, %zero) : (!t, f32) -> !t
  %one = arith.constant dense<1.0> : !t
  %inverse = arith.divf %one, %sum : !t
  %y = arith.mulf %inverse, %exp : !t
  return %y : !t
}

// CHECK-LABEL: func @extra_maximum(
// CHECK-NOT: linalg.
// CHECK: dnn.softmax ins(%arg0 : tensor<8x8xf32>) {{.*}} {axis = 1 : i64}
// CHECK-NOT: linalg.
// CHECK: return
func.func @extra_maximum(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %floor = arith.constant dense<0xFF800000> : !t
  %top = arith.maxnumf %floor, %max : !t
  %z = arith.subf %x, %top : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y : !t
}

// CHECK-LABEL: func @no_maximum(
// CHECK-NOT: linalg.
// CHECK: dnn.softmax ins(%arg0 : tensor<8x8xf32>) {{.*}} {axis = 1 : i64}
// CHECK-NOT: linalg.
// CHECK: return
func.func @no_maximum(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %exp = math.exp %x : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y : !t
}

// CHECK-LABEL: func @log_softmax(
// CHECK-NOT: linalg.
// CHECK: dnn.softmax ins(%arg0 : tensor<8x8xf32>) {{.*}} {axis = 1 : i64, log}
// CHECK-NOT: linalg.
// CHECK: return
func.func @log_softmax(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %log = math.log %sum : !t
  %y = arith.subf %z, %log : !t
  return %y : !t
}

// CHECK-LABEL: func @log_sum_exp(
// CHECK-NOT: linalg.
// CHECK: dnn.softmax ins(%arg0 : tensor<8x8xf32>) {{.*}} {axis = 1 : i64, log}
// CHECK-NOT: linalg.
// CHECK: return
func.func @log_sum_exp(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %log = math.log %sum : !t
  %total = arith.addf %log, %max : !t
  %y = arith.subf %x, %total : !t
  return %y : !t
}

// CHECK-LABEL: func @log_of_quotient(
// CHECK: dnn.softmax ins(%arg0 : tensor<8x8xf32>) {{.*}} {axis = 1 : i64}
// CHECK: math.log
func.func @log_of_quotient(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %p = arith.divf %exp, %sum : !t
  %y = math.log %p : !t
  return %y : !t
}

// CHECK-LABEL: func @row_of_two_dimensions(
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %arg0 {{.*}} into tensor<2x12xf32>
// CHECK: dnn.softmax ins(%[[FLAT]] : {{.*}} {axis = 1 : i64}
// CHECK: tensor.expand_shape
func.func @row_of_two_dimensions(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %exp = math.exp %x : tensor<2x3x4xf32>
  %flat = tensor.collapse_shape %exp [[0], [1, 2]] : tensor<2x3x4xf32> into tensor<2x12xf32>
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %sum = linalg.reduce { arith.addf } ins(%flat : tensor<2x12xf32>) outs(%zeros : tensor<2xf32>) dimensions = [1]
  %wide = linalg.broadcast ins(%sum : tensor<2xf32>) outs(%x : tensor<2x3x4xf32>) dimensions = [1, 2]
  %y = arith.divf %exp, %wide : tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @all_pinned(
// CHECK: dnn.softmax ins(%arg0 : tensor<8x8xf32>) {{.*}} {amp.precision = "f32", axis = 1 : i64}
func.func @all_pinned(%x: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !v
  %exp = math.exp %x {amp.precision = "f32"} : !t
  %sum = linalg.reduce { arith.addf } ins(%exp : !t) outs(%zeros : !v) dimensions = [1] {amp.precision = "f32"}
  %wide = linalg.broadcast ins(%sum : !v) outs(%x : !t) dimensions = [1]
  %y = arith.divf %exp, %wide {amp.precision = "f32"} : !t
  return %y : !t
}

// An offset other than the maximum of the row stays, as part of the source.
// CHECK-LABEL: func @maximum_of_other_axis(
// CHECK: %[[Z:.*]] = arith.subf
// CHECK: dnn.softmax ins(%[[Z]] : tensor<8x8xf32>) {{.*}} {axis = 1 : i64}
func.func @maximum_of_other_axis(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @column_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y : !t
}

// CHECK-LABEL: func @maximum_from_zero(
// CHECK: %[[Z:.*]] = arith.subf
// CHECK: dnn.softmax ins(%[[Z]] : tensor<8x8xf32>) {{.*}} {axis = 1 : i64}
func.func @maximum_from_zero(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0.0 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y : !t
}

// The rest are near misses.

// CHECK-LABEL: func @one_op_pinned(
func.func @one_op_pinned(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z {amp.precision = "f32"} : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y : !t
}

// CHECK-LABEL: func @sum_from_one(
func.func @sum_from_one(%x: !t) -> !t {
  %zero = arith.constant 1.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y : !t
}

// CHECK-LABEL: func @exponentials_returned(
func.func @exponentials_returned(%x: !t) -> (!t, !t) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y, %exp : !t, !t
}

// CHECK-LABEL: func @maximum_returned(
func.func @maximum_returned(%x: !t) -> (!t, !t) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y, %max : !t, !t
}

// CHECK-LABEL: func @maximum_missing_from_sum(
func.func @maximum_missing_from_sum(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %plain = math.exp %x : !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%plain, %zero) : (!t, f32) -> !t
  %y = arith.divf %exp, %sum : !t
  return %y : !t
}

// CHECK-LABEL: func @maximum_not_added_back(
func.func @maximum_not_added_back(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %log = math.log %sum : !t
  %y = arith.subf %x, %log : !t
  return %y : !t
}

// CHECK-LABEL: func @scaled_quotient(
func.func @scaled_quotient(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %two = arith.constant dense<2.0> : !t
  %twice = arith.mulf %sum, %two : !t
  %y = arith.divf %exp, %twice : !t
  return %y : !t
}

// CHECK-LABEL: func @sums_broadcast_across(
func.func @sums_broadcast_across(%x: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %max = call @row_max(%x, %lowest) : (!t, f32) -> !t
  %z = arith.subf %x, %max : !t
  %exp = math.exp %z : !t
  %sum = call @row_sum(%exp, %zero) : (!t, f32) -> !t
  %empty = tensor.empty() : !t
  %across = linalg.transpose ins(%sum : !t) outs(%empty : !t) permutation = [1, 0]
  %y = arith.divf %exp, %across : !t
  return %y : !t
}
