!matrix = tensor<?x?xf32>

func.func @frozen(%x: !matrix, %w: !matrix {amp.frozen}) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : !matrix
  %n = tensor.dim %w, %c1 : !matrix
  %empty = tensor.empty(%m, %n) : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  %y = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  return %y : !matrix
}

func.func @pick(%table: tensor<?xi16>, %at: index, %flag: i1, %half: tensor<3xf16>, %x: f64)
    -> (i16, i1, tensor<3xf16>, f64, tensor<?xi16>, tensor<?xi16>) {
  %picked = tensor.extract %table[%at] : tensor<?xi16>
  %doubled = arith.addf %half, %half : tensor<3xf16>
  %root = math.sqrt %x : f64
  return %picked, %flag, %doubled, %root, %table, %table
      : i16, i1, tensor<3xf16>, f64, tensor<?xi16>, tensor<?xi16>
}

func.func @nothing() {
  return
}
