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

// CHECK-LABEL: func @layer_norm
// CHECK: dnn.layer_norm ins(%{{.*}} : tensor<?x8xbf16>) addend(%{{.*}} : tensor<2x8xf32>) scale(%{{[^ ]*}} : tensor<8xf32>)
// CHECK-SAME: shift(%{{.*}} : tensor<8xf32>) outs(%{{.*}} : tensor<2x8xf16>) {epsilon = 5.000000e-01 : f32} -> tensor<2x8xf16>
// CHECK: dnn.layer_norm ins(%{{[^ ]*}} : tensor<8xf32>) shift(%{{[^ ]*}} : tensor<8xf32>) outs({{.*}}) {epsilon = 0.000000e+00 : f32, rms}
func.func @layer_norm(%x: tensor<?x8xbf16>, %skip: tensor<2x8xf32>, %v: tensor<8xf32>, %init: tensor<2x8xf16>) {
  %0 = dnn.layer_norm ins(%x : tensor<?x8xbf16>) addend(%skip : tensor<2x8xf32>) scale(%v : tensor<8xf32>)
      shift(%v : tensor<8xf32>) outs(%init : tensor<2x8xf16>) {epsilon = 0.5 : f32} -> tensor<2x8xf16>
  %1 = dnn.layer_norm ins(%v : tensor<8xf32>) shift(%v : tensor<8xf32>) outs(%v : tensor<8xf32>)
      {epsilon = 0.0 : f32, rms} -> tensor<8xf32>
  return
}

// CHECK-LABEL: func @attention
// CHECK: dnn.attention ins(%{{.*}} : tensor<8x2x4xbf16>, tensor<1x?x4xbf16>, tensor<2x6x5xf16>) mask(%{{.*}} : tensor<1x1x6xi1>)
// CHECK-SAME: {causal, query_permutation = array<i64: 1, 0, 2>, scale = 5.000000e-01 : f32, zero_masked_rows} -> tensor<2x8x5xf32>
// CHECK: dnn.attention ins(%{{.*}} : memref<3x3xf32>, memref<3x3xf32>, memref<3x3xf32>) outs(%{{.*}} : memref<3x3xbf16>) {scale
func.func @attention(%q: tensor<8x2x4xbf16>, %k: tensor<1x?x4xbf16>, %v: tensor<2x6x5xf16>, %keep: tensor<1x1x6xi1>,
                     %init: tensor<2x8x5xf32>, %x: memref<3x3xf32>, %y: memref<3x3xbf16>) {
  %0 = dnn.attention ins(%q, %k, %v : tensor<8x2x4xbf16>, tensor<1x?x4xbf16>, tensor<2x6x5xf16>)
      mask(%keep : tensor<1x1x6xi1>) outs(%init : tensor<2x8x5xf32>)
      {scale = 0.5 : f32, causal, zero_masked_rows, query_permutation = array<i64: 1, 0, 2>} -> tensor<2x8x5xf32>
  dnn.attention ins(%x, %x, %x : memref<3x3xf32>, memref<3x3xf32>, memref<3x3xf32>) outs(%y : memref<3x3xbf16>) {scale = 1.0 : f32}
  return
}
