// RUN: amp-opt %s --amp-tile-batch | FileCheck %s
// RUN: amp-opt %s --amp-tile-batch=max-weight-bytes=300 | FileCheck %s --check-prefix=CUT
// RUN: amp-opt %s --amp-tile-batch --amp-bufferize --cse --canonicalize | FileCheck %s --check-prefix=BUFFERS

!weights = tensor<8x8x1xf32>
!images = tensor<5x12000x8xf32>
!batch = tensor<?x12000x8xf32>
#same = affine_map<(n, x, c) -> (n, x, c)>
#mirrored = affine_map<(n, x, c) -> (4 - n, x, c)>

// CHECK-LABEL: func @chain(
// CHECK: %[[STEP:.*]] = call @ampChooseBatchTile(
// CHECK: scf.for %[[FIRST:.*]] = {{.*}} step %[[STEP]] iter_args(%[[ALL:.*]] = %
// CHECK: %[[TILE:.*]] = tensor.extract_slice %[[ALL]][%[[FIRST]], 0, 0]
// CHECK: dnn.convolution {{.*}} outs(%[[TILE]] : tensor<?x12000x8xf32>)
// CHECK: linalg.generic
// CHECK: %[[SUM:.*]] = dnn.convolution
// CHECK: tensor.insert_slice %[[SUM]] into %[[ALL]][%[[FIRST]], 0, 0]
// BUFFERS-LABEL: func @chain(
// BUFFERS-NOT: memref.copy
// BUFFERS: return
func.func @chain(%x: !images, %w: !weights {amp.frozen}) -> (!images) {
  %empty = tensor.empty() : !images
  %0 = dnn.convolution <channels_last> ins(%x, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %1 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%0 : !images) outs(%empty : !images) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> !images
  %2 = dnn.convolution <channels_last> ins(%1, %w : !images, !weights) outs(%0 : !images) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  return %2 : !images
}

// CHECK-LABEL: func @dynamic(
// CHECK: cf.assert {{.*}} "the operands' batches differ in size"
// CHECK: scf.for
func.func @dynamic(%x: !batch, %skip: !batch, %w: !weights {amp.frozen}) -> (!batch) {
  %0 = dnn.convolution <channels_last> ins(%x, %w : !batch, !weights) outs(%skip : !batch) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !batch
  %1 = dnn.convolution <channels_last> ins(%0, %w : !batch, !weights) outs(%x : !batch) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !batch
  return %1 : !batch
}

// The weights are too many after the second op, but %0 lives until the third.
// CUT-LABEL: func @long(
// CUT: scf.for
// CUT-COUNT-3: dnn.convolution
// CUT-NEXT: tensor.insert_slice
// CUT: scf.for
// CUT-COUNT-2: dnn.convolution
// CHECK-LABEL: func @long(
// CHECK: scf.for
// CHECK-NOT: scf.for
func.func @long(%x: !images, %w: !weights {amp.frozen}) -> (!images) {
  %empty = tensor.empty() : !images
  %0 = dnn.convolution <channels_last> ins(%x, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %1 = dnn.convolution <channels_last> ins(%0, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %2 = dnn.convolution <channels_last> ins(%1, %w : !images, !weights) outs(%0 : !images) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %3 = dnn.convolution <channels_last> ins(%2, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %4 = dnn.convolution <channels_last> ins(%3, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  return %4 : !images
}

// CHECK-LABEL: func @mixes_images(
// CHECK-NOT: scf.for
func.func @mixes_images(%x: !images, %w: !weights {amp.frozen}) -> (!images) {
  %empty = tensor.empty() : !images
  %0 = dnn.convolution <channels_last> ins(%x, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %1 = linalg.generic {indexing_maps = [#mirrored, #same], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%0 : !images) outs(%empty : !images) {
  ^bb0(%in: f32, %out: f32):
    %value = arith.negf %in : f32
    linalg.yield %value : f32
  } -> !images
  %2 = dnn.convolution <channels_last> ins(%1, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  %3 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%2 : !images) outs(%empty : !images) {
  ^bb0(%in: f32, %out: f32):
    %image = linalg.index 0 : index
    %integer = arith.index_cast %image : index to i32
    %float = arith.sitofp %integer : i32 to f32
    %value = arith.addf %in, %float : f32
    linalg.yield %value : f32
  } -> !images
  %4 = dnn.convolution <channels_last> ins(%3, %w : !images, !weights) outs(%empty : !images)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !images
  return %4 : !images
}

// CHECK-LABEL: func @one_image(
// CHECK-NOT: scf.for
func.func @one_image(%x: tensor<1x99000x8xf32>, %w: !weights) -> (tensor<1x99000x8xf32>) {
  %0 = dnn.convolution <channels_last> ins(%x, %w : tensor<1x99000x8xf32>, !weights) outs(%x : tensor<1x99000x8xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x99000x8xf32>
  %1 = dnn.convolution <channels_last> ins(%0, %w : tensor<1x99000x8xf32>, !weights) outs(%x : tensor<1x99000x8xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x99000x8xf32>
  return %1 : tensor<1x99000x8xf32>
}

// CHECK-LABEL: func @small(
// CHECK-NOT: scf.for
func.func @small(%x: tensor<4x10x8xf32>, %w: !weights) -> (tensor<4x10x8xf32>) {
  %0 = dnn.convolution <channels_last> ins(%x, %w : tensor<4x10x8xf32>, !weights) outs(%x : tensor<4x10x8xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<4x10x8xf32>
  %1 = dnn.convolution <channels_last> ins(%0, %w : tensor<4x10x8xf32>, !weights) outs(%x : tensor<4x10x8xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<4x10x8xf32>
  return %1 : tensor<4x10x8xf32>
}

// CHECK-LABEL: func @computed_weights(
// CHECK-NOT: scf.for
func.func @computed_weights(%x: tensor<8x8x?xf32>, %w: !weights, %out: tensor<8x8x?xf32>) -> (tensor<8x8x?xf32>) {
  %0 = dnn.convolution <channels_first> ins(%x, %w : tensor<8x8x?xf32>, !weights) outs(%out : tensor<8x8x?xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<8x8x?xf32>
  %1 = dnn.convolution <channels_first> ins(%x, %0 : tensor<8x8x?xf32>, tensor<8x8x?xf32>) outs(%out : tensor<8x8x?xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<8x8x?xf32>
  return %1 : tensor<8x8x?xf32>
}
