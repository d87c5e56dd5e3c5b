// A size of 0 makes empty operands, empty results and empty sums.

// RUN: %compare %s --types f32 --sizes 0 1
// RUN: %compare %s --types bf16 --sizes 37

!square = tensor<?x?xf32>

func.func @products(%x: !square, %wide: tensor<3x?xf32>, %tall: tensor<?x4xf32>, %start: tensor<3x4xf32>)
    -> (!square, tensor<3x4xf32>, tensor<3x4xf32>) {
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%x : !square) -> !square
  %1 = linalg.matmul ins(%wide, %tall : tensor<3x?xf32>, tensor<?x4xf32>) outs(%start : tensor<3x4xf32>) -> tensor<3x4xf32>
  %b = arith.constant dense_resource<random> : tensor<4xf32>
  %empty = tensor.empty() : tensor<3x4xf32>
  %2 = dnn.matmul ins(%wide, %tall : tensor<3x?xf32>, tensor<?x4xf32>) bias(%b : tensor<4xf32>)
      outs(%empty : tensor<3x4xf32>) post_ops [relu(0.5)] -> tensor<3x4xf32>
  return %0, %1, %2 : !square, tensor<3x4xf32>, tensor<3x4xf32>
}

!images = tensor<?x4x?xf32>
func.func @primitives(%x: !images, %w: tensor<4x2x3xf32> {amp.frozen}) -> !images {
  %0 = dnn.convolution <channels_first> ins(%x, %w : !images, tensor<4x2x3xf32>) outs(%x : !images)
      {groups = 2, strides = array<i64: 1>, dilations = array<i64: 1>, pads_begin = array<i64: 1>, pads_end = array<i64: 1>} -> !images
  %1 = dnn.pool <max> <channels_first> ins(%0 : !images) outs(%x : !images)
      {window = array<i64: 2>, strides = array<i64: 1>, dilations = array<i64: 1>,
       pads_begin = array<i64: 1>, pads_end = array<i64: 0>} -> !images
  %2 = dnn.softmax ins(%1 : !images) outs(%x : !images) {axis = 1} -> !images
  return %2 : !images
}

func.func @loops(%x: tensor<3x?xf32>, %start: tensor<3xf32>) -> (tensor<3xf32>, tensor<3x?xf32>, tensor<?xf32>) {
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<3x?xf32>) outs(%start : tensor<3xf32>) dimensions = [1]
  %exp = math.exp %x : tensor<3x?xf32>
  %1 = tensor.concat dim(1) %x, %exp : (tensor<3x?xf32>, tensor<3x?xf32>) -> tensor<3x?xf32>
  %2 = tensor.collapse_shape %exp [[0, 1]] : tensor<3x?xf32> into tensor<?xf32>
  return %0, %1, %2 : tensor<3xf32>, tensor<3x?xf32>, tensor<?xf32>
}

func.func @statically_empty(%wide: tensor<3x0xf32>, %tall: tensor<0x3xf32>, %w: tensor<3x3xf32> {amp.frozen})
    -> (tensor<3x3xf32>, tensor<0x3xf32>, tensor<3x0xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<3x3xf32>
  %0 = linalg.matmul ins(%wide, %tall : tensor<3x0xf32>, tensor<0x3xf32>) outs(%zeros : tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = linalg.matmul ins(%tall, %w : tensor<0x3xf32>, tensor<3x3xf32>) outs(%tall : tensor<0x3xf32>) -> tensor<0x3xf32>
  %2 = math.exp %wide : tensor<3x0xf32>
  return %0, %1, %2 : tensor<3x3xf32>, tensor<0x3xf32>, tensor<3x0xf32>
}
