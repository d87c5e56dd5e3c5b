!rows = tensor<8x64xf32>
!weights = tensor<64x64xf32>

func.func @main(%x: !rows, %w1: !weights, %w2: !weights, %w3: !weights) -> !rows {
  %0 = toy.dense %x, %w1 : (!rows, !weights) -> !rows
  %1 = toy.relu %0 : (!rows) -> !rows
  %2 = toy.dense %1, %w2 : (!rows, !weights) -> !rows
  %3 = toy.relu %2 : (!rows) -> !rows
  // This result is tied to the operands, and exp wants it exact: so it stays f32.
  %4 = toy.dense %3, %w3 : (!rows, !weights) -> !rows
  %5 = toy.exp %4 : (!rows) -> !rows
  return %5 : !rows
}
