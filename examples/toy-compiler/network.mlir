func.func @main(%x: tensor<8x64xf32>, %w1: tensor<64x256xf32>,
                %w2: tensor<256x10xf32>) -> tensor<8x10xf32> {
  %0 = toy.dense %x, %w1 : (tensor<8x64xf32>, tensor<64x256xf32>) -> tensor<8x256xf32>
  %1 = toy.relu %0 : (tensor<8x256xf32>) -> tensor<8x256xf32>
  %2 = toy.dense %1, %w2 : (tensor<8x256xf32>, tensor<256x10xf32>) -> tensor<8x10xf32>
  %3 = toy.exp %2 : (tensor<8x10xf32>) -> tensor<8x10xf32>
  return %3 : tensor<8x10xf32>
}
