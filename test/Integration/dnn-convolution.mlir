// RUN: %compare %s

// Plain, then strided, dilated and unevenly padded.
func.func @channels_first(%x: tensor<2x3x9x8xf32>, %b: tensor<5xf32> {amp.frozen})
    -> (tensor<2x5x7x7xf32>, tensor<2x5x4x3xf32>) {
  %w = arith.constant dense_resource<random> : tensor<5x3x3x2xf32>
  %e0 = tensor.empty() : tensor<2x5x7x7xf32>
  %0 = dnn.convolution <channels_first> ins(%x, %w : tensor<2x3x9x8xf32>, tensor<5x3x3x2xf32>) outs(%e0 : tensor<2x5x7x7xf32>)
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 0, 0>, pads_end = array<i64: 0, 0>} -> tensor<2x5x7x7xf32>
  %e1 = tensor.empty() : tensor<2x5x4x3xf32>
  %1 = dnn.convolution <channels_first> ins(%x, %w : tensor<2x3x9x8xf32>, tensor<5x3x3x2xf32>)
      bias(%b : tensor<5xf32>) outs(%e1 : tensor<2x5x4x3xf32>) post_ops [relu]
      {strides = array<i64: 2, 3>, dilations = array<i64: 2, 1>,
       pads_begin = array<i64: 1, 0>, pads_end = array<i64: 2, 1>} -> tensor<2x5x4x3xf32>
  return %0, %1 : tensor<2x5x7x7xf32>, tensor<2x5x4x3xf32>
}

// Grouped, then depthwise with a sum into the argument.
!image = tensor<1x5x5x8xf32>
func.func @channels_last(%x: !image, %grouped: tensor<8x4x3x3xf32> {amp.frozen}, %depthwise: tensor<8x1x3x3xf32>) -> !image {
  %empty = tensor.empty() : !image
  %0 = dnn.convolution <channels_last> ins(%x, %grouped : !image, tensor<8x4x3x3xf32>) outs(%empty : !image)
      {groups = 2, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 1>} -> !image
  %1 = dnn.convolution <channels_last> ins(%0, %depthwise : !image, tensor<8x1x3x3xf32>) outs(%x : !image) post_ops [sum]
      {groups = 8, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
       pads_begin = array<i64: 1, 1>, pads_end = array<i64: 1, 1>} -> !image
  return %1 : !image
}

func.func @one_and_three_dimensions(%line: tensor<2x4x11xf32>, %volume: tensor<1x4x5x6x3xf32>)
    -> (tensor<2x8x5xf32>, tensor<1x3x3x3x2xf32>) {
  %w0 = arith.constant dense_resource<random> : tensor<8x1x3xf32>
  %e0 = tensor.empty() : tensor<2x8x5xf32>
  %0 = dnn.convolution <channels_first> ins(%line, %w0 : tensor<2x4x11xf32>, tensor<8x1x3xf32>) outs(%e0 : tensor<2x8x5xf32>)
      {groups = 4, strides = array<i64: 2>, dilations = array<i64: 1>,
       pads_begin = array<i64: 0>, pads_end = array<i64: 0>} -> tensor<2x8x5xf32>
  %w1 = arith.constant dense_resource<random> : tensor<2x3x2x3x2xf32>
  %e1 = tensor.empty() : tensor<1x3x3x3x2xf32>
  %1 = dnn.convolution <channels_last> ins(%volume, %w1 : tensor<1x4x5x6x3xf32>, tensor<2x3x2x3x2xf32>)
      outs(%e1 : tensor<1x3x3x3x2xf32>)
      {strides = array<i64: 1, 1, 2>, dilations = array<i64: 1, 1, 1>,
       pads_begin = array<i64: 0, 0, 0>, pads_end = array<i64: 0, 0, 0>} -> tensor<1x3x3x3x2xf32>
  return %0, %1 : tensor<2x8x5xf32>, tensor<1x3x3x3x2xf32>
}

func.func @already_mixed(%x: tensor<1x6x4xbf16>, %w: tensor<3x4x2xbf16> {amp.frozen}, %skip: tensor<1x5x3xf16>)
    -> tensor<1x5x3xf16> {
  %0 = dnn.convolution <channels_last> ins(%x, %w : tensor<1x6x4xbf16>, tensor<3x4x2xbf16>)
      outs(%skip : tensor<1x5x3xf16>) post_ops [sum, relu]
      {strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 0>, pads_end = array<i64: 0>}
      -> tensor<1x5x3xf16>
  return %0 : tensor<1x5x3xf16>
}
