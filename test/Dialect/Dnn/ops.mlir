// RUN: amp-opt %s | amp-opt | FileCheck %s
// RUN: amp-opt %s --mlir-print-op-generic | amp-opt | FileCheck %s
// RUN: amp-opt %s --emit-bytecode | amp-opt | FileCheck %s

// CHECK-LABEL: func @convolution
// CHECK: dnn.convolution <channels_last> ins(%{{.*}}, %{{.*}} : tensor<?x8x8x6xbf16>, tensor<4x3x3x3xbf16>)
// CHECK-SAME: bias(%{{.*}} : tensor<4xf32>) outs(%{{.*}} : tensor<?x4x6x4xf16>)
// CHECK-SAME: post_ops [sum, relu, relu(5.000000e-01), clip(0xFF800000, 6.000000e+00)]
// CHECK-SAME: groups = 2
func.func @convolution(%x: tensor<?x8x8x6xbf16>, %w: tensor<4x3x3x3xbf16>, %b: tensor<4xf32>,
                       %init: tensor<?x4x6x4xf16>) -> tensor<?x4x6x4xf16> {
  %y = dnn.convolution <channels_last> ins(%x, %w : tensor<?x8x8x6xbf16>, tensor<4x3x3x3xbf16>)
      bias(%b : tensor<4xf32>) outs(%init : tensor<?x4x6x4xf16>)
      post_ops [sum, relu, relu(0.5), clip(0xFF800000, 6.0)]
      {strides = array<i64: 2, 1>, dilations = array<i64: 1, 2>, groups = 2,
       pads_begin = array<i64: 1, 1>, pads_end = array<i64: 0, 1>} -> tensor<?x4x6x4xf16>
  return %y : tensor<?x4x6x4xf16>
}

// CHECK-LABEL: func @matmul
// CHECK: %[[PACKED:.*]] = dnn.pack %{{.*}} {permutation = array<i64: 1, 0>} : tensor<4x16xbf16> -> !dnn.packed<16x4xbf16>
// CHECK: dnn.matmul ins(%{{.*}}, %[[PACKED]] : tensor<8x2x16xbf16>, !dnn.packed<16x4xbf16>)
// CHECK-SAME: post_ops [gelu_erf] {source_permutation = array<i64: 1, 0, 2>} -> tensor<2x8x4xf32>
func.func @matmul(%x: tensor<8x2x16xbf16>, %w: tensor<4x16xbf16>, %init: tensor<2x8x4xf32>) -> tensor<2x8x4xf32> {
  %packed = dnn.pack %w {permutation = array<i64: 1, 0>} : tensor<4x16xbf16> -> !dnn.packed<16x4xbf16>
  %y = dnn.matmul ins(%x, %packed : tensor<8x2x16xbf16>, !dnn.packed<16x4xbf16>)
      outs(%init : tensor<2x8x4xf32>) post_ops [gelu_erf]
      {source_permutation = array<i64: 1, 0, 2>} -> tensor<2x8x4xf32>
  return %y : tensor<2x8x4xf32>
}

// CHECK-LABEL: func @pool
// CHECK: dnn.pool <average_exclude_padding> <channels_first> ins(%{{.*}} : tensor<1x3x8xf32>) outs(%{{.*}} : tensor<1x3x4xf32>)
func.func @pool(%x: tensor<1x3x8xf32>, %init: tensor<1x3x4xf32>) -> tensor<1x3x4xf32> {
  %y = dnn.pool <average_exclude_padding> <channels_first> ins(%x : tensor<1x3x8xf32>) outs(%init : tensor<1x3x4xf32>)
      {window = array<i64: 3>, strides = array<i64: 2>, dilations = array<i64: 1>,
       pads_begin = array<i64: 1>, pads_end = array<i64: 1>} -> tensor<1x3x4xf32>
  return %y : tensor<1x3x4xf32>
}

// CHECK-LABEL: func @on_buffers
// CHECK: dnn.batch_norm <channels_first> ins(%{{.*}} : memref<2x3xbf16>) affine({{.*}}) statistics({{.*}}) outs(%{{.*}} : memref<2x3xf32>) {epsilon = 1.000000e-03 : f32}
// CHECK: dnn.softmax ins(%{{.*}} : memref<2x3xf32>) outs(%{{.*}} : memref<2x3xbf16>) {axis = 1 : i64, log}
// CHECK: dnn.reorder ins(%{{.*}} : memref<2x3xbf16>) outs(%{{.*}} : memref<3x2xf32, strided<[4, 1]>>) {permutation = array<i64: 1, 0>}
func.func @on_buffers(%x: memref<2x3xbf16>, %v: memref<3xf32>, %y: memref<2x3xf32>,
                      %z: memref<3x2xf32, strided<[4, 1]>>) {
  dnn.batch_norm <channels_first> ins(%x : memref<2x3xbf16>) affine(%v, %v : memref<3xf32>, memref<3xf32>)
      statistics(%v, %v : memref<3xf32>, memref<3xf32>) outs(%y : memref<2x3xf32>) {epsilon = 1.0e-3 : f32}
  dnn.softmax ins(%y : memref<2x3xf32>) outs(%x : memref<2x3xbf16>) {axis = 1, log}
  dnn.reorder ins(%x : memref<2x3xbf16>) outs(%z : memref<3x2xf32, strided<[4, 1]>>) {permutation = array<i64: 1, 0>}
  return
}
