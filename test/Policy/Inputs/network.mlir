// A convolution with a norm and a relu, two calls of one layer, and a head.

!image = tensor<1x2x4xf32>
!matrix = tensor<2x4xf32>
!square = tensor<4x4xf32>
#all = affine_map<(n, c, w) -> (n, c, w)>
#channel = affine_map<(n, c, w) -> (c)>

func.func private @layer(%x: !matrix, %w: !square) -> !matrix {
  %zeros = arith.constant dense<0.0> : !matrix
  %y = linalg.matmul ins(%x, %w : !matrix, !square) outs(%zeros : !matrix) -> !matrix loc("dense")
  return %y : !matrix loc("dense")
} loc("dense")

func.func @main(%x: !image, %w: !square {amp.frozen}) -> !matrix {
  %weights = arith.constant dense<[[[0.3], [-0.7]], [[1.1], [0.2]]]> : tensor<2x2x1xf32>
  %scale = arith.constant dense<[1.5, 0.25]> : tensor<2xf32>
  %shift = arith.constant dense<[0.1, -0.2]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : !image
  %empty = tensor.empty() : !image
  %conv = linalg.conv_1d_ncw_fcw ins(%x, %weights : !image, tensor<2x2x1xf32>) outs(%zeros : !image) -> !image loc("stem.conv")
  %norm = linalg.generic {indexing_maps = [#all, #channel, #channel, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%conv, %scale, %shift : !image, tensor<2xf32>, tensor<2xf32>) outs(%empty : !image) {
  ^bb0(%value: f32, %factor: f32, %offset: f32, %unused: f32):
    %scaled = arith.mulf %value, %factor : f32
    %shifted = arith.addf %scaled, %offset : f32
    linalg.yield %shifted : f32
  } -> !image loc("stem.norm")
  %relu = linalg.max ins(%norm, %zeros : !image, !image) outs(%empty : !image) -> !image loc("stem.relu")
  %flat = tensor.collapse_shape %relu [[0, 1], [2]] : !image into !matrix loc("flatten")
  %first = call @layer(%flat, %w) : (!matrix, !square) -> !matrix loc("blocks.1")
  %second = call @layer(%first, %w) : (!matrix, !square) -> !matrix loc("blocks.10")
  %start = arith.constant dense<0.0> : !matrix
  %head = linalg.matmul ins(%second, %w : !matrix, !square) outs(%start : !matrix) -> !matrix
      loc(fused["tête", callsite("classify" at "net.py":7:3)])
  return %head : !matrix loc("output")
}
