// RUN: amp-opt %s --allow-unregistered-dialect --amp-raise-to-dnn | FileCheck %s --implicit-check-not=dnn.

!m = tensor<4x4xf32>

// CHECK-LABEL: func @memrefs(
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.conv_2d
// CHECK-NEXT: linalg.softmax
func.func @memrefs(%x: memref<4x4xf32>, %w: memref<1x1xf32>, %y: memref<4x4xf32>) {
  linalg.matmul ins(%x, %x : memref<4x4xf32>, memref<4x4xf32>) outs(%y : memref<4x4xf32>)
  linalg.conv_2d ins(%x, %w : memref<4x4xf32>, memref<1x1xf32>) outs(%y : memref<4x4xf32>)
  linalg.softmax dimension(1) ins(%x : memref<4x4xf32>) outs(%y : memref<4x4xf32>)
  return
}

// CHECK-LABEL: func @other_types(
// CHECK-COUNT-4: linalg.matmul
func.func @other_types(%x: !m, %double: tensor<4x4xf64>, %bytes: tensor<4x4xi8>, %encoded: tensor<4x4xf32, "tiled">)
    -> (tensor<4x4xf64>, !m, !m, !m) {
  %0 = linalg.matmul ins(%x, %x : !m, !m) outs(%double : tensor<4x4xf64>) -> tensor<4x4xf64>
  %1 = linalg.matmul ins(%double, %x : tensor<4x4xf64>, !m) outs(%x : !m) -> !m
  %2 = linalg.matmul ins(%x, %bytes : !m, tensor<4x4xi8>) outs(%x : !m) -> !m
  %3 = linalg.matmul ins(%x, %encoded : !m, tensor<4x4xf32, "tiled">) outs(%x : !m) -> !m
  return %0, %1, %2, %3 : tensor<4x4xf64>, !m, !m, !m
}

// CHECK-LABEL: func @empty_sum(
// CHECK-NEXT: linalg.matmul
func.func @empty_sum(%x: tensor<4x0xf32>, %w: tensor<0x4xf32>, %start: !m) -> !m {
  %y = linalg.matmul ins(%x, %w : tensor<4x0xf32>, tensor<0x4xf32>) outs(%start : !m) -> !m
  return %y : !m
}

// CHECK-LABEL: func @dynamic_window_or_groups(
// CHECK-NEXT: linalg.conv_1d
// CHECK-NEXT: linalg.depthwise_conv_1d_nwc_wc
func.func @dynamic_window_or_groups(%v: tensor<?xf32>, %x: tensor<1x6x?xf32>, %w: tensor<3x?xf32>, %start: tensor<1x4x?xf32>)
    -> (tensor<?xf32>, tensor<1x4x?xf32>) {
  %0 = linalg.conv_1d ins(%v, %v : tensor<?xf32>, tensor<?xf32>) outs(%v : tensor<?xf32>) -> tensor<?xf32>
  %1 = linalg.depthwise_conv_1d_nwc_wc ins(%x, %w : tensor<1x6x?xf32>, tensor<3x?xf32>) outs(%start : tensor<1x4x?xf32>) -> tensor<1x4x?xf32>
  return %0, %1 : tensor<?xf32>, tensor<1x4x?xf32>
}

// CHECK-LABEL: func @side_effect(
// CHECK: "other.log"
func.func @side_effect(%x: !m) -> !m {
  %y = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%x, %x : !m, !m) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    "other.log"(%0) : (f32) -> ()
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> !m
  return %y : !m
}

// The regions of an unregistered op may hold cycles.
// CHECK-LABEL: func @cycle(
// CHECK: linalg.transpose
// CHECK: linalg.matmul
func.func @cycle(%x: !m) {
  "other.graph"() ({
    %w = linalg.transpose ins(%w : !m) outs(%x : !m) permutation = [1, 0]
    %y = linalg.matmul ins(%x, %w : !m, !m) outs(%x : !m) -> !m
    "other.use"(%y) : (!m) -> ()
  }) : () -> ()
  return
}
