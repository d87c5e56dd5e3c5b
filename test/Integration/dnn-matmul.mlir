// RUN: %compare %s

!x = tensor<7x12xf32>
!w = tensor<12x19xf32>
!y = tensor<7x19xf32>

func.func @post_ops(%x: !x, %w: !w {amp.frozen}, %b: tensor<19xf32>, %init: !y)
    -> (!y, !y, !y, !y, !y, !y, !y, !y, !y, !y, !y) {
  %0 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [relu] -> !y
  %1 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [relu(0.25)] -> !y
  %2 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [clip(-0.5, 0.75)] -> !y
  %3 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [gelu_erf] -> !y
  %4 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [gelu_tanh] -> !y
  %5 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [sigmoid] -> !y
  %6 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [tanh] -> !y
  %7 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [silu] -> !y
  %8 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [hardswish] -> !y
  %9 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [sum] -> !y
  %10 = dnn.matmul ins(%x, %w : !x, !w) bias(%b : tensor<19xf32>) outs(%init : !y) post_ops [tanh, sum, relu] -> !y
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 : !y, !y, !y, !y, !y, !y, !y, !y, !y, !y, !y
}

// Weights for each batch, for all of them, and broadcast along one dimension.
!batch = tensor<2x3x4x5xf32>
!products = tensor<2x3x4x6xf32>
func.func @batches(%x: !batch, %each: tensor<2x3x5x6xf32>, %all: tensor<5x6xf32> {amp.frozen}, %some: tensor<2x1x5x6xf32>)
    -> (!products, !products, !products) {
  %empty = tensor.empty() : !products
  %0 = dnn.matmul ins(%x, %each : !batch, tensor<2x3x5x6xf32>) outs(%empty : !products) -> !products
  %1 = dnn.matmul ins(%x, %all : !batch, tensor<5x6xf32>) outs(%empty : !products) -> !products
  %2 = dnn.matmul ins(%x, %some : !batch, tensor<2x1x5x6xf32>) outs(%empty : !products) -> !products
  return %0, %1, %2 : !products, !products, !products
}

// No permutation is its own inverse.
func.func @permutations(%x: tensor<5x3x4xf32>, %w: tensor<5x6x3xf32>, %b: tensor<6xf32>, %init: tensor<6x3x4xf32>)
    -> tensor<6x3x4xf32> {
  %0 = dnn.matmul ins(%x, %w : tensor<5x3x4xf32>, tensor<5x6x3xf32>) bias(%b : tensor<6xf32>)
      outs(%init : tensor<6x3x4xf32>) post_ops [sum]
      {source_permutation = array<i64: 1, 2, 0>, weights_permutation = array<i64: 2, 0, 1>,
       result_permutation = array<i64: 1, 2, 0>} -> tensor<6x3x4xf32>
  return %0 : tensor<6x3x4xf32>
}

func.func @packed(%x: !x, %w: tensor<19x12xf32> {amp.frozen}) -> !y {
  %packed = dnn.pack %w {permutation = array<i64: 1, 0>} : tensor<19x12xf32> -> !dnn.packed<12x19xf32>
  %empty = tensor.empty() : !y
  %0 = dnn.matmul ins(%x, %packed : !x, !dnn.packed<12x19xf32>) outs(%empty : !y) -> !y
  return %0 : !y
}
