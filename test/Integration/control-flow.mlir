// RUN: %compare %s --types f32 bf16

!matrix = tensor<8x8xf32>

func.func private @layer(%x: !matrix, %w: !matrix) -> !matrix {
  %zeros = arith.constant dense<0.0> : !matrix
  %0 = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %1 = math.tanh %0 : !matrix
  return %1 : !matrix
}

// The carried values trade places, and one starts as an argument.
func.func @for(%x: !matrix, %w: !matrix {amp.frozen}) -> (!matrix, !matrix, !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0:3 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %w, %sum = %x) -> (!matrix, !matrix, !matrix) {
    %next = func.call @layer(%a, %w) : (!matrix, !matrix) -> !matrix
    %total = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%sum : !matrix) -> !matrix
    scf.yield %b, %next, %total : !matrix, !matrix, !matrix
  }
  return %0#0, %0#1, %0#2 : !matrix, !matrix, !matrix
}

// The two conditions are opposite, so each branch runs once.
func.func @if(%x: !matrix, %w: !matrix {amp.frozen}, %flag: tensor<i1>) -> (!matrix, !matrix) {
  %true = arith.constant true
  %condition = tensor.extract %flag[] : tensor<i1>
  %opposite = arith.xori %condition, %true : i1
  %0 = scf.if %condition -> !matrix {
    %y = func.call @layer(%x, %w) : (!matrix, !matrix) -> !matrix
    scf.yield %y : !matrix
  } else {
    scf.yield %x : !matrix
  }
  %1 = scf.if %opposite -> !matrix {
    %y = func.call @layer(%w, %0) : (!matrix, !matrix) -> !matrix
    scf.yield %y : !matrix
  } else {
    scf.yield %w : !matrix
  }
  return %0, %1 : !matrix, !matrix
}

// The loop writes one row of its result in each turn.
func.func @while(%x: !matrix, %w: !matrix {amp.frozen}) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %0:2 = scf.while (%i = %c0, %rows = %x) : (index, !matrix) -> (index, !matrix) {
    %more = arith.cmpi slt, %i, %c5 : index
    scf.condition(%more) %i, %rows : index, !matrix
  } do {
  ^bb0(%i: index, %rows: !matrix):
    %row = tensor.extract_slice %rows[%i, 0] [1, 8] [1, 1] : !matrix to tensor<1x8xf32>
    %product = linalg.matmul ins(%row, %w : tensor<1x8xf32>, !matrix) outs(%row : tensor<1x8xf32>) -> tensor<1x8xf32>
    %updated = tensor.insert_slice %product into %rows[%i, 0] [1, 8] [1, 1] : tensor<1x8xf32> into !matrix
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %updated : index, !matrix
  }
  return %0#1 : !matrix
}

// Recursion keeps this call from being inlined.
func.func private @repeat(%x: !matrix, %w: !matrix, %count: index) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %count, %c0 : index
  %0 = scf.if %done -> !matrix {
    scf.yield %x : !matrix
  } else {
    %y = func.call @layer(%x, %w) : (!matrix, !matrix) -> !matrix
    %left = arith.subi %count, %c1 : index
    %z = func.call @repeat(%y, %w, %left) : (!matrix, !matrix, index) -> !matrix
    scf.yield %z : !matrix
  }
  return %0 : !matrix
}

func.func @call(%x: !matrix, %w: !matrix {amp.frozen}) -> !matrix {
  %c2 = arith.constant 2 : index
  %0 = call @repeat(%x, %w, %c2) : (!matrix, !matrix, index) -> !matrix
  return %0 : !matrix
}

// A loop made of branches, with two exits and a value that only one of them reads.
func.func @branch_loop(%x: !matrix, %w: !matrix {amp.frozen}, %limit: tensor<i32>) -> !matrix {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %n = tensor.extract %limit[] : tensor<i32>
  cf.br ^head(%c0, %x : i32, !matrix)
^head(%i: i32, %state: !matrix):
  %more = arith.cmpi slt, %i, %c2 : i32
  cf.cond_br %more, ^body, ^exit(%state : !matrix)
^body:
  %next = func.call @layer(%state, %w) : (!matrix, !matrix) -> !matrix
  %j = arith.addi %i, %c1 : i32
  %early = arith.cmpi sgt, %j, %n : i32
  cf.cond_br %early, ^exit(%next : !matrix), ^head(%j, %next : i32, !matrix)
^exit(%result: !matrix):
  return %result : !matrix
}
