// RUN: amp-opt %s --amp-mixed-precision | FileCheck %s

!t = tensor<8x8xf32>

// CHECK-LABEL: func @stream
// CHECK:       dnn.matmul {{.*}} post_ops [sum] -> tensor<8x8xf32>
// CHECK:       dnn.layer_norm ins(%{{.*}} : tensor<8x8xf32>) {{.*}} -> tensor<8x8xbf16>
// CHECK:       dnn.matmul {{.*}} post_ops [sum] -> tensor<8x8xf32>
// CHECK:       dnn.layer_norm ins(%{{.*}} : tensor<8x8xf32>) {{.*}} -> tensor<8x8xbf16>
func.func @stream(%x: !t, %w: !t {amp.frozen}) -> !t {
  %out = tensor.empty() : !t
  %0 = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %1 = dnn.matmul ins(%x, %w : !t, !t) outs(%0 : !t) post_ops [sum] -> !t
  %2 = dnn.layer_norm ins(%1 : !t) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %3 = dnn.matmul ins(%2, %w : !t, !t) outs(%1 : !t) post_ops [sum] -> !t
  %4 = dnn.layer_norm ins(%3 : !t) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %5 = dnn.matmul ins(%4, %w : !t, !t) outs(%out : !t) -> !t
  return %5 : !t
}

// Sums that no norm reads, as in a ResNet whose norms are folded, may be narrow.
// CHECK-LABEL:   func @no_norm
// CHECK-COUNT-2: post_ops [sum] -> tensor<8x8xbf16>
func.func @no_norm(%x: !t, %w: !t {amp.frozen}) -> !t {
  %out = tensor.empty() : !t
  %0 = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %1 = dnn.matmul ins(%x, %w : !t, !t) outs(%0 : !t) post_ops [sum] -> !t
  %2 = dnn.matmul ins(%1, %w : !t, !t) outs(%1 : !t) post_ops [sum] -> !t
  %3 = dnn.matmul ins(%2, %w : !t, !t) outs(%out : !t) -> !t
  return %3 : !t
}

// The last sum may be a norm's addend. Its new term is read once, and may be narrow.
// CHECK-LABEL: func @ends_in_an_addend
// CHECK:       dnn.matmul {{.*}} post_ops [sum] -> tensor<8x8xf32>
// CHECK:       dnn.layer_norm ins(%{{.*}} : tensor<8x8xf32>) addend(%{{.*}} : tensor<8x8xbf16>)
func.func @ends_in_an_addend(%x: !t, %w: !t {amp.frozen}) -> !t {
  %out = tensor.empty() : !t
  %0 = dnn.matmul ins(%x, %w : !t, !t) outs(%out : !t) -> !t
  %1 = dnn.matmul ins(%x, %w : !t, !t) outs(%0 : !t) post_ops [sum] -> !t
  %2 = dnn.layer_norm ins(%1 : !t) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %3 = dnn.matmul ins(%2, %w : !t, !t) outs(%out : !t) -> !t
  %4 = dnn.layer_norm ins(%1 : !t) addend(%3 : !t) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %5 = dnn.matmul ins(%4, %w : !t, !t) outs(%out : !t) -> !t
  return %5 : !t
}

// So may every sum, where the stream goes through the norms.
// CHECK-LABEL: func @only_addends
// CHECK:       %[[Y:.*]] = dnn.layer_norm {{.*}} -> tensor<8x8xf32>
// CHECK:       dnn.layer_norm ins(%{{.*}} : tensor<8x8xbf16>) addend(%[[Y]] : tensor<8x8xf32>)
func.func @only_addends(%x: !t, %w: !t {amp.frozen}) -> !t {
  %out = tensor.empty() : !t
  %0 = dnn.layer_norm ins(%x : !t) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %1 = dnn.matmul ins(%0, %w : !t, !t) outs(%out : !t) -> !t
  %2 = dnn.layer_norm ins(%1 : !t) addend(%0 : !t) outs(%out : !t) {epsilon = 1.0e-5 : f32} -> !t
  %3 = dnn.matmul ins(%2, %w : !t, !t) outs(%out : !t) -> !t
  return %3 : !t
}
