// RUN: amp-opt %s --amp-raise-to-dnn | FileCheck %s
// Integration/raised.mlir checks the numbers.

!in = tensor<2x3x4xf32>
!padded = tensor<2x3x6xf32>
!window = tensor<3xf32>

// CHECK-LABEL: func @max(
// CHECK-NEXT: %[[INIT:.*]] = tensor.empty
// CHECK-NEXT: %[[Y:.*]] = dnn.pool <max> <channels_first> ins(%arg0 : tensor<2x3x7x7xf32>) outs(%[[INIT]] :
// CHECK-SAME: pads_begin = array<i64: 1, 0>, pads_end = array<i64: 1, 1>, strides = array<i64: 2, 2>, window = array<i64: 3, 2>
// CHECK-NEXT: return %[[Y]]
func.func @max(%x: tensor<2x3x7x7xf32>) -> tensor<2x3x4x4xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %padded = tensor.pad %x low[0, 0, 1, 0] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %lowest : f32
  } : tensor<2x3x7x7xf32> to tensor<2x3x9x8xf32>
  %window = tensor.empty() : tensor<3x2xf32>
  %empty = tensor.empty() : tensor<2x3x4x4xf32>
  %lows = linalg.fill ins(%lowest : f32) outs(%empty : tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32>
  %y = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %window : tensor<2x3x9x8xf32>, tensor<3x2xf32>) outs(%lows : tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32>
  return %y : tensor<2x3x4x4xf32>
}

// CHECK-LABEL: func @channels_last_and_dynamic_batch(
// CHECK: dnn.pool <max> <channels_last> ins(%arg0 : {{.*}} {amp.precision = "f32", dilations = array<i64: 2>
func.func @channels_last_and_dynamic_batch(%x: tensor<?x8x3xf32>, %like: tensor<?x4x3xf32>) -> tensor<?x4x3xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %window = tensor.empty() : !window
  %lows = linalg.fill ins(%lowest : f32) outs(%like : tensor<?x4x3xf32>) -> tensor<?x4x3xf32>
  %y = linalg.pooling_nwc_max {amp.precision = "f32", dilations = dense<2> : tensor<1xi64>}
      ins(%x, %window : tensor<?x8x3xf32>, !window) outs(%lows : tensor<?x4x3xf32>) -> tensor<?x4x3xf32>
  return %y : tensor<?x4x3xf32>
}

// CHECK-LABEL: func @average(
// CHECK: %[[A:.*]] = dnn.pool <average> <channels_first> ins(%arg0 : {{.*}} pads_begin = array<i64: 1>
// CHECK: %[[B:.*]] = dnn.pool <average> <channels_first> ins(%arg1 : {{.*}} pads_begin = array<i64: 0>
// CHECK-NEXT: return %[[A]], %[[B]]
func.func @average(%x: !in, %wide: !padded) -> (!in, !in) {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !in
  %window = tensor.empty() : !window
  %padded = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : !in to !padded
  %0 = linalg.pooling_ncw_sum ins(%padded, %window : !padded, !window) outs(%zeros : !in) -> !in
  %count = arith.constant dense<3.0> : !in
  %1 = linalg.div ins(%0, %count : !in, !in) outs(%0 : !in) -> !in
  %2 = linalg.pooling_ncw_sum ins(%wide, %window : !padded, !window) outs(%zeros : !in) -> !in
  %third = arith.constant dense<0.333333343> : !in
  %3 = arith.mulf %third, %2 : !in
  return %1, %3 : !in, !in
}

// CHECK-LABEL: func @pads_that_stay(
// CHECK: %[[ZEROS:.*]] = tensor.pad
// CHECK: dnn.pool <max> <channels_first> ins(%[[ZEROS]] : {{.*}} pads_begin = array<i64: 0>
// CHECK: %[[FINITE:.*]] = tensor.pad
// CHECK: dnn.pool <max> <channels_first> ins(%[[FINITE]] : {{.*}} pads_begin = array<i64: 0>
// CHECK: %[[WIDE:.*]] = tensor.pad
// CHECK: dnn.pool <average> <channels_first> ins(%[[WIDE]] : {{.*}} pads_begin = array<i64: 0>
func.func @pads_that_stay(%x: !in, %short: tensor<2x3x3xf32>) -> (!in, !in, !in) {
  %zero = arith.constant 0.0 : f32
  %finite = arith.constant -3.40282347E+38 : f32
  %zeros = arith.constant dense<0.0> : !in
  %lows = arith.constant dense<0xFF800000> : !in
  %window = tensor.empty() : !window
  %p0 = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : !in to !padded
  %0 = linalg.pooling_ncw_max ins(%p0, %window : !padded, !window) outs(%lows : !in) -> !in
  %p1 = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %finite : f32
  } : !in to !padded
  %1 = linalg.pooling_ncw_max ins(%p1, %window : !padded, !window) outs(%lows : !in) -> !in
  %p2 = tensor.pad %short low[0, 0, 3] high[0, 0, 0] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<2x3x3xf32> to !padded
  %sums = linalg.pooling_ncw_sum ins(%p2, %window : !padded, !window) outs(%zeros : !in) -> !in
  %count = arith.constant dense<3.0> : !in
  %2 = arith.divf %sums, %count : !in
  return %0, %1, %2 : !in, !in, !in
}

// The two taps of the only window fall on either side of the image.
// CHECK-LABEL: func @window_misses_the_image(
// CHECK: dnn.pool <average> {{.*}} {dilations = array<i64: 5>
func.func @window_misses_the_image(%x: !in) -> tensor<2x3x1xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<2x3x1xf32>
  %window = tensor.empty() : tensor<2xf32>
  %padded = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : !in to !padded
  %sums = linalg.pooling_ncw_sum {dilations = dense<5> : tensor<1xi64>}
      ins(%padded, %window : !padded, tensor<2xf32>) outs(%zeros : tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
  %count = arith.constant dense<2.0> : tensor<2x3x1xf32>
  %y = arith.divf %sums, %count : tensor<2x3x1xf32>
  return %y : tensor<2x3x1xf32>
}

// CHECK-LABEL: func @not_a_maximum(
// CHECK-NOT: dnn.
func.func @not_a_maximum(%x: tensor<2x5x4xf32>, %start: !in) -> (!in, !in, !in) {
  %zeros = arith.constant dense<0.0> : !in
  %window = tensor.empty() : !window
  %clamped = linalg.pooling_nwc_max ins(%x, %window : tensor<2x5x4xf32>, !window) outs(%zeros : !in) -> !in
  %running = linalg.pooling_nwc_max ins(%x, %window : tensor<2x5x4xf32>, !window) outs(%start : !in) -> !in
  %minimum = linalg.pooling_nwc_min ins(%x, %window : tensor<2x5x4xf32>, !window) outs(%zeros : !in) -> !in
  return %clamped, %running, %minimum : !in, !in, !in
}

// CHECK-LABEL: func @not_an_average(
// CHECK-NOT: dnn.
func.func @not_an_average(%x: !padded, %start: !in) -> (!in, !in, !in, !in, !in) {
  %zeros = arith.constant dense<0.0> : !in
  %three = arith.constant dense<3.0> : !in
  %four = arith.constant dense<4.0> : !in
  %window = tensor.empty() : !window
  %0 = linalg.pooling_ncw_sum ins(%x, %window : !padded, !window) outs(%zeros : !in) -> !in
  %other_divisor = arith.divf %0, %four : !in
  %1 = linalg.pooling_ncw_sum ins(%x, %window : !padded, !window) outs(%start : !in) -> !in
  %other_start = arith.divf %1, %three : !in
  %shared = linalg.pooling_ncw_sum ins(%x, %window : !padded, !window) outs(%zeros : !in) -> !in
  %mean = arith.divf %shared, %three : !in
  %2 = linalg.pooling_ncw_sum ins(%x, %window : !padded, !window) outs(%zeros : !in) -> !in
  %pinned = arith.divf %2, %three {amp.precision = "f32"} : !in
  return %other_divisor, %other_start, %shared, %mean, %pinned : !in, !in, !in, !in, !in
}
