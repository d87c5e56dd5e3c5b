// RUN: amp-opt %s --amp-fold-conv-bn --verify-diagnostics -o %t
// RUN: FileCheck %s < %t
// RUN: amp-opt %t --amp-fold-conv-bn | diff - %t

!image = tensor<?x2x2xf32>
!vector = tensor<2xf32>

// The deviations are 2 and 4, so the scales are 3 and 0.5. The width equals the
// number of channels, which must not matter.
// CHECK-LABEL: func @constants
// CHECK-SAME: (%[[X:[^:]*]]: {{[^,]*}}, %[[INIT:[^:]*]]:
// CHECK-NEXT: %[[W:.*]] = arith.constant dense<{{\[\[\[}}3.000000e+00], [6.000000e+00]], {{\[\[}}1.500000e+00], [2.000000e+00]]]>
// CHECK-NEXT: %[[B:.*]] = arith.constant dense<[2.200000e+01, 2.650000e+01]>
// CHECK-NEXT: %[[Y:.*]] = dnn.convolution <channels_last> ins(%[[X]], %[[W]] : {{.*}} bias(%[[B]] : {{.*}} outs(%[[INIT]]
// CHECK-NEXT: return %[[Y]]
func.func @constants(%x: !image, %init: !image) -> !image {
  %w = arith.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : tensor<2x2x1xf32>
  %b = arith.constant dense<[5.0, 15.0]> : !vector
  %y = dnn.convolution <channels_last> ins(%x, %w : !image, tensor<2x2x1xf32>) bias(%b : !vector) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %scale = arith.constant dense<[6.0, 2.0]> : !vector
  %shift = arith.constant dense<[10.0, 20.0]> : !vector
  %mean = arith.constant dense<[1.0, 2.0]> : !vector
  %variance = arith.constant dense<[3.0, 15.0]> : !vector
  %z = dnn.batch_norm <channels_last> ins(%y : !image) affine(%scale, %shift : !vector, !vector)
      statistics(%mean, %variance : !vector, !vector) outs(%y : !image) {epsilon = 1.0 : f32} -> !image
  return %z : !image
}

// The resource holds 1, 2, 3, 4, and the new one 2, 4, 9, 12.
// CHECK-LABEL: func @resource
// CHECK-NEXT: arith.constant dense_resource<[[NEW:weights_[0-9]+]]> : tensor<2x2x1xf32>
// CHECK-NEXT: arith.constant dense<[0.000000e+00, -3.000000e+00]>
// CHECK-NEXT: dnn.convolution
// CHECK-NEXT: return
func.func @resource(%x: !image, %init: !image) -> !image {
  %w = arith.constant dense_resource<weights> : tensor<2x2x1xf32>
  %y = dnn.convolution <channels_first> ins(%x, %w : !image, tensor<2x2x1xf32>) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %scale = arith.constant dense<[2.0, 3.0]> : !vector
  %mean = arith.constant dense<[0.0, 1.0]> : !vector
  %zero = arith.constant dense<0.0> : !vector
  %z = dnn.batch_norm <channels_first> ins(%y : !image) affine(%scale, %zero : !vector, !vector)
      statistics(%mean, %zero : !vector, !vector) outs(%init : !image) {epsilon = 1.0 : f32} -> !image
  return %z : !image
}

// CHECK-LABEL: func @frozen
// CHECK-SAME: %[[W:[^:]*]]: tensor<2x2x1xf32> {amp.frozen}
// CHECK: %[[SCALE:.*]] = linalg.generic {{.*}}amp.precision = "f32"
// CHECK: math.sqrt
// CHECK: %[[SCALED:.*]] = linalg.generic {{.*}} ins(%[[W]], %[[SCALE]] : {{.*}}amp.precision = "f32"
// CHECK: %[[BIAS:.*]] = linalg.generic {{.*}}amp.precision = "f32"
// CHECK: %[[Y:.*]] = dnn.convolution <channels_first> ins(%{{.*}}, %[[SCALED]] : {{.*}} bias(%[[BIAS]] :
// CHECK-NEXT: return %[[Y]]
func.func @frozen(%x: !image, %init: !image, %w: tensor<2x2x1xf32> {amp.frozen}, %v: !vector {amp.frozen}) -> !image {
  %y = dnn.convolution <channels_first> ins(%x, %w : !image, tensor<2x2x1xf32>) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %scale = arith.constant dense<[2.0, 3.0]> : !vector
  %z = dnn.batch_norm <channels_first> ins(%y : !image) affine(%scale, %v : !vector, !vector)
      statistics(%v, %v : !vector, !vector) outs(%init : !image) {epsilon = 1.0 : f32} -> !image
  return %z : !image
}

// The norm's channels are the convolution's width.
// CHECK-LABEL: func @other_axis
// CHECK: dnn.batch_norm
func.func @other_axis(%x: !image, %init: !image) -> !image {
  %w = arith.constant dense<1.0> : tensor<2x2x1xf32>
  %y = dnn.convolution <channels_first> ins(%x, %w : !image, tensor<2x2x1xf32>) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %v = arith.constant dense<[2.0, 3.0]> : !vector
  %z = dnn.batch_norm <channels_last> ins(%y : !image) affine(%v, %v : !vector, !vector)
      statistics(%v, %v : !vector, !vector) outs(%init : !image) {epsilon = 1.0 : f32} -> !image
  return %z : !image
}

// CHECK-LABEL: func @after_post_op
// CHECK: dnn.batch_norm
func.func @after_post_op(%x: !image, %init: !image) -> !image {
  %w = arith.constant dense<1.0> : tensor<2x2x1xf32>
  %y = dnn.convolution <channels_first> ins(%x, %w : !image, tensor<2x2x1xf32>) outs(%init : !image) post_ops [relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %v = arith.constant dense<[2.0, 3.0]> : !vector
  %z = dnn.batch_norm <channels_first> ins(%y : !image) affine(%v, %v : !vector, !vector)
      statistics(%v, %v : !vector, !vector) outs(%init : !image) {epsilon = 1.0 : f32} -> !image
  return %z : !image
}

// CHECK-LABEL: func @packed
// CHECK: dnn.batch_norm
func.func @packed(%x: !image, %init: !image, %w: !dnn.packed<2x2x1xf32>) -> !image {
  // expected-remark @below {{batch norm not folded: the weights are already packed}}
  %y = dnn.convolution <channels_first> ins(%x, %w : !image, !dnn.packed<2x2x1xf32>) outs(%init : !image)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> !image
  %v = arith.constant dense<[2.0, 3.0]> : !vector
  %z = dnn.batch_norm <channels_first> ins(%y : !image) affine(%v, %v : !vector, !vector)
      statistics(%v, %v : !vector, !vector) outs(%init : !image) {epsilon = 1.0 : f32} -> !image
  return %z : !image
}

// CHECK-LABEL: func @on_buffers
// CHECK: dnn.batch_norm
func.func @on_buffers(%x: memref<1x2x2xf32>, %y: memref<1x2x2xf32>, %w: memref<2x2x1xf32> {amp.frozen}, %v: memref<2xf32> {amp.frozen}) {
  dnn.convolution <channels_first> ins(%x, %w : memref<1x2x2xf32>, memref<2x2x1xf32>) outs(%y : memref<1x2x2xf32>)
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>}
  dnn.batch_norm <channels_first> ins(%y : memref<1x2x2xf32>) affine(%v, %v : memref<2xf32>, memref<2xf32>)
      statistics(%v, %v : memref<2xf32>, memref<2xf32>) outs(%x : memref<1x2x2xf32>) {epsilon = 1.0 : f32}
  return
}

// CHECK: builtin: {
// CHECK-NEXT: [[NEW]]: "0x4000000000000040000080400000104100004041"
// CHECK-NEXT: }
{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F000000400000404000008040"
    }
  }
#-}
