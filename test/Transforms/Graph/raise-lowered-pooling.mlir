// RUN: amp-opt %s --amp-raise-to-dnn | FileCheck %s
// Pools as lowerings spell them. Integration/absorbed.mlir checks the numbers.

#all = affine_map<(i, j, k) -> (i, j, k)>
#loops = ["parallel", "parallel", "parallel"]

// CHECK-LABEL: func @max_from_the_lowest_float(
// CHECK-NOT: tensor.pad
// CHECK: dnn.pool <max> <channels_last> ins(%arg0 {{.*}} pads_begin = array<i64: 1>, pads_end = array<i64: 1>
func.func @max_from_the_lowest_float(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>) {
  %window = tensor.empty() : tensor<3xf32>
  %value = arith.constant -3.40282347E+38 : f32
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %y_start = arith.constant dense<-3.40282347E+38> : tensor<2x6x4xf32>
  %y = linalg.pooling_nwc_max ins(%p, %window : tensor<2x8x4xf32>, tensor<3xf32>) outs(%y_start : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return %y : tensor<2x6x4xf32>
}

// CHECK-LABEL: func @max_from_the_lowest_float_with_zeros(
// CHECK: dnn.pool <max> <channels_last> ins(%padded {{.*}} pads_begin = array<i64: 0>, pads_end = array<i64: 0>
func.func @max_from_the_lowest_float_with_zeros(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>) {
  %window = tensor.empty() : tensor<3xf32>
  %value = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %y_start = arith.constant dense<-3.40282347E+38> : tensor<2x6x4xf32>
  %y = linalg.pooling_nwc_max ins(%p, %window : tensor<2x8x4xf32>, tensor<3xf32>) outs(%y_start : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return %y : tensor<2x6x4xf32>
}

// CHECK-LABEL: func @max_from_the_lowest_half(
// CHECK-NOT: dnn.pool
// CHECK: linalg.pooling_nwc_max
func.func @max_from_the_lowest_half(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>) {
  %window = tensor.empty() : tensor<3xf32>
  %value = arith.constant -65504.0 : f32
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %y_start = arith.constant dense<-65504.0> : tensor<2x6x4xf32>
  %y = linalg.pooling_nwc_max ins(%p, %window : tensor<2x8x4xf32>, tensor<3xf32>) outs(%y_start : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return %y : tensor<2x6x4xf32>
}

// CHECK-LABEL: func @average_of_real_elements(
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: dnn.pool <average_exclude_padding> <channels_last> ins(%arg0 {{.*}} pads_begin = array<i64: 1>, pads_end = array<i64: 1>
// CHECK-NEXT: return
func.func @average_of_real_elements(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>) {
  %window = tensor.empty() : tensor<3xf32>
  %value = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size = arith.constant 6 : index
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %sums_start = arith.constant dense<0.0> : tensor<2x6x4xf32>
  %sums = linalg.pooling_nwc_sum ins(%p, %window : tensor<2x8x4xf32>, tensor<3xf32>) outs(%sums_start : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  %y_init = tensor.empty() : tensor<2x6x4xf32>
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = #loops}
      ins(%sums : tensor<2x6x4xf32>) outs(%y_init : tensor<2x6x4xf32>) {
  ^bb0(%u: f32, %out: f32):
    %position = linalg.index 1 : index
    %before = arith.subi %position, %c1 : index
    %after = arith.addi %position, %c2 : index
    %begin = arith.maxsi %before, %c0 : index
    %end = arith.minsi %after, %size : index
    %count = arith.subi %end, %begin : index
    %integer = arith.index_cast %count : index to i32
    %divisor = arith.sitofp %integer : i32 to f32
    %r = arith.divf %u, %divisor : f32
    linalg.yield %r : f32
  } -> tensor<2x6x4xf32>
  return %y : tensor<2x6x4xf32>
}

// CHECK-LABEL: func @divisor_that_counts_the_last_pad(
// CHECK-NOT: dnn.pool
// CHECK: linalg.pooling_nwc_sum
func.func @divisor_that_counts_the_last_pad(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>) {
  %window = tensor.empty() : tensor<3xf32>
  %value = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size = arith.constant 7 : index
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %sums_start = arith.constant dense<0.0> : tensor<2x6x4xf32>
  %sums = linalg.pooling_nwc_sum ins(%p, %window : tensor<2x8x4xf32>, tensor<3xf32>) outs(%sums_start : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  %y_init = tensor.empty() : tensor<2x6x4xf32>
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = #loops}
      ins(%sums : tensor<2x6x4xf32>) outs(%y_init : tensor<2x6x4xf32>) {
  ^bb0(%u: f32, %out: f32):
    %position = linalg.index 1 : index
    %before = arith.subi %position, %c1 : index
    %after = arith.addi %position, %c2 : index
    %begin = arith.maxsi %before, %c0 : index
    %end = arith.minsi %after, %size : index
    %count = arith.subi %end, %begin : index
    %integer = arith.index_cast %count : index to i32
    %divisor = arith.sitofp %integer : i32 to f32
    %r = arith.divf %u, %divisor : f32
    linalg.yield %r : f32
  } -> tensor<2x6x4xf32>
  return %y : tensor<2x6x4xf32>
}

// CHECK-LABEL: func @divisor_by_channel(
// CHECK-NOT: dnn.pool
// CHECK: linalg.pooling_nwc_sum
func.func @divisor_by_channel(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>) {
  %window = tensor.empty() : tensor<3xf32>
  %value = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size = arith.constant 6 : index
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %sums_start = arith.constant dense<0.0> : tensor<2x6x4xf32>
  %sums = linalg.pooling_nwc_sum ins(%p, %window : tensor<2x8x4xf32>, tensor<3xf32>) outs(%sums_start : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  %y_init = tensor.empty() : tensor<2x6x4xf32>
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = #loops}
      ins(%sums : tensor<2x6x4xf32>) outs(%y_init : tensor<2x6x4xf32>) {
  ^bb0(%u: f32, %out: f32):
    %position = linalg.index 2 : index
    %before = arith.subi %position, %c1 : index
    %after = arith.addi %position, %c2 : index
    %begin = arith.maxsi %before, %c0 : index
    %end = arith.minsi %after, %size : index
    %count = arith.subi %end, %begin : index
    %integer = arith.index_cast %count : index to i32
    %divisor = arith.sitofp %integer : i32 to f32
    %r = arith.divf %u, %divisor : f32
    linalg.yield %r : f32
  } -> tensor<2x6x4xf32>
  return %y : tensor<2x6x4xf32>
}

// CHECK-LABEL: func @padding_that_adds_to_the_sum(
// CHECK-NOT: dnn.pool
// CHECK: linalg.pooling_nwc_sum
func.func @padding_that_adds_to_the_sum(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>) {
  %window = tensor.empty() : tensor<3xf32>
  %value = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %size = arith.constant 6 : index
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %sums_start = arith.constant dense<0.0> : tensor<2x6x4xf32>
  %sums = linalg.pooling_nwc_sum ins(%p, %window : tensor<2x8x4xf32>, tensor<3xf32>) outs(%sums_start : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  %y_init = tensor.empty() : tensor<2x6x4xf32>
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = #loops}
      ins(%sums : tensor<2x6x4xf32>) outs(%y_init : tensor<2x6x4xf32>) {
  ^bb0(%u: f32, %out: f32):
    %position = linalg.index 1 : index
    %before = arith.subi %position, %c1 : index
    %after = arith.addi %position, %c2 : index
    %begin = arith.maxsi %before, %c0 : index
    %end = arith.minsi %after, %size : index
    %count = arith.subi %end, %begin : index
    %integer = arith.index_cast %count : index to i32
    %divisor = arith.sitofp %integer : i32 to f32
    %r = arith.divf %u, %divisor : f32
    linalg.yield %r : f32
  } -> tensor<2x6x4xf32>
  return %y : tensor<2x6x4xf32>
}
