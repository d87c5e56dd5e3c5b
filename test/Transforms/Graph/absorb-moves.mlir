// RUN: amp-opt %s --amp-absorb-moves | FileCheck %s
// RUN: amp-opt %s --amp-absorb-moves --amp-absorb-moves | FileCheck %s
// Integration/absorbed.mlir checks the numbers.

// CHECK-LABEL: func @pad_through_transpose(
// CHECK-NOT: tensor.pad
// CHECK: %[[T:.*]] = linalg.transpose ins(%arg0 :
// CHECK: dnn.convolution <channels_last> ins(%[[T]], {{.*}} pads_begin = array<i64: 2>, pads_end = array<i64: 2>
func.func @pad_through_transpose(%x: tensor<2x4x6xf32>, %w: tensor<4x4x3xf32>) -> (tensor<2x8x4xf32>) {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 0, 1] high[0, 0, 2] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<2x4x6xf32> to tensor<2x4x9xf32>
  %t_init = tensor.empty() : tensor<2x9x4xf32>
  %t = linalg.transpose ins(%p : tensor<2x4x9xf32>) outs(%t_init : tensor<2x9x4xf32>) permutation = [0, 2, 1]
  %y_init = tensor.empty() : tensor<2x8x4xf32>
  %y = dnn.convolution <channels_last> ins(%t, %w : tensor<2x9x4xf32>, tensor<4x4x3xf32>) outs(%y_init : tensor<2x8x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 0>} -> tensor<2x8x4xf32>
  return %y : tensor<2x8x4xf32>
}

// CHECK-LABEL: func @pads_of_pools(
// CHECK-NOT: tensor.pad
// CHECK: dnn.pool <max> <channels_last> ins(%arg0 {{.*}} pads_begin = array<i64: 1>, pads_end = array<i64: 1>
// CHECK: dnn.pool <average> <channels_last> ins(%arg0 {{.*}} pads_begin = array<i64: 1>, pads_end = array<i64: 1>
func.func @pads_of_pools(%x: tensor<2x6x4xf32>) -> (tensor<2x6x4xf32>, tensor<2x6x4xf32>) {
  %zero = arith.constant 0.0 : f32
  %low = arith.constant 0xFF800000 : f32
  %zeros = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %lows = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %low : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %a_init = tensor.empty() : tensor<2x6x4xf32>
  %a = dnn.pool <max> <channels_last> ins(%lows : tensor<2x8x4xf32>) outs(%a_init : tensor<2x6x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, window = array<i64: 3>} -> tensor<2x6x4xf32>
  %b_init = tensor.empty() : tensor<2x6x4xf32>
  %b = dnn.pool <average> <channels_last> ins(%zeros : tensor<2x8x4xf32>) outs(%b_init : tensor<2x6x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, window = array<i64: 3>} -> tensor<2x6x4xf32>
  return %a, %b : tensor<2x6x4xf32>, tensor<2x6x4xf32>
}

// The wrong value, an average that would stop counting it, too wide a pad, and one of channels.
// CHECK-LABEL: func @pads_that_stay(
// CHECK-COUNT-5: = dnn.{{.*}} ins(%padded
func.func @pads_that_stay(%x: tensor<2x6x4xf32>, %w: tensor<4x4x3xf32>, %thin: tensor<2x6x3xf32>) -> (tensor<2x6x4xf32>, tensor<2x6x4xf32>, tensor<2x3x4xf32>, tensor<2x6x4xf32>, tensor<2x4x4xf32>) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %low = arith.constant 0xFF800000 : f32
  %zeros = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %lows = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %low : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %ones = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %one : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %channels = tensor.pad %thin low[0, 0, 1] high[0, 0, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<2x6x3xf32> to tensor<2x6x4xf32>
  %a_init = tensor.empty() : tensor<2x6x4xf32>
  %a = dnn.pool <max> <channels_last> ins(%zeros : tensor<2x8x4xf32>) outs(%a_init : tensor<2x6x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, window = array<i64: 3>} -> tensor<2x6x4xf32>
  %b_init = tensor.empty() : tensor<2x6x4xf32>
  %b = dnn.pool <average_exclude_padding> <channels_last> ins(%zeros : tensor<2x8x4xf32>) outs(%b_init : tensor<2x6x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, window = array<i64: 3>} -> tensor<2x6x4xf32>
  %c_init = tensor.empty() : tensor<2x3x4xf32>
  %c = dnn.pool <max> <channels_last> ins(%lows : tensor<2x8x4xf32>) outs(%c_init : tensor<2x3x4xf32>)
      {strides = array<i64: 3>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 2>, window = array<i64: 3>} -> tensor<2x3x4xf32>
  %d_init = tensor.empty() : tensor<2x6x4xf32>
  %d = dnn.convolution <channels_last> ins(%ones, %w : tensor<2x8x4xf32>, tensor<4x4x3xf32>) outs(%d_init : tensor<2x6x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x6x4xf32>
  %e_init = tensor.empty() : tensor<2x4x4xf32>
  %e = dnn.convolution <channels_last> ins(%channels, %w : tensor<2x6x4xf32>, tensor<4x4x3xf32>) outs(%e_init : tensor<2x4x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x4xf32>
  return %a, %b, %c, %d, %e : tensor<2x6x4xf32>, tensor<2x6x4xf32>, tensor<2x3x4xf32>, tensor<2x6x4xf32>, tensor<2x4x4xf32>
}

// CHECK-LABEL: func @slice_of_the_unread(
// CHECK-NOT: extract_slice
// CHECK-COUNT-2: = dnn.{{.*}} ins(%arg0
func.func @slice_of_the_unread(%x: tensor<2x6x4xf32>, %w: tensor<4x4x3xf32>) -> (tensor<2x2x4xf32>, tensor<2x2x4xf32>) {
  %s = tensor.extract_slice %x[0, 0, 0] [2, 5, 4] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x5x4xf32>
  %a_init = tensor.empty() : tensor<2x2x4xf32>
  %a = dnn.convolution <channels_last> ins(%s, %w : tensor<2x5x4xf32>, tensor<4x4x3xf32>) outs(%a_init : tensor<2x2x4xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x2x4xf32>
  %b_init = tensor.empty() : tensor<2x2x4xf32>
  %b = dnn.pool <max> <channels_last> ins(%s : tensor<2x5x4xf32>) outs(%b_init : tensor<2x2x4xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, window = array<i64: 3>} -> tensor<2x2x4xf32>
  return %a, %b : tensor<2x2x4xf32>, tensor<2x2x4xf32>
}

// CHECK-LABEL: func @slice_of_a_pad(
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: dnn.convolution <channels_last> ins(%arg0, {{.*}} pads_begin = array<i64: 1>, pads_end = array<i64: 1>
func.func @slice_of_a_pad(%x: tensor<2x6x4xf32>, %w: tensor<4x4x3xf32>) -> (tensor<2x3x4xf32>) {
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<2x6x4xf32> to tensor<2x8x4xf32>
  %s = tensor.extract_slice %p[0, 0, 0] [2, 7, 4] [1, 1, 1] : tensor<2x8x4xf32> to tensor<2x7x4xf32>
  %y_init = tensor.empty() : tensor<2x3x4xf32>
  %y = dnn.convolution <channels_last> ins(%s, %w : tensor<2x7x4xf32>, tensor<4x4x3xf32>) outs(%y_init : tensor<2x3x4xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// One more position would fit; padding stands for what was cut; an offset; fewer channels.
// CHECK-LABEL: func @slices_that_stay(
// CHECK-COUNT-4: dnn.convolution <channels_last> ins(%extracted_slice
func.func @slices_that_stay(%x: tensor<2x6x4xf32>, %w: tensor<4x4x3xf32>, %wide: tensor<2x6x5xf32>) -> (tensor<2x3x4xf32>, tensor<2x3x4xf32>, tensor<2x2x4xf32>, tensor<2x2x4xf32>) {
  %s = tensor.extract_slice %x[0, 0, 0] [2, 5, 4] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x5x4xf32>
  %shifted = tensor.extract_slice %x[0, 1, 0] [2, 5, 4] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x5x4xf32>
  %channels = tensor.extract_slice %wide[0, 0, 0] [2, 5, 4] [1, 1, 1] : tensor<2x6x5xf32> to tensor<2x5x4xf32>
  %a_init = tensor.empty() : tensor<2x3x4xf32>
  %a = dnn.convolution <channels_last> ins(%s, %w : tensor<2x5x4xf32>, tensor<4x4x3xf32>) outs(%a_init : tensor<2x3x4xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x3x4xf32>
  %b_init = tensor.empty() : tensor<2x3x4xf32>
  %b = dnn.convolution <channels_last> ins(%s, %w : tensor<2x5x4xf32>, tensor<4x4x3xf32>) outs(%b_init : tensor<2x3x4xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 1>} -> tensor<2x3x4xf32>
  %c_init = tensor.empty() : tensor<2x2x4xf32>
  %c = dnn.convolution <channels_last> ins(%shifted, %w : tensor<2x5x4xf32>, tensor<4x4x3xf32>) outs(%c_init : tensor<2x2x4xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x2x4xf32>
  %d_init = tensor.empty() : tensor<2x2x4xf32>
  %d = dnn.convolution <channels_last> ins(%channels, %w : tensor<2x5x4xf32>, tensor<4x4x3xf32>) outs(%d_init : tensor<2x2x4xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x2x4xf32>
  return %a, %b, %c, %d : tensor<2x3x4xf32>, tensor<2x3x4xf32>, tensor<2x2x4xf32>, tensor<2x2x4xf32>
}

// CHECK-LABEL: func @groups_by_concat(
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: dnn.convolution <channels_last> ins(%arg0, %arg1 {{.*}} bias(%arg2 {{.*}} groups = 2
// CHECK-NEXT: return
func.func @groups_by_concat(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>, %b: tensor<6xf32>) -> (tensor<2x4x6xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %b0 = tensor.extract_slice %b[0] [3] [1] : tensor<6xf32> to tensor<3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) bias(%b0 : tensor<3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 2] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %b1 = tensor.extract_slice %b[3] [3] [1] : tensor<6xf32> to tensor<3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) bias(%b1 : tensor<3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %y = tensor.concat dim(2) %y0, %y1 : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x4x6xf32>
  return %y : tensor<2x4x6xf32>
}

// CHECK-LABEL: func @groups_by_insertion(
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: dnn.convolution <channels_last> ins(%arg0, %arg1 {{.*}} groups = 2
// CHECK-NEXT: return
func.func @groups_by_insertion(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>) -> (tensor<2x4x6xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 2] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %none = tensor.empty() : tensor<2x4x6xf32>
  %half = tensor.insert_slice %y0 into %none[0, 0, 0] [2, 4, 3] [1, 1, 1] : tensor<2x4x3xf32> into tensor<2x4x6xf32>
  %y = tensor.insert_slice %y1 into %half[0, 0, 3] [2, 4, 3] [1, 1, 1] : tensor<2x4x3xf32> into tensor<2x4x6xf32>
  return %y : tensor<2x4x6xf32>
}

// CHECK-LABEL: func @groups_of_the_same_channels(
// CHECK-COUNT-2: dnn.convolution
func.func @groups_of_the_same_channels(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>) -> (tensor<2x4x6xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %y = tensor.concat dim(2) %y0, %y1 : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x4x6xf32>
  return %y : tensor<2x4x6xf32>
}

// CHECK-LABEL: func @groups_with_swapped_filters(
// CHECK-COUNT-2: dnn.convolution
func.func @groups_with_swapped_filters(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>) -> (tensor<2x4x6xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 2] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %y = tensor.concat dim(2) %y0, %y1 : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x4x6xf32>
  return %y : tensor<2x4x6xf32>
}

// CHECK-LABEL: func @groups_with_swapped_results(
// CHECK-COUNT-2: dnn.convolution
func.func @groups_with_swapped_results(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>) -> (tensor<2x4x6xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 2] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %none = tensor.empty() : tensor<2x4x6xf32>
  %half = tensor.insert_slice %y0 into %none[0, 0, 3] [2, 4, 3] [1, 1, 1] : tensor<2x4x3xf32> into tensor<2x4x6xf32>
  %y = tensor.insert_slice %y1 into %half[0, 0, 0] [2, 4, 3] [1, 1, 1] : tensor<2x4x3xf32> into tensor<2x4x6xf32>
  return %y : tensor<2x4x6xf32>
}

// CHECK-LABEL: func @groups_with_one_pinned(
// CHECK-COUNT-2: dnn.convolution
func.func @groups_with_one_pinned(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>) -> (tensor<2x4x6xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 2] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>, amp.precision = "f32"} -> tensor<2x4x3xf32>
  %y = tensor.concat dim(2) %y0, %y1 : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x4x6xf32>
  return %y : tensor<2x4x6xf32>
}

// CHECK-LABEL: func @groups_with_one_returned(
// CHECK-COUNT-2: dnn.convolution
func.func @groups_with_one_returned(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>) -> (tensor<2x4x6xf32>, tensor<2x4x3xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 2] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %y = tensor.concat dim(2) %y0, %y1 : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x4x6xf32>
  return %y, %y0 : tensor<2x4x6xf32>, tensor<2x4x3xf32>
}

// CHECK-LABEL: func @groups_joined_by_position(
// CHECK-COUNT-2: dnn.convolution
func.func @groups_joined_by_position(%x: tensor<2x6x4xf32>, %w: tensor<6x2x3xf32>) -> (tensor<2x8x3xf32>) {
  %x0 = tensor.extract_slice %x[0, 0, 0] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w0 = tensor.extract_slice %w[0, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y0_init = tensor.empty() : tensor<2x4x3xf32>
  %y0 = dnn.convolution <channels_last> ins(%x0, %w0 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y0_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %x1 = tensor.extract_slice %x[0, 0, 2] [2, 6, 2] [1, 1, 1] : tensor<2x6x4xf32> to tensor<2x6x2xf32>
  %w1 = tensor.extract_slice %w[3, 0, 0] [3, 2, 3] [1, 1, 1] : tensor<6x2x3xf32> to tensor<3x2x3xf32>
  %y1_init = tensor.empty() : tensor<2x4x3xf32>
  %y1 = dnn.convolution <channels_last> ins(%x1, %w1 : tensor<2x6x2xf32>, tensor<3x2x3xf32>) outs(%y1_init : tensor<2x4x3xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x3xf32>
  %y = tensor.concat dim(1) %y0, %y1 : (tensor<2x4x3xf32>, tensor<2x4x3xf32>) -> tensor<2x8x3xf32>
  return %y : tensor<2x8x3xf32>
}

// CHECK-LABEL: func @fully_connected(
// CHECK: dnn.convolution <channels_last> {{.*}} strides = array<i64: 1>} -> tensor<1x5x3xf32>
// CHECK: dnn.convolution <channels_last> {{.*}} [sum] {{.*}} -> tensor<1x?x3xf32>
func.func @fully_connected(%x: tensor<5x1x4xf32>, %first: tensor<?x4x1xf32>, %w: tensor<3x4x1xf32>, %addend: tensor<?x3x1xf32>) -> (tensor<5x1x3xf32>, tensor<?x3x1xf32>) {
  %a_init = tensor.empty() : tensor<5x1x3xf32>
  %a = dnn.convolution <channels_last> ins(%x, %w : tensor<5x1x4xf32>, tensor<3x4x1xf32>) outs(%a_init : tensor<5x1x3xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<5x1x3xf32>
  %b = dnn.convolution <channels_first> ins(%first, %w : tensor<?x4x1xf32>, tensor<3x4x1xf32>) outs(%addend : tensor<?x3x1xf32>) post_ops [sum]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<?x3x1xf32>
  return %a, %b : tensor<5x1x3xf32>, tensor<?x3x1xf32>
}

// The window meets only padding, or the images have a second pixel.
// CHECK-LABEL: func @not_fully_connected(
// CHECK-COUNT-2: dnn.convolution {{.*}} -> tensor<5x1x3xf32>
func.func @not_fully_connected(%x: tensor<5x1x4xf32>, %pair: tensor<5x2x4xf32>, %w: tensor<3x4x1xf32>) -> (tensor<5x1x3xf32>, tensor<5x1x3xf32>) {
  %a_init = tensor.empty() : tensor<5x1x3xf32>
  %a = dnn.convolution <channels_last> ins(%x, %w : tensor<5x1x4xf32>, tensor<3x4x1xf32>) outs(%a_init : tensor<5x1x3xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 0>} -> tensor<5x1x3xf32>
  %b_init = tensor.empty() : tensor<5x1x3xf32>
  %b = dnn.convolution <channels_last> ins(%pair, %w : tensor<5x2x4xf32>, tensor<3x4x1xf32>) outs(%b_init : tensor<5x1x3xf32>)
      {strides = array<i64: 2>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<5x1x3xf32>
  return %a, %b : tensor<5x1x3xf32>, tensor<5x1x3xf32>
}

// CHECK-LABEL: func @transposed_factors(
// CHECK-NOT: linalg.transpose
// CHECK: dnn.matmul ins(%arg0, %arg1 : {{.*}} {source_permutation = array<i64: 1, 0>} ->
func.func @transposed_factors(%x: tensor<4x2xf32>, %w: tensor<4x3xf32>, %init: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tensor.empty() : tensor<2x4xf32>
  %1 = tensor.empty() : tensor<3x4xf32>
  %xt = linalg.transpose ins(%x : tensor<4x2xf32>) outs(%0 : tensor<2x4xf32>) permutation = [1, 0]
  %wt = linalg.transpose ins(%w : tensor<4x3xf32>) outs(%1 : tensor<3x4xf32>) permutation = [1, 0]
  %y = dnn.matmul ins(%xt, %wt : tensor<2x4xf32>, tensor<3x4xf32>) outs(%init : tensor<2x3xf32>)
      {weights_permutation = array<i64: 1, 0>} -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
