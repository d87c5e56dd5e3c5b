// A sum post-op overwrites its addend, which must never show.

// RUN: %compare %s --types f32 bf16

!matrix = tensor<16x16xf32>

func.func private @product(%x: !matrix, %w: !matrix) -> !matrix {
  %zeros = arith.constant dense<0.0> : !matrix
  %0 = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  return %0 : !matrix
}

func.func @addend_is_an_argument_or_a_constant(%x: !matrix, %w: !matrix {amp.frozen}, %skip: !matrix)
    -> (!matrix, !matrix, !matrix, !matrix) {
  %fixed = arith.constant dense_resource<random> : !matrix
  %0 = call @product(%x, %w) : (!matrix, !matrix) -> !matrix
  %1 = arith.addf %0, %skip : !matrix
  %2 = call @product(%skip, %w) : (!matrix, !matrix) -> !matrix
  %3 = arith.addf %fixed, %2 : !matrix
  return %1, %3, %skip, %fixed : !matrix, !matrix, !matrix, !matrix
}

func.func @addend_is_read_later(%x: !matrix, %v: !matrix {amp.frozen}, %w: !matrix {amp.frozen}) -> (!matrix, !matrix) {
  %skip = call @product(%x, %v) : (!matrix, !matrix) -> !matrix
  %0 = call @product(%x, %w) : (!matrix, !matrix) -> !matrix
  %1 = linalg.add ins(%0, %skip : !matrix, !matrix) outs(%0 : !matrix) -> !matrix
  %2 = call @product(%1, %skip) : (!matrix, !matrix) -> !matrix
  return %1, %2 : !matrix, !matrix
}

func.func @addend_is_the_source(%x: !matrix, %w: !matrix {amp.frozen}) -> !matrix {
  %0 = call @product(%x, %w) : (!matrix, !matrix) -> !matrix
  %1 = call @product(%0, %w) : (!matrix, !matrix) -> !matrix
  %2 = linalg.add ins(%0, %1 : !matrix, !matrix) outs(%1 : !matrix) -> !matrix
  return %2 : !matrix
}
