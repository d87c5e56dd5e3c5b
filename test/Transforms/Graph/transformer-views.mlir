// RUN: amp-opt %s --amp-to-onednn | FileCheck %s --implicit-check-not=linalg.transpose --implicit-check-not=dnn.reorder --implicit-check-not=tensor.concat

!heads = tensor<2x5x4xf32>

// CHECK-LABEL: func @packed_qkv(
// CHECK: dnn.attention {{.*}} : tensor<5x2x4xbf16>, tensor<5x2x4xbf16>, tensor<5x2x4xbf16>)
func.func @packed_qkv(%x: tensor<5x3x2x4xf32>) -> !heads {
  %e = tensor.empty() : tensor<3x2x5x4xf32>
  %t = linalg.transpose ins(%x : tensor<5x3x2x4xf32>) outs(%e : tensor<3x2x5x4xf32>) permutation = [1, 2, 0, 3]
  %q = tensor.extract_slice %t[0, 0, 0, 0] [1, 2, 5, 4] [1, 1, 1, 1] : tensor<3x2x5x4xf32> to !heads
  %k = tensor.extract_slice %t[1, 0, 0, 0] [1, 2, 5, 4] [1, 1, 1, 1] : tensor<3x2x5x4xf32> to !heads
  %v = tensor.extract_slice %t[2, 0, 0, 0] [1, 2, 5, 4] [1, 1, 1, 1] : tensor<3x2x5x4xf32> to !heads
  %f = tensor.empty() : !heads
  %y = dnn.attention ins(%q, %k, %v : !heads, !heads, !heads) outs(%f : !heads) {scale = 0.5 : f32} -> !heads
  return %y : !heads
}

!tokens = tensor<?x6x4xf32>
!groups = tensor<2x3x?x4xf32>
!shared = tensor<2x1x7x4xf32>

// CHECK-LABEL: func @grouped_queries(
// CHECK: dnn.attention {{.*}} {query_permutation = array<i64: 1, 2, 0, 3>, result_permutation = array<i64: 1, 2, 0, 3>
func.func @grouped_queries(%x: !tokens, %kv: !shared) -> !tokens {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !tokens
  %e = tensor.empty(%n) : tensor<6x?x4xf32>
  %t = linalg.transpose ins(%x : !tokens) outs(%e : tensor<6x?x4xf32>) permutation = [1, 0, 2]
  %q = tensor.expand_shape %t [[0, 1], [2], [3]] output_shape [2, 3, %n, 4] : tensor<6x?x4xf32> into !groups
  %f = tensor.empty(%n) : !groups
  %y = dnn.attention ins(%q, %kv, %kv : !groups, !shared, !shared) outs(%f : !groups) {scale = 0.5 : f32} -> !groups
  %merged = tensor.collapse_shape %y [[0, 1], [2], [3]] : !groups into tensor<6x?x4xf32>
  %g = tensor.empty(%n) : !tokens
  %z = linalg.transpose ins(%merged : tensor<6x?x4xf32>) outs(%g : !tokens) permutation = [1, 0, 2]
  return %z : !tokens
}

// CHECK-LABEL: func @patches_to_tokens(
// CHECK: %[[Y:.*]] = dnn.convolution
// CHECK: %[[TOKENS:.*]] = tensor.collapse_shape %[[Y]]
// CHECK: return %[[TOKENS]]
func.func @patches_to_tokens(%x: tensor<2x1x4x6xf32>, %w: tensor<5x1x2x2xf32>) -> tensor<2x6x5xf32> {
  %e = tensor.empty() : tensor<2x5x2x3xf32>
  %y = dnn.convolution <channels_first> ins(%x, %w : tensor<2x1x4x6xf32>, tensor<5x1x2x2xf32>) outs(%e : tensor<2x5x2x3xf32>)
      {strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>, pads_begin = array<i64: 0, 0>, pads_end = array<i64: 0, 0>} -> tensor<2x5x2x3xf32>
  %flat = tensor.collapse_shape %y [[0], [1], [2, 3]] : tensor<2x5x2x3xf32> into tensor<2x5x6xf32>
  %f = tensor.empty() : tensor<2x6x5xf32>
  %z = linalg.transpose ins(%flat : tensor<2x5x6xf32>) outs(%f : tensor<2x6x5xf32>) permutation = [0, 2, 1]
  return %z : tensor<2x6x5xf32>
}

!half = tensor<2x5x2xf32>

// CHECK-LABEL: func @rotary_embedding(
// CHECK: linalg.generic
// CHECK: arith.select
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @rotary_embedding(%x: tensor<5x2x4xf32>, %cos: !heads, %sin: !heads) -> !heads {
  %e = tensor.empty() : !heads
  %t = linalg.transpose ins(%x : tensor<5x2x4xf32>) outs(%e : !heads) permutation = [1, 0, 2]
  %low = tensor.extract_slice %t[0, 0, 0] [2, 5, 2] [1, 1, 1] : !heads to !half
  %high = tensor.extract_slice %t[0, 0, 2] [2, 5, 2] [1, 1, 1] : !heads to !half
  %negated = arith.negf %high : !half
  %turned = tensor.concat dim(2) %negated, %low : (!half, !half) -> !heads
  %0 = arith.mulf %t, %cos : !heads
  %1 = arith.mulf %turned, %sin : !heads
  %y = arith.addf %0, %1 : !heads
  return %y : !heads
}

// CHECK-LABEL: func @unequal_parts(
// CHECK: tensor.concat
func.func @unequal_parts(%x: !heads) -> !heads {
  %low = tensor.extract_slice %x[0, 0, 0] [2, 5, 1] [1, 1, 1] : !heads to tensor<2x5x1xf32>
  %high = tensor.extract_slice %x[0, 0, 1] [2, 5, 3] [1, 1, 1] : !heads to tensor<2x5x3xf32>
  %turned = tensor.concat dim(2) %high, %low : (tensor<2x5x3xf32>, tensor<2x5x1xf32>) -> !heads
  %y = arith.mulf %turned, %x : !heads
  return %y : !heads
}

!cache = tensor<2x?x4xf32>
!step = tensor<2x1x4xf32>

// One query reads its cache as it is, and its heads move by reshapes.
// CHECK-LABEL: func @decoding_step(
// CHECK-NOT: linalg.generic
// CHECK: dnn.attention {{.*}} tensor<2x?x4xf32>, tensor<2x?x4xf32>) {{.*}}xbf16>
// CHECK-NOT: linalg.generic
// CHECK: dnn.matmul
func.func @decoding_step(%q: !step, %kv: !cache, %w: tensor<8x3xf32> {amp.frozen}) -> tensor<1x3xf32> {
  %y = dnn.attention ins(%q, %kv, %kv : !step, !cache, !cache) outs(%q : !step) {scale = 0.5 : f32, zero_masked_rows} -> !step
  %e = tensor.empty() : tensor<1x2x4xf32>
  %t = linalg.transpose ins(%y : !step) outs(%e : tensor<1x2x4xf32>) permutation = [1, 0, 2]
  %row = tensor.collapse_shape %t [[0], [1, 2]] : tensor<1x2x4xf32> into tensor<1x8xf32>
  %f = tensor.empty() : tensor<1x3xf32>
  %z = dnn.matmul ins(%row, %w : tensor<1x8xf32>, tensor<8x3xf32>) outs(%f : tensor<1x3xf32>) -> tensor<1x3xf32>
  return %z : tensor<1x3xf32>
}

!row = tensor<1x8xf32>

// CHECK-LABEL: func @residual_of_one_row(
// CHECK: dnn.matmul
// CHECK-NOT: bias
// CHECK-SAME: post_ops [sum]
func.func @residual_of_one_row(%x: !row, %w: tensor<8x8xf32> {amp.frozen}) -> !row {
  %e = tensor.empty() : !row
  %stream = arith.negf %x : !row
  %0 = dnn.layer_norm ins(%stream : !row) outs(%e : !row) {epsilon = 1.0e-5 : f32, rms} -> !row
  %1 = dnn.matmul ins(%0, %w : !row, tensor<8x8xf32>) outs(%e : !row) -> !row
  %y = arith.addf %stream, %1 : !row
  return %y : !row
}
