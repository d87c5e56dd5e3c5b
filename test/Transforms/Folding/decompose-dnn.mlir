// RUN: amp-opt %s --amp-decompose-dnn --mlir-print-local-scope | FileCheck %s

// Integration/ checks the numbers of every op against oneDNN.

// CHECK-LABEL: func @grouped_convolution
// CHECK-SAME: %[[INIT:[^:]*]]: tensor<?x4x4xf16>)
// CHECK: tensor.pad %{{.*}} low[0, 1, 0] high[0, 2, 0]
// CHECK: linalg.fill {{.*}} -> tensor<?x4x4xf32>
// CHECK: linalg.generic
// CHECK-SAME: -> (d0, d3 * 2 + d5 * 3, d1, d4)>, {{.*}} -> (d1, d2, d4, d5)>, {{.*}} -> (d0, d3, d1, d2)>
// CHECK-SAME: ins({{.*}} : tensor<?x11x2x3xbf16>, tensor<2x2x3x2xbf16>) outs({{.*}} : tensor<?x4x2x2xf32>)
// CHECK-SAME: amp.precision = "f32"
// CHECK: linalg.generic {{.*}} outs(%[[INIT]] : {{.*}}amp.precision = "f32"
// CHECK-NEXT: ^bb0(%[[PRODUCTS:.*]]: f32, %[[BIAS:.*]]: f32, %[[OUT:.*]]: f16):
// CHECK-NEXT: %[[ADDEND:.*]] = arith.extf %[[OUT]]
// CHECK-NEXT: %[[BIASED:.*]] = arith.addf %[[PRODUCTS]], %[[BIAS]]
// CHECK-NEXT: %[[TANH:.*]] = math.tanh %[[BIASED]]
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[TANH]], %[[ADDEND]]
// CHECK-NEXT: arith.truncf %[[SUM]] : f32 to f16
func.func @grouped_convolution(%x: tensor<?x8x6xbf16>, %w: tensor<4x3x2xbf16>, %b: tensor<4xf32>,
                               %init: tensor<?x4x4xf16>) -> tensor<?x4x4xf16> {
  %y = dnn.convolution <channels_last> ins(%x, %w : tensor<?x8x6xbf16>, tensor<4x3x2xbf16>)
      bias(%b : tensor<4xf32>) outs(%init : tensor<?x4x4xf16>) post_ops [tanh, sum]
      {strides = array<i64: 2>, dilations = array<i64: 3>, groups = 2, pads_begin = array<i64: 1>,
       pads_end = array<i64: 2>, amp.precision = "f32"} -> tensor<?x4x4xf16>
  return %y : tensor<?x4x4xf16>
}

// CHECK-LABEL: func @visible_pack
// CHECK-NOT: dnn.
// CHECK: linalg.transpose {{.*}} permutation = [0, 2, 1]
// CHECK: %[[Y:.*]] = linalg.generic
// CHECK-SAME: -> (d1, d0, d3)>, {{.*}} -> (0, d3, d2)>, {{.*}} -> (d2, d0, d1)>
// CHECK: return %[[Y]]
func.func @visible_pack(%x: tensor<8x2x16xf32>, %w: tensor<1x4x16xf32>, %init: tensor<4x2x8xf32>) -> tensor<4x2x8xf32> {
  %packed = dnn.pack %w {permutation = array<i64: 0, 2, 1>} : tensor<1x4x16xf32> -> !dnn.packed<1x16x4xf32>
  %y = dnn.matmul ins(%x, %packed : tensor<8x2x16xf32>, !dnn.packed<1x16x4xf32>) outs(%init : tensor<4x2x8xf32>)
      {source_permutation = array<i64: 1, 0, 2>, result_permutation = array<i64: 1, 2, 0>} -> tensor<4x2x8xf32>
  return %y : tensor<4x2x8xf32>
}

// The old contents of the destination are not read.
// CHECK-LABEL: func @reorder
// CHECK: linalg.generic {{.*}} -> (d2, d0, d1)>, {{.*}} -> (d0, d1, d2)>
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.extf %{{.*}} : bf16 to f32
// CHECK-NEXT: arith.truncf %{{.*}} : f32 to f16
// CHECK-NEXT: linalg.yield
func.func @reorder(%x: tensor<2x3x4xbf16>, %init: tensor<3x4x2xf16>) -> tensor<3x4x2xf16> {
  %y = dnn.reorder ins(%x : tensor<2x3x4xbf16>) outs(%init : tensor<3x4x2xf16>)
      {permutation = array<i64: 1, 2, 0>} -> tensor<3x4x2xf16>
  return %y : tensor<3x4x2xf16>
}

// CHECK-LABEL: func @left_alone
// CHECK-NEXT: dnn.matmul
// CHECK-NEXT: dnn.softmax
// CHECK-NEXT: dnn.pack
func.func @left_alone(%x: tensor<2x2xf32>, %w: !dnn.packed<2x2xf32>, %buffer: memref<2xf32>)
    -> (tensor<2x2xf32>, !dnn.packed<2x2xf32>) {
  %y = dnn.matmul ins(%x, %w : tensor<2x2xf32>, !dnn.packed<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  dnn.softmax ins(%buffer : memref<2xf32>) outs(%buffer : memref<2xf32>) {axis = 0}
  %packed = dnn.pack %x : tensor<2x2xf32> -> !dnn.packed<2x2xf32>
  return %y, %packed : tensor<2x2xf32>, !dnn.packed<2x2xf32>
}

// The sum is not rounded, and the result is rounded once.
// CHECK-LABEL: func @rms_norm
// CHECK: arith.addf
// CHECK-NEXT: linalg.yield %{{.*}} : f32
// CHECK-NOT: arith.subf
// CHECK: math.sqrt
// CHECK-NEXT: arith.divf
// CHECK-NEXT: arith.truncf %{{.*}} : f32 to bf16
func.func @rms_norm(%x: tensor<2x?xbf16>, %skip: tensor<2x?xf16>) -> tensor<2x?xbf16> {
  %y = dnn.layer_norm ins(%x : tensor<2x?xbf16>) addend(%skip : tensor<2x?xf16>) outs(%x : tensor<2x?xbf16>)
      {epsilon = 1.0e-6 : f32, rms} -> tensor<2x?xbf16>
  return %y : tensor<2x?xbf16>
}

// CHECK-LABEL: func @attention
// CHECK: linalg.generic {{.*}} -> (d0, d1, d3)>, {{.*}} -> (0, d3, d2)>, {{.*}} outs(%{{.*}} : tensor<2x3x5xf32>)
// CHECK: linalg.generic {{.*}} -> (d0, 0, d2)>
// CHECK: linalg.index 2
// CHECK: arith.truncf %{{.*}} : f32 to f16
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : tensor<2x3x5xf16>, tensor<2x5x4xf16>) outs(%{{.*}} : tensor<2x3x4xf32>)
func.func @attention(%q: tensor<2x3x4xf32>, %k: tensor<1x4x5xf32>, %v: tensor<2x5x4xf16>, %keep: tensor<2x1x5xi1>)
    -> tensor<2x3x4xf32> {
  %y = dnn.attention ins(%q, %k, %v : tensor<2x3x4xf32>, tensor<1x4x5xf32>, tensor<2x5x4xf16>)
      mask(%keep : tensor<2x1x5xi1>) outs(%q : tensor<2x3x4xf32>)
      {scale = 0.5 : f32, causal, key_permutation = array<i64: 0, 2, 1>} -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}
