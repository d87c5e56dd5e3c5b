// relu(x @ w)
func.func @main(%x: tensor<32x64xf32>, %w: tensor<64x48xf32> {amp.frozen}) -> tensor<32x48xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<32x48xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<32x48xf32>) -> tensor<32x48xf32>
  %product = linalg.matmul ins(%x, %w : tensor<32x64xf32>, tensor<64x48xf32>)
      outs(%zeros : tensor<32x48xf32>) -> tensor<32x48xf32> loc("dense")
  %y = linalg.max ins(%product, %zeros : tensor<32x48xf32>, tensor<32x48xf32>)
      outs(%empty : tensor<32x48xf32>) -> tensor<32x48xf32> loc("relu")
  return %y : tensor<32x48xf32>
}
