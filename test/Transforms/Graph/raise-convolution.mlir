// RUN: amp-opt %s --amp-raise-to-dnn | FileCheck %s
// Integration/raised.mlir checks the numbers.

!in = tensor<2x3x6x6xf32>
!padded = tensor<2x3x8x8xf32>
!filter = tensor<4x3x3x3xf32>
!line = tensor<2x3x8xf32>
!taps = tensor<4x3x3xf32>
!short = tensor<2x4x6xf32>
#sliding = {
  indexing_maps = [affine_map<(n, f, p, c, k) -> (n, c, p + k)>, affine_map<(n, f, p, c, k) -> (f, c, k)>,
                   affine_map<(n, f, p, c, k) -> (n, f, p)>],
  iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}

// CHECK-LABEL: func @padding_and_bias(
// CHECK-NEXT: %[[INIT:.*]] = tensor.empty
// CHECK-NEXT: %[[Y:.*]] = dnn.convolution <channels_first> ins(%arg0, %arg1 : {{.*}}) bias(%arg2 : tensor<4xf32>) outs(%[[INIT]] :
// CHECK-SAME: dilations = array<i64: 1, 2>, pads_begin = array<i64: 2, 1>, pads_end = array<i64: 0, 1>, strides = array<i64: 2, 1>
// CHECK-NEXT: return %[[Y]]
func.func @padding_and_bias(%x: !in, %w: !filter, %b: tensor<4xf32>) -> tensor<2x4x3x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 2, 1] high[0, 0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %zero : f32
  } : !in to !padded
  %empty = tensor.empty() : tensor<2x4x3x4xf32>
  %bias = linalg.broadcast ins(%b : tensor<4xf32>) outs(%empty : tensor<2x4x3x4xf32>) dimensions = [0, 2, 3]
  %y = linalg.conv_2d_nchw_fchw {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}
      ins(%padded, %w : !padded, !filter) outs(%bias : tensor<2x4x3x4xf32>) -> tensor<2x4x3x4xf32>
  return %y : tensor<2x4x3x4xf32>
}

// CHECK-LABEL: func @channels_last(
// CHECK: %[[W:.*]] = linalg.transpose ins(%arg1 {{.*}} permutation = [3, 2, 0, 1]
// CHECK-NEXT: %[[Y:.*]] = dnn.convolution <channels_last> ins(%arg0, %[[W]] : tensor<2x6x7x3xf32>, tensor<4x3x3x2xf32>) outs(
// CHECK-NOT: post_ops
// CHECK-NEXT: return %[[Y]]
func.func @channels_last(%x: tensor<2x6x7x3xf32>, %w: tensor<3x2x3x4xf32> {amp.frozen}) -> tensor<2x4x6x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x4x6x4xf32>
  %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<2x6x7x3xf32>, tensor<3x2x3x4xf32>) outs(%zeros : tensor<2x4x6x4xf32>) -> tensor<2x4x6x4xf32>
  return %y : tensor<2x4x6x4xf32>
}

// The reshapes around a grouped convolution cancel, and uncover the pad and the bias.
// CHECK-LABEL: func @grouped(
// CHECK: dnn.convolution <channels_first> ins(%arg0, %arg1 : {{.*}}) bias(%arg2 :
// CHECK-SAME: groups = 2 : i64, pads_begin = array<i64: 1, 1>
func.func @grouped(%x: tensor<1x4x4x4xf32>, %w: tensor<6x2x3x3xf32> {amp.frozen}, %b: tensor<6xf32>) -> tensor<1x6x4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x4x4x4xf32> to tensor<1x4x6x6xf32>
  %empty = tensor.empty() : tensor<1x6x4x4xf32>
  %bias = linalg.broadcast ins(%b : tensor<6xf32>) outs(%empty : tensor<1x6x4x4xf32>) dimensions = [0, 2, 3]
  %0 = tensor.expand_shape %padded [[0], [1, 2], [3], [4]] output_shape [1, 2, 2, 6, 6] : tensor<1x4x6x6xf32> into tensor<1x2x2x6x6xf32>
  %1 = tensor.expand_shape %w [[0, 1], [2], [3], [4]] output_shape [2, 3, 2, 3, 3] : tensor<6x2x3x3xf32> into tensor<2x3x2x3x3xf32>
  %2 = tensor.expand_shape %bias [[0], [1, 2], [3], [4]] output_shape [1, 2, 3, 4, 4] : tensor<1x6x4x4xf32> into tensor<1x2x3x4x4xf32>
  %3 = linalg.conv_2d_ngchw_gfchw ins(%0, %1 : tensor<1x2x2x6x6xf32>, tensor<2x3x2x3x3xf32>) outs(%2 : tensor<1x2x3x4x4xf32>) -> tensor<1x2x3x4x4xf32>
  %y = tensor.collapse_shape %3 [[0], [1, 2], [3], [4]] : tensor<1x2x3x4x4xf32> into tensor<1x6x4x4xf32>
  return %y : tensor<1x6x4x4xf32>
}

// CHECK-LABEL: func @depthwise(
// CHECK: dnn.convolution <channels_first> ins(%arg0, %{{.*}}, tensor<3x1x3x3xf32>) {{.*}} groups = 3
// CHECK: dnn.convolution <channels_last> ins(%arg2, %{{.*}}, tensor<8x1x3x3xf32>) {{.*}} groups = 4
func.func @depthwise(%x: !padded, %chw: tensor<3x3x3xf32>, %last: tensor<1x5x5x4xf32>, %hwcm: tensor<3x3x4x2xf32>)
    -> (!in, tensor<1x3x3x4x2xf32>) {
  %z0 = arith.constant dense<0.0> : !in
  %0 = linalg.depthwise_conv_2d_nchw_chw ins(%x, %chw : !padded, tensor<3x3x3xf32>) outs(%z0 : !in) -> !in
  %z1 = arith.constant dense<0.0> : tensor<1x3x3x4x2xf32>
  %1 = linalg.depthwise_conv_2d_nhwc_hwcm ins(%last, %hwcm : tensor<1x5x5x4xf32>, tensor<3x3x4x2xf32>)
      outs(%z1 : tensor<1x3x3x4x2xf32>) -> tensor<1x3x3x4x2xf32>
  return %0, %1 : !in, tensor<1x3x3x4x2xf32>
}

// CHECK-LABEL: func @other_ranks(
// CHECK: dnn.convolution <channels_first> {{.*}} -> tensor<1x1x4x5xf32>
// CHECK: dnn.convolution <channels_last> {{.*}} strides = array<i64: 1, 1, 1>} -> tensor<1x3x4x3x5xf32>
func.func @other_ranks(%plane: tensor<6x6xf32>, %stencil: tensor<3x2xf32>, %x: tensor<1x4x4x5x2xf32>, %w: tensor<2x1x3x2x5xf32>)
    -> (tensor<4x5xf32>, tensor<1x3x4x3x5xf32>) {
  %z0 = arith.constant dense<0.0> : tensor<4x5xf32>
  %0 = linalg.conv_2d ins(%plane, %stencil : tensor<6x6xf32>, tensor<3x2xf32>) outs(%z0 : tensor<4x5xf32>) -> tensor<4x5xf32>
  %z1 = arith.constant dense<0.0> : tensor<1x3x4x3x5xf32>
  %1 = linalg.conv_3d_ndhwc_dhwcf ins(%x, %w : tensor<1x4x4x5x2xf32>, tensor<2x1x3x2x5xf32>)
      outs(%z1 : tensor<1x3x4x3x5xf32>) -> tensor<1x3x4x3x5xf32>
  return %0, %1 : tensor<4x5xf32>, tensor<1x3x4x3x5xf32>
}

// CHECK-LABEL: func @generic_in_any_order(
// CHECK: %[[Y:.*]] = dnn.convolution <channels_first> ins(%arg0, {{.*}} {dilations = array<i64: 2>, {{.*}} strides = array<i64: 3>
// CHECK: linalg.transpose ins(%[[Y]] {{.*}} permutation = [2, 0, 1]
func.func @generic_in_any_order(%x: !line, %w: tensor<3x3x4xf32>) -> tensor<2x2x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x2x4xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(k, n, f, c, p) -> (c, k, f)>, affine_map<(k, n, f, c, p) -> (n, c, k * 2 + p * 3)>,
                       affine_map<(k, n, f, c, p) -> (p, n, f)>],
      iterator_types = ["reduction", "parallel", "parallel", "reduction", "parallel"]}
      ins(%w, %x : tensor<3x3x4xf32>, !line) outs(%zeros : tensor<2x2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %b, %a : f32
    %1 = arith.addf %0, %sum : f32
    linalg.yield %1 : f32
  } -> tensor<2x2x4xf32>
  return %y : tensor<2x2x4xf32>
}

// CHECK-LABEL: func @narrow_operands(
// CHECK: dnn.convolution {{.*}} tensor<2x3x8xbf16>, tensor<4x3x3xbf16>) {{.*}} -> tensor<2x4x6xf32>
func.func @narrow_operands(%x: tensor<2x3x8xbf16>, %w: tensor<4x3x3xbf16>) -> !short {
  %zeros = arith.constant dense<0.0> : !short
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<2x3x8xbf16>, tensor<4x3x3xbf16>) outs(%zeros : !short) -> !short
  return %y : !short
}

// CHECK-LABEL: func @pinned(
// CHECK: dnn.convolution {{.*}} {amp.precision = "f32",
func.func @pinned(%x: !line, %w: !taps) -> !short {
  %zeros = arith.constant dense<0.0> : !short
  %y = linalg.conv_1d_ncw_fcw {amp.precision = "f32"} ins(%x, %w : !line, !taps) outs(%zeros : !short) -> !short
  return %y : !short
}

// A vector along the positions is no bias, even if it has the size of one.
// CHECK-LABEL: func @accumulators(
// CHECK: %[[HALF:.*]] = arith.constant dense<5.000000e-01> : tensor<4xf32>
// CHECK: dnn.convolution {{.*}} bias(%[[HALF]] :
// CHECK: dnn.convolution {{.*}}xf32>) outs(%arg2 : {{.*}} post_ops [sum]
// CHECK: %[[ROWS:.*]] = linalg.broadcast
// CHECK: dnn.convolution {{.*}}, tensor<4x3x3xf32>) outs(%[[ROWS]] : {{.*}} post_ops [sum]
!cube = tensor<2x4x4xf32>
func.func @accumulators(%x: tensor<2x3x6xf32>, %w: !taps, %start: !cube, %v: tensor<4xf32>) -> (!cube, !cube, !cube) {
  %halves = arith.constant dense<0.5> : !cube
  %0 = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<2x3x6xf32>, !taps) outs(%halves : !cube) -> !cube
  %1 = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<2x3x6xf32>, !taps) outs(%start : !cube) -> !cube
  %rows = linalg.broadcast ins(%v : tensor<4xf32>) outs(%start : !cube) dimensions = [0, 1]
  %2 = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<2x3x6xf32>, !taps) outs(%rows : !cube) -> !cube
  return %0, %1, %2 : !cube, !cube, !cube
}

// CHECK-LABEL: func @pads_that_stay(
// CHECK: %[[ONES:.*]] = tensor.pad
// CHECK: dnn.convolution <channels_first> ins(%[[ONES]], {{.*}} pads_begin = array<i64: 0>, pads_end = array<i64: 0>
// CHECK: %[[CHANNELS:.*]] = tensor.pad
// CHECK: dnn.convolution <channels_first> ins(%[[CHANNELS]], {{.*}} pads_begin = array<i64: 0>, pads_end = array<i64: 0>
// CHECK: %[[KEPT:.*]] = tensor.pad %arg0 nofold
// CHECK: dnn.convolution <channels_first> ins(%[[KEPT]],
func.func @pads_that_stay(%x: tensor<2x3x6xf32>, %thin: tensor<2x2x6xf32>, %w: !taps) -> (!short, !short, !short) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %zeros = arith.constant dense<0.0> : !short
  %ones = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %one : f32
  } : tensor<2x3x6xf32> to !line
  %0 = linalg.conv_1d_ncw_fcw ins(%ones, %w : !line, !taps) outs(%zeros : !short) -> !short
  %channels = tensor.pad %thin low[0, 1, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<2x2x6xf32> to !line
  %1 = linalg.conv_1d_ncw_fcw ins(%channels, %w : !line, !taps) outs(%zeros : !short) -> !short
  %kept = tensor.pad %x nofold low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<2x3x6xf32> to !line
  %2 = linalg.conv_1d_ncw_fcw ins(%kept, %w : !line, !taps) outs(%zeros : !short) -> !short
  return %0, %1, %2 : !short, !short, !short
}

// CHECK-LABEL: func @image_is_larger_than_needed(
// CHECK: %[[X:.*]] = tensor.extract_slice %arg0[0, 0, 0] [2, 3, 8] [1, 1, 1]
// CHECK: dnn.convolution <channels_first> ins(%[[X]],
func.func @image_is_larger_than_needed(%x: tensor<2x3x11xf32>, %w: !taps) -> !short {
  %zeros = arith.constant dense<0.0> : !short
  %y = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<2x3x11xf32>, !taps) outs(%zeros : !short) -> !short
  return %y : !short
}

// CHECK-LABEL: func @dynamic_batch(
// CHECK-NOT: tensor.pad
// CHECK: dnn.convolution <channels_first> ins(%arg0, {{.*}} pads_begin = array<i64: 1>
func.func @dynamic_batch(%x: tensor<?x3x6xf32>, %w: !taps {amp.frozen}) -> tensor<?x4x6xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<?x3x6xf32> to tensor<?x3x8xf32>
  %batch = tensor.dim %x, %c0 : tensor<?x3x6xf32>
  %empty = tensor.empty(%batch) : tensor<?x4x6xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
  %y = linalg.conv_1d_ncw_fcw ins(%padded, %w : tensor<?x3x8xf32>, !taps) outs(%zeros : tensor<?x4x6xf32>) -> tensor<?x4x6xf32>
  return %y : tensor<?x4x6xf32>
}

// CHECK-LABEL: func @dynamic_width(
// CHECK: %[[X:.*]] = tensor.extract_slice
// CHECK: dnn.convolution <channels_first> ins(%[[X]], {{.*}} -> tensor<2x4x?xf32>
func.func @dynamic_width(%x: tensor<2x3x?xf32>, %w: !taps {amp.frozen}, %start: tensor<2x4x?xf32>) -> tensor<2x4x?xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1] high[0, 0, 2] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<2x3x?xf32> to tensor<2x3x?xf32>
  %y = linalg.conv_1d_ncw_fcw ins(%padded, %w : tensor<2x3x?xf32>, !taps) outs(%start : tensor<2x4x?xf32>) -> tensor<2x4x?xf32>
  return %y : tensor<2x4x?xf32>
}

// An empty result reads nothing, however small or large the image is.
// CHECK-LABEL: func @dynamic_width_with_gaps(
// CHECK: dnn.convolution <channels_first> {{.*}} strides = array<i64: 2>
func.func @dynamic_width_with_gaps(%x: tensor<2x3x?xf32>, %w: tensor<4x3x1xf32>, %start: tensor<2x4x?xf32>) -> tensor<2x4x?xf32> {
  %twice = tensor.concat dim(2) %x, %x : (tensor<2x3x?xf32>, tensor<2x3x?xf32>) -> tensor<2x3x?xf32>
  %y = linalg.conv_1d_ncw_fcw {strides = dense<2> : tensor<1xi64>}
      ins(%twice, %w : tensor<2x3x?xf32>, tensor<4x3x1xf32>) outs(%start : tensor<2x4x?xf32>) -> tensor<2x4x?xf32>
  return %y : tensor<2x4x?xf32>
}

// CHECK-LABEL: func @near_misses(
// CHECK-NOT: dnn.
func.func @near_misses(%x: !line, %w: !taps, %local: tensor<4x3x3x6xf32>, %start: !short) -> (!short, !short, !short, !short) {
  %maximum = linalg.generic #sliding ins(%x, %w : !line, !taps) outs(%start : !short) {
  ^bb0(%a: f32, %b: f32, %best: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.maximumf %best, %0 : f32
    linalg.yield %1 : f32
  } -> !short
  %squares = linalg.generic #sliding ins(%x, %w : !line, !taps) outs(%start : !short) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %a : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !short
  %flipped = linalg.generic {
      indexing_maps = [affine_map<(n, f, p, c, k) -> (n, c, p + 2 - k)>, affine_map<(n, f, p, c, k) -> (f, c, k)>,
                       affine_map<(n, f, p, c, k) -> (n, f, p)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : !line, !taps) outs(%start : !short) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !short
  %unshared = linalg.generic {
      indexing_maps = [affine_map<(n, f, p, c, k) -> (n, c, p + k)>, affine_map<(n, f, p, c, k) -> (f, c, k, p)>,
                       affine_map<(n, f, p, c, k) -> (n, f, p)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %local : !line, tensor<4x3x3x6xf32>) outs(%start : !short) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !short
  return %maximum, %squares, %flipped, %unshared : !short, !short, !short, !short
}
