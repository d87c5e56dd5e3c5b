// RUN: %compare %s --types f32 bf16

!matrix = tensor<6x8xf32>

func.func @pad_and_concat(%x: !matrix, %y: tensor<6x3xf32>, %fill: tensor<f32>)
    -> (tensor<9x9xf32>, tensor<6x19xf32>, tensor<12x8xf32>) {
  %value = tensor.extract %fill[] : tensor<f32>
  %0 = tensor.pad %x low[1, 0] high[2, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : f32
  } : !matrix to tensor<9x9xf32>
  %negated = arith.negf %x : !matrix
  %1 = tensor.concat dim(1) %x, %y, %negated : (!matrix, tensor<6x3xf32>, !matrix) -> tensor<6x19xf32>
  %2 = tensor.concat dim(0) %negated, %negated : (!matrix, !matrix) -> tensor<12x8xf32>
  return %0, %1, %2 : tensor<9x9xf32>, tensor<6x19xf32>, tensor<12x8xf32>
}

// Slices feed a primitive, receive its result, and are returned.
func.func @slices(%x: !matrix, %w: !matrix {amp.frozen}) -> (!matrix, tensor<3x4xf32>, tensor<6xf32>, tensor<12xf32>) {
  %strided = tensor.extract_slice %x[1, 0] [3, 4] [2, 2] : !matrix to tensor<3x4xf32>
  %weights = tensor.extract_slice %w[2, 3] [4, 5] [1, 1] : !matrix to tensor<4x5xf32>
  %corner = tensor.extract_slice %x[2, 1] [3, 5] [1, 1] : !matrix to tensor<3x5xf32>
  %product = linalg.matmul ins(%strided, %weights : tensor<3x4xf32>, tensor<4x5xf32>) outs(%corner : tensor<3x5xf32>) -> tensor<3x5xf32>
  %updated = tensor.insert_slice %product into %x[2, 1] [3, 5] [1, 1] : tensor<3x5xf32> into !matrix
  %column = tensor.extract_slice %updated[0, 3] [6, 1] [1, 1] : !matrix to tensor<6xf32>
  %flat = tensor.collapse_shape %strided [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  return %updated, %strided, %column, %flat : !matrix, tensor<3x4xf32>, tensor<6xf32>, tensor<12xf32>
}

// No result is computed, and some are the same value.
func.func @results_that_exist_already(%x: !matrix, %w: !matrix {amp.frozen})
    -> (!matrix, !matrix, !matrix, tensor<48xf32>, !matrix, tensor<3xi32>, tensor<2x2xf32>) {
  %flat = tensor.collapse_shape %x [[0, 1]] : !matrix into tensor<48xf32>
  %prepared = arith.negf %w : !matrix
  %integers = arith.constant dense<[3, -1, 4]> : tensor<3xi32>
  %splat = arith.constant dense<0.5> : tensor<2x2xf32>
  return %x, %x, %w, %flat, %prepared, %integers, %splat
      : !matrix, !matrix, !matrix, tensor<48xf32>, !matrix, tensor<3xi32>, tensor<2x2xf32>
}

func.func @elements(%x: !matrix, %at: tensor<i64>) -> (!matrix, tensor<2xf32>, tensor<3x4xi32>) {
  %c1 = arith.constant 1 : index
  %id = tensor.extract %at[] : tensor<i64>
  %j = arith.index_cast %id : i64 to index
  %element = tensor.extract %x[%c1, %j] : !matrix
  %square = arith.mulf %element, %element : f32
  %0 = tensor.insert %square into %x[%c1, %c1] : !matrix
  %1 = tensor.from_elements %element, %square : tensor<2xf32>
  %2 = tensor.generate {
  ^bb0(%row: index, %column: index):
    %difference = arith.subi %row, %column : index
    %narrow = arith.index_cast %difference : index to i32
    tensor.yield %narrow : i32
  } : tensor<3x4xi32>
  return %0, %1, %2 : !matrix, tensor<2xf32>, tensor<3x4xi32>
}
