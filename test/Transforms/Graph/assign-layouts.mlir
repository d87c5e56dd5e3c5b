// RUN: amp-opt %s --allow-unregistered-dialect --amp-assign-layouts | FileCheck %s --implicit-check-not=dnn.reorder --implicit-check-not=linalg.transpose
// RUN: amp-opt %s --allow-unregistered-dialect --amp-assign-layouts --amp-assign-layouts | FileCheck %s --implicit-check-not=dnn.reorder --implicit-check-not=linalg.transpose

!first = tensor<2x3x5xf32>
!last = tensor<2x5x3xf32>
!narrow = tensor<2x3x5xbf16>
!filter = tensor<3x3x1xf32>
!v = tensor<3xf32>

// CHECK-LABEL: func @residual_block(
// CHECK: %[[X:.*]] = dnn.reorder ins(%arg0 : {{.*}} {permutation = array<i64: 0, 2, 1>} -> tensor<2x5x3xf32>
// CHECK: %[[A:.*]] = dnn.convolution <channels_last> ins(%[[X]], %arg1 :
// CHECK: %[[B:.*]] = dnn.batch_norm <channels_last> ins(%[[A]] :
// CHECK: %[[C:.*]] = dnn.pool <max> <channels_last> ins(%[[B]] :
// CHECK: %[[D:.*]] = dnn.convolution <channels_last> ins(%[[C]], %arg1 : {{.*}} outs(%[[X]] : {{.*}} post_ops [sum]
// CHECK: %[[E:.*]] = dnn.softmax ins(%[[D]] : {{.*}} {axis = 2 : i64}
// CHECK: %[[Y:.*]] = dnn.reorder ins(%[[E]] : {{.*}} -> tensor<2x3x5xf32>
// CHECK: return %[[Y]], %[[Y]]
func.func @residual_block(%x: !first, %w: !filter, %v: !v, %init: !first) -> (!first, !first) {
  %a = dnn.convolution <channels_first> ins(%x, %w : !first, !filter) outs(%init : !first)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %b = dnn.batch_norm <channels_first> ins(%a : !first) affine(%v, %v : !v, !v) statistics(%v, %v : !v, !v)
      outs(%init : !first) {epsilon = 1.0e-5 : f32} -> !first
  %c = dnn.pool <max> <channels_first> ins(%b : !first) outs(%init : !first)
      {window = array<i64: 3>, strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 1>} -> !first
  %d = dnn.convolution <channels_first> ins(%c, %w : !first, !filter) outs(%x : !first) post_ops [sum]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %y = dnn.softmax ins(%d : !first) outs(%init : !first) {axis = 1} -> !first
  return %y, %y : !first, !first
}

// CHECK-LABEL: func @casts_merge(
// CHECK: dnn.reorder ins(%arg0 : tensor<2x3x5xf32>) {{.*}} -> tensor<2x5x3xbf16>
// CHECK: %[[W:.*]] = linalg.copy ins(%arg1 :
// CHECK-NOT: linalg.copy
// CHECK: dnn.convolution <channels_last> ins(%{{.*}}, %[[W]] : tensor<2x5x3xbf16>, tensor<3x3x1xbf16>)
// CHECK-NOT: linalg.copy
// CHECK: dnn.reorder ins(%{{.*}} : tensor<2x5x3xbf16>) {{.*}} -> tensor<2x3x5xf32>
func.func @casts_merge(%x: !first, %w: !filter, %init: !narrow, %room: tensor<3x3x1xbf16>) -> !first {
  %a = linalg.copy ins(%x : !first) outs(%init : !narrow) -> !narrow
  %filter = linalg.copy ins(%w : !filter) outs(%room : tensor<3x3x1xbf16>) -> tensor<3x3x1xbf16>
  %b = dnn.convolution <channels_first> ins(%a, %filter : !narrow, tensor<3x3x1xbf16>) outs(%init : !narrow)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !narrow
  %y = linalg.copy ins(%b : !narrow) outs(%x : !first) -> !first
  return %y : !first
}

// CHECK-LABEL: func @round_trip_stays(
// CHECK: dnn.reorder ins(%arg0 :
// CHECK: dnn.convolution
// CHECK: arith.truncf
// CHECK: dnn.reorder ins(%{{.*}} : tensor<2x5x3xbf16>) {{.*}} -> tensor<2x3x5xf32>
func.func @round_trip_stays(%x: !first, %w: !filter, %init: !first, %room: !narrow) -> !first {
  %a = dnn.convolution <channels_first> ins(%x, %w : !first, !filter) outs(%init : !first)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %b = linalg.copy ins(%a : !first) outs(%room : !narrow) -> !narrow
  %y = linalg.copy ins(%b : !narrow) outs(%init : !first) -> !first
  return %y : !first
}

// CHECK-LABEL: func @transposes_cancel(
// CHECK: %[[A:.*]] = dnn.convolution <channels_last> ins(%arg0,
// CHECK: %[[B:.*]] = linalg.tanh {amp.precision = "f32"} ins(%[[A]] :
// CHECK: %[[C:.*]] = linalg.copy ins(%[[B]] :
// CHECK: %[[D:.*]] = math.exp %[[C]]
// CHECK-NEXT: return %[[D]]
func.func @transposes_cancel(%x: !last, %w: !filter, %init: !first) -> !last {
  %in = linalg.transpose ins(%x : !last) outs(%init : !first) permutation = [0, 2, 1]
  %a = dnn.convolution <channels_first> ins(%in, %w : !first, !filter) outs(%init : !first)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %b = linalg.tanh {amp.precision = "f32"} ins(%a : !first) outs(%a : !first) -> !first
  %c = linalg.copy ins(%b : !first) outs(%init : !first) -> !first
  %d = math.exp %c : !first
  %y = linalg.transpose ins(%d : !first) outs(%x : !last) permutation = [0, 2, 1]
  return %y : !last
}

// CHECK-LABEL: func @broadcast_and_index(
// CHECK: dnn.reorder ins(%arg0 :
// CHECK: %[[A:.*]] = dnn.convolution
// CHECK: linalg.generic {{.*}} ins(%[[A]], %arg2 : tensor<2x5x3xf32>, tensor<3x1xf32>) outs(%{{.*}} : tensor<2x5x3xi32>)
// CHECK: linalg.index 2
// CHECK: linalg.transpose ins(%{{.*}} : tensor<2x5x3xi32>)
func.func @broadcast_and_index(%x: !first, %w: !filter, %v: tensor<3x1xf32>, %init: !first, %room: tensor<2x3x5xi32>)
    -> tensor<2x3x5xi32> {
  %a = dnn.convolution <channels_first> ins(%x, %w : !first, !filter) outs(%init : !first)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %y = linalg.generic {indexing_maps = [affine_map<(n, c, w) -> (n, c, w)>, affine_map<(n, c, w) -> (c, 0)>,
                                        affine_map<(n, c, w) -> (n, c, w)>],
                       iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%a, %v : !first, tensor<3x1xf32>) outs(%room : tensor<2x3x5xi32>) {
  ^bb0(%in: f32, %scale: f32, %out: i32):
    %0 = arith.mulf %in, %scale : f32
    %1 = arith.fptosi %0 : f32 to i32
    %2 = linalg.index 1 : index
    %3 = arith.index_cast %2 : index to i32
    %4 = arith.addi %1, %3 : i32
    linalg.yield %4 : i32
  } -> tensor<2x3x5xi32>
  return %y : tensor<2x3x5xi32>
}

// CHECK-LABEL: func @pad_slice_concat(
// CHECK: dnn.reorder ins(%arg0 :
// CHECK: tensor.pad %{{.*}} low[0, 1, 0] high[0, 2, 1]
// CHECK: tensor.extract_slice %{{.*}}[0, 2, 1] [2, 5, 3] [1, 1, 1]
// CHECK: tensor.concat dim(2)
// CHECK: tensor.insert_slice %{{.*}}[0, 0, 2] [2, 5, 3] [1, 1, 1]
// CHECK: dnn.reorder {{.*}} -> tensor<2x6x5xf32>
func.func @pad_slice_concat(%x: !first, %w: !filter, %init: !first, %fill: f32) -> tensor<2x6x5xf32> {
  %a = dnn.convolution <channels_first> ins(%x, %w : !first, !filter) outs(%init : !first)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %b = tensor.pad %a low[0, 0, 1] high[0, 1, 2] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %fill : f32
  } : !first to tensor<2x4x8xf32>
  %c = tensor.extract_slice %b[0, 1, 2] [2, 3, 5] [1, 1, 1] : tensor<2x4x8xf32> to !first
  %d = tensor.concat dim(1) %x, %c : (!first, !first) -> tensor<2x6x5xf32>
  %y = tensor.insert_slice %a into %d[0, 2, 0] [2, 3, 5] [1, 1, 1] : !first into tensor<2x6x5xf32>
  return %y : tensor<2x6x5xf32>
}

// CHECK-LABEL: func @reduction(
// CHECK: dnn.reorder ins(%arg0 :
// CHECK: %[[Y:.*]] = linalg.generic {{.*}}["parallel", "reduction", "parallel"]} ins(%{{.*}} : tensor<2x5x3xf32>) outs(%arg3 :
// CHECK: return %[[Y]]
func.func @reduction(%x: !first, %w: !filter, %init: !first, %zeros: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %a = dnn.convolution <channels_first> ins(%x, %w : !first, !filter) outs(%init : !first)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %y = linalg.reduce { arith.addf } ins(%a : !first) outs(%zeros : tensor<2x3xf32>) dimensions = [2]
  return %y : tensor<2x3xf32>
}

// One reorder serves all that need the logical order.
// CHECK-LABEL: func @logical_order(
// CHECK: dnn.reorder ins(%arg0 :
// CHECK: %[[A:.*]] = dnn.reorder {{.*}} -> tensor<2x3x5xf32>
// CHECK: tensor.collapse_shape %[[A]]
// CHECK: tensor.extract_slice %[[A]]
// CHECK: tensor.pad %[[A]]
// CHECK: linalg.reduce ins(%[[A]]
// CHECK: scf.yield %[[A]]
// CHECK: "other.use"(%[[A]],
func.func @logical_order(%x: !first, %w: !filter, %init: !first, %start: tensor<2xf32>, %c: i1) {
  %a = dnn.convolution <channels_first> ins(%x, %w : !first, !filter) outs(%init : !first)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !first
  %flat = tensor.collapse_shape %a [[0], [1, 2]] : !first into tensor<2x15xf32>
  %plane = tensor.extract_slice %a[1, 0, 0] [1, 3, 5] [1, 1, 1] : !first to tensor<3x5xf32>
  %ramp = tensor.pad %a low[0, 0, 1] high[0, 0, 0] {
  ^bb0(%n: index, %channel: index, %i: index):
    %0 = tensor.extract %start[%n] : tensor<2xf32>
    tensor.yield %0 : f32
  } : !first to tensor<2x3x6xf32>
  %ordered = linalg.reduce ins(%a : !first) outs(%start : tensor<2xf32>) dimensions = [1, 2]
    (%in: f32, %sum: f32) {
      %0 = arith.subf %in, %sum : f32
      linalg.yield %0 : f32
    }
  %chosen = scf.if %c -> !first {
    scf.yield %a : !first
  } else {
    scf.yield %x : !first
  }
  "other.use"(%a, %flat, %plane, %ramp, %ordered, %chosen)
      : (!first, tensor<2x15xf32>, tensor<3x5xf32>, tensor<2x3x6xf32>, tensor<2xf32>, !first) -> ()
  return
}

// CHECK-LABEL: func @unit_dimensions_reshape(
// CHECK: tensor.expand_shape {{.*}} into tensor<?x1x3xf32>
// CHECK: dnn.convolution <channels_last> {{.*}} !dnn.packed<3x3x1xf32>
// CHECK: tensor.expand_shape {{.*}} into tensor<?x3x1xf32>
!point = tensor<?x3x1xf32>
func.func @unit_dimensions_reshape(%x: !point, %w: !dnn.packed<3x3x1xf32>, %init: !point) -> !point {
  %y = dnn.convolution <channels_first> ins(%x, %w : !point, !dnn.packed<3x3x1xf32>) outs(%init : !point)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !point
  return %y : !point
}

// CHECK-LABEL: func @dynamic_size(
// CHECK: dnn.reorder ins(%arg0 : {{.*}} -> tensor<2x?x3xf32>
// CHECK: %[[A:.*]] = dnn.convolution
// CHECK: %[[ONE:.*]] = arith.constant 1 : index
// CHECK: tensor.dim %[[A]], %[[ONE]]
!long = tensor<2x3x?xf32>
func.func @dynamic_size(%x: !long, %w: !filter, %init: !long) -> index {
  %a = dnn.convolution <channels_first> ins(%x, %w : !long, !filter) outs(%init : !long)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !long
  %c2 = arith.constant 2 : index
  %size = tensor.dim %a, %c2 : !long
  return %size : index
}

// CHECK-LABEL: func @left_alone(
// CHECK: dnn.convolution <channels_first>
// CHECK: linalg.transpose
func.func @left_alone(%x: memref<2x3x5xf32>, %w: memref<3x3x1xf32>, %y: memref<2x3x5xf32>, %t: !first, %init: !last) -> !last {
  dnn.convolution <channels_first> ins(%x, %w : memref<2x3x5xf32>, memref<3x3x1xf32>) outs(%y : memref<2x3x5xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>}
  %moved = linalg.transpose ins(%t : !first) outs(%init : !last) permutation = [0, 2, 1]
  return %moved : !last
}

// CHECK-LABEL: func @cast_before_reshape(
// CHECK-NEXT: %[[IMAGE:.*]] = tensor.expand_shape %arg0
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: dnn.reorder ins(%[[IMAGE]] : tensor<2x3x8xf32>) {{.*}} -> tensor<2x8x3xbf16>
// CHECK: dnn.convolution <channels_last>
// CHECK: dnn.reorder
func.func @cast_before_reshape(%x: tensor<2x24xf32>, %w: tensor<4x3x1xbf16>) -> tensor<2x4x8xf32> {
  %empty = tensor.empty() : tensor<2x24xbf16>
  %narrow = linalg.copy ins(%x : tensor<2x24xf32>) outs(%empty : tensor<2x24xbf16>) -> tensor<2x24xbf16>
  %image = tensor.expand_shape %narrow [[0], [1, 2]] output_shape [2, 3, 8] : tensor<2x24xbf16> into tensor<2x3x8xbf16>
  %init = tensor.empty() : tensor<2x4x8xf32>
  %y = dnn.convolution <channels_first> ins(%image, %w : tensor<2x3x8xbf16>, tensor<4x3x1xbf16>) outs(%init : tensor<2x4x8xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x4x8xf32>
  return %y : tensor<2x4x8xf32>
}

// With no reorder to merge with, the cast stays as it is.
// CHECK-LABEL: func @cast_before_reshape_alone(
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: %[[NARROW:.*]] = linalg.copy
// CHECK-NEXT: %[[FLAT:.*]] = tensor.collapse_shape %[[NARROW]]
// CHECK-NEXT: return %[[FLAT]]
func.func @cast_before_reshape_alone(%x: tensor<2x24xf32>) -> tensor<48xbf16> {
  %empty = tensor.empty() : tensor<2x24xbf16>
  %narrow = linalg.copy ins(%x : tensor<2x24xf32>) outs(%empty : tensor<2x24xbf16>) -> tensor<2x24xbf16>
  %flat = tensor.collapse_shape %narrow [[0, 1]] : tensor<2x24xbf16> into tensor<48xbf16>
  return %flat : tensor<48xbf16>
}
