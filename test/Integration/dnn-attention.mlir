// RUN: %compare %s --types f32 --sizes 0 1 37
// RUN: %compare %s --types bf16 f16 --sizes 37

!q = tensor<2x3x7x8xf32>
!k = tensor<2x3x9x8xf32>
!v = tensor<2x1x9x5xf32>
!y = tensor<2x3x7x5xf32>

// With one bit for each query, some rows are wholly masked.
func.func @masks(%q: !q, %k: !k, %v: !v, %bias: tensor<1x3x7x9xf32>, %keys: tensor<2x1x1x9xi1>, %rows: tensor<2x3x7x1xi1>)
    -> (!y, !y, !y, !y, !y) {
  %empty = tensor.empty() : !y
  %0 = dnn.attention ins(%q, %k, %v : !q, !k, !v) outs(%empty : !y) {scale = 0.7 : f32, causal} -> !y
  %1 = dnn.attention ins(%q, %k, %v : !q, !k, !v) mask(%bias : tensor<1x3x7x9xf32>) outs(%empty : !y)
      {scale = -0.5 : f32} -> !y
  %2 = dnn.attention ins(%q, %k, %v : !q, !k, !v) mask(%keys : tensor<2x1x1x9xi1>) outs(%empty : !y)
      {scale = 1.0 : f32, causal, zero_masked_rows} -> !y
  %3 = dnn.attention ins(%q, %k, %v : !q, !k, !v) mask(%rows : tensor<2x3x7x1xi1>) outs(%empty : !y)
      {scale = 1.0 : f32} -> !y
  %4 = dnn.attention ins(%q, %k, %v : !q, !k, !v) mask(%rows : tensor<2x3x7x1xi1>) outs(%empty : !y)
      {scale = 1.0 : f32, zero_masked_rows} -> !y
  return %0, %1, %2, %3, %4 : !y, !y, !y, !y, !y
}

!cube = tensor<6x6x6xf32>
func.func @permutations(%q: !cube, %k: !cube, %v: !cube, %bias: tensor<6x1x6xbf16>) -> !cube {
  %0 = dnn.attention ins(%q, %k, %v : !cube, !cube, !cube) mask(%bias : tensor<6x1x6xbf16>) outs(%q : !cube)
      {scale = 1.0 : f32, query_permutation = array<i64: 1, 2, 0>, key_permutation = array<i64: 0, 2, 1>,
       value_permutation = array<i64: 2, 0, 1>, result_permutation = array<i64: 1, 2, 0>} -> !cube
  return %0 : !cube
}

// These transposes compose with the op's own permutations.
!heads = tensor<4x4x4x8xf32>
func.func @transposes(%x: !heads, %k: !heads) -> !heads {
  %empty = tensor.empty() : !heads
  %q = linalg.transpose ins(%x : !heads) outs(%empty : !heads) permutation = [1, 2, 0, 3]
  %v = linalg.transpose ins(%k : !heads) outs(%empty : !heads) permutation = [2, 0, 1, 3]
  %0 = dnn.attention ins(%q, %k, %v : !heads, !heads, !heads) outs(%empty : !heads)
      {scale = 1.0 : f32, query_permutation = array<i64: 0, 2, 1, 3>, result_permutation = array<i64: 1, 0, 2, 3>} -> !heads
  %1 = linalg.transpose ins(%0 : !heads) outs(%empty : !heads) permutation = [2, 0, 1, 3]
  return %1 : !heads
}

!grouped = tensor<1x2x3x4x16xbf16>
!shared = tensor<1x2x1x5x16xbf16>
func.func @groups(%q: !grouped, %k: !shared, %v: !shared) -> !grouped {
  %0 = dnn.attention ins(%q, %k, %v : !grouped, !shared, !shared) outs(%q : !grouped) {scale = 0.25 : f32} -> !grouped
  return %0 : !grouped
}

!any = tensor<?x?x?xf32>
func.func @dynamic(%x: !any, %bias: !any, %q: tensor<3x4xf32>, %cache: tensor<?x4xf32>) -> (!any, tensor<3x4xf32>) {
  %0 = dnn.attention ins(%x, %x, %x : !any, !any, !any) mask(%bias : !any) outs(%x : !any) {scale = 0.2 : f32} -> !any
  %1 = dnn.attention ins(%q, %cache, %cache : tensor<3x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
      outs(%q : tensor<3x4xf32>) {scale = 0.5 : f32} -> tensor<3x4xf32>
  return %0, %1 : !any, tensor<3x4xf32>
}
