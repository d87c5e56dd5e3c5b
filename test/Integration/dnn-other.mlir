// With no contraction to narrow, every type compiles these alike.
// RUN: %compare %s --types f32

!image = tensor<2x3x7x8xf32>
!pooled = tensor<2x3x4x4xf32>

func.func @pool(%x: !image, %narrow: tensor<1x9x4xbf16>) -> (!pooled, !pooled, !pooled, tensor<1x4x4xbf16>) {
  %empty = tensor.empty() : !pooled
  %0 = dnn.pool <max> <channels_first> ins(%x : !image) outs(%empty : !pooled)
      {window = array<i64: 3, 2>, strides = array<i64: 2, 2>, dilations = array<i64: 1, 2>,
       pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 0>} -> !pooled
  %1 = dnn.pool <average> <channels_first> ins(%x : !image) outs(%empty : !pooled)
      {window = array<i64: 3, 2>, strides = array<i64: 2, 2>, dilations = array<i64: 1, 2>,
       pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 0>} -> !pooled
  %2 = dnn.pool <average_exclude_padding> <channels_first> ins(%x : !image) outs(%empty : !pooled)
      {window = array<i64: 3, 2>, strides = array<i64: 2, 2>, dilations = array<i64: 1, 2>,
       pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 0>} -> !pooled
  %blank = tensor.empty() : tensor<1x4x4xbf16>
  %3 = dnn.pool <average> <channels_last> ins(%narrow : tensor<1x9x4xbf16>) outs(%blank : tensor<1x4x4xbf16>)
      {window = array<i64: 3>, strides = array<i64: 2>, dilations = array<i64: 1>,
       pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<1x4x4xbf16>
  return %0, %1, %2, %3 : !pooled, !pooled, !pooled, tensor<1x4x4xbf16>
}

!cube = tensor<5x5x5xf32>
!vector = tensor<5xf32>
func.func @batch_norm(%x: !cube, %scale: !vector, %shift: !vector, %mean: !vector, %variance: !vector {test.positive})
    -> (!cube, !cube) {
  %0 = dnn.batch_norm <channels_first> ins(%x : !cube) affine(%scale, %shift : !vector, !vector)
      statistics(%mean, %variance : !vector, !vector) outs(%x : !cube) {epsilon = 0.1 : f32} -> !cube
  %1 = dnn.batch_norm <channels_last> ins(%x : !cube) affine(%scale, %shift : !vector, !vector)
      statistics(%mean, %variance : !vector, !vector) outs(%x : !cube) {epsilon = 0.0 : f32} -> !cube
  return %0, %1 : !cube, !cube
}

func.func @softmax(%x: !cube, %narrow: tensor<33xf16>) -> (!cube, !cube, !cube, tensor<33xf16>) {
  %empty = tensor.empty() : !cube
  %0 = dnn.softmax ins(%x : !cube) outs(%empty : !cube) {axis = 2} -> !cube
  %1 = dnn.softmax ins(%x : !cube) outs(%empty : !cube) {axis = 0, log} -> !cube
  // exp overflows on these unless the maximum is subtracted.
  %offset = arith.constant dense<1000.0> : !cube
  %large = linalg.add ins(%x, %offset : !cube, !cube) outs(%empty : !cube) -> !cube
  %2 = dnn.softmax ins(%large : !cube) outs(%empty : !cube) {axis = 1} -> !cube
  %3 = dnn.softmax ins(%narrow : tensor<33xf16>) outs(%narrow : tensor<33xf16>) {axis = 0} -> tensor<33xf16>
  return %0, %1, %2, %3 : !cube, !cube, !cube, tensor<33xf16>
}

func.func @reorder(%x: !image {test.special}) -> (tensor<2x7x8x3xbf16>, tensor<8x2x7x3xf16>, tensor<8x2x7x3xf32>) {
  %e0 = tensor.empty() : tensor<2x7x8x3xbf16>
  %0 = dnn.reorder ins(%x : !image) outs(%e0 : tensor<2x7x8x3xbf16>) {permutation = array<i64: 0, 2, 3, 1>} -> tensor<2x7x8x3xbf16>
  %e1 = tensor.empty() : tensor<8x2x7x3xf16>
  %1 = dnn.reorder ins(%0 : tensor<2x7x8x3xbf16>) outs(%e1 : tensor<8x2x7x3xf16>)
      {permutation = array<i64: 2, 0, 1, 3>} -> tensor<8x2x7x3xf16>
  // An f32 result is held to f32's tolerance, so this checks each rounding.
  %e2 = tensor.empty() : tensor<8x2x7x3xf32>
  %2 = dnn.reorder ins(%1 : tensor<8x2x7x3xf16>) outs(%e2 : tensor<8x2x7x3xf32>)
      {permutation = array<i64: 0, 1, 2, 3>} -> tensor<8x2x7x3xf32>
  return %0, %1, %2 : tensor<2x7x8x3xbf16>, tensor<8x2x7x3xf16>, tensor<8x2x7x3xf32>
}
