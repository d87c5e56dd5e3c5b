// linalg ops that become oneDNN primitives.

// RUN: %compare %s --types f32 bf16
// RUN: %compare %s --types bf16 --loops --via=--amp-mixed-precision=type=TYPE

// Each form and near miss that the pass's own tests show.
// RUN: %compare %S/../Transforms/Graph/raise-convolution.mlir --types f32 bf16 --sizes 0 5
// RUN: %compare %S/../Transforms/Graph/raise-matmul.mlir --types f32 bf16 --sizes 0 5
// RUN: %compare %S/../Transforms/Graph/raise-pooling.mlir --types f32 bf16 --sizes 0 5
// RUN: %compare %S/../Transforms/Graph/raise-norms.mlir --types f32 bf16 --sizes 0 5

func.func @convolutions(%first: tensor<2x3x8x9xf32>, %last: tensor<2x8x9x3xf32>, %b: tensor<4xf32> {amp.frozen})
    -> (tensor<2x4x4x5xf32>, tensor<2x4x8x4xf32>, tensor<2x6x8x4xf32>) {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %first low[0, 0, 1, 1] high[0, 0, 0, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<2x3x8x9xf32> to tensor<2x3x9x11xf32>
  %fchw = arith.constant dense_resource<random> : tensor<4x3x3x3xf32>
  %e0 = tensor.empty() : tensor<2x4x4x5xf32>
  %bias = linalg.broadcast ins(%b : tensor<4xf32>) outs(%e0 : tensor<2x4x4x5xf32>) dimensions = [0, 2, 3]
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %fchw : tensor<2x3x9x11xf32>, tensor<4x3x3x3xf32>) outs(%bias : tensor<2x4x4x5xf32>) -> tensor<2x4x4x5xf32>

  %hwcf = arith.constant dense_resource<random> : tensor<3x2x3x4xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x4x8x4xf32>
  %1 = linalg.conv_2d_nhwc_hwcf {dilations = dense<[2, 1]> : tensor<2xi64>}
      ins(%last, %hwcf : tensor<2x8x9x3xf32>, tensor<3x2x3x4xf32>) outs(%zeros : tensor<2x4x8x4xf32>) -> tensor<2x4x8x4xf32>

  // Neither this padding nor this accumulator is zero.
  %one = arith.constant 1.0 : f32
  %framed = tensor.pad %last low[0, 0, 1, 0] high[0, 0, 0, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %one : f32
  } : tensor<2x8x9x3xf32> to tensor<2x8x10x3xf32>
  %start = arith.constant dense_resource<random> : tensor<2x6x8x4xf32>
  %2 = linalg.conv_2d_nhwc_fhwc ins(%framed, %fchw : tensor<2x8x10x3xf32>, tensor<4x3x3x3xf32>)
      outs(%start : tensor<2x6x8x4xf32>) -> tensor<2x6x8x4xf32>
  return %0, %1, %2 : tensor<2x4x4x5xf32>, tensor<2x4x8x4xf32>, tensor<2x6x8x4xf32>
}

func.func @groups(%x: tensor<1x6x6x4xf32>, %split: tensor<1x2x3x5x5xf32>, %line: tensor<2x9x3xf32>)
    -> (tensor<1x4x5x4xf32>, tensor<1x4x5x4x2xf32>, tensor<1x2x4x4x4xf32>, tensor<2x7x5xf32>) {
  %hwc = arith.constant dense_resource<random> : tensor<3x2x4xf32>
  %z0 = arith.constant dense<0.0> : tensor<1x4x5x4xf32>
  %0 = linalg.depthwise_conv_2d_nhwc_hwc ins(%x, %hwc : tensor<1x6x6x4xf32>, tensor<3x2x4xf32>)
      outs(%z0 : tensor<1x4x5x4xf32>) -> tensor<1x4x5x4xf32>
  %hwcm = arith.constant dense_resource<random> : tensor<3x2x4x2xf32>
  %z1 = arith.constant dense<0.0> : tensor<1x4x5x4x2xf32>
  %1 = linalg.depthwise_conv_2d_nhwc_hwcm ins(%x, %hwcm : tensor<1x6x6x4xf32>, tensor<3x2x4x2xf32>)
      outs(%z1 : tensor<1x4x5x4x2xf32>) -> tensor<1x4x5x4x2xf32>
  %fgchw = arith.constant dense_resource<random> : tensor<4x2x3x2x2xf32>
  %z2 = arith.constant dense<0.0> : tensor<1x2x4x4x4xf32>
  %2 = linalg.conv_2d_ngchw_fgchw ins(%split, %fgchw : tensor<1x2x3x5x5xf32>, tensor<4x2x3x2x2xf32>)
      outs(%z2 : tensor<1x2x4x4x4xf32>) -> tensor<1x2x4x4x4xf32>
  %wcf = arith.constant dense_resource<random> : tensor<3x3x5xf32>
  %z3 = arith.constant dense<0.0> : tensor<2x7x5xf32>
  %3 = linalg.conv_1d_nwc_wcf ins(%line, %wcf : tensor<2x9x3xf32>, tensor<3x3x5xf32>) outs(%z3 : tensor<2x7x5xf32>) -> tensor<2x7x5xf32>
  return %0, %1, %2, %3 : tensor<1x4x5x4xf32>, tensor<1x4x5x4x2xf32>, tensor<1x2x4x4x4xf32>, tensor<2x7x5xf32>
}

!pooled = tensor<1x3x4x4xf32>
func.func @pooling(%x: tensor<1x3x7x7xf32>) -> (!pooled, !pooled, !pooled, !pooled) {
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %window = tensor.empty() : tensor<3x3xf32>
  %empty = tensor.empty() : !pooled
  %lows = linalg.fill ins(%lowest : f32) outs(%empty : !pooled) -> !pooled
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !pooled) -> !pooled
  %neutral = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %lowest : f32
  } : tensor<1x3x7x7xf32> to tensor<1x3x9x9xf32>
  %0 = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%neutral, %window : tensor<1x3x9x9xf32>, tensor<3x3xf32>) outs(%lows : !pooled) -> !pooled

  // All values are negative, so a zero in the padding or in `outs` wins.
  %offset = arith.constant dense<2.0> : tensor<1x3x7x7xf32>
  %negative = arith.subf %x, %offset : tensor<1x3x7x7xf32>
  %padded = tensor.pad %negative low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x3x7x7xf32> to tensor<1x3x9x9xf32>
  %1 = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %window : tensor<1x3x9x9xf32>, tensor<3x3xf32>) outs(%lows : !pooled) -> !pooled
  %2 = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %window : tensor<1x3x9x9xf32>, tensor<3x3xf32>) outs(%zeros : !pooled) -> !pooled

  %sums = linalg.pooling_nchw_sum {strides = dense<2> : tensor<2xi64>}
      ins(%padded, %window : tensor<1x3x9x9xf32>, tensor<3x3xf32>) outs(%zeros : !pooled) -> !pooled
  %count = arith.constant dense<9.0> : !pooled
  %3 = linalg.div ins(%sums, %count : !pooled, !pooled) outs(%empty : !pooled) -> !pooled
  return %0, %1, %2, %3 : !pooled, !pooled, !pooled, !pooled
}

func.func @contractions(%x: tensor<6x6xf32>, %w: tensor<6x6xf32> {amp.frozen}, %v: tensor<6xf32>, %batch: tensor<2x6x6xf32>)
    -> (tensor<6x6xf32>, tensor<6x6xf32>, tensor<6xf32>, tensor<f32>, tensor<2x6x6xf32>, tensor<6x6xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<6x6xf32>
  %empty = tensor.empty() : tensor<6x6xf32>
  %transposed = linalg.transpose ins(%w : tensor<6x6xf32>) outs(%empty : tensor<6x6xf32>) permutation = [1, 0]
  %0 = linalg.matmul ins(%x, %transposed : tensor<6x6xf32>, tensor<6x6xf32>) outs(%zeros : tensor<6x6xf32>) -> tensor<6x6xf32>
  %1 = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<6x6xf32>, tensor<6x6xf32>) outs(%x : tensor<6x6xf32>) -> tensor<6x6xf32>
  %2 = linalg.matvec ins(%w, %v : tensor<6x6xf32>, tensor<6xf32>) outs(%v : tensor<6xf32>) -> tensor<6xf32>
  %none = arith.constant dense<0.0> : tensor<f32>
  %3 = linalg.dot ins(%v, %v : tensor<6xf32>, tensor<6xf32>) outs(%none : tensor<f32>) -> tensor<f32>

  %batchZeros = arith.constant dense<0.0> : tensor<2x6x6xf32>
  %copies = linalg.broadcast ins(%w : tensor<6x6xf32>) outs(%batchZeros : tensor<2x6x6xf32>) dimensions = [0]
  %4 = linalg.batch_matmul ins(%batch, %copies : tensor<2x6x6xf32>, tensor<2x6x6xf32>)
      outs(%batchZeros : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
  %5 = linalg.contract
      indexing_maps = [affine_map<(m, n, b, k) -> (b, m, k)>, affine_map<(m, n, b, k) -> (b, k, n)>, affine_map<(m, n, b, k) -> (n, m)>]
      ins(%batch, %batch : tensor<2x6x6xf32>, tensor<2x6x6xf32>) outs(%zeros : tensor<6x6xf32>) -> tensor<6x6xf32>
  return %0, %1, %2, %3, %4, %5 : tensor<6x6xf32>, tensor<6x6xf32>, tensor<6xf32>, tensor<f32>, tensor<2x6x6xf32>, tensor<6x6xf32>
}
